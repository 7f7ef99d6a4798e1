// How long each case of a side may take. A hang is a finding only once it has had the full time.
// After that, cases get less, and one that runs out of it is cut short, which is inconclusive.
#pragma once

#include "harness/run/port.h"
#include "harness/run/time_limit.h"

#define HANG_DETAIL "it did not end"

typedef struct HangPolicy {
    unsigned microseconds; // for the run in progress, in place of the side's own limit; or 0
    bool is_on_record;     // a hang of this side, so another tells nothing new
    bool is_owed;          // the next case gets the full time, whatever that has cost so far
    bool is_diagnosing;    // a worker is, so one case cut short by chance would spoil its finding
    bool experiment_has_hung;
    TimeLimit limit;
} HangPolicy;

HangPolicy *hang_policy_new(void); // for g_free()

// For a worker that has been told of a hang. It waits for no other in full.
void hang_policy_hurry(PortSide *side);

// For the run that is about to start. A large case has more.
unsigned hang_policy_microseconds(const PortSide *side);

// Calls `run` once or twice. `earlier` is as for port_side_run_after().
void hang_policy_run(PortSide *side, const GArray *earlier,
                     void (*run)(PortSide *side, const GArray *earlier));

bool hang_was_cut_short(const Observation *seen);
