// Runs a port's cases in a child process, which is replaced whenever one goes wrong. Under
// a debugger, a run that the user is to watch stays in this process.
#pragma once

#include "harness/run/port.h"

Isolation *isolation_open(PortSide *side);
void isolation_close(Isolation *isolation);

// With `earlier` (of Repeat, or NULL), the case gets a child of its own, which runs those first.
void isolation_run(Isolation *isolation, const GArray *earlier);

// Copies what the port printed in the last run to standard error.
void isolation_show_output(Isolation *isolation);

// A side's detail while its set-up runs, and the end of it if the set-up goes wrong.
#define IN_SET_UP " in set-up"

static inline bool death_is_in_set_up(const Observation *seen) {
    return strstr(seen->detail, IN_SET_UP);
}

// What the child does for each case.
void port_side_run_here(PortSide *side);

// Makes the port fresh, and its history with it.
void port_side_start_afresh(PortSide *side);
