#include "harness/explore/counters.h"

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

typedef uint8_t Bytes __attribute__((vector_size(16)));

static inline bool is_zero(Bytes bytes) {
    __uint128_t bits;
    memcpy(&bits, &bytes, sizeof bits);
    return !bits;
}

// Gives each count a bit for its range, as both fuzzers bucket them, and returns those not yet
// seen.
static inline Bytes add_ranges(const uint8_t *counters, uint8_t *seen, size_t size) {
    static const uint8_t thresholds[] = {128, 32, 16, 8, 4, 3, 2, 1};
    Bytes counts = {0}, earlier = {0}, reached = {0};
    memcpy(&counts, counters, size);
    if (is_zero(counts))
        return counts;
    for (size_t i = 0; i < sizeof thresholds; i++)
        reached += reached - (Bytes)(counts >= thresholds[i]); // a true comparison is -1
    Bytes range = reached ^ reached >> 1;
    memcpy(&earlier, seen, size);
    Bytes all = earlier | range;
    memcpy(seen, &all, size);
    return range & ~earlier;
}

typedef Bytes Line[4];

static inline Bytes add_line(const uint8_t *counters, uint8_t *seen) {
    Line line;
    memcpy(line, counters, sizeof line);
    Bytes news = {0};
    if (is_zero(line[0] | line[1] | line[2] | line[3])) // most of a port's are for other targets
        return news;
    for (size_t at = 0; at < sizeof line; at += sizeof news)
        news |= add_ranges(counters + at, seen + at, sizeof news);
    return news;
}

bool counters_are_new(const Counters *counters, uint8_t *seen) {
    Bytes news = {0};
    for (unsigned i = 0; i < counters->count; seen += counters->regions[i++].size) {
        const uint8_t *bytes = counters->regions[i].bytes;
        size_t size = counters->regions[i].size, done = 0;
        for (; done + sizeof(Line) <= size; done += sizeof(Line))
            news |= add_line(bytes + done, seen + done);
        for (; done + sizeof news <= size; done += sizeof news)
            news |= add_ranges(bytes + done, seen + done, sizeof news);
        if (done < size)
            news |= add_ranges(bytes + done, seen + done, size - done);
    }
    return !is_zero(news);
}
