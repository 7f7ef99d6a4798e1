// Runs a port's cases in a child process, which is replaced whenever one goes wrong.
#pragma once

#include "harness/side/port.h"

Isolation *isolation_open(PortSide *side);
void isolation_close(Isolation *isolation);
void isolation_run(Isolation *isolation);

// What the child does for each case.
void port_side_run_here(PortSide *side);
