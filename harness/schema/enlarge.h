// Makes a usual case a large one. A port has limits of its own, which no branch of the original
// leads to.
#pragma once

#include "harness/schema/mutate.h"

// Whether its cases can grow to sizes of that magnitude.
bool target_can_grow(const Target *target, unsigned magnitude);

// By the target's enlarge(), or by its lists and texts.
void case_enlarge(Mutator *mutator, void *input, unsigned magnitude);
