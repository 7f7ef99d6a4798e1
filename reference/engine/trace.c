// SPDX-License-Identifier: MIT
// The engine's two traces: they set up the moving box, and choose what it is tried against.
#include "trace_steps.h"

#include <string.h>

static const float zeros[3];

// Leaves the capsule and the model's origin to the caller. A null `mins` or `maxs` is zeros.
static void set_move(Trace *trace, const float start[3], const float end[3], const float *mins,
                     const float *maxs) {
    float centre[3];
    centre_box(mins ? mins : zeros, maxs ? maxs : zeros, centre, &trace->size);
    for (int axis = 0; axis < 3; axis++) {
        trace->start[axis] = start[axis] + centre[axis];
        trace->end[axis] = end[axis] + centre[axis];
    }
}

static void set_corners(Trace *trace) {
    const float *low = trace->size.mins, *high = trace->size.maxs;
#pragma GCC unroll 8
    for (int sign_bits = 0; sign_bits < 8; sign_bits++) {
        float *corner = trace->corners[sign_bits];
        corner[0] = sign_bits & 1 ? high[0] : low[0];
        corner[1] = sign_bits & 2 ? high[1] : low[1];
        corner[2] = sign_bits & 4 ? high[2] : low[2];
    }
}

static void set_bounds(Trace *trace) {
    for (int axis = 0; axis < 3; axis++) {
        float start = trace->start[axis], end = trace->end[axis];
        float low = start >= end ? end : start, high = start >= end ? start : end;
        if (trace->capsule.is_used) {
            double reach = fabsf(trace->capsule.offset[axis]), radius = trace->capsule.radius;
            trace->bounds.mins[axis] = (float)(low - reach - radius);
            trace->bounds.maxs[axis] = (float)(high + radius + reach);
        } else {
            trace->bounds.mins[axis] = low + trace->size.mins[axis];
            trace->bounds.maxs[axis] = high + trace->size.maxs[axis];
        }
    }
}

static void set_extents(Trace *trace, bool moves) {
    bool has_size = points_differ(trace->size.mins, zeros);
    trace->is_point = moves && !has_size;
    memcpy(trace->extents, moves && has_size ? trace->size.maxs : zeros, sizeof trace->extents);
}

static void try_solids(Trace *trace, const Model *model, bool moves) {
    Solids solids = solids_of_model(model);
    if (moves)
        solids_trace(trace, &solids);
    else
        solids_test(trace, &solids);
}

// A box meets a capsule by changing places with it: the capsule moves, and the box becomes the
// temporary model. The bounds of the move stay where they were.
static void change_places(Trace *trace, const sf_box *capsule_bounds) {
    float centre[3];
    sf_box size;
    centre_box(capsule_bounds->mins, capsule_bounds->maxs, centre, &size);
    for (int axis = 0; axis < 3; axis++) {
        trace->start[axis] -= centre[axis];
        trace->end[axis] -= centre[axis];
    }
    trace->capsule = upright_capsule(true, lesser(size.maxs[0], size.maxs[2]), size.maxs[2]);
    CM_TempBoxModel(trace->size.mins, trace->size.maxs, false);
}

// The capsule's handle is valid only in a map with a model of that number, and the capsule is then
// fitted to that model. With one more model, that one hides the temporary box too.
static void try_capsule(Trace *trace, const Model *model, bool moves) {
    if (!trace->capsule.is_used) {
        change_places(trace, &model->bounds);
        try_solids(trace, model_of(SF_BOX_MODEL), moves);
    } else if (moves) {
        capsule_trace(trace, &model->bounds);
    } else {
        capsule_test(trace, &model->bounds);
    }
}

// Fills in the result, all but its end. Returns false if no map is loaded.
static bool run(Trace *trace, int32_t handle, int32_t mask, bool moves) {
    const Model *model = model_of(handle);
    trace->result = (sf_trace){.fraction = 1};
    if (!map.node_count)
        return false;
    map.query_count++;
    trace->mask = mask;
    set_corners(trace);
    set_bounds(trace);
    set_extents(trace, moves);
    if (handle == SF_CAPSULE_MODEL)
        try_capsule(trace, model, moves);
    else if (handle)
        try_solids(trace, model, moves);
    else if (moves)
        world_trace(trace);
    else
        world_test(trace);
    return true;
}

void CM_BoxTrace(sf_trace *result, const float *start, const float *end, const float *mins,
                 const float *maxs, int32_t model, int32_t mask, int32_t capsule) {
    Trace trace;
    set_move(&trace, start, end, mins, maxs);
    const float *half = trace.size.maxs;
    trace.capsule = upright_capsule(capsule, lesser(half[2], half[0]), half[2]);
    memset(trace.model_origin, 0, sizeof trace.model_origin);
    if (run(&trace, model, mask, points_differ(start, end))) {
        if (differ(trace.result.fraction, 1))
            point_between(start, end, trace.result.fraction, trace.result.end);
        else
            memcpy(trace.result.end, end, sizeof trace.result.end);
    }
    *result = trace.result;
}

// The box keeps its shape in the model's axes, but a capsule stays upright in the world's.
static void turn_move(Trace *move, const Rotation *rotation) {
    rotate_to_model(rotation, move->start);
    rotate_to_model(rotation, move->end);
    float rise = move->capsule.offset[2];
    move->capsule.offset[0] = rise * rotation->axes[0][2];
    move->capsule.offset[1] = rise * -rotation->axes[1][2]; // the executable mirrors this one
    move->capsule.offset[2] = rise * rotation->axes[2][2];
}

void CM_TransformedBoxTrace(sf_trace *result, const float *start, const float *end,
                            const float *mins, const float *maxs, int32_t model, int32_t mask,
                            const float *origin, const float *angles, int32_t capsule) {
    Trace local;
    set_move(&local, start, end, mins, maxs);
    for (int axis = 0; axis < 3; axis++) {
        local.start[axis] -= origin[axis];
        local.end[axis] -= origin[axis];
    }
    const float *half = local.size.maxs;
    local.capsule = upright_capsule(capsule, lesser(half[0], half[2]), half[2]);
    Rotation rotation;
    bool is_turned = rotation_of_model(model, angles, &rotation);
    if (is_turned)
        turn_move(&local, &rotation);

    // The box is centred once more, which can move it by what the first time rounded off.
    Trace trace;
    set_move(&trace, local.start, local.end, local.size.mins, local.size.maxs);
    trace.capsule = local.capsule;
    memcpy(trace.model_origin, origin, sizeof trace.model_origin);
    run(&trace, model, mask, points_differ(local.start, local.end));

    if (is_turned && differ(trace.result.fraction, 1))
        rotate_to_world(&rotation, trace.result.plane_normal);
    point_between(start, end, trace.result.fraction, trace.result.end);
    *result = trace.result;
}
