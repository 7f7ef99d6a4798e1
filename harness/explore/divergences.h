// Turns a worker's diverging cases into saved findings, without letting that take over its time.
#pragma once

#include "harness/explore/status.h"

typedef struct Divergences Divergences;

Divergences *divergences_new(Pair *pair, Status *status);

// The pair's last run diverged. Returns whether this case is worth a diagnosis.
bool divergences_count(Divergences *divergences);

// Overwrites the pair's case, observations and coverage.
void divergences_diagnose(Divergences *divergences);
