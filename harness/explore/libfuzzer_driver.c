// A worker under libFuzzer.
#include "harness/explore/drivers.h"

static Worker *worker;

void libfuzzer_start(void (*add_counters)(uint8_t *counters, size_t size),
                     void (*adapt_original)(Original *original)) {
    worker = worker_open(status_inherit(), adapt_original);
    const Counters *counters = &worker->executor.counters;
    for (unsigned i = 0; i < counters->count; i++)
        add_counters(counters->regions[i].bytes, counters->regions[i].size);
    worker_start(worker);
}

void sf_program_libfuzzer_run(const uint8_t *bytes, size_t size) {
    worker_run(worker, bytes, size);
}

size_t sf_program_libfuzzer_mutate(const uint8_t *bytes, size_t size, const uint8_t *other,
                                   size_t other_size, uint8_t *out, size_t room) {
    Generator *generator = &worker->generator;
    Seed parent = worker_choose_parent(worker, bytes, size);
    if (!worker_run_batch(worker, parent)) {
        generator_load(generator, parent.bytes, parent.size);
        generator_fuzz(generator, other, other_size);
        status_note_mutation(worker->status);
    }
    memcpy(out, generator->packed, MIN(*generator->size, room));
    return MIN(*generator->size, room);
}
