// The offsets and strides that a function computes with, and what it does with the words at them.
#pragma once

#include "slicefuzz/image.h"

typedef enum {
    ROLE_READ = 1 << 0,
    ROLE_WRITTEN = 1 << 1,
    ROLE_COMPARED = 1 << 2,    // with a value that is no constant
    ROLE_STATE = 1 << 3,       // compared with the constant `number`, or set to it
    ROLE_INCREMENTED = 1 << 4, // by one, in place
    ROLE_FACTOR = 1 << 5,      // multiplied by a value that is no constant
    ROLE_ARRAY = 1 << 6,       // it points to an array, which is indexed in steps of `number`
    // An element of the array that starts at this place is returned, or turned into its index.
    ROLE_ELEMENT = 1 << 7,
} Role;

// What is done with the place scale * unknown + offset. A global has the scale 0, and a field of a
// record that a pointer names has 1.
typedef struct {
    Role role;
    uint64_t offset, scale, number;
} PlaceUse;

typedef struct {
    GArray *offsets; // of uint64_t: immediates, displacements and addresses, and their running sums
    GArray *uses;    // of PlaceUse; the stack is left out
    bool takes_registers; // 32-bit code that has its first argument in eax
} CodeNumbers;

// Follows sums and products through registers and the stack, so that an offset that is added in
// parts, or a stride made of shifts and sums, is known whole. Some listed numbers mean nothing.
CodeNumbers sf_code_numbers(const Image *image, const Symbol *function);
void sf_code_numbers_clear(CodeNumbers *numbers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeNumbers, sf_code_numbers_clear)
