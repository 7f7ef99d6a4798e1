// The two fuzzers' ways into a worker. slicefuzz/programs.h has the rest of their functions.
#pragma once

#include "harness/explore/worker.h"
#include "slicefuzz/programs.h"

void libfuzzer_start(void (*add_counters)(uint8_t *counters, size_t size),
                     void (*adapt_original)(Original *original));
int afl_run_worker(void (*adapt_original)(Original *original));
