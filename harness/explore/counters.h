// The coverage that guides both fuzzers: 8-bit counters in a few regions.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct {
        uint8_t *bytes;
        size_t size;
    } regions[2]; // of the left side and the right
    unsigned count;
    size_t size; // of all together
} Counters;

void counters_add(Counters *counters, uint8_t *bytes, size_t size);
void counters_clear(const Counters *counters);

// To and from one block of `size` bytes.
void counters_save(const Counters *counters, uint8_t *block);
void counters_restore(const Counters *counters, const uint8_t *block);

// Whether a counter is in a range (1, 2, 3, 4 to 7, ... as both fuzzers have them) that `seen`, a
// block that starts as zeros, does not have yet. Adds those.
bool counters_are_new(const Counters *counters, uint8_t *seen);
