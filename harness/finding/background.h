// How the sides differ on small fresh cases. A symptom that many of those show is no sign of what
// else is wrong in a case.
#pragma once

#include "harness/run/pair.h"

enum { BACKGROUND_CASES = 64 };

// Set `pair` alone. The cases run when they are first needed, and are always the same.
typedef struct {
    Pair *pair;
    unsigned count;
    Symptoms shown[BACKGROUND_CASES];
} Background;

// Whether `symptom` often shows without `other`. It keeps the pair's case, but not its last run.
bool background_shows_alone(Background *background, unsigned symptom, unsigned other);

// Whether an error has cut the last run short on one side only.
static inline bool trial_is_cut_short(const Pair *pair) {
    return (pair->left->outcome == OUTCOME_ERROR) != (pair->right->outcome == OUTCOME_ERROR);
}

// pair_run(), for a case that a diagnosis has made up. Once one has hung, the port gets less time
// for the rest; the caller puts that back.
Symptoms trial_run(Pair *pair);

// The same, for those symptoms alone. A case that has none of them needs no search for its cause.
Symptoms trial_shows(Pair *pair, Symptoms wanted);
