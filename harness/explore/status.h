// The memory that a worker shares with its supervisor: its orders, and what it has done.
#pragma once

#include "harness/explore/reasons.h"
#include "harness/run/pair.h"

#include <limits.h>

// Holds the number of the file descriptor under which a worker inherits that memory.
#define STATUS_VARIABLE "SLICEFUZZ_STATUS"

enum {
    STATUS_MAX_CONSTANTS = 4096,
    STATUS_MAX_COUNTERS = 1 << 16,
    STATUS_TEXT_BYTES = 4096,
    DEATH_KINDS_BYTES = 1024
};

typedef struct {
    unsigned target; // its index
    size_t case_size;
    char image[PATH_MAX], versus[PATH_MAX], port[PATH_MAX]; // empty if not used
    char pack[PATH_MAX], assets[MAX_ASSET_KINDS][PATH_MAX]; // likewise
    char port_copy[PATH_MAX];                               // what runs in the port's place
    char hashes[(3 + MAX_ASSET_KINDS) * 65];                // of the two sides and of those
    char directory[PATH_MAX];                               // the campaign's
    char accept[PATH_MAX], accepted[ACCEPT_MAX_BYTES + 1];  // that file, and what it held
    Cpu cpu;
    FloatMode floats;
    uint32_t seed;
    bool is_stand_in;
    bool adapts_original; // with the function that the worker's program gives it
    bool isolate_port;
    bool run_corpus;
    bool rerun; // `current` holds the case in which the last worker died
} Orders;

typedef enum { WORKER_RUNNING, WORKER_STOPPED, WORKER_DIED, WORKER_FAILED } WorkerState;

typedef struct {
    int descriptor;
    Orders orders;
    _Atomic bool stop; // either of them ends the turn; the rest have one writer at a time

    _Atomic WorkerState state;
    bool lingers; // it does not exit, but waits for the supervisor to end its fuzzer
    volatile bool in_case;
    volatile bool mutating;         // the seeds and the queue have been run
    volatile bool mutated;          // the next case comes from the mutator, not from a file
    volatile bool has_new_case;     // AFL++ should be given `current`, which has new coverage
    char deaths[DEATH_KINDS_BYTES]; // the kinds of the port's that are on record, one a line
    volatile bool has_new_death;    // this worker has added one
    volatile uint64_t executions, divergences, inconclusive, saves;
    char error[STATUS_TEXT_BYTES]; // why it failed
    Reasons reasons;               // for inconclusive cases

    Tally tally;
    uint32_t constant_count, constants[STATUS_MAX_CONSTANTS];
    MutatorTexts texts;
    _Alignas(64) uint8_t reached[STATUS_MAX_COUNTERS]; // non-zero for each edge of the original
    History history;                                   // of a user's port
    uint32_t current_size;
    _Alignas(64) uint8_t current[]; // the case that runs, packed
} Status;

// Orders to fuzz `target` on these sides.
Status *status_new(const Target *target, const Sides *sides, const char *directory, GError **error);

void status_free(Status *status);

// For a worker: the memory that STATUS_VARIABLE names. Loads the pack. Exits if either fails.
Status *status_inherit(void);

const Target *status_target(const Status *status);

// The worker has one stream of random numbers, and the process of afl-fuzz another.
Mutator status_mutator(const Status *status, Assets assets, bool in_afl_fuzz);

// The next case comes from the mutator.
static inline void status_note_mutation(Status *status) {
    status->mutating = status->mutated = true;
}

SidesChoice status_choice(Status *status);
// Whether the files of `sides` are still those that the orders were made for.
bool status_fits_sides(const Status *status, const Sides *sides);

// For a worker: reports why it ends, and ends.
_Noreturn void status_leave(Status *status, WorkerState state);
_Noreturn void status_fail(Status *status, const GError *error);
