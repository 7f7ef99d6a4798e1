// SPDX-License-Identifier: MIT
#include "local.h"

enum { ORDINARY_LANE, PAIRED_LANE, PEELED_LANE };

static int32_t wrapping_add(int32_t value, uint32_t more) {
    return (int32_t)((uint32_t)value + more);
}

static int32_t enter(const sf_lane_step *step, sf_lane_state *state) {
    if (step->count <= 0 || step->status)
        return SF_LANES_DONE;
    state->counter = state->pointer = 0;
    // The last candidate always falls to the ordinary lane, which alone looks at the count.
    return step->count % 2 ? ORDINARY_LANE : PEELED_LANE;
}

static int32_t advance(const sf_lane_step *step, sf_lane_state *state) {
    const uint32_t slot = sizeof(int32_t);
    state->counter = wrapping_add(state->counter, 1);
    if (step->start == SF_AFTER_LANE_0) {
        if (state->counter == step->count)
            return SF_LANES_DONE;
        state->second_pointer = wrapping_add(state->pointer, slot);
        return step->status ? SF_LANES_DONE : PAIRED_LANE;
    }
    state->pointer =
        wrapping_add(step->start == SF_AFTER_LANE_1 ? state->second_pointer : state->pointer, slot);
    return step->status ? SF_LANES_DONE : ORDINARY_LANE;
}

int32_t slicefuzz_clip_lanes(const sf_clip_services *services, const sf_lane_step *step,
                             sf_lane_state *state) {
    if (step->start == SF_AFTER_QUERY)
        state->related = related_from_pass(services, step->pass);
    else if (step->start == SF_AFTER_LOOKUP)
        state->related = related_from_owner(step->owner);
    return step->start <= SF_COUNT_GATE ? enter(step, state) : advance(step, state);
}
