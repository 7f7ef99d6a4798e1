// The usual Unicorn harness, for `bench` to compare with: a code hook for each service, arguments
// by uc_reg_write and uc_mem_write, a context restore, a block hook into a hashed map, and `until`.
#pragma once

#include "harness/run/original.h"

// Workers that inherit this variable run the baseline. Only `bench` sets it.
#define BASELINE_VARIABLE "SLICEFUZZ_BENCH_BASELINE"

// Puts the baseline in the place of the original's Unicorn back end.
void baseline_attach(Original *original);
