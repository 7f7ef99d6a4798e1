// The kinds of change that `mutate` makes to one instruction.
#pragma once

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
