// The depth of the x87 stack. A CPU gives a NaN for an empty register or a ninth value, where
// Unicorn goes on with whatever is there.
#pragma once

#include "slicefuzz/code.h"

enum { X87_REGISTERS = 8 };

// What a run of instructions does with the stack. All 0 if it leaves that alone.
typedef struct {
    int needed;   // values that must be there at its start
    int peak;     // the most that it has added at any time
    int change;   // at its end
    bool empties; // on its way, so that `change` counts from an empty stack
} X87Use;

void x87_use_add(X87Use *use, const Instruction *instruction);

static inline bool x87_use_fits(const X87Use *use, int depth) {
    return depth >= use->needed && depth + use->peak <= X87_REGISTERS;
}

// The depth that a tag word shows.
int x87_depth(uint16_t tags);
