// Static analysis of an image's machine code.
#pragma once

#include "slicefuzz/image.h"

#include <Zydis/Zydis.h>

typedef struct {
    uint64_t address;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Instruction;

bool sf_code_decode(const Image *image, uint64_t address, Instruction *instruction);

// As if the image had those bytes at `address`.
bool sf_code_decode_bytes(const Image *image, uint64_t address, const void *bytes, size_t size,
                          Instruction *instruction);

// The number of the general register that holds this one, in the order of their encoding, or -1.
int sf_code_register_number(ZydisRegister name);

// The target of a direct call, jump or conditional jump, or 0.
uint64_t sf_code_branch_target(const Instruction *instruction);

// The address in the image that an operand names, or 0: absolute, RIP-relative, an immediate, or in
// position-independent i386 code relative to a register that is known to hold an address.
uint64_t sf_code_operand_address(const Image *image, const Instruction *instruction,
                                 unsigned operand);

// Addresses (uint64_t, ascending) of the instructions of the function at `entry` that its control
// flow reaches, through jump tables too. Calls and tail calls are not followed.
GArray *sf_code_function(const Image *image, uint64_t entry);

// Addresses (uint64_t, ascending) of every instruction that can run from `entries`: callees, tail
// calls and functions whose address is taken are followed, through a library's stubs for its own
// functions too. Nothing at or behind one of `barriers` is, nor is an import's stub. Code after a
// call to one of `dead_ends` is not reached by that call.
typedef struct {
    const GArray *entries, *barriers, *dead_ends; // of uint64_t
    const GArray *never_taken, *always_taken;     // conditional jumps that go one way; optional
} CodeRoots;
GArray *sf_code_reachable(const Image *image, CodeRoots roots);

// A SHA-256 (hex) of those instructions and of the constants that they read, but not of any
// address: two builds with the same code at other addresses hash alike.
char *sf_code_hash(const Image *image, const GArray *instructions);

// Appends to `constants` (uint32_t, no repeats) the values that those instructions compare with:
// immediates, negated too for `add` and `lea`, and the words of read-only operands.
void sf_code_constants(const Image *image, const GArray *instructions, GArray *constants);

// Appends to `texts` the printable ones that those instructions name, or a table of which they do.
// They last as long as the image.
void sf_code_texts(const Image *image, const GArray *instructions, GPtrArray *texts);

// Intel syntax, with addresses as users see them (without the image's bias).
char *sf_code_format(const Image *image, const Instruction *instruction);

// "main+0x2a", or "" where no name is known.
char *sf_code_symbolize(const Image *image, uint64_t address);
