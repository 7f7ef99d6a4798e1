// Runs every case of a domain on both sides.
#pragma once

#include "harness/evidence/domain.h"
#include "harness/finding/saved.h"

typedef struct {
    const Sides *sides;
    const Domain *domain;
    int jobs;
    const char *findings; // the directory for them, which is made when it is needed
} Sweep;

// {"target", "domain", "cases", "agree", "diverge", "inconclusive", "doubt": why, if any are,
//  "adjusted": cases that the target's own rules changed, "seconds"}
// Appends what it has found (SavedFinding) to `findings`.
json_t *sweep_run(const Sweep *sweep, GPtrArray *findings, GError **error);
