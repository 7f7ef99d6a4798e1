// Which of the original's instructions made a request or produced an output.
#pragma once

#include "harness/run/pair.h"

#include <jansson.h>

// Runs the pair's case again, traced, on the left or right side, which must be an original. Returns
// the instruction behind the difference, with its neighbours; or NULL if that side did nothing
// there, or takes too long to trace.
json_t *provenance_explain(const Pair *pair, bool right, const Difference *difference);
