// One mutant against cases. Each test has a new machine, so that no mutant can affect another.
#pragma once

#include "harness/evidence/mutant.h"
#include "harness/run/port.h"
#include "harness/run/subject.h"

typedef struct {
    const Target *target;
    const Binary *binary;
    const Mutant *mutant; // NULL leaves the code as it is
    GPtrArray *cases;     // of Document, with the answers of the unchanged code
    GHashTable *budgets;  // each of those to its original_ample_budget()
} MutantTest;

// Whether the comparator tells the mutant from the answer in any case, from `first` on.
bool mutant_test_replay(const MutantTest *test, unsigned first);

// Searches from those cases for one that does. Returns it, packed and short, or NULL.
GBytes *mutant_test_fuzz(const MutantTest *test, Port *reference, double seconds, uint64_t seed);
