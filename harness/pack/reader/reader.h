// The program that reads a pack's header for one platform, and prints its declarations as JSON.
// It is a program of its own, as loading libclang takes longer than starting from the cache may.
#pragma once

#include <clang-c/Index.h>
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

// A note's arguments, which a second parse works out.
typedef struct {
    char *text, *file;
    unsigned line;
    json_t *values;
} Expression;

typedef struct {
    GArray *expressions;
    GHashTable *enumerators; // their names
    GPtrArray *open_records; // the USRs of those that are being described
    unsigned shape_count;
} Reader;

char *take_string(CXString string);

// "file:line", with any bytes that are not UTF-8 replaced.
char *place_of(CXCursor cursor);

// Prints an error as a compiler would, and exits.
_Noreturn void refuse(CXCursor cursor, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Adds the cursor's own notes to an object, where that lacks them.
void notes_read(Reader *reader, CXCursor cursor, json_t *notes);
bool notes_are_on(CXCursor cursor);

// The text to parse after the header, and what to do with each of its declarations.
char *expressions_as_source(const Reader *reader);
void expressions_take_values(Reader *reader, CXCursor declaration);

// Describes a type, with the name, place and notes of the declaration that has it.
json_t *shape_of(Reader *reader, CXCursor declaration, CXType type);
