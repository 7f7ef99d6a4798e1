// The custom mutator that afl-fuzz loads. It also passes AFL++'s new cases on to the queue.
#include "harness/explore/generator.h"
#include "harness/explore/status.h"
#include "harness/explore/store.h"
#include "slicefuzz/file.h"
#include "slicefuzz/programs.h"

#include <sched.h>

typedef struct {
    Status *status;
    Generator generator;
} AflMutator;

// afl-fuzz, the fork server and the worker take turns, which is fastest on one core. They inherit
// the one that the kernel chose for afl-fuzz.
static void stay_on_this_core(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

void *sf_program_afl_mutator_open(void) {
    static AflMutator mutator;
    Status *status = mutator.status = status_inherit();
    // The worker reports a file that cannot be read.
    Assets assets = {0};
    assets_open(status_choice(status).assets, &assets, NULL);
    generator_init(&mutator.generator, status_mutator(status, assets, true),
                   g_malloc0(status->orders.case_size));
    stay_on_this_core();
    // What afl-fuzz needed to load this library is not for the worker.
    if (!g_getenv("AFL_PRELOAD"))
        g_unsetenv("LD_PRELOAD");
    return &mutator;
}

size_t sf_program_afl_mutate(void *mutator, const uint8_t *bytes, size_t size, uint8_t **out,
                             const uint8_t *other, size_t other_size, size_t room) {
    Generator *generator = &((AflMutator *)mutator)->generator;
    Status *status = ((AflMutator *)mutator)->status;
    if (status->has_new_case) {
        status->has_new_case = false;
        generator_load(generator, status->current, status->current_size);
    } else {
        generator->mutator.constant_count = status->constant_count; // the worker starts later
        generator_load(generator, bytes, size);
        generator_fuzz(generator, other, other_size);
        status_note_mutation(status);
    }
    *out = generator->packed;
    return MIN(*generator->size, room);
}

void sf_program_afl_keep(void *mutator, const char *path) {
    const Status *status = ((const AflMutator *)mutator)->status;
    const Target *target = status_target(status);
    g_autofree char *queue = queue_path(status->orders.directory, target);
    g_autoptr(GBytes) packed = sf_file_read(path, target->case_size, NULL);
    // The supervisor notices a full disk by itself.
    if (packed)
        queue_add(queue, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), NULL);
}
