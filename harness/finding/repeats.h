// Targets that run the same code show the same fault. Findings whose runs differ in the same field,
// from the same instruction, are listed under the one whose target comes first in the pack.
#pragma once

#include "harness/finding/saved.h"

// Those of `findings` (SavedFinding) that repeat no other, in their order. Each gets its `repeats`.
// The result does not own them.
GPtrArray *findings_without_repeats(const GPtrArray *findings);
