// Small changes to one instruction. None is longer than the instruction that it replaces.
#pragma once

#include "harness/run/original.h"
#include "slicefuzz/code.h"
#include "slicefuzz/mutant.h"

typedef struct {
    MutantKind kind;
    uint64_t address;
    // The rest are of the image's own code.
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    uint8_t size;
} Mutant;

const char *mutant_kind_name(MutantKind kind);

// Returns false if the kind does not apply to the instruction, or its result does not fit.
bool mutant_make(const Image *image, const Instruction *instruction, MutantKind kind,
                 Mutant *mutant);

// The instruction that the mutant starts with. No-operations fill the rest.
Instruction mutant_decode(const Image *image, const Mutant *mutant);

// These three are for bytecode too.
bool mutant_of(const Original *original, uint64_t address, MutantKind kind, Mutant *mutant);
char *mutant_text(const Original *original, const Mutant *mutant);
void mutant_apply(Original *original, const Mutant *mutant);
