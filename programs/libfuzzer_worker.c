// What libFuzzer's main() calls.
#include "slicefuzz/programs.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

typedef struct {
    uintptr_t address, flags;
} PcEntry;

// libFuzzer's own. The link keeps them from libraries, so a port's counters come through ours.
void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end);
void __sanitizer_cov_pcs_init(const PcEntry *start, const PcEntry *end);

// As a module with a table of addresses, not as extra counters, which `cov:` and -merge leave out.
static void add_counters(uint8_t *counters, size_t size) {
    static uintptr_t address;
    PcEntry *table = calloc(size, sizeof *table);
    if (!table)
        abort();
    for (size_t i = 0; i < size; i++)
        table[i].address = ++address;
    __sanitizer_cov_8bit_counters_init(counters, counters + size);
    __sanitizer_cov_pcs_init(table, table + size);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc, (void)argv;
    sf_program_libfuzzer_start(add_counters);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    sf_program_libfuzzer_run(bytes, size);
    return 0;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed) {
    (void)seed;
    return sf_program_libfuzzer_mutate(bytes, size, other, other_size, out, room);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    return LLVMFuzzerCustomCrossOver(bytes, size, NULL, 0, bytes, room, seed);
}
