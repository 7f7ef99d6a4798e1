// Which target gets the next turn, with which fuzzer, and for how long.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/explore/status.h"

// A target on one member of an archive, or on the only sides that there are.
typedef struct {
    const Sides *sides;
    unsigned turns;      // that it has been given
    bool tried;          // it has had one whole turn
    bool trying;         // or is having it
    uint64_t executions; // in those
} MemberState;

// What a run knows of a target.
typedef struct {
    const Target *target;
    unsigned index;        // in pack->targets
    MemberState *members;  // which get its turns, one after another
    unsigned member_count; // at least one
    double charged;        // the seconds of its turns, discounted while they gained edges
    bool gaining;          // its last turn reached a new edge
    bool ran;              // a case
    GArray *branches;      // the original's
    uint8_t *reached;      // by any worker; as in Status
    bool isolate_port;     // the port has killed a worker, and that is not on record
    bool stays_isolated;   // or in a way that no worker can survive
    char port_deaths[DEATH_KINDS_BYTES]; // as in Status
    unsigned deaths;                     // of workers, in a row
    GBytes *fatal;                       // the case in which one died, until it has run again
    MemberState *fatal_member;           // on which it did
    Reasons *reasons;                    // for its inconclusive cases, once it has any
} TargetState;

typedef struct {
    TargetState *states;
    unsigned count, jobs;
    Fuzzers fuzzers;
} Schedule;

typedef struct {
    TargetState *state; // NULL: there is no time for another
    MemberState *member;
    Fuzzers fuzzer;
    double seconds; // from its first mutation
    bool is_first;  // it runs the corpus, and is not cut short when the time is up
} TurnPlan;

// How many of its members have had a whole turn.
unsigned schedule_count_tried(const TargetState *state);

TurnPlan schedule_next(const Schedule *schedule, double seconds_left);
