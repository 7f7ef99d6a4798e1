// Position-independent i386 code has no operand that is an address. A function puts that of the
// global offset table in a register, and adds to it.
#pragma once

#include "slicefuzz/image.h"

// What the registers are known to add to an instruction's displacement, or else to its immediate.
typedef struct {
    uint64_t instruction;
    uint32_t base;
    bool is_for_immediate;
    bool is_indexed; // another register adds what is not known
} PicBase;

// NULL if they add no address. The first call for a function analyses it.
const PicBase *code_pic_base(const Image *image, uint64_t instruction);
