// An output array of integers, as a list in an event. It goes up to the last slot that was written.
#pragma once

#include "packs/urt/sides.h"

static inline uint32_t slots_written(const void *slots, uint32_t count) {
    while (count && ((const uint32_t *)slots)[count - 1] == PATTERN_WORD)
        count--;
    return count;
}

// Both append to an event that sf_observe_begin() has started, and put the pattern back.

static inline void slots_take(Original *original, Record slots, uint32_t count) {
    Observation *seen = original->seen;
    count = slots_written(slots.bytes, count);
    sf_observe_append_word(seen, count);
    original_append(original, slots, 0, count);
    record_fill(slots, 0, PATTERN_BYTE, count * sizeof(int32_t));
}

static inline void slots_take_from_port(Observation *seen, int32_t *slots, uint32_t count) {
    count = slots_written(slots, count);
    sf_observe_append_word(seen, count);
    sf_observe_append(seen, slots, count);
    memset(slots, PATTERN_BYTE, count * sizeof *slots);
}
