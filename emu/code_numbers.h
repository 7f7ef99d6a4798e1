// The offsets and strides that a function computes with.
#pragma once

#include "emu/image.h"

typedef struct {
    GArray *offsets; // of uint64_t: immediates, displacements and addresses, and their running sums
    GArray *strides; // of uint64_t: every factor by which it multiplies an unknown value
} CodeNumbers;

// Follows sums and products through registers in address order, so that an offset that is added in
// parts, or a stride made of shifts and sums, is listed whole. Some listed numbers mean nothing.
CodeNumbers code_numbers(const Image *image, const Symbol *function);
void code_numbers_clear(CodeNumbers *numbers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeNumbers, code_numbers_clear)
