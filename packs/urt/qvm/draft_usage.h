// What a function's code shows of its values: which are floats, and what it reaches through which.
// Each instruction is read once, in order, and each callee in its caller's place.
#pragma once

#include "packs/urt/qvm/flow.h"

typedef struct Usage Usage;

// A value, as far as it is known.
typedef struct {
    Usage *base; // it is that value plus `offset`; or NULL
    int32_t offset;
    uint32_t stride; // of an index that has gone into it, or 0
    bool is_constant, is_float, is_void;
} Term;

// Of one variable, parameter or member.
struct Usage {
    int32_t offset; // from the pointer that leads to it; a global's address
    uint32_t size, stride;
    bool is_written, is_signed, is_float;
    GPtrArray *members; // of Usage, by offset: what is reached through its value; or NULL
    Term held;          // what a local was last given
};

typedef struct {
    const Qvm *qvm;
    bool is_shallow; // a callee shows only what it does with its arguments
    Usage globals;
    GHashTable *traps;    // each to a CALL of it
    GHashTable *callees;  // each function that runs; if it is shallow, that would be called
    GHashTable *readings; // how often each has been read for the function in hand
    GPtrArray *owned;
} Survey;

typedef struct {
    Usage *parameters[QVM_MAX_ARGUMENTS];
    int parameter_count;
    Term result;
} FunctionUsage;

void survey_init(Survey *survey, const Qvm *qvm, bool is_shallow);
void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

FunctionUsage survey_function(Survey *survey, int32_t entry);
