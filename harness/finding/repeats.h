// Targets that run the same code show the same fault. It is reported once, where it is simplest.
#pragma once

#include "harness/finding/saved.h"

// Those of `findings` (SavedFinding) that repeat no other, in their order. Each gets its `repeats`.
// The result does not own them.
GPtrArray *findings_without_repeats(const GPtrArray *findings);
