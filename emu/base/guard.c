#include "emu/base/guard.h"

#include <glib.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <time.h>

enum { TICK_MILLISECONDS = 5, SIGNAL_STACK_SIZE = 256 << 10, LEAST_WAIT_MILLISECONDS = 2000 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

static struct {
    sigjmp_buf *volatile escape; // set while a body runs
    volatile unsigned ticks, limit;
    volatile bool ticking, has_timer;
    bool installed;
    pthread_t thread;
    int64_t cpu_at_first_tick;
    uint64_t fault_address;
    timer_t timer;
    struct sigaction earlier[NSIG];
    GuardHandler *handlers[4];
    unsigned handler_count;
} guard;

// A thread that the body has started cannot jump to this one's stack.
static bool can_escape(void) {
    return guard.escape && pthread_equal(guard.thread, pthread_self());
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    for (unsigned i = 0; i < guard.handler_count; i++)
        if (guard.handlers[i](info, context))
            return;
    if (can_escape()) {
        guard.fault_address = (uintptr_t)info->si_addr;
        siglongjmp(*guard.escape, number);
    }
    // The harness's own crash goes to whoever would have had it, and that of the body's thread ends
    // the process. A fault comes again by itself.
    const struct sigaction fatal = {.sa_handler = SIG_DFL};
    sigaction(number, guard.escape ? &fatal : &guard.earlier[number], NULL);
    if (info->si_code <= 0)
        (void)raise(number);
}

static void on_exit_call(void) {
    if (can_escape()) {
        (void)atexit(on_exit_call);
        siglongjmp(*guard.escape, GUARD_EXITED);
    }
}

static void request_tick(void) {
    guard.ticking = true;
    timer_settime(guard.timer, 0,
                  &(struct itimerspec){.it_value.tv_nsec = TICK_MILLISECONDS * 1000000L}, NULL);
}

// A run costs no system call: a slow tick watches for one that is still the same.
static void on_tick(int number) {
    (void)number;
    guard.ticking = false;
    if (!guard.escape)
        return;
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    int64_t cpu = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (guard.ticks++ == 0)
        guard.cpu_at_first_tick = cpu;
    if (cpu - guard.cpu_at_first_tick >= guard.limit ||
        guard.ticks * TICK_MILLISECONDS >= MAX(10 * guard.limit, LEAST_WAIT_MILLISECONDS))
        siglongjmp(*guard.escape, GUARD_HUNG);
    request_tick();
}

static void forget_timer(void) {
    guard.ticking = guard.has_timer = false;
}

static void install(void) {
    static uint8_t stack[SIGNAL_STACK_SIZE];
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    // SA_NODEFER, so that leaving a handler by a jump needs no change of the signal mask.
    const int flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
    struct sigaction fatal = {.sa_sigaction = on_fatal_signal, .sa_flags = flags | SA_SIGINFO};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &fatal, &guard.earlier[fatal_signals[i]]);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_tick, .sa_flags = flags}, NULL);
    pthread_atfork(NULL, NULL, forget_timer);
    (void)atexit(on_exit_call);
    guard.thread = pthread_self();
    guard.installed = true;
}

static void start_ticking(void) {
    if (!guard.installed)
        install();
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    if (!guard.has_timer && timer_create(CLOCK_MONOTONIC, &event, &guard.timer) != 0)
        g_error("cannot create a timer");
    guard.has_timer = true;
    request_tick();
}

int guard_run(void (*body)(void *), void *context, unsigned milliseconds) {
    sigjmp_buf escape;
    int end = sigsetjmp(escape, false);
    if (end == GUARD_RETURNED) {
        guard.ticks = 0;
        guard.limit = milliseconds;
        guard.escape = &escape;
        if (G_UNLIKELY(!guard.ticking))
            start_ticking();
        body(context);
    }
    guard.escape = NULL;
    return end;
}

void guard_add_handler(GuardHandler *handler) {
    if (!guard.installed)
        install();
    for (unsigned i = 0; i < guard.handler_count; i++)
        if (guard.handlers[i] == handler)
            return;
    g_assert(guard.handler_count < G_N_ELEMENTS(guard.handlers));
    guard.handlers[guard.handler_count++] = handler;
}

uint64_t guard_fault_address(void) {
    return guard.fault_address;
}
