// Observations and their differences, in words.
#pragma once

#include "harness/run/pair.h"

// "returned", or "fault (bad read at 0x0)"
char *describe_outcome(const Observation *seen);

char *signature_without_cause(const char *signature);

// The rest are about the pair's last run.

// "list.count: original 3, reference 2"
char *describe_symptom(const Pair *pair, unsigned symptom);

// "append/list.count", or "append/list.sum/rounding"
char *describe_signature(const Pair *pair, unsigned symptom);

// The symptom that shows earliest.
unsigned describe_earliest(const Pair *pair);

// Why the run was inconclusive.
char *describe_inconclusive(const Pair *pair);
