// A pack's set-up on the original. It runs once for an image, and what it leaves is cached.
#pragma once

#include "harness/pack/declared.h"

// Whether this original is the one in which set-up itself runs.
bool setup_runs_in(const Original *original);

// Gives a machine that has not started the memory that set-up leaves, and appends (Extent) the
// variables that it changed, and its heap.
bool setup_apply(Original *original, GArray *state, GError **error);
