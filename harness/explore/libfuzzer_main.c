// The libFuzzer worker: libFuzzer's main() around a body.
#include "harness/explore/body.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

typedef struct {
    uintptr_t address, flags;
} PcEntry;

// libFuzzer's own. The link keeps them from libraries, so a port's counters come through the body.
void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end);
void __sanitizer_cov_pcs_init(const PcEntry *start, const PcEntry *end);

static Body *body;

// As a module with a table of addresses, not as extra counters, which `cov:` and -merge leave out.
static void register_counters(const Counters *counters) {
    PcEntry *table = g_new0(PcEntry, counters->size);
    for (size_t i = 0; i < counters->size; i++)
        table[i].address = i + 1;
    for (unsigned i = 0; i < counters->count; table += counters->regions[i++].size) {
        uint8_t *bytes = counters->regions[i].bytes;
        __sanitizer_cov_8bit_counters_init(bytes, bytes + counters->regions[i].size);
        __sanitizer_cov_pcs_init(table, table + counters->regions[i].size);
    }
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc, (void)argv;
    body = body_open(status_inherit());
    register_counters(&body->counters);
    body_start(body);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    body_run(body, bytes, size);
    return 0;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed) {
    (void)seed;
    Breeder *breeder = &body->breeder;
    if (!body_run_brood(body, bytes, size)) {
        breeder_load(breeder, bytes, size);
        breeder_mutate(breeder, other, other_size);
    }
    memcpy(out, breeder->packed, MIN(*breeder->size, room));
    return MIN(*breeder->size, room);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    return LLVMFuzzerCustomCrossOver(bytes, size, NULL, 0, bytes, room, seed);
}
