// A port's messages and errors.
#include "packs/urt/sides.h"

_Static_assert(sizeof(sf_argument) == sizeof(Argument) && (int)SF_CONSOLE == CHANNEL_CONSOLE &&
                   (int)SF_DEVELOPER == CHANNEL_DEVELOPER,
               "both go to the core as they are");

static void print(void *side, int32_t channel, const char *format, const sf_argument *arguments) {
    sf_port_report(side, EVENT_MESSAGE, channel, format, (const Argument *)arguments);
}

static void error(void *side, int32_t code, const char *format, const sf_argument *arguments) {
    sf_port_report(side, EVENT_ERROR, code, format, (const Argument *)arguments);
}

const sf_console *port_console(PortSide *side) {
    return PORT_INPUT(side, ((sf_console){side, print, error}));
}
