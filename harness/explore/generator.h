// Makes each case from the last. It holds that one both decoded and packed, so that one which comes
// straight back from a fuzzer is not decoded again.
#pragma once

#include "harness/run/pair.h"
#include "harness/schema/comparisons.h"

typedef struct {
    Mutator mutator;
    void *input, *other;
    uint8_t *packed; // this and `size` may be pointed elsewhere before the first case
    uint32_t *size;
    bool decoded; // `input` is `packed`; clear it after changing either
    uint8_t *own_packed;
    uint32_t own_size;
    const Pair *limited; // optional
} Generator;

// Its cases are written to `input`.
void generator_init(Generator *generator, Mutator mutator, void *input);
void generator_clear(Generator *generator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Generator, generator_clear)

// From now on each case is brought within the pair's limits, and its tally counts that.
void generator_keep_limits(Generator *generator, const Pair *pair);

// Makes these bytes the case.
void generator_load(Generator *generator, const uint8_t *bytes, size_t size);

// As case_generate() and case_mutate().
void generator_generate(Generator *generator, uint32_t items);
void generator_mutate(Generator *generator);

// As case_enlarge(), after a mutation; and as case_substitute().
void generator_enlarge(Generator *generator, unsigned magnitude);
bool generator_substitute(Generator *generator, const GArray *spots, const Comparison *comparison);

// For a fuzzer: now and then it makes a fresh case, or takes a part of `other`, which may be NULL.
// Most slow cases are cut down.
void generator_fuzz(Generator *generator, const uint8_t *other, size_t other_size);
