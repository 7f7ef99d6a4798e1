// Runs a port's cases in a child process, which is replaced whenever one goes wrong.
#pragma once

#include "harness/run/port.h"

Isolation *isolation_open(PortSide *side);
void isolation_close(Isolation *isolation);

// With `earlier` (of Repeat, or NULL), the case gets a child of its own, which runs those first.
void isolation_run(Isolation *isolation, const GArray *earlier);

// A side's detail while its set-up runs, and the end of it if the set-up goes wrong.
#define IN_SET_UP " in set-up"

// What the child does for each case.
void port_side_run_here(PortSide *side);
