// Finds counted loops that pass fields of each row of a table to a trap, as lcc compiles them:
// with a pointer that steps or with an index, up to a constant or a word in memory.
#pragma once

#include "packs/urt/qvm/qvm.h"

enum { QVM_LOOP_MAX_ARGUMENTS = 4 };

typedef struct {
    int32_t function, call; // Its entry, and the CALL of the trap.
    uint32_t table, stride;
    uint32_t offsets[QVM_LOOP_MAX_ARGUMENTS]; // Of each argument, within a row.
    uint32_t count;
    int32_t count_address; // QVM_NONE when the count is a constant in the code.
} QvmLoop;

// The QvmLoops that call `trap` with a row's fields as its first `argument_count` arguments.
GArray *qvm_loops_find(const Qvm *qvm, int32_t trap, int argument_count);
