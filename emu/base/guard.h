// Runs code that may crash or never end, and comes back.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { GUARD_RETURNED = 0, GUARD_HUNG = -1, GUARD_EXITED = -2 };

// Returns one of the above, or the signal that ended `body`. It has hung after `milliseconds` of
// CPU time or of sleep. From half a second on, it may sleep ten times as long.
int guard_run(void (*body)(void *), void *context, unsigned milliseconds);

// Both are called in signal handlers.
typedef struct {
    // Whether a body that has hung can be left at this instruction. Elsewhere it may hold a lock of
    // the C library, so it runs on for a while.
    bool (*can_leave_at)(uintptr_t instruction);
    // Gets the body's context and its end while its stack is still there. It may crash.
    void (*before_leaving)(void *context, int end);
} GuardHooks;

// As guard_run(). `hooks` may be NULL.
int guard_run_with(void (*body)(void *), void *context, unsigned microseconds,
                   const GuardHooks *hooks);

// As _exit(), but in a body it ends only that.
_Noreturn void guard_exit(int status);

// Whether gdb or lldb traces this process. A body then has no time limit.
bool guard_is_debugged(void);

// Stops that debugger, if there is one.
void guard_break(void);

// The address that the last signal was about.
uint64_t guard_fault_address(void);

// From now on `handler` sees each fatal signal first, in a body or not. If it returns true, it has
// removed the cause, and the code goes on. Adding it again does nothing.
typedef bool GuardHandler(const siginfo_t *info, ucontext_t *context);
void guard_add_handler(GuardHandler *handler);
