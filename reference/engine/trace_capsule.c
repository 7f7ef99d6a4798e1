// SPDX-License-Identifier: MIT
// A capsule against a capsule. The moving one shrinks to its axis and the still one grows by as
// much, which leaves points against a cylinder and two spheres.
#include "trace_steps.h"

#include <string.h>

// The still capsule, grown by the radius of the moving one.
typedef struct {
    float centre[3], top[3], bottom[3]; // the last two are the centres of its spheres
    float radius, half_height;          // only the radius is grown
} Obstacle;

// The centres of the moving capsule's spheres.
typedef struct {
    float top[3], bottom[3];
} Ends;

static Obstacle obstacle_of(const sf_box *bounds, const Capsule *mover) {
    Obstacle still;
    sf_box size;
    centre_box(bounds->mins, bounds->maxs, still.centre, &size);
    float radius = lesser(size.maxs[2], size.maxs[0]);
    still.radius = radius + mover->radius;
    still.half_height = size.maxs[2];
    memcpy(still.top, still.centre, sizeof still.top);
    memcpy(still.bottom, still.centre, sizeof still.bottom);
    still.top[2] += still.half_height - radius;
    still.bottom[2] -= still.half_height - radius;
    return still;
}

static Ends ends_at(const float point[3], const Capsule *capsule) {
    Ends ends;
    for (int axis = 0; axis < 3; axis++) {
        ends.top[axis] = point[axis] + capsule->offset[axis];
        ends.bottom[axis] = point[axis] - capsule->offset[axis];
    }
    return ends;
}

static void difference(const float a[3], const float b[3], float result[3]) {
    for (int axis = 0; axis < 3; axis++)
        result[axis] = a[axis] - b[axis];
}

static float squared_distance(const float a[3], const float b[3]) {
    float offset[3];
    difference(a, b, offset);
    return dot(offset, offset);
}

void capsule_test(Trace *trace, const sf_box *bounds) {
    Obstacle still = obstacle_of(bounds, &trace->capsule);
    Ends ends = ends_at(trace->start, &trace->capsule);
    float limit = still.radius * still.radius;
    bool overlaps = squared_distance(still.top, ends.top) < limit ||
                    squared_distance(still.top, ends.bottom) < limit ||
                    squared_distance(still.bottom, ends.top) < limit ||
                    squared_distance(still.bottom, ends.bottom) < limit;

    // The executable has the limits the wrong way round, so this seldom finds the cylinder.
    float upper = still.top[2], lower = still.bottom[2];
    if ((ends.top[2] >= upper && !(ends.top[2] > lower)) ||
        (ends.bottom[2] >= upper && !(ends.bottom[2] > lower))) {
        float x = ends.top[0] - still.centre[0], y = ends.top[1] - still.centre[1];
        overlaps |= x * x + y * y < limit;
    }
    if (overlaps)
        set_all_solid(&trace->result);
}

// A point that moves against a sphere. A cylinder is one too, once every height is set to zero.
typedef struct {
    const float *centre, *start, *end;
    float radius;
    float direction[3], length;
} Approach;

static Approach approach_of(const float centre[3], float radius, const float start[3],
                            const float end[3]) {
    Approach path = {.centre = centre, .start = start, .end = end, .radius = radius};
    difference(end, start, path.direction);
    path.length = sqrtf(dot(path.direction, path.direction));
    if (differ(path.length, 0))
        for (int axis = 0; axis < 3; axis++)
            path.direction[axis] *= 1 / path.length;
    return path;
}

// If so, it marks the result.
static bool starts_inside(const Approach *path, sf_trace *result) {
    float limit = path->radius * path->radius;
    if (squared_distance(path->start, path->centre) >= limit)
        return false;
    result->fraction = 0;
    result->start_solid = 1;
    if (squared_distance(path->end, path->centre) < limit)
        result->all_solid = 1;
    return true;
}

// From the centre to the nearest point of the path.
static float squared_clearance(const Approach *path) {
    const float *start = path->start, *end = path->end;
    float offset[3], foot[3];
    difference(path->centre, start, offset);
    float along = dot_yzx(path->direction, offset);
    for (int axis = 0; axis < 3; axis++)
        foot[axis] = path->direction[axis] * along + start[axis];
    for (int axis = 0; axis < 3; axis++) {
        float at = foot[axis];
        if (start[axis] >= at ? start[axis] > at && !(at >= end[axis]) : at > end[axis]) {
            bool is_nearer_end = fabsf(at - start[axis]) >= fabsf(at - end[axis]);
            return squared_distance(path->centre, is_nearer_end ? end : start);
        }
    }
    return squared_distance(path->centre, foot);
}

static bool ends_clear(const Approach *path) {
    double limit = path->radius + CLIP_MARGIN;
    return squared_distance(path->end, path->centre) > limit * limit;
}

// Two of Newton's steps towards the reciprocal root, from a guess made of the number's bits.
static float rough_root(float positive) {
    uint32_t bits;
    memcpy(&bits, &positive, sizeof bits);
    bits = 0x5f3759df - (bits >> 1);
    float guess, half = positive * 0.5f;
    memcpy(&guess, &bits, sizeof guess);
    guess *= 1.5f - guess * guess * half;
    return positive * guess * (1.5f - guess * guess * half);
}

// Finds where the path comes within one unit of the surface, unless the trace has stopped by then.
static bool find_contact(const Approach *path, const sf_trace *result, float *fraction) {
    float offset[3], padded = path->radius + 1;
    difference(path->start, path->centre, offset);
    float linear = 2 * dot_yzx(offset, path->direction);
    float discriminant = (dot(offset, offset) - padded * padded) * -4 + linear * linear;
    if (!(discriminant > 0))
        return false;
    float distance = (-linear - rough_root(discriminant)) * 0.5f;
    *fraction = distance >= 0 ? distance / path->length : 0;
    return !(*fraction >= result->fraction);
}

// The plane of a cylinder leaves the height out. The plane's kind and flags stay as they were.
static void stop_at(Trace *trace, const Approach *path, float fraction, int axis_count) {
    sf_trace *result = &trace->result;
    float point[3], scale = 1 / (path->radius + 1);
    point_between(path->start, path->end, fraction, point);
    result->plane_normal[2] = 0;
    result->plane_distance = -0.0f; // adding to this changes no term, not even a zero's sign
    for (int axis = 0; axis < axis_count; axis++) {
        float normal = (point[axis] - path->centre[axis]) * scale;
        result->plane_normal[axis] = normal;
        result->plane_distance += (point[axis] + trace->model_origin[axis]) * normal;
    }
    result->fraction = fraction;
    result->contents = CONTENTS_BODY;
}

static void sphere_trace(Trace *trace, const float centre[3], float radius, const float start[3],
                         const float end[3]) {
    Approach path = approach_of(centre, radius, start, end);
    if (starts_inside(&path, &trace->result))
        return;
    // Unlike the cylinder, the sphere takes a clearance of NaN for a miss.
    if (!(squared_clearance(&path) < radius * radius) && ends_clear(&path))
        return;
    float fraction;
    if (find_contact(&path, &trace->result, &fraction))
        stop_at(trace, &path, fraction, 3);
}

static bool is_level_with(float height, float middle, float half_height) {
    return !(height > middle + half_height) && height >= middle - half_height;
}

static void cylinder_trace(Trace *trace, const float centre[3], float radius, float half_height) {
    const float *start = trace->start, *end = trace->end;
    const float flat_centre[3] = {centre[0], centre[1], 0};
    const float flat_start[3] = {start[0], start[1], 0}, flat_end[3] = {end[0], end[1], 0};
    Approach path = approach_of(flat_centre, radius, flat_start, flat_end);
    if (is_level_with(start[2], centre[2], half_height) && starts_inside(&path, &trace->result))
        return;
    if (squared_clearance(&path) >= radius * radius && ends_clear(&path))
        return;
    float fraction;
    if (find_contact(&path, &trace->result, &fraction) &&
        is_level_with((end[2] - start[2]) * fraction + start[2], centre[2], half_height))
        stop_at(trace, &path, fraction, 2);
}

void capsule_trace(Trace *trace, const sf_box *bounds) {
    for (int axis = 0; axis < 3; axis++)
        if (!(bounds->maxs[axis] + 1 >= trace->bounds.mins[axis]) ||
            bounds->mins[axis] - 1 > trace->bounds.maxs[axis])
            return;
    const Capsule *mover = &trace->capsule;
    Obstacle still = obstacle_of(bounds, mover);
    if (differ(trace->start[0], trace->end[0]) || differ(trace->start[1], trace->end[1])) {
        float half_height = still.half_height + mover->half_height - still.radius;
        if (half_height > 0)
            cylinder_trace(trace, still.centre, still.radius, half_height);
    }
    Ends from = ends_at(trace->start, mover), to = ends_at(trace->end, mover);
    sphere_trace(trace, still.top, still.radius, from.bottom, to.bottom);
    sphere_trace(trace, still.bottom, still.radius, from.top, to.top);
}
