// SPDX-License-Identifier: MIT
// The steps of a trace. A move goes through the `_trace` ones, and a box at rest the `_test` ones.
#pragma once

#include "solids.h"
#include "trace.h"
#include "trace_math.h"

#pragma GCC visibility push(hidden)

void world_trace(Trace *trace);
void world_test(Trace *trace);

void solids_trace(Trace *trace, const Solids *solids);
void solids_test(Trace *trace, const Solids *solids);

void brush_trace(Trace *trace, const Map *owner, const Brush *brush);
bool brush_holds(const Trace *trace, const Map *owner, const Brush *brush);

// A capsule against the one that fits `bounds`.
void capsule_trace(Trace *trace, const sf_box *bounds);
void capsule_test(Trace *trace, const sf_box *bounds);

// Sets `size` to the box about its own centre.
static inline void centre_box(const float mins[3], const float maxs[3], float centre[3],
                              sf_box *size) {
    for (int axis = 0; axis < 3; axis++) {
        centre[axis] = (mins[axis] + maxs[axis]) * 0.5f;
        size->mins[axis] = mins[axis] - centre[axis];
        size->maxs[axis] = maxs[axis] - centre[axis];
    }
}

static inline Capsule upright_capsule(bool is_used, float radius, float half_height) {
    return (Capsule){is_used, radius, half_height, {0, 0, half_height - radius}};
}

static inline void set_all_solid(sf_trace *result) {
    result->all_solid = result->start_solid = 1;
    result->fraction = 0;
}

#pragma GCC visibility pop
