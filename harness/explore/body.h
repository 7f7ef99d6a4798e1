// What a worker does with a case, whichever fuzzer drives it.
#pragma once

#include "harness/explore/breeder.h"
#include "harness/explore/counters.h"

typedef struct {
    Breeder breeder;
    Counters counters; // fixed once the body is open
    size_t brood_bytes;
} Body;

// Opens the sides that the orders name. A failure ends the worker.
Body *body_open(Status *status, void (*adapt_original)(Original *original));

// Runs what comes before fuzzing: the case in which the last worker died, and the corpus.
void body_start(Body *body);

// Adds to the counters, which the driver clears. Ends the worker when its turn is over.
// Returns whether the case has coverage that this worker had not seen.
bool body_run(Body *body, const uint8_t *bytes, size_t size);

// A fuzzer's own work on a case costs as much as several cases, so each of its turns also runs a
// brood of further mutations. Returns true at the first with new coverage, which the breeder holds.
bool body_run_brood(Body *body, const uint8_t *bytes, size_t size);
