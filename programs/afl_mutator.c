// The custom mutator that afl-fuzz loads.
#include "slicefuzz/programs.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void *afl_custom_init(void *afl, unsigned seed) {
    (void)afl, (void)seed;
    return sf_program_afl_mutator_open();
}

size_t afl_custom_fuzz(void *mutator, const uint8_t *bytes, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t room) {
    return sf_program_afl_mutate(mutator, bytes, size, out, other, other_size, room);
}

// Returns whether it changed the file. AFL++ names no parent for the case that it starts from.
uint8_t afl_custom_queue_new_entry(void *mutator, const char *path, const char *parent) {
    if (parent)
        sf_program_afl_keep(mutator, path);
    return 0;
}

void afl_custom_deinit(void *mutator) {
    (void)mutator;
}
