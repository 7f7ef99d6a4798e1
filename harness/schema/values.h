// Likely values for single fields.
#pragma once

#include "harness/schema/mutate.h"

// A value near `word`, or a new one.
uint32_t mutator_nudge(Mutator *mutator, const Field *field, uint32_t word);

// Each changes the two words at `value`.
void mutator_draw_wide(Mutator *mutator, const Field *field, void *value);
void mutator_nudge_wide(Mutator *mutator, const Field *field, void *value);

void mutator_draw_text(Mutator *mutator, const Field *field, AnyText *text);
void mutator_edit_text(Mutator *mutator, const Field *field, AnyText *text);
// Puts as many of the bytes as fit somewhere into the text. They lie outside it.
void mutator_insert_text(Mutator *mutator, const Field *field, AnyText *text, const char *bytes,
                         uint32_t count);
