// Most SSE instructions fault on 16 bytes of memory that are not aligned, but not in Unicorn. So
// each gets a hook of its own, unless its address is known to be aligned.
#pragma once

#include "emu/machine/backend.h"

#include <unicorn/unicorn.h>

typedef struct Watch Watch;

typedef struct {
    uc_engine *engine;
    Machine *machine;
    GPtrArray *watches;
    const Watch *passed; // earlier in the block, and its registers have not changed since
} Alignment;

void alignment_init(Alignment *alignment, uc_engine *engine, Machine *machine);
void alignment_free(Alignment *alignment);

// Takes a block's instructions in order. Returns whether it added a hook, which only code that is
// translated from now on will call.
bool alignment_watch(Alignment *alignment, const Instruction *instruction, bool starts_block);

// For code that has changed.
void alignment_forget(Alignment *alignment, uint64_t address, size_t size);
