// A declared value: its C type, its layout on one platform, and what its notes say.
#pragma once

#include "emu/machine/convention.h"
#include "slicefuzz/json.h"
#include "slicefuzz/schema.h"

typedef enum {
    SHAPE_VOID,
    SHAPE_OPAQUE, // a function, an incomplete struct, or one that contains the pointer to it
    SHAPE_INTEGER,
    SHAPE_FLOAT,
    SHAPE_POINTER, // an array parameter too
    SHAPE_ARRAY,
    SHAPE_RECORD, // a union stands as its largest member
} ShapeKind;

typedef struct {
    uint32_t offset, size;
} ByteRange;

typedef struct Shape Shape;
struct Shape {
    ShapeKind kind;
    const char *name, *place, *type;  // of its declaration; `place` is "file:line"
    uint32_t offset, size, alignment; // in its record
    uint8_t bit_offset, bits;         // of a bit-field
    bool is_signed, is_const, is_ignored;
    bool is_out; // of a pointer: what it points at starts unwritten

    bool has_range;
    Wide low, high;
    const int32_t *hints;
    uint32_t hint_count;
    const char *const *samples;

    // Pointers and arrays.
    Shape *item;
    uint32_t length; // items, unless `count` names them; 0 for a text that is as long as it is
    const char *count;
    bool is_plain; // a pointer with no word on its length
    bool is_text, is_optional, is_null, leads_to_function;
    uint32_t longest;
    const char *into;
    const char *same;        // an optional pointer is this other one where it would be null
    const AnyText **choices; // of a text, one for each of `samples`; or NULL for any

    // Records.
    Shape *members;
    unsigned member_count;
    const ByteRange *undeclared; // a size of 0 ends them
    uint16_t integer_bytes;      // as in CallValue
    bool has_misaligned_member;

    Location location;
    bool is_held; // the location has what it points at
};

// `json` is from the reader, and must last. An array becomes a pointer if it `is_parameter`.
bool shape_read(const json_t *json, Platform platform, bool is_parameter, Shape *shape,
                GError **error);

// Sets an error that reads like a compiler's. Returns false.
bool shape_refuse(const Shape *shape, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Fails unless the two differ only in their layouts.
bool shape_check_alike(const Shape *host, const Shape *other, GError **error);

const Shape *shape_member(const Shape *record, const char *name);

// Whether its items are characters or bytes, which a case holds as a string.
bool shape_has_bytes(const Shape *shape);

// The integer that gives a count: the shape itself, or the one that it points at. Or NULL.
const Shape *shape_as_count(const Shape *shape);

typedef enum {
    BYTE_VALUE,
    BYTE_SLACK,      // the compiler's padding, or ignored or unwritten: any side may write it
    BYTE_UNDECLARED, // SF_PADDING
} ByteKind;

// A ByteKind for each byte of a value. Free it.
uint8_t *shape_byte_kinds(const Shape *shape);
bool shape_has_undeclared_bytes(const Shape *shape);

CallValue shape_as_call_value(const Shape *shape);
