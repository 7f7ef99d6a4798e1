// Makes forks of an engine by moving the offsets and addresses that its code uses.
#pragma once

#include "packs/urt/engine/engine.h"
#include "tests/support/support.h"

Engine *open_engine(const char *path);

// Moves the function's uses of offsets, or addresses, from `low` to `high`. The stack's stay.
void shift_uses(const Engine *engine, Site site, uint64_t low, uint64_t high, int32_t amount);

// Moves every instruction's reads and writes of the variables from `low` to `high`.
void shift_variables(const Engine *engine, uint64_t low, uint64_t high, int32_t amount);

// Writes a copy of the engine's file with the changes that were made to its code in memory. The
// path lasts as long as the program.
const char *write_changed_engine(const Engine *engine);
