// Where the code names a function or an address. Calls and accesses through pointers do not show.
#pragma once

#include "packs/urt/qvm/qvm.h"

typedef enum {
    QVM_USE_OTHER, // Computed with, compared or stored: it may be a mere number.
    QVM_USE_READ,
    QVM_USE_WRITE,
    QVM_USE_ARGUMENT,
    QVM_USE_CALL,
} QvmUseKind;

typedef struct {
    int32_t function;
    int32_t instruction; // The CALL of a call, else the CONST.
    QvmUseKind kind;
} QvmUse;

// The QvmUses that call `target` directly: a function's entry, or QVM_TRAP_TARGET(trap).
GArray *qvm_find_callers(const Qvm *qvm, int32_t target, GError **error);

// The QvmUses of the constant `address`, except as the target of a call or jump.
GArray *qvm_find_references(const Qvm *qvm, uint32_t address, GError **error);
