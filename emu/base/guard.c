#include "emu/base/guard.h"

#include <glib.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { SIGNAL_STACK_SIZE = 256 << 10, MOST_RETRIES = 2000 };

// In microseconds.
enum { LONGEST_TICK = 5000, SHORTEST_TICK = 250, RETRY_TICK = 50, LEAST_FULL_LIMIT = 500000 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

// What the ticks have seen of the body that runs.
typedef struct {
    int64_t cpu_at_start, asleep; // microseconds
    long sleeps;
    unsigned retries;
} Progress;

static struct {
    sigjmp_buf *volatile escape; // set while a body runs
    const GuardHooks *volatile hooks;
    void *volatile context;
    volatile unsigned limit;
    volatile bool has_ticked; // in this body
    volatile int end;         // of this body, while it is being left
    volatile unsigned tick;   // the length of the one that is due, or UINT_MAX
    Progress progress;
    bool has_timer, installed;
    enum { DEBUGGER_UNKNOWN, DEBUGGER_ABSENT, DEBUGGER_PRESENT } debugger;
    pid_t process;
    pthread_t thread;
    uint64_t fault_address;
    timer_t timer;
    struct sigaction earlier[NSIG];
    GuardHandler *handlers[4];
    unsigned handler_count;
} guard = {.tick = UINT_MAX};

// A thread that the body has started cannot jump to this one's stack.
static bool can_escape(void) {
    return guard.escape && pthread_equal(guard.thread, pthread_self());
}

// The first end stands, even if the hook crashes.
static void note_end(int end) {
    if (guard.end)
        return;
    guard.end = end;
    if (guard.hooks)
        guard.hooks->before_leaving(guard.context, end);
}

static _Noreturn void leave(int end) {
    note_end(end);
    end = guard.end;
    sigjmp_buf *escape = guard.escape;
    guard.escape = NULL;
    guard.end = GUARD_RETURNED;
    siglongjmp(*escape, end);
}

// No unwinder can start from a wild address, so a call of one is put down to its caller.
static void undo_wild_call(const siginfo_t *info, ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    if (!guard.hooks || info->si_signo != SIGSEGV || (greg_t)info->si_addr != registers[REG_RIP])
        return;
    guard.end = SIGSEGV; // the stack pointer may be wild too
    registers[REG_RIP] = *(const volatile greg_t *)registers[REG_RSP] - 1;
    registers[REG_RSP] += sizeof(greg_t);
    guard.end = GUARD_RETURNED;
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    for (unsigned i = 0; i < guard.handler_count; i++)
        if (guard.handlers[i](info, context))
            return;
    if (can_escape()) {
        if (!guard.end) {
            guard.fault_address = (uintptr_t)info->si_addr;
            undo_wild_call(info, context);
        }
        leave(number);
    }
    if (guard.escape)
        note_end(number);
    // The harness's own crash goes to whoever would have had it, and that of the body's thread ends
    // the process. A fault comes again by itself.
    const struct sigaction fatal = {.sa_handler = SIG_DFL};
    sigaction(number, guard.escape ? &fatal : &guard.earlier[number], NULL);
    if (info->si_code <= 0)
        (void)raise(number);
}

void guard_exit(int status) {
    if (getpid() != guard.process) // a child that the body has started
        _exit(status);
    if (can_escape()) {
        guard_break();
        leave(GUARD_EXITED);
    }
    if (guard.escape)
        note_end(GUARD_EXITED);
    _exit(status);
}

static void on_exit_call(void) {
    if (can_escape() && getpid() == guard.process) {
        (void)atexit(on_exit_call);
        guard_exit(EXIT_FAILURE);
    }
}

static void request_tick(unsigned microseconds) {
    guard.tick = microseconds;
    timer_settime(guard.timer, 0, &(struct itimerspec){.it_value.tv_nsec = microseconds * 1000L},
                  NULL);
}

static unsigned tick_for(unsigned limit) {
    return CLAMP(limit / 4, SHORTEST_TICK, LONGEST_TICK);
}

// A body that only waits for a core has neither run nor slept.
static bool has_hung(uintptr_t instruction, unsigned tick) {
    struct timespec now;
    struct rusage usage;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    getrusage(RUSAGE_THREAD, &usage);
    int64_t cpu = now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
    Progress *progress = &guard.progress;
    if (!guard.has_ticked)
        *progress = (Progress){cpu, .sleeps = usage.ru_nvcsw};
    guard.has_ticked = true;
    progress->asleep += usage.ru_nvcsw != progress->sleeps ? tick : 0;
    progress->sleeps = usage.ru_nvcsw;
    if (progress->asleep >= (guard.limit < LEAST_FULL_LIMIT ? 1 : 10) * (int64_t)guard.limit)
        return true;
    return cpu - progress->cpu_at_start >= guard.limit &&
           (!guard.hooks || guard.hooks->can_leave_at(instruction) ||
            ++progress->retries == MOST_RETRIES);
}

// A run costs no system call: a tick watches for one that is still the same.
static void on_tick(int number, siginfo_t *info, void *context) {
    (void)info;
    if (!pthread_equal(guard.thread, pthread_self())) {
        pthread_kill(guard.thread, number);
        return;
    }
    unsigned tick = MIN(guard.tick, LONGEST_TICK);
    guard.tick = UINT_MAX;
    if (!guard.escape || guard.end)
        return;
    if (has_hung(((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], tick))
        leave(GUARD_HUNG);
    request_tick(guard.progress.retries ? RETRY_TICK : tick_for(guard.limit));
}

// A child has neither its parent's timer nor, as a rule, its debugger.
static void forget_parent(void) {
    if (!guard.escape)
        guard.process = getpid();
    guard.has_timer = false;
    guard.tick = UINT_MAX;
    guard.debugger = DEBUGGER_UNKNOWN;
}

// Other tracers, such as strace, have nobody at hand to end a hang.
static bool has_debugger(void) {
    static const char key[] = "\nTracerPid:";
    g_autofree char *status = NULL, *name = NULL;
    const char *line =
        g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, key) : NULL;
    long tracer = line ? strtol(line + strlen(key), NULL, 10) : 0;
    g_autofree char *path = g_strdup_printf("/proc/%ld/comm", tracer);
    return tracer && g_file_get_contents(path, &name, NULL, NULL) &&
           (strstr(name, "gdb") || strstr(name, "lldb"));
}

static void watch_forks(void) {
    static bool watches;
    watches = watches || pthread_atfork(NULL, NULL, forget_parent) == 0;
}

bool guard_is_debugged(void) {
    watch_forks();
    if (guard.debugger == DEBUGGER_UNKNOWN)
        guard.debugger = has_debugger() ? DEBUGGER_PRESENT : DEBUGGER_ABSENT;
    return guard.debugger == DEBUGGER_PRESENT;
}

void guard_break(void) {
    if (guard_is_debugged())
        (void)raise(SIGTRAP);
}

static void install(void) {
    static uint8_t stack[SIGNAL_STACK_SIZE];
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    // SA_NODEFER, so that leaving a handler by a jump needs no change of the signal mask.
    const int flags = SA_ONSTACK | SA_NODEFER | SA_RESTART | SA_SIGINFO;
    struct sigaction fatal = {.sa_sigaction = on_fatal_signal, .sa_flags = flags};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &fatal, &guard.earlier[fatal_signals[i]]);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = flags}, NULL);
    watch_forks();
    (void)atexit(on_exit_call);
    guard.process = getpid();
    guard.thread = pthread_self();
    guard.installed = true;
}

static void start_ticking(void) {
    if (!guard.installed)
        install();
    if (guard_is_debugged())
        return;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    if (!guard.has_timer && timer_create(CLOCK_MONOTONIC, &event, &guard.timer) != 0)
        g_error("cannot create a timer");
    guard.has_timer = true;
    request_tick(tick_for(guard.limit));
}

int guard_run_with(void (*body)(void *), void *context, unsigned microseconds,
                   const GuardHooks *hooks) {
    sigjmp_buf escape;
    int end = sigsetjmp(escape, false);
    if (end == GUARD_RETURNED) {
        guard.has_ticked = false;
        guard.limit = microseconds;
        guard.hooks = hooks;
        guard.context = context;
        guard.escape = &escape;
        if (G_UNLIKELY(guard.tick > tick_for(microseconds)))
            start_ticking();
        body(context);
    }
    guard.escape = NULL;
    return end;
}

int guard_run(void (*body)(void *), void *context, unsigned milliseconds) {
    return guard_run_with(body, context, milliseconds * 1000, NULL);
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
