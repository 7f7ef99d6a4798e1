// One turn of a target: a worker from its start to its end, and what it adds to the totals.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/campaign/launch.h"
#include "harness/campaign/schedule.h"

typedef enum {
    TURN_NONE,
    TURN_RUNNING,
    TURN_STOPPING,  // the worker has been asked to stop after its case
    TURN_SIGNALLED, // its fuzzer has been told to end
} TurnState;

typedef struct {
    TurnState state;
    TurnPlan plan;
    Launch launch;
    Totals counted; // of the worker's figures
    uint64_t saves;
    double fuzzed; // seconds since its first mutation
    double silent; // since its last case
    double grace;  // seconds that it may stay in its state, once it is stopping
    bool gained;   // an edge
    bool cut_short;
    bool abandoned; // it had its signal in mid-case, as it was cut short
} Turn;

// Takes over `status`, which has the campaign's orders.
bool turn_start(Turn *turn, TurnPlan plan, Status *status, GError **error);

// Ends it early. The case that runs has `seconds` to finish, and to be diagnosed.
void turn_cut_short(Turn *turn, double seconds);

// Call it often, with the seconds since the last call. Returns whether the worker has ended.
bool turn_advance(Turn *turn, double seconds, Totals *totals);

// After that. Fails if the campaign cannot go on.
bool turn_finish(Turn *turn, Totals *totals, GError **error);

// How many of the counters in a Status's `reached` these branches have.
size_t edges_counter_count(const GArray *branches);

// The directions that the original's branches can take, and how many of them `reached` has.
void edges_count(const GArray *branches, const uint8_t *reached, Totals *totals);
