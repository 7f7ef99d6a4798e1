// The callbacks that a library built with sanitizer coverage expects of its host.
#pragma once

#include "harness/schema/comparisons.h"

// The 8-bit edge counters of the library that holds `address`; none if it was built without.
void sanitizer_coverage_of(const void *address, uint8_t **counters, size_t *count);

// Gives that library counters for -fsanitize-coverage=trace-pc, unless it has others.
void sanitizer_coverage_expect_pcs(const void *address);

// Libraries that were built with trace-cmp add to it while it is recording. Child processes share
// it.
Comparisons *sanitizer_coverage_comparisons(void);
