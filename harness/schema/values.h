// Likely values for single fields. Local to the mutator.
#pragma once

#include "harness/schema/mutate.h"

// A value near `word`, or a new one.
uint32_t mutator_nudge(Mutator *mutator, const Field *field, uint32_t word);

void mutator_draw_text(Mutator *mutator, const Field *field, AnyText *text);
void mutator_edit_text(Mutator *mutator, const Field *field, AnyText *text);
