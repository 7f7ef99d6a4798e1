// What a target can ask of a port that exports the image's own functions.
#include "harness/run/port_link.h"
#include "harness/schema/message.h"

void *sf_port_function(const PortSide *side, const char *name) {
    return port_function(side->port, name);
}

void *sf_port_variable(PortSide *side, const char *name, size_t size, size_t room, GError **error) {
    return port_variable(side->port, name, port_defines(side->port, name) ? size : room, error);
}

bool sf_port_can_supply(const PortSide *side, const char *name, GError **error) {
    return port_can_redirect(side->port, name, error);
}

void sf_port_supply(PortSide *side, const char *name, void (*replacement)(void)) {
    port_redirect_with_results(side->port, name, (void *)replacement, PORT_RESULT_RAX);
}

typedef struct {
    va_list rest;
    Observation *seen;
} Variadic;

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it is the caller's, copied
static void read_variadic(void *context, const char *kinds, Argument *argument) {
    Variadic *call = context;
    for (; *kinds; kinds++, argument++) {
        if (*kinds == ARGUMENT_REAL) {
            argument->real = va_arg(call->rest, double);
            continue;
        }
        uint64_t word = va_arg(call->rest, uint64_t);
        memcpy(argument, &word, sizeof word);
        if (*kinds == ARGUMENT_TEXT && !word)
            argument->text = "(null)"; // as printf has it
        else if (*kinds != ARGUMENT_TEXT)
            message_check_width(call->seen, *kinds, word, sizeof word);
    }
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

void sf_port_report_variadic(PortSide *side, uint32_t type, int32_t code, const char *format,
                             va_list rest) {
    Variadic call = {.seen = side->seen};
    va_copy(call.rest, rest);
    port_side_report(side, type, code, format, read_variadic, &call);
    va_end(call.rest);
}
