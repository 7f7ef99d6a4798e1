// Likely texts, and changes to them.
#pragma once

#include "harness/schema/mutate.h"

void mutator_draw_text(Mutator *mutator, const Field *field, AnyText *text);
void mutator_edit_text(Mutator *mutator, const Field *field, AnyText *text);
// Puts as many of the bytes as fit somewhere into the text. They lie outside it.
void mutator_insert_text(Mutator *mutator, const Field *field, AnyText *text, const char *bytes,
                         uint32_t count);
// Likewise, in the place of `removed` bytes from `at`.
void text_replace(const Field *field, AnyText *text, uint32_t at, uint32_t removed,
                  const void *bytes, uint32_t count);

void mutator_resize_text(Mutator *mutator, const Field *field, AnyText *text, uint32_t length);
