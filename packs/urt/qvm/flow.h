// Where a game's code can go.
#pragma once

#include "packs/urt/qvm/qvm.h"

// The instruction after the last of the function that holds `at`.
int32_t qvm_function_end(const Qvm *qvm, int32_t at);

// UNDEF outside the code.
static inline QvmOpcode qvm_opcode_at(const Qvm *qvm, int32_t at) {
    return at >= 0 && at < qvm->instruction_count ? qvm->instructions[at].opcode : QVM_UNDEF;
}

static inline bool qvm_is_function(const Qvm *qvm, int32_t at) {
    return qvm_opcode_at(qvm, at) == QVM_ENTER;
}

// Whether the CALL or JUMP at `at` has a constant target, which is then the operand before it.
static inline bool qvm_is_direct(const Qvm *qvm, int32_t at) {
    return qvm->instructions[at - 1].opcode == QVM_CONST;
}

// Whether the instruction is the constant of such a call or jump.
bool qvm_names_code(const Qvm *qvm, int32_t at);

// A frame that is making a call holds the place to return to, a trap's number, and the arguments.
enum { FRAME_TRAP = 4, FRAME_ARGUMENTS = 8, QVM_MAX_ARGUMENTS = 62 };

// How many arguments the CALL passes. `passers` gets the ARG of each, or QVM_NONE; it may be NULL.
int qvm_call_arguments(const Qvm *qvm, int32_t call, int32_t passers[QVM_MAX_ARGUMENTS]);

typedef struct {
    const GArray *entries;                    // of int32_t
    const bool *is_supplied;                  // by instruction; optional
    const GArray *never_taken, *always_taken; // of uint64_t; optional
} QvmRoots;

// The instructions (uint64_t, ascending) that can run, but for those behind a call through a
// pointer.
GArray *qvm_reachable(const Qvm *qvm, QvmRoots roots);
