// Runs a campaign: gives turns to workers, and keeps the directory and the display up to date.
#pragma once

#include "harness/campaign/port_copy.h"
#include "harness/campaign/recheck.h"
#include "harness/campaign/turn.h"

typedef struct {
    // The caller's choices.
    const Sides *sides;
    Fuzzers fuzzers;
    unsigned jobs;
    double seconds;
    uint64_t seed;
    bool stop_at_first, use_corpus;
    PortCopy *port_copy;    // optional, and taken over: workers load it in the port's place
    const GPtrArray *seeds; // optional: the user's cases (Document) to start from

    GArray *states;      // of TargetState
    GPtrArray *answered; // targets whose recorded answers a user's port is held to first
    uint64_t answers;    // how many of those have been checked
    Campaign *campaign;
    GPtrArray *findings;  // of SavedFinding: all that the directory has
    GPtrArray *rechecked; // of Rechecked: what became of those that it had before
    uint64_t seeds_run, seeds_not_run;
    char *seed_lack; // why the first of the latter could not
    bool interrupted;
} Supervisor;

// After the caller's choices.
void supervisor_init(Supervisor *supervisor);

// The error says why the target cannot be fuzzed. It may be among the `answered` all the same.
bool supervisor_add_target(Supervisor *supervisor, const Target *target, GError **error);

// Claims the directory, and sets the time that is left.
bool supervisor_open(Supervisor *supervisor, const char *directory, GError **error);

// Returns when the time is up, on a signal, or with an error. No worker is left.
bool supervisor_run(Supervisor *supervisor, GError **error);

// While it runs: takes note of a signal to stop, without waiting for one.
bool supervisor_is_interrupted(Supervisor *supervisor);

void supervisor_clear(Supervisor *supervisor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Supervisor, supervisor_clear)
