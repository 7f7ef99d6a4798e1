// What a target's aim() can use.
#pragma once

#include "slicefuzz/target.h"

enum { MUTATOR_MAX_TEXTS = 256, MUTATOR_TEXT_BYTES = 64 };

// Texts that a side's code holds, cut short.
typedef struct {
    uint32_t count;
    char items[MUTATOR_MAX_TEXTS][MUTATOR_TEXT_BYTES];
} MutatorTexts;

struct Mutator {
    const Target *target;
    FloatMode floats;
    Random random;
    const uint32_t *constants; // values that either side compares with; may be empty
    uint32_t constant_count;
    Assets assets;
    struct Steering *steering; // optional
    const MutatorTexts *texts; // optional
};

// A likely value for an integer, word or float.
uint32_t sf_mutator_draw(Mutator *mutator, const Field *field);

// The value that stands for `word` in a field.
uint32_t sf_field_fit(const Field *field, FloatMode floats, uint32_t word);
