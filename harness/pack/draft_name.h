// How a header names what an image calls anything it likes.
#pragma once

#include "slicefuzz/image.h"

typedef struct {
    char *identifier;
    char *attribute; // "", or SF_SYMBOL or SF_AT with a space after it
} DraftName;

// `name` may be NULL, and `address` is 0 for an import.
DraftName draft_name(const Image *image, const char *name, uint64_t address, bool is_variable);
void draft_name_clear(DraftName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DraftName, draft_name_clear)

bool draft_is_identifier(const char *name, bool is_variable);

// Text that can stand in a string or a comment, and ends neither.
char *draft_escape(const char *text);
