// The part of a game's code that one target runs.
#pragma once

#include "packs/urt/qvm/flow.h"
#include "slicefuzz/bytecode.h"

enum { PROGRAM_MAX_INSTRUCTIONS = 1 << 20 };

typedef struct {
    const Qvm *qvm;
    // Each is by instruction number.
    QvmInstruction *code; // UNDEF in the functions that cannot run
    bool *is_supplied;
    uint32_t *counters; // 1 + the first of a branch's, or 0

    GArray *entries;
    GArray *functions; // of int32_t, ascending: those that are in `code`
    GArray *supplied_traps;
} Program;

// Also sets the `instructions` and `branches` of the vm. Clear it even if this fails.
bool program_init(Program *program, Vm *vm, const VmPlan *plan, GError **error);
void program_clear(Program *program);

bool program_supplies(const Program *program, int32_t callee);
