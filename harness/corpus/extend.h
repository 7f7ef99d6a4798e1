// Adds cases for a port's own limits and special values, which the original's edges know nothing
// of.
#pragma once

#include "harness/corpus/corpus.h"
#include "harness/run/port.h"

typedef struct {
    Original *original;
    Port *reference; // the pack's, or NULL
    double seconds;  // to look for them; 0 for the default
    uint64_t seed;
} Extension;

typedef struct {
    unsigned added, classes_before, classes;
} Extended;

// Breeds from the corpus's cases of the original's target. Of those that show a class of values
// which the corpus lacks or has once, it adds the ones that show most for their size.
Extended corpus_extend(Corpus *corpus, const Extension *extension);
