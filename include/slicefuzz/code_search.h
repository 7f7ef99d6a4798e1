// Searches over a whole image, for finding functions that have no symbols.
#pragma once

#include "slicefuzz/code_step.h"

// The first few addresses (uint64_t) at which read-only data holds `text`.
GArray *sf_code_find_text(const Image *image, const char *text);

// The steps (Step, ascending) of all the image's code that name an address or leave their function.
// On the way, the functions that have neither symbol nor unwind entry join `image->functions`.
GArray *sf_code_references(Image *image);

// Gives a name to a variable, or with `size` 0 to the function that starts at `address`.
// Only variables named here count in sf_code_hash, so that stripping an image keeps its hashes.
void sf_code_name(Image *image, const char *name, uint64_t address, uint64_t size);
