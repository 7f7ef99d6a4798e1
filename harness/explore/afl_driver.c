// The AFL++ worker: persistent, with cases in shared memory.
#include "harness/base/child.h"
#include "harness/explore/afl_server.h"
#include "harness/explore/drivers.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { AFL_OWN_COUNTERS = 1, AFL_MAP_STEP = 64 };

static void run(Worker *worker, uint8_t *map, const uint8_t *bytes, size_t size) {
    bool mutated = worker->status->mutated;
    bool is_new = worker_run(worker, bytes, size);
    map[0] = 1; // AFL++ takes an empty map for a target without instrumentation
    counters_save(&worker->executor.counters, map + AFL_OWN_COUNTERS);
    counters_clear(&worker->executor.counters);
    if (mutated && !is_new && !worker->status->has_new_case)
        worker->status->has_new_case |= // for the mutator to hand in
            worker_run_batch(worker, worker_choose_parent(worker, bytes, size));
}

// afl-showmap gives one case, on standard input.
static void run_standard_input(Worker *worker, uint8_t *map, size_t room) {
    g_autofree uint8_t *bytes = g_malloc(room);
    worker_start(worker);
    run(worker, map, bytes, fread(bytes, 1, room, stdin));
}

// Returns in a child. The parent keeps afl-fuzz waiting if that dies, and tells the supervisor:
// guest memory is shared between the two, so a second child would start from a dirty state.
static void fork_watched(Status *status) {
    pid_t child = child_fork();
    if (child == 0)
        return;
    child_wait(child);
    status_leave(status, status->state == WORKER_RUNNING ? WORKER_DIED : status->state);
}

static void serve(Worker *worker, uint8_t *map, const AflCase *shared) {
    Status *status = worker->status;
    if (!afl_wait_for_case()) // it only wanted the map's size
        return;
    // afl-fuzz would take an exit for a failure of its own.
    status->lingers = true;
    fork_watched(status);
    afl_begin_case();
    worker_start(worker);
    for (;;) {
        run(worker, map, shared->bytes, shared->size);
        afl_end_case();
        if (!afl_wait_for_case())
            return;
        afl_begin_case();
    }
}

int afl_run_worker(void (*adapt_original)(Original *original)) {
    child_bind(getppid(), SIGKILL);
    uint8_t *map = afl_attach_map();
    const AflCase *shared = afl_attach_case();
    if (!map) {
        (void)fputs("afl-worker: only AFL++ can run this; use `slicefuzz fuzz`\n", stderr);
        return 2;
    }
    Status *status = status_inherit();
    Worker *worker = worker_open(status, adapt_original);
    size_t steps =
        (AFL_OWN_COUNTERS + worker->executor.counters.size + AFL_MAP_STEP - 1) / AFL_MAP_STEP;
    if (shared && afl_greet(steps * AFL_MAP_STEP))
        serve(worker, map, shared);
    else
        run_standard_input(worker, map, status_target(status)->case_size);
    _exit(0);
}
