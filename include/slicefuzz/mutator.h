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
    unsigned magnitude;        // of the sizes that enlarge() is to draw
};

// Sizes up to about 100, 500, 4,000, and beyond.
enum { MUTATOR_MAGNITUDES = 4 };

// For enlarge(): a size up to `limit`, and often at it or next to a power of two.
uint32_t sf_mutator_draw_size(Mutator *mutator, uint32_t limit);

// Keeps the start of a text that is not there yet, while there is room.
void sf_mutator_texts_add(MutatorTexts *texts, const char *text);

// A likely value for an integer, word or float.
uint32_t sf_mutator_draw(Mutator *mutator, const Field *field);

// The value that stands for `word` in a field.
uint32_t sf_field_fit(const Field *field, FloatMode floats, uint32_t word);
