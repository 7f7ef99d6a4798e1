// First drafts of a header's lines, from what an image shows. Each is one line, without a newline.
#pragma once

#include "slicefuzz/image.h"

// Declares the variable that holds `address`: "SF_GLOBAL extern const int limit;".
char *draft_global(const Image *image, uint64_t address, bool is_written);

// Declares a callee or an import: "SF_SUPPLIED int lookup(int a1);".
char *draft_supplied(const Image *image, const char *name);
