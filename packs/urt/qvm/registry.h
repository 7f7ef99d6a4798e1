// A game's cvar table as qvm-registry runs it: its two functions, and each mirror once.
#pragma once

#include "packs/urt/qvm/cvars.h"

enum { QVM_REGISTRY_MAX_ROWS = 512, QVM_REGISTRY_MAX_TEXT = 32 << 10 }; // all names and defaults

typedef struct {
    int32_t entry, trap_call;
} QvmTableFunction;

typedef struct QvmRegistry {
    QvmTableFunction registration, update;
    uint32_t row_count, mirror_count;
    QvmCvar rows[QVM_REGISTRY_MAX_ROWS];
    int32_t mirror_of_row[QVM_REGISTRY_MAX_ROWS]; // An index into `mirrors`, or QVM_NONE.
    uint32_t mirrors[QVM_REGISTRY_MAX_ROWS];      // Addresses.
} QvmRegistry;

// Found once, and then kept with the game.
const QvmRegistry *qvm_registry(Qvm *qvm, GError **error);
