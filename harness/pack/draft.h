// First drafts of declarations, from what an image shows. A line has no newline. Each call analyses
// code anew, which can take a second.
#pragma once

#include "slicefuzz/image.h"

// Declares the variable that holds `address`: "SF_GLOBAL extern const int limit;".
char *draft_global(const Image *image, uint64_t address, bool is_written);

// Declares a callee or an import: "SF_SUPPLIED int lookup(int a1);".
char *draft_supplied(const Image *image, const char *name);

// A whole header, with `functions` (of Symbol; a name may be NULL) as its targets. `file` is
// `image` without the names that a pack's search has added, and may be `image` itself.
char *draft_header(const Image *image, const Image *file, const GArray *functions);
