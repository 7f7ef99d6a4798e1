// The calls that register a cvar outside the game's table.
#pragma once

#include "packs/urt/qvm/cvars.h"

typedef struct {
    int32_t function, call;
    bool is_constant[QVM_CVAR_FIELD_COUNT]; // the others are computed
    uint32_t values[QVM_CVAR_FIELD_COUNT];
} QvmRegistration;

// Of QvmRegistration, in the order of the code.
GArray *qvm_find_registrations(const Qvm *qvm, const QvmCvars *cvars);

// Of a name or a default: NULL unless it is a constant that leads to a literal.
const char *qvm_registration_text(const Qvm *qvm, const QvmRegistration *registration,
                                  QvmCvarField field);
