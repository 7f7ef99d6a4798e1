// Runs code that may crash or never end, and comes back.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { GUARD_RETURNED = 0, GUARD_HUNG = -1, GUARD_EXITED = -2 };

// Returns one of the above, or the signal that ended `body`. It has hung after `milliseconds` of
// CPU time, or ten times that, and at least two seconds, of waiting.
int guard_run(void (*body)(void *), void *context, unsigned milliseconds);

// The address that the last signal was about.
uint64_t guard_fault_address(void);

// From now on `handler` sees each fatal signal first, in a body or not. If it returns true, it has
// removed the cause, and the code goes on. Adding it again does nothing.
typedef bool GuardHandler(const siginfo_t *info, ucontext_t *context);
void guard_add_handler(GuardHandler *handler);
