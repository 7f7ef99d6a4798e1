// What a worker does with a case, whichever fuzzer drives it. The drivers use only this header, so
// another program can be fuzzed in the same way by defining these functions beside one of them.
#pragma once

#include "harness/fuzz/breeder.h"
#include "harness/fuzz/counters.h"

typedef struct {
    Breeder breeder;
    Counters counters; // fixed once the body is open
} Body;

// Opens the sides that the orders name. A failure ends the worker.
Body *body_open(Status *status);

// Runs what comes before fuzzing: the case in which the last worker died, and the corpus.
void body_start(Body *body);

// Adds to the counters, which the driver clears. Ends the worker when its turn is over.
// Returns whether the case has coverage that this worker had not seen.
bool body_run(Body *body, const uint8_t *bytes, size_t size);
