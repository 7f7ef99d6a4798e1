// The mutate-and-run loop of `fuzz`, `matrix` and `mutate`.
#pragma once

#include "harness/explore/generator.h"

// A packed case to start from.
typedef struct {
    const uint8_t *bytes;
    size_t size;
} Seed;

// The cases (Seed) of those documents that are of `target`. They last as long as the documents.
GArray *seeds_of(const GPtrArray *documents, const Target *target);

typedef struct {
    const Seed *seeds;
    unsigned seed_count;
    unsigned depth; // cases from one start, each a mutation of the one before
    // A fuzzer has chosen the one seed, and has run it. Without that, a start is run too, and is a
    // seed `seed_weight` times as often as it is a small fresh case.
    bool is_guided;
    unsigned seed_weight;
    bool (*run)(void *context); // gets the generator's case, and returns whether to go on
    void *context;
    const bool *is_dead_end; // optional; `run` sets it for a case that is not to be mutated
} Exploration;

// The cases depend on nothing but the seeds and the generator's mutator.
void explore(Generator *generator, const Exploration *exploration);
