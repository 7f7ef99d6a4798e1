// What a worker does with a case, whichever fuzzer drives it.
#pragma once

#include "harness/explore/executor.h"
#include "harness/explore/loop.h"
#include "harness/explore/stages.h"
#include "harness/explore/status.h"

typedef struct {
    Status *status;
    Sides sides;
    Generator generator;
    Executor executor;
    Stages stages;
    GHashTable *saved;      // its findings
    uint64_t deaths;        // of the port, that it has survived
    GHashTable *new_deaths; // a kind that is not on record, to how often it has come
    long first_memory;      // in KiB, at the first of those
    bool is_dead_end;       // the port died in the last case, or declined it
    GHashTable *dead_seeds; // GBytes: such cases that came from files
    GByteArray *last_alive; // the last other case from the fuzzer, once there has been a dead end
    uint64_t next_reason;   // the count of inconclusive cases at which it asks for one
} Worker;

// Opens the sides that the orders name, with `adapt_original` if they ask for that. A failure ends
// the process.
Worker *worker_open(Status *status, void (*adapt_original)(Original *original));

// Runs what comes before fuzzing: the case in which the last worker died, and the corpus.
void worker_start(Worker *worker);

// Adds to the executor's counters, which the driver clears. Ends the process when its turn is over.
// Returns whether the case has coverage that this worker had not seen.
bool worker_run(Worker *worker, const uint8_t *bytes, size_t size);

// The case to mutate when the fuzzer asks for this one: another, if this is a dead end.
Seed worker_choose_parent(Worker *worker, const uint8_t *bytes, size_t size);

// A fuzzer's own work on a case costs as much as several cases, so a batch of further mutations
// runs for each of its own. Returns true at the first with new coverage, which the generator holds.
bool worker_run_batch(Worker *worker, Seed parent);
