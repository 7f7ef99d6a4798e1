// Tells rounding and NaN from a fault in the logic, by running both sides again.
#pragma once

#include "harness/run/pair.h"

// The pair's last run diverged. Keeps the symptoms of the gravest cause that the user has not
// accepted, and returns agreement if there is none. The case, the observations and the coverage
// are left as they were.
Verdict cause_find(Pair *pair);
