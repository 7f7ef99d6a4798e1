// What code does with a value and, if that is a pointer, with the memory behind it.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    // The value.
    unsigned size; // the widest that it is computed with; 0 if it never is
    bool is_float, is_unsigned;
    bool is_number;    // it is multiplied, shifted or ranked, as no pointer is
    bool is_high_half; // it takes a carry
    bool is_tested;    // compared with zero
    bool is_bound;     // compared or counted down, as a length is
    bool is_called;

    // The place that holds it.
    int64_t offset;     // from the pointer that leads here; a global's is its address
    unsigned held_size; // of the widest access, or for an argument of its copy on the stack
    uint64_t extent;    // the bytes that a library function works on, if that is a constant
    bool is_read, is_written;
    bool is_indexed; // it is one of an array's items
    bool is_text;

    unsigned depth; // how many pointers lead here
    GTree *fields;  // of Use, by offset: what it points at; may be NULL
} Use;

Use *use_new(void);
void use_free(Use *use);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Use, use_free)

// Adds the field if it is new. NULL if there are too many, or too many pointers lead there.
Use *use_field(Use *pointer, int64_t offset);

// Its fields from `low` to before `high`, ascending.
GPtrArray *use_fields(const Use *pointer, int64_t low, int64_t high);

bool use_is_pointer(const Use *use);
bool use_writes_fields(const Use *pointer);

// Adds to `use` what `other` does with the value, but not with its fields.
void use_merge_value(Use *use, const Use *other);

// Adds the fields of `other`, which is `pointer` plus `offset`, or plus more if `is_indexed`.
void use_merge_fields(Use *pointer, const Use *other, int64_t offset, bool is_indexed);
