// Cases a second, with the port and the comparison included.
#pragma once

#include "harness/cli/options.h"

typedef enum { HARNESS_BASELINE, HARNESS_UNICORN, HARNESS_NATIVE, HARNESS_COUNT } Harness;

// Runs the same cases (packed) through each harness, in turns. A rate of 0 means that it cannot
// run.
bool measure_alone(const Target *target, const Sides *sides, const GPtrArray *cases, double seconds,
                   double rates[HARNESS_COUNT], GError **error);

// On one CPU: the cases a second of slicefuzz, and of a bare loop over the original's calls.
bool measure_beside_bare_loop(const Target *target, const Sides *sides, Harness harness,
                              const GPtrArray *cases, double seconds, double rates[2],
                              GError **error);

// Fresh cases whose lists have `size` items: of twice as many, the half that does the most work.
GPtrArray *measure_make_cases(const Target *target, const Sides *sides, uint32_t size,
                              uint64_t seed, GError **error);

// Runs a campaign with one job from an empty corpus. Returns 0 if that fails.
double measure_fuzzing(const Target *target, const Sides *sides, Harness harness, Fuzzers fuzzer,
                       double seconds, uint64_t seed);
