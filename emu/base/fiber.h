// A second stack to run on. swapcontext() would cost a system call for each switch.
#pragma once

#include <stddef.h>

typedef struct {
    void *resume_at[2]; // stack pointers: of the caller, and of the fiber
    void *stack;
    void (*body)(void *context); // never returns
    void *context;
    const void *caller_stack; // for ASan
    size_t caller_stack_size;
} Fiber;

void fiber_init(Fiber *fiber, void (*body)(void *context), void *context);
void fiber_free(Fiber *fiber);

// Runs the body until it yields.
void fiber_resume(Fiber *fiber);
void fiber_yield(Fiber *fiber);
