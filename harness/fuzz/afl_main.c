// The AFL++ worker: persistent, with a deferred fork server and cases in shared memory. It calls
// afl-compiler-rt.o as afl-cc's macros would, since none of its own code is instrumented.
#include "harness/fuzz/body.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

extern uint8_t *__afl_area_ptr, *__afl_fuzz_ptr;
extern uint32_t __afl_map_size, *__afl_fuzz_len;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned count);

int __afl_sharedmem_fuzzing = 1;

// AFL++'s tools look for these in the file.
__attribute__((used, retain)) static const char persistent[] = "##SIG_AFL_PERSISTENT##";
__attribute__((used, retain)) static const char deferred[] = "##SIG_AFL_DEFER_FORKSRV##";

enum { AFL_OWN_COUNTERS = 1, AFL_MAP_STEP = 64 };

// Linux keeps such a segment while it is attached, so now not even `kill -9` can leak it.
static void release_segment(const char *variable) {
    const char *id = g_getenv(variable);
    if (id)
        shmctl((int)g_ascii_strtoll(id, NULL, 10), IPC_RMID, NULL);
}

static void die_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
}

static void run(Body *body, const uint8_t *bytes, size_t size) {
    bool mutated = body->breeder.status->mutated;
    bool is_new = body_run(body, bytes, size);
    counters_save(&body->counters, __afl_area_ptr + AFL_OWN_COUNTERS);
    counters_clear(&body->counters);
    if (mutated && !is_new && !body->breeder.status->promising)
        body->breeder.status->promising |=
            body_run_brood(body, bytes, size); // for the mutator to hand in
}

// afl-showmap gives one case, on standard input.
static void run_standard_input(Body *body, size_t room) {
    g_autofree uint8_t *bytes = g_malloc(room);
    run(body, bytes, fread(bytes, 1, room, stdin));
}

int main(void) {
    die_with(getppid());
    release_segment("__AFL_SHM_ID");
    release_segment("__AFL_SHM_FUZZ_ID");
    Status *status = status_inherit();
    Body *body = body_open(status);
    size_t steps = (AFL_OWN_COUNTERS + body->counters.size + AFL_MAP_STEP - 1) / AFL_MAP_STEP;
    __afl_map_size = steps * AFL_MAP_STEP;

    pid_t server = getpid();
    __afl_manual_init();
    if (getpid() != server)
        die_with(server);
    // Guest memory is shared with the fork server, so a second child would start from a dirty
    // state.
    if (status->lingers)
        status_leave(status, WORKER_DIED);
    // afl-fuzz would take an exit for a run without coverage, and so for an unstable one.
    status->lingers = __afl_fuzz_ptr != NULL;
    body_start(body);
    if (!__afl_fuzz_ptr) {
        run_standard_input(body, status_target(status)->case_size);
        _exit(0);
    }
    while (__afl_persistent_loop(UINT_MAX))
        run(body, __afl_fuzz_ptr, *__afl_fuzz_len);
    _exit(0);
}
