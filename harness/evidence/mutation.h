// The mutation score of a corpus: how many single changes to the original's code it would notice.
#pragma once

#include "harness/evidence/coverage.h"

typedef struct {
    Coverage *coverage;         // with its excuses, and no cases yet
    const GPtrArray *documents; // those of other targets are passed over
    int jobs;
    double seconds; // to fuzz all the survivors for; 0 for a short time
    uint64_t seed;
    GPtrArray *killers;           // gets the cases that fuzzing finds, named after their mutants
    Port *reference;              // or NULL; it keeps undefined cases out of those
    const char *const *functions; // only these are changed, unless it is NULL
    const char *const *kinds;     // likewise, of mutants
} Mutation;

// {"target", "cases", "mutants", "killed": by the corpus, "proved" and "unproved": how many of the
//  equivalent are, "score": percent of the rest, and lists of {"address", "symbol", "text", "what",
//  "mutant"}: "killed_by_fuzzing", "survivors", "undecided": whose process died, "equivalent" with
//  a "reason", and "wrong_excuses" with a "reason" and "source"}
json_t *mutation_run(const Mutation *mutation, GError **error);
