// Observations and their differences, in words.
#pragma once

#include "harness/run/pair.h"

// "returned", or "fault (bad read at 0x0)"
char *describe_outcome(const Observation *seen);

// The rest are about the pair's last run.

// "list.count: original 3, reference 2"
char *describe_symptom(const Pair *pair, unsigned symptom);

// "append/list.count"
char *describe_signature(const Pair *pair, unsigned symptom);

// The symptom that shows earliest.
unsigned describe_earliest(const Pair *pair);

// Why the run was inconclusive.
char *describe_inconclusive(const Pair *pair);
