// Counts edges on the host CPU. The machine runs a copy of its counted instructions, which raises
// its edge counters. A jump at each function's entry leads there, and is the only change to the
// image's own code.
#pragma once

#include "emu/machine/machine.h"

typedef struct Counting Counting;

// For a machine that has started, and whose code will not be patched again. It moves the machine's
// counters. `entries` (uint64_t) are where its slices begin. NULL if the code cannot be copied.
Counting *counting_new(Machine *machine, const GArray *entries);
void counting_free(Counting *counting);

// Says whether the machine runs the copy. At first it does not.
void counting_attach(Counting *counting, bool attached);
