// Chooses which diverging cases are diagnosed. One fault can show in most cases, and a diagnosis
// takes as long as thousands of them.
#pragma once

#include "harness/finding/finding.h"

// Each diagnoses the first case with a new symptom; the timed one only if it has the time, where
// the case fits a known finding. They differ in what they do about later ones, which may have
// another cause.
typedef enum {
    THROTTLE_ONCE,   // nothing
    THROTTLE_THRICE, // the next two as well
    THROTTLE_TIMED,  // ever fewer, within a part of the time; the only one that reads the clock
} ThrottleMode;

typedef struct Throttle Throttle;

Throttle *throttle_new(Pair *pair, ThrottleMode mode);
void throttle_free(Throttle *throttle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Throttle, throttle_free)

// Whether there is time to find the cause of a divergence that seems known.
bool throttle_admits_known_cause(const Throttle *throttle);

Verdict throttle_find_cause(Throttle *throttle, bool seems_known); // as cause_find()

// The pair's last run diverged. Counts it, and returns whether it is to be diagnosed.
bool throttle_admits(Throttle *throttle);

// As findings_diagnose(), for the case that was admitted last.
GPtrArray *throttle_diagnose(Throttle *throttle, char **reason);
