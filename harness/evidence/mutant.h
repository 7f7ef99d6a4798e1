// Small changes to one instruction. None is longer than the instruction that it replaces.
#pragma once

#include "slicefuzz/code.h"

typedef enum {
    MUTANT_NEGATE,     // the opposite condition
    MUTANT_BOUNDARY,   // < for <=, and so on
    MUTANT_SIGNEDNESS, // of a condition, a widening or a shift
    MUTANT_CONSTANT_UP,
    MUTANT_CONSTANT_DOWN,
    MUTANT_OFFSET_UP, // the next word
    MUTANT_OFFSET_DOWN,
    MUTANT_SIZE, // a byte for a word; or 32 bits for 64, in a store
    MUTANT_DROP, // no store
    MUTANT_KIND_COUNT
} MutantKind;

typedef struct {
    MutantKind kind;
    uint64_t address;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    uint8_t size;
} Mutant;

const char *mutant_kind_name(MutantKind kind);

// Returns false if the kind does not apply to the instruction, or its result does not fit.
bool mutant_make(const Image *image, const Instruction *instruction, MutantKind kind,
                 Mutant *mutant);

// The instruction that the mutant starts with. No-operations fill the rest.
Instruction mutant_decode(const Image *image, const Mutant *mutant);
