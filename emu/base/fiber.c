#include "emu/base/fiber.h"

#include <glib.h>
#include <sanitizer/common_interface_defs.h>

// ASan must know of each switch, also when it is only there for a port.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#define TELL_ASAN(function, ...) (G_UNLIKELY(function) ? function(__VA_ARGS__) : (void)0)

enum { STACK_SIZE = 1 << 20 };

// Leaves the address to go on at, on top of the stack that it leaves. It jumps rather than
// returns, since the CPU would mispredict that return. `fiber` is the new side's first argument.
static inline void switch_stacks(Fiber *fiber, void **save, void *const *load) {
    __asm__ volatile("lea -128(%%rsp), %%rsp\n" // the red zone
                     "push %%rbp\n"
                     "lea 1f(%%rip), %%rax\n"
                     "push %%rax\n"
                     "mov %%rsp, (%1)\n"
                     "mov (%2), %%rsp\n"
                     "pop %%rax\n"
                     "jmp *%%rax\n"
                     "1: pop %%rbp\n"
                     "lea 128(%%rsp), %%rsp"
                     : "+D"(fiber), "+S"(save), "+d"(load)
                     :
                     : "rax", "rbx", "rcx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
                       "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                       "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory",
                       "cc");
}

static void begin(Fiber *fiber) {
    TELL_ASAN(__sanitizer_finish_switch_fiber, NULL, &fiber->caller_stack,
              &fiber->caller_stack_size);
    fiber->body(fiber->context);
}

void fiber_init(Fiber *fiber, void (*body)(void *context), void *context) {
    void **stack = g_malloc(STACK_SIZE), **top = stack + STACK_SIZE / sizeof *stack;
    top[-1] = NULL; // where a call would have left its return address
    top[-2] = (void *)begin;
    *fiber = (Fiber){{NULL, top - 2}, stack, body, context};
}

void fiber_free(Fiber *fiber) {
    g_free(fiber->stack);
}

void fiber_resume(Fiber *fiber) {
    void *fake_stack = NULL;
    TELL_ASAN(__sanitizer_start_switch_fiber, &fake_stack, fiber->stack, STACK_SIZE);
    switch_stacks(fiber, &fiber->resume_at[0], &fiber->resume_at[1]);
    TELL_ASAN(__sanitizer_finish_switch_fiber, fake_stack, NULL, NULL);
}

void fiber_yield(Fiber *fiber) {
    void *fake_stack = NULL;
    TELL_ASAN(__sanitizer_start_switch_fiber, &fake_stack, fiber->caller_stack,
              fiber->caller_stack_size);
    switch_stacks(fiber, &fiber->resume_at[1], &fiber->resume_at[0]);
    TELL_ASAN(__sanitizer_finish_switch_fiber, fake_stack, &fiber->caller_stack,
              &fiber->caller_stack_size);
}
