// The cases that a port has run since its state was fresh. A fault that needs more than one case
// can only be brought back from these. It holds no pointer, so it can outlive its process.
#pragma once

#include "harness/run/port_trace.h"
#include "harness/schema/document.h"

enum { HISTORY_HALF_WORDS = 2 << 20 };

struct History {
    uint64_t count, word_count; // of all, kept or not
    uint64_t experiments;       // how many of the latest are such, as PortSide has it
    bool is_stale;              // the state is fresh again, so the next case starts it anew
    bool in_port;               // the last one has not ended
    uint32_t outcome;           // or has ended its process, in this way
    char detail[64];
    PortTrace trace;
    // Each case is its length in words, and then its packed form. When one half is full, the other
    // is emptied and takes over.
    uint32_t half, used[2], last;
    uint32_t words[2][HISTORY_HALF_WORDS];
};

// `packed` may be NULL. Otherwise it is the same case, which saves packing it again.
void history_add(History *history, const Target *target, const void *input, const void *packed,
                 size_t size);

GBytes *history_last_case(const History *history);

// The latest cases (Repeat), oldest first: at least 8 MiB of them, if there were so many.
GArray *history_cases(const History *history);
