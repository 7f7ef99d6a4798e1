// A run of a case's steps that is taken many times, so that a small case can be a long one.
#pragma once

#include "slicefuzz/observation.h"

enum { LOOP_MAX_REPEATED = 4096 }; // steps, in all the passes after the first

typedef struct {
    int32_t first, steps; // as far as the list has them
    int32_t times;        // passes after the first
    int32_t cycle;        // pass n works on thing n modulo this: another entity, name or area
} Loop;

// A step as it is taken.
typedef struct {
    uint32_t index; // in the list
    uint32_t thing; // 0 outside the loop
    bool is_repeat;
} LoopStep;

static inline uint32_t loop_length(const Loop *loop, uint32_t count) {
    uint32_t left = count > (uint32_t)loop->first ? count - loop->first : 0;
    return left < (uint32_t)loop->steps ? left : (uint32_t)loop->steps;
}

// For one more step's events. Sides that agree so far run out at the same step.
static inline bool loop_has_room(const Observation *seen) {
    return seen->used <= (11 << 20) / 4;
}

// Of a list of `count`.
static inline uint32_t loop_total(const Loop *loop, uint32_t count) {
    return count + loop_length(loop, count) * loop->times;
}

static inline LoopStep loop_step(const Loop *loop, uint32_t count, uint32_t taken) {
    uint32_t length = loop->times ? loop_length(loop, count) : 0, repeated = length * loop->times;
    if (__builtin_expect(!length || taken < loop->first + length, true))
        return (LoopStep){taken};
    if (taken >= loop->first + length + repeated)
        return (LoopStep){taken - repeated};
    uint32_t within = taken - loop->first;
    return (LoopStep){loop->first + within % length,
                      loop->cycle ? within / length % loop->cycle : 0, true};
}

#ifndef GUEST
#include "slicefuzz/mutator.h"

extern const Field loop_fields[];
#define LOOP_FIELD(Case)                                                                           \
    { SCALAR(Case, loop, RECORD), .members = loop_fields, .is_scale = true }

// For a target's constrain().
const char *loop_constrain(Loop *loop);

// For its enlarge(). `things` is how many the engine can hold.
void loop_draw(Loop *loop, Mutator *mutator, uint32_t count, uint32_t things);
#endif
