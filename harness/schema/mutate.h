// Makes and changes cases by their fields. The result is always a valid case.
#pragma once

#include "slicefuzz/target.h"

struct Mutator {
    const Target *target;
    FloatMode floats;
    Random random;
    const uint32_t *constants; // values that either side compares with; may be empty
    uint32_t constant_count;
    Assets assets;
};

// A fresh case whose lists have about `size` items.
void case_generate(Mutator *mutator, void *input, uint32_t size);

// One small change, or a few.
void case_mutate(Mutator *mutator, void *input);

// Takes a field, or a run of a list's items, from another case.
void case_splice(Mutator *mutator, void *input, const void *other);

// A likely value for an integer, word or float.
uint32_t mutator_draw(Mutator *mutator, const Field *field);
