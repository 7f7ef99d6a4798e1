// What the engine's bytecode interpreter needs around it.
#include "packs/urt/qvm/interpreter_guest.h"

void *guest_code_room(void) {
    return (void *)(uintptr_t)guest_parameters[PARAMETER_CODE_ROOM];
}

// The host answers with the trap's result, or else with a function to pass the trap on to.
intptr_t guest_game_trap(intptr_t *arguments) {
    for (;;) {
        intptr_t result = (intptr_t)guest_ask_host(HOST_TARGET);
        intptr_t (*handler)(intptr_t *) = (intptr_t(*)(intptr_t *))(uintptr_t)mailbox->values[1];
        if (!handler)
            return result;
        mailbox->values[0] = handler(arguments);
    }
}
