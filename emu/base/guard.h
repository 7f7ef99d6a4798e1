// Runs code that may crash or never end, and comes back.
#pragma once

#include <stdint.h>

enum { GUARD_RETURNED = 0, GUARD_HUNG = -1, GUARD_EXITED = -2 };

// Returns one of the above, or the signal that ended `body`. It has hung after `milliseconds` of
// CPU time, or ten times that, and at least two seconds, of waiting.
int guard_run(void (*body)(void *), void *context, unsigned milliseconds);

// The address that the last signal was about.
uint64_t guard_fault_address(void);
