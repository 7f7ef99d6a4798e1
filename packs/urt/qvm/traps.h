// The game's traps for memory, strings and maths. The engine's own handler answers them.
#pragma once

#include "packs/urt/qvm/monitor.h"

bool trap_is_built_in(int32_t callee);

// What a pointer argument of one leads to. A size of 0 is that of its third argument.
typedef struct {
    bool is_pointer, is_written, is_optional;
    uint32_t size;
} TrapArgument;

typedef struct {
    unsigned count;
    TrapArgument arguments[4];
} TrapSignature;

const TrapSignature *trap_signature(int32_t callee);

// Before the engine answers the monitor's trap: checks what that will read and write, and notes the
// writes. It sets the stop if it returns false.
bool trap_account_for(Monitor *monitor);
