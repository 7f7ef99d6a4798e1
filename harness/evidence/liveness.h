#pragma once

#include "harness/evidence/mutant.h"

// Whether the mutant and the instruction that it replaces write only registers and flags that every
// path through `instructions` overwrites before it reads them.
bool liveness_is_dead(const Image *image, const GArray *instructions, const Mutant *mutant);
