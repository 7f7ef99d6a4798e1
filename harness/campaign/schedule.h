// Which target gets the next turn, with which fuzzer, and for how long.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/explore/status.h"

// A target's part in a run.
typedef struct {
    const Target *target;
    unsigned turns;    // that it has been given
    double charged;    // their seconds, discounted while they gained edges
    bool gaining;      // its last turn reached a new edge
    bool tried;        // it has had one whole turn
    bool trying;       // or is having it
    bool ran;          // a case
    GArray *branches;  // the original's
    uint8_t *reached;  // by any worker; as in Status
    bool isolate_port; // the port has killed a worker
    bool hung;
    char crash[CRASH_NAME_BYTES];
    unsigned deaths; // of workers, in a row
    GBytes *fatal;   // the case in which one died, until it has run again
    char *doubt;     // why a case was inconclusive
} Share;

typedef struct {
    Share *shares;
    unsigned count, jobs;
    Fuzzers fuzzers;
} Schedule;

typedef struct {
    Share *share; // NULL: there is no time for another
    Fuzzers fuzzer;
    double seconds; // from its first mutation
    bool is_first;  // it runs the corpus, and is not cut short when the time is up
} Plan;

Plan schedule_next(const Schedule *schedule, double seconds_left);
