// Most SSE instructions fault on 16 bytes of memory that are not aligned, but not in Unicorn. So
// each gets a hook of its own, unless its address is a constant and aligned.
#pragma once

#include "emu/backend.h"

#include <unicorn/unicorn.h>

typedef struct {
    uc_engine *engine;
    Machine *machine;
    GPtrArray *watches;
} Alignment;

void alignment_init(Alignment *alignment, uc_engine *engine, Machine *machine);
void alignment_free(Alignment *alignment);

// Returns whether it added a hook, which only code that is translated from now on will call.
bool alignment_watch(Alignment *alignment, const Instruction *instruction);

// For code that has changed.
void alignment_forget(Alignment *alignment, uint64_t address, size_t size);
