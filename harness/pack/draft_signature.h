// What a function's code shows of its arguments, its result, its globals and its callees.
#pragma once

#include "harness/pack/draft_use.h"
#include "slicefuzz/image.h"

// Where a value is at a function's entry: a general register in the order of their encoding, an SSE
// register, or a word of the stack above the return address.
enum {
    PLACE_AX,
    PLACE_CX,
    PLACE_DX,
    PLACE_BX,
    PLACE_SP,
    PLACE_BP,
    PLACE_SI,
    PLACE_DI,
    PLACE_R8,
    PLACE_R9,
    PLACE_R10,
    PLACE_R11,
    PLACE_XMM = 16,
    PLACE_STACK = 32,
    PLACE_COUNT = 64,
};

typedef struct {
    unsigned size; // 0 for void
    bool is_float;
    bool is_global;   // the address of one, or of a constant
    int into;         // the place of the argument that it is derived from, or -1
    bool is_doubtful; // it seems void, but rax is set and no caller shows that to mean nothing
} Result;

typedef struct {
    const char *name; // may be NULL
    uint64_t address; // 0 for an import
    Use *places[PLACE_COUNT];
    Use *globals;       // as if a null pointer led to them
    GPtrArray *callees; // of Signature; with those whose address it takes
    Result result;
    Use *returned[2];   // of an unknown import: what callers do with rax and xmm0
    unsigned popped;    // bytes of arguments
    uint32_t clobbered; // registers, by place
    int format;         // the place of its printf format, or -1
    bool is_variadic, never_returns;
    bool is_complete;       // else its calls show all that is known
    bool is_being_analysed; // by a caller of the current function
    const char *letters;    // of a function of the C library: see draft_library.h
} Signature;

// The signatures of one image's functions, each analysed once.
typedef struct {
    const Image *image;
    GHashTable *functions, *imports;
    unsigned depth; // of the analyses under way
} Signatures;

Signatures signatures_new(const Image *image);
void signatures_clear(Signatures *signatures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signatures, signatures_clear)

// It stays incomplete only in the midst of a deep or recursive analysis.
Signature *signature_of_function(Signatures *signatures, uint64_t address);
Signature *signature_of_import(Signatures *signatures, const char *name);

// The places (int) of the parameters in their order, unused ones before the last included.
GArray *signature_parameters(const Image *image, const Signature *signature);

// The registers that the platform lets a callee change, by place.
uint32_t signature_scratch_registers(const Image *image);

// Hands out the places of a call's arguments, by the platform's C convention.
typedef struct {
    const Image *image;
    unsigned integers, floats, words;
} Placer;

// -1 beyond the last place that is followed.
int placer_next(Placer *placer, bool is_float, unsigned size);
