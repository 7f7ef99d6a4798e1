// Shortcuts inside Unicorn that hold for a machine's guest, which cannot write to its code.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <unicorn/unicorn.h>

enum { JUMP_CACHE_SIZE = 1024 };

typedef struct {
    uint64_t address;
    void *code; // translated, or NULL
} JumpTarget;

typedef struct {
    uc_engine *engine;
    JumpTarget jumps[JUMP_CACHE_SIZE];
    uint32_t mode; // the CPU's flags that those were translated for
    bool has_jumps;
    bool stops_at_accesses; // a hook may end the run from within a load or a store
    uint32_t sse_rounding;  // those bits of the guest's MXCSR
} Tuning;

// That of the engine that is running. While it is NULL, Unicorn takes no shortcut, and does its own
// arithmetic: the benchmark's baseline gets it so.
extern Tuning *unicorn_tuning;

// Due whenever translations may have been dropped.
void tuning_forget_jumps(Tuning *tuning);
