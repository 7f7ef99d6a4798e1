#include "harness/run/screen.h"

#include "slicefuzz/binary.h"

PortSide *screen_open(const Target *target, Port *reference, const Binary *binary, void *input) {
    PortSide *screen = target->has_undefined_cases && reference
                           ? port_side_open(target, reference, binary, input, NULL)
                           : NULL;
    if (screen)
        screen->assets = binary->assets;
    return screen;
}

const char *screen_run(PortSide *screen) {
    if (!screen)
        return NULL;
    port_side_run(screen);
    return screen->seen->outcome == OUTCOME_DECLINED ? screen->seen->detail : NULL;
}
