// Likely numbers for single fields.
#pragma once

#include "harness/schema/mutate.h"

#define PICK(random, array) ((array)[random_below(random, G_N_ELEMENTS(array))])

// One that either side's code holds, or next to it.
uint32_t mutator_draw_constant(Mutator *mutator);

// A value near `word`, or a new one.
uint32_t mutator_nudge(Mutator *mutator, const Field *field, uint32_t word);

// Each changes the two words at `value`.
void mutator_draw_wide(Mutator *mutator, const Field *field, void *value);
void mutator_nudge_wide(Mutator *mutator, const Field *field, void *value);
