// Building ports as their authors do, and fuzzing them.
#pragma once

#include "tests/support/program.h"

// A new path in a scratch directory. It lasts as long as the program.
const char *scratch_path(const char *name);

// Skips the test if the program is not on PATH.
void require_program(const char *name);

// Fuzzes Debian's image from an empty corpus until the first finding, which must have that
// signature. Returns its file, which lasts until the next call.
json_t *fuzz_to_finding(const char *port, const char *engine, const char *signature);

// Whether running a case of the target moves the port's edge counters.
bool port_gives_coverage(const char *port, const char *target);
