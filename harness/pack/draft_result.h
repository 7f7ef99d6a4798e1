// What a function's returns, and its callers, show of its result.
#pragma once

#include "harness/pack/draft_state.h"

// What one register holds at the returns.
typedef struct {
    Age age; // the youngest
    unsigned size;
    bool is_left_alone; // on some path
} Candidate;

typedef struct {
    unsigned count, popped;
    uint32_t changed; // registers, by place
    Candidate integer, real;
    bool is_float_latest, is_on_x87, lacks_high_half, is_global;
    const Use *into; // an argument that the integer is derived from
} Returns;

void returns_note(Returns *returns, Tracker *tracker, unsigned popped);

// Fills in the signature's result, and what else holds after a call.
void returns_conclude(const Returns *returns, const Tracker *tracker);
