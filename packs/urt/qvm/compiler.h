// What the image's compiler of bytecode does otherwise than its interpreter. A server runs the
// compiled code unless it is told not to, so that is the one to follow. docs/bytecode.md has all
// the differences.
#pragma once

#include "packs/urt/qvm/opcode.h"
#include "slicefuzz/image.h"

typedef enum {
    COMPILER_UNKNOWN,
    COMPILER_SSE, // of the official 64-bit builds
    COMPILER_X87, // of the 32-bit ones, and of ioquake3
} Compiler;

Compiler compiler_of(const Image *image);

// Whether a known compiler's code takes that branch if an operand is NaN.
static inline bool compiler_branches_on_nan(Compiler compiler, QvmOpcode opcode) {
    return compiler == COMPILER_SSE ? opcode == QVM_NEF
                                    : opcode == QVM_EQF || opcode == QVM_LTF || opcode == QVM_LEF;
}

// The bits of 2^31, from which on a float's magnitude is no integer's. Each known compiler then
// gives INT32_MIN.
enum { FLOAT_PAST_INTEGERS = 0x4f000000 };

// Whether the interpreter beside it may give something else, as ioquake3's does.
static inline bool compiler_converts_otherwise(Compiler compiler) {
    return compiler == COMPILER_X87;
}

// Whether LOAD2 may leave the upper half of its address in its result.
static inline bool compiler_keeps_address(Compiler compiler) {
    return compiler != COMPILER_X87;
}
