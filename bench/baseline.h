// The usual Unicorn harness, for `bench` to compare with: a code hook for each service, arguments
// by uc_reg_write and uc_mem_write, a context restore, a block hook into a hashed map, and `until`.
#pragma once

#include "harness/run/original.h"

// Puts the baseline in the place of the original's Unicorn back end.
void baseline_attach(Original *original);
