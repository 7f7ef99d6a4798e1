// C declarations that fit what code does with a value.
#pragma once

#include "harness/pack/draft_use.h"
#include "slicefuzz/image.h"

// What stands in for a length that the code does not show.
enum { GUESSED_TEXT = 80, GUESSED_ITEMS = 16, GUESSED_RANGE = 256 };

typedef struct {
    const Image *image;
    bool is_one_line;
    // Gets a typedef for the struct that a parameter points at. Without it, that is only bytes.
    GString *typedefs;
    const char *typedef_name;
    const char *count; // how many items a parameter points at, if it walks an array; may be NULL
} Typing;

const char *type_number(const Image *image, unsigned size, bool is_float, bool is_unsigned);

// Whether it points at items whose number the code does not show, and which are no text to be read.
// Bytes that are read `beside_text` are taken for one too.
bool type_wants_count(const Use *pointer, bool beside_text);

bool type_is_text(const Use *pointer); // that is only read

char *type_parameter(const Typing *typing, const Use *use, const char *name);

// `fields` are the uses within `variable`, ascending.
char *type_variable(const Typing *typing, const GPtrArray *fields, Extent variable, bool is_written,
                    const char *name);
