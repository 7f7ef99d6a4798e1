// What registers and stack slots hold along one path through a function, as far as it tells of the
// arguments and globals. Working with a value notes that in its Use.
#pragma once

#include "harness/pack/draft_signature.h"
#include "slicefuzz/code.h"

typedef enum {
    HELD_UNKNOWN,
    HELD_CONSTANT,
    HELD_STACK,   // an address, counted from the return address
    HELD_GLOBAL,  // an address in the image
    HELD_TRACKED, // an argument or what was loaded through a pointer, plus the offset
} HeldKind;

// What has become of a value since it was put there. One that is never read is for somebody else.
typedef enum { AGE_READ, AGE_FROM_CALL, AGE_COMPARED, AGE_UNREAD } Age;

typedef struct {
    Use *use; // of HELD_TRACKED and HELD_GLOBAL
    int64_t offset;
    uint8_t kind, age;
    uint8_t size;         // that it was written with
    uint8_t tracked_size; // how many of those bytes are the tracked value's
    bool is_float;
    bool is_indexed; // something unknown has been added too
} Held;

enum { STATE_SLOTS = 96 };

typedef struct {
    int64_t offset;
    Held held;
} StackSlot;

typedef struct {
    Held registers[PLACE_STACK];
    int x87_depth;
    bool is_float_latest; // xmm0 was written after rax
    unsigned slot_count;
    StackSlot slots[STATE_SLOTS];
} State;

// One function's analysis.
typedef struct {
    Signatures *signatures;
    const Image *image;
    Signature *signature;
    State *state;
    // Which of two values that are added is the pointer may show only later. So a first pass leaves
    // it open.
    bool is_last_pass, needs_last_pass;
    int addressed_word; // the lowest word of the arguments whose address is given away, or -1
    bool has_x87_double;
} Tracker;

void state_at_entry(const Tracker *tracker, State *state);

int state_place_of(ZydisRegister name);                        // -1 for one that is not followed
unsigned state_value_size(const ZydisDecodedOperand *operand); // of one item, in a vector of floats
bool state_is_float_operand(const ZydisDecodedOperand *operand);
bool state_is_untyped_vector(ZydisMnemonic mnemonic); // it moves 16 bytes, or works on their bits

// Reading leaves a value no younger than `age`, which for state_operand is AGE_READ.
Held state_read_register(Tracker *tracker, ZydisRegister name, Age age);
Held state_read_operand(Tracker *tracker, const Instruction *instruction, unsigned index, Age age);
Held state_operand(Tracker *tracker, const Instruction *instruction, unsigned index);
void state_write_operand(Tracker *tracker, const Instruction *instruction, unsigned index,
                         Held held);

// `size` is that of the result, which for `lea` may be less than a pointer's.
Held state_find_address(Tracker *tracker, const Instruction *instruction, unsigned index,
                        unsigned size);

// 0 for a number, 1 if it may be a pointer, 2 if it has been used as one, 3 for an address.
int state_rank_as_pointer(const Tracker *tracker, Held held);
Held state_plus(const Tracker *tracker, Held held, int64_t number);
Held state_sum(Tracker *tracker, Held left, Held right);

Held state_load_stack(const Tracker *tracker, int64_t offset, unsigned size);
void state_store_stack(const Tracker *tracker, int64_t offset, Held held);
Held state_address(const Tracker *tracker, uint64_t address); // a constant, if not in the image

// Notes that a value is computed with as `how` says, and is the pointer that `how` is.
void state_consume(Tracker *tracker, Held held, const Use *how);

// Notes that a value goes where it cannot be followed.
void state_give_away(Tracker *tracker, Held held);

void state_add_callee(const Tracker *tracker, Signature *callee);
