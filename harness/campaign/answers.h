#pragma once

#include "harness/run/pair.h"

// Where a stand-in is the image, holds a user's port to the answers recorded from the model, and
// saves what differs in `directory`. Adds the cases that it ran to `count`.
bool answers_check(const Sides *sides, const Target *target, const char *directory, uint64_t *count,
                   GError **error);
