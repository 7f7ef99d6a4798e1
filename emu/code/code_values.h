// What registers and stack slots hold, as far as sums and products tell, and what one instruction
// makes of that.
#pragma once

#include "slicefuzz/code.h"

enum { VALUES_REGISTERS = 16, VALUES_SLOTS = 48 };

// scale * unknown + offset. It has no padding, so that memcmp compares it.
typedef struct {
    uint64_t unknown; // a number of its own for each; 0 in a constant
    int64_t scale;
    uint64_t offset;
    struct {
        int64_t scale;
        uint64_t offset;
    } source;           // where the unknown was loaded from, or what was shifted to give it
    uint32_t is_loaded; // from memory other than the stack
    uint32_t shift;     // how far it was shifted to the right
} Value;

typedef struct {
    uint64_t frame, offset; // its place: the unknown of a stack pointer, and an offset from that
    Value value;
} Slot;

typedef struct {
    Value registers[VALUES_REGISTERS];
    unsigned slot_count;
    Slot slots[VALUES_SLOTS];
} Values;

// What one instruction works with. An instruction has one memory operand at most.
typedef struct {
    const Instruction *instruction;
    Value operands[ZYDIS_MAX_OPERAND_COUNT_VISIBLE];
    const ZydisDecodedOperand *memory; // NULL if there is none, or if it is on the stack
    Value base, index, place;          // of `memory`; the index is scaled
    Value result;                      // for the first operand; for a return, what is returned
} Effect;

void values_at_entry(Values *values);
void values_step(Values *values, const Image *image, const Instruction *instruction,
                 Effect *effect);

// Keeps what `other` holds too, where paths meet at `address`. Says whether `values` changed.
bool values_merge(Values *values, const Values *other, uint64_t address);

// Whether the stack pointer is where it was at the entry.
bool values_have_no_frame(const Values *values);

// Whether it is what `reg` held at the entry.
bool value_is_initial(Value value, ZydisRegister reg);
