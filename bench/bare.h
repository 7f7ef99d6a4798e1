// The original's calls alone, in a loop with no port, no comparison and no coverage: the most that
// any harness could do. It fits a target whose calls need nothing of the host between them.
#pragma once

#include "harness/run/original.h"

typedef struct BareLoop BareLoop;

// Runs the cases (packed) once, and notes their calls. The loop is on the original's CPU, and works
// in its memory.
BareLoop *bare_loop_new(Original *original, const GPtrArray *cases);
void bare_loop_free(BareLoop *loop);

// Makes all the calls, and returns the seconds that they took; or 0 if one ends otherwise than it
// did.
double bare_loop_run(BareLoop *loop);
