// What slicefuzz's own programs call. Packs and ports have no use for it.
#pragma once

#include <stddef.h>
#include <stdint.h>

int sf_program_main(char **argv);

// For the libFuzzer worker. `add_counters` gets each region of 8-bit counters.
void sf_program_libfuzzer_start(void (*add_counters)(uint8_t *counters, size_t size));
void sf_program_libfuzzer_run(const uint8_t *bytes, size_t size);
size_t sf_program_libfuzzer_mutate(const uint8_t *bytes, size_t size, const uint8_t *other,
                                   size_t other_size, uint8_t *out, size_t room);

int sf_program_afl_worker(void);

// For the mutator that afl-fuzz loads.
void *sf_program_afl_mutator_open(void);
size_t sf_program_afl_mutate(void *mutator, const uint8_t *bytes, size_t size, uint8_t **out,
                             const uint8_t *other, size_t other_size, size_t room);
void sf_program_afl_keep(void *mutator, const char *path); // a new case of its queue
