// The operands of the comparisons that a case leads to, and the mutation that they suggest: where
// the case holds one operand, put the other.
#pragma once

#include "harness/schema/mutate.h"

enum { COMPARISON_BYTES = 32, COMPARISON_SITES = 1024 };

typedef struct {
    uint8_t operands[2][COMPARISON_BYTES]; // a number's bytes are in the order that memory has
    uint8_t sizes[2];
    bool is_text;
} Comparison;

// One for each site, at random among those that it has made.
typedef struct Comparisons {
    bool is_recording;
    Random random;
    uint32_t count;
    uint16_t used[COMPARISON_SITES];
    uint32_t hits[COMPARISON_SITES];
    Comparison at[COMPARISON_SITES];
} Comparisons;

void comparisons_clear(Comparisons *comparisons);

// Operands that are equal suggest nothing, and are passed over. `size` is up to 8 bytes.
void comparisons_add_numbers(Comparisons *comparisons, uint64_t site, uint64_t one, uint64_t other,
                             unsigned size);
void comparisons_add_texts(Comparisons *comparisons, uint64_t site, const char *one,
                           const char *other);

// There must be one.
static inline const Comparison *comparisons_draw(const Comparisons *comparisons, Random *random) {
    return &comparisons->at[comparisons->used[random_below(random, comparisons->count)]];
}

// `spots` are the case's. Returns whether it holds either operand: as a number, in a text, or as
// the length of a list or text.
bool case_substitute(Mutator *mutator, void *input, const GArray *spots,
                     const Comparison *comparison);
