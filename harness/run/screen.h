// The reference knows where the original has no defined answer, and declines those cases. No other
// side runs them: the original might damage itself, and a port owes nothing there.
#pragma once

#include "harness/run/port.h"

// NULL if the target has no such cases, or there is no reference. Close it as any side.
PortSide *screen_open(const Target *target, Port *reference, const Binary *binary, void *input);

// Runs the case. Returns why it is undefined, or NULL. `screen` may be NULL.
const char *screen_run(PortSide *screen);
