// A port that keeps state can go wrong in a case that passes alone. This finds the earlier cases
// that bring such a fault back.
#pragma once

#include "harness/finding/finding.h"

// `finding` is of the pair's last run. Returns true if its case passes alone in a new process. The
// finding then has its earlier cases, and says how many there were.
bool recurrence_explain(Finding *finding, Pair *pair);
