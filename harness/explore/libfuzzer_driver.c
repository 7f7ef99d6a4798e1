// A body under libFuzzer.
#include "harness/explore/drivers.h"

static Body *body;

void libfuzzer_start(void (*add_counters)(uint8_t *counters, size_t size),
                     void (*adapt_original)(Original *original)) {
    body = body_open(status_inherit(), adapt_original);
    for (unsigned i = 0; i < body->counters.count; i++)
        add_counters(body->counters.regions[i].bytes, body->counters.regions[i].size);
    body_start(body);
}

void sf_program_libfuzzer_run(const uint8_t *bytes, size_t size) {
    body_run(body, bytes, size);
}

size_t sf_program_libfuzzer_mutate(const uint8_t *bytes, size_t size, const uint8_t *other,
                                   size_t other_size, uint8_t *out, size_t room) {
    Breeder *breeder = &body->breeder;
    if (!body_run_brood(body, bytes, size)) {
        breeder_load(breeder, bytes, size);
        breeder_mutate(breeder, other, other_size);
    }
    memcpy(out, breeder->packed, MIN(*breeder->size, room));
    return MIN(*breeder->size, room);
}
