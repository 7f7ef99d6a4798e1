#include "harness/fuzz/counters.h"

#include <string.h>

void counters_add(Counters *counters, uint8_t *bytes, size_t size) {
    if (!size)
        return;
    counters->regions[counters->count].bytes = bytes;
    counters->regions[counters->count++].size = size;
    counters->size += size;
}

void counters_clear(const Counters *counters) {
    for (unsigned i = 0; i < counters->count; i++)
        memset(counters->regions[i].bytes, 0, counters->regions[i].size);
}

void counters_save(const Counters *counters, uint8_t *block) {
    for (unsigned i = 0; i < counters->count; block += counters->regions[i++].size)
        memcpy(block, counters->regions[i].bytes, counters->regions[i].size);
}

void counters_restore(const Counters *counters, const uint8_t *block) {
    for (unsigned i = 0; i < counters->count; block += counters->regions[i++].size)
        memcpy(counters->regions[i].bytes, block, counters->regions[i].size);
}

// A bit for the highest threshold that `count` reaches and for each below, without a table or a
// branch, so that the loop over it is vectorized.
static inline uint8_t thresholds(uint8_t count) {
    return (count >= 1) | (count >= 2) << 1 | (count >= 3) << 2 | (count >= 4) << 3 |
           (count >= 8) << 4 | (count >= 16) << 5 | (count >= 32) << 6 | (count >= 128) << 7;
}

static uint8_t add_ranges(const uint8_t *restrict bytes, size_t size, uint8_t *restrict seen) {
    uint8_t news = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t reached = thresholds(bytes[i]), range = reached ^ reached >> 1;
        news |= range & ~seen[i];
        seen[i] |= range;
    }
    return news;
}

bool counters_are_new(const Counters *counters, uint8_t *seen) {
    uint8_t news = 0;
    for (unsigned i = 0; i < counters->count; seen += counters->regions[i++].size)
        news |= add_ranges(counters->regions[i].bytes, counters->regions[i].size, seen);
    return news;
}
