// The game's cvar table, found by the structure of the code that walks it.
#pragma once

#include "packs/urt/qvm/qvm.h"

enum {
    QVM_TRAP_CVAR_REGISTER = 3,
    QVM_TRAP_CVAR_UPDATE = 4,
    QVM_MIRROR_SIZE = 272,
    QVM_MAX_CVARS = 4096,
};

// A row's fields, in the order of the registration trap's arguments.
typedef enum {
    QVM_CVAR_MIRROR,
    QVM_CVAR_NAME,
    QVM_CVAR_DEFAULT,
    QVM_CVAR_FLAGS,
    QVM_CVAR_FIELD_COUNT
} QvmCvarField;

typedef struct {
    uint32_t address;                 // Of the row.
    uint32_t mirror;                  // 0 for none.
    const char *name, *default_value; // Owned by the Qvm.
    uint32_t flags;
} QvmCvar;

typedef struct {
    uint32_t address, stride;
    uint32_t offsets[QVM_CVAR_FIELD_COUNT];
    int32_t count_address; // QVM_NONE when the count is a constant in the code.
    int32_t registration;
    int32_t update;                                      // QVM_NONE when no loop updates the table.
    int32_t registration_call, update_call;              // The CALL of the trap in each one's loop.
    uint32_t registration_call_count, update_call_count; // Of all that pass a row's mirror.
    uint32_t smaller_tables;                             // How many others were passed over.
    uint32_t row_count;
    QvmCvar rows[];
} QvmCvars;

// Of several tables, the one with the most rows is the game's. A tie is refused, as is a table that
// two functions update. Free the result with g_free.
QvmCvars *qvm_cvars_find(const Qvm *qvm, GError **error);

// The first row whose mirror holds `address`, or NULL. `cvars` may be NULL.
const QvmCvar *qvm_cvars_owner(const QvmCvars *cvars, uint32_t address);

// Names an address in the row's mirror: "integer", "modification count", "string+3" and so on.
char *qvm_cvar_field_name(const QvmCvar *row, uint32_t address);
