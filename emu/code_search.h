// Searches over a whole image, for finding functions that have no symbols.
#pragma once

#include "emu/code_step.h"

typedef struct {
    uint64_t start, match; // of the NUL-terminated string, and of the text within it
} TextMatch;

// The first few places (TextMatch) where read-only data holds `text`.
GArray *code_find_text(const Image *image, const char *text);
