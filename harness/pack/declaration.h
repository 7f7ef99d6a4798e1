// The functions and variables of a pack's header, as one platform has them.
#pragma once

#include "harness/pack/shape.h"

typedef enum {
    DECLARES_TARGET = 1 << 0,
    DECLARES_SUPPLIED = 1 << 1,
    DECLARES_SETUP = 1 << 2,
    DECLARES_GLOBAL = 1 << 3,
    DECLARES_STATE = 1 << 4,
} Purpose;

typedef struct {
    const char *name;
    const json_t *json;
    unsigned purposes;
    bool is_function;
    Shape value; // the variable, or the function's result; errors about the whole go by it

    // Each parameter's offset is its slot in a call's block of values, and so is the result's.
    Shape parameters;
    Convention convention;
    unsigned register_count;
    bool takes_format, never_returns;
    bool is_lasting; // its result is compared again after the next call

    const char *symbol, *port_name; // never NULL
    const char *prints;
    bool has_symbol, has_address;
    uint64_t address;
    bool is_bytecode;
    int32_t instruction; // of its bytecode; below 0 for a trap
    uint64_t *slice;     // its start, then its stops
    unsigned slice_count;
    int64_t budget;
    uint32_t most_steps; // of a sequence
    // NULL ends each. They are NULL if the note is not there.
    const char **images, **only_for, **first, **steps, **answers_from, **bytecode_file;
} Declaration;

typedef struct {
    Declaration *declarations;
    unsigned count;
    GHashTable *by_name;
} Declarations;

// `json` is the reader's, and must last.
const Declarations *declarations_read(const json_t *json, Platform platform, GError **error);

// Of the reader's JSON for one or more. Places and the spellings of types do not count.
void declarations_add_to_hash(GChecksum *hash, const json_t *value);

const Declaration *declaration_named(const Declarations *declarations, const char *name);

static inline bool declaration_is_sequence(const Declaration *declaration) {
    return declaration->first || declaration->steps;
}
