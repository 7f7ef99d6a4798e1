#pragma once

#include "harness/pack/shape.h"

// Applies the notes of a value whose items and members have been read. Those that are about
// numbers or texts go down to them. Notes of a function or variable as a whole are passed over.
bool shape_apply_notes(Shape *shape, const json_t *notes, GError **error);

// An integer that the reader has worked out. Returns false for anything else.
bool note_integer(const json_t *value, __int128 *integer);
// A string of the header, as its own bytes; or NULL.
char *note_text(const json_t *value);
