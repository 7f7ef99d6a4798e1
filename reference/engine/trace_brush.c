// SPDX-License-Identifier: MIT
// A box or capsule against one brush. Each sum is in the executable's order, and no two agree.
#include "trace_steps.h"

#include <string.h>

enum { AXIAL_SIDE_COUNT = 6 }; // a brush's first sides, which give its bounds

// How far the box or capsule is in front of a plane, at each end of the move.
typedef struct {
    float start, end;
} Gaps;

static inline Gaps box_gaps(const Trace *trace, const sf_plane *plane) {
    const float *normal = plane->normal, *corner = trace->corners[plane->sign_bits];
    float distance =
        -(normal[2] * corner[2]) - normal[0] * corner[0] + plane->distance - normal[1] * corner[1];
    return (Gaps){dot(trace->start, normal) - distance, dot(trace->end, normal) - distance};
}

// The centre of that end of the capsule at `point` which is further behind the plane.
static inline void rear_centre(const Capsule *capsule, const sf_plane *plane, const float point[3],
                               float centre[3]) {
    bool offset_is_ahead = dot(capsule->offset, plane->normal) > 0;
    for (int axis = 0; axis < 3; axis++)
        centre[axis] = offset_is_ahead ? point[axis] - capsule->offset[axis]
                                       : point[axis] + capsule->offset[axis];
}

static inline float capsule_gap(const Capsule *capsule, const sf_plane *plane,
                                const float point[3]) {
    const float *normal = plane->normal;
    float centre[3];
    rear_centre(capsule, plane, point, centre);
    return centre[0] * normal[0] + centre[1] * normal[1] - (capsule->radius + plane->distance) +
           centre[2] * normal[2];
}

static inline Gaps capsule_gaps(const Trace *trace, const sf_plane *plane) {
    return (Gaps){capsule_gap(&trace->capsule, plane, trace->start),
                  capsule_gap(&trace->capsule, plane, trace->end)};
}

static inline float fraction_at_gap(Gaps gaps, double gap) {
    return (float)((gaps.start - gap) / (gaps.start - gaps.end));
}

static void set_plane(sf_trace *result, const sf_plane *plane) {
    memcpy(result->plane_normal, plane->normal, sizeof result->plane_normal);
    result->plane_distance = plane->distance;
    result->plane_kind = (uint32_t)(plane->type | plane->sign_bits << 8);
}

void brush_trace(Trace *trace, const Map *owner, const Brush *brush) {
    if (!brush->side_count)
        return;
    const BrushSide *entered = NULL; // stays null if the move starts behind every side
    float entry = -1, exit = 1;
    bool ends_outside = false;
    for (int32_t i = 0; i < brush->side_count; i++) {
        const BrushSide *side = side_at(owner, brush, i);
        const sf_plane *plane = plane_of_side(owner, side);
        Gaps gaps = trace->capsule.is_used ? capsule_gaps(trace, plane) : box_gaps(trace, plane);
        if (gaps.start > 0) {
            if (gaps.end >= (float)CLIP_MARGIN || !(gaps.start > gaps.end))
                return;
            float fraction = fraction_at_gap(gaps, CLIP_MARGIN);
            fraction = fraction > 0 ? fraction : 0;
            if (fraction > entry) {
                entry = fraction;
                entered = side;
            }
        } else if (gaps.end > 0) {
            ends_outside = true;
            exit = lesser(fraction_at_gap(gaps, -CLIP_MARGIN), exit);
        }
    }

    sf_trace *result = &trace->result;
    if (!entered) {
        result->start_solid = 1;
        if (!ends_outside) {
            set_all_solid(result);
            result->contents = brush->contents;
        }
    } else if (entry < exit && !(entry >= result->fraction)) {
        result->fraction = entry;
        set_plane(result, plane_of_side(owner, entered));
        result->surface_flags = entered->surface_flags;
        result->contents = brush->contents;
    }
}

// The executable's loop is unrolled, and its first round adds the corner in another order.
static float resting_box_gap(const Trace *trace, const sf_plane *plane, bool is_first) {
    const float *normal = plane->normal, *corner = trace->corners[plane->sign_bits];
    float x = normal[0] * corner[0], y = normal[1] * corner[1], z = normal[2] * corner[2];
    float height = height_over(plane, trace->start);
    return is_first ? height + x + z + y : height + y + z + x;
}

static float resting_capsule_gap(const Trace *trace, const sf_plane *plane) {
    const float *normal = plane->normal;
    float centre[3];
    rear_centre(&trace->capsule, plane, trace->start, centre);
    return -trace->capsule.radius - plane->distance + centre[0] * normal[0] +
           centre[1] * normal[1] + centre[2] * normal[2];
}

bool brush_holds(const Trace *trace, const Map *owner, const Brush *brush) {
    if (!brush->side_count)
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (trace->bounds.mins[axis] > brush->bounds.maxs[axis] ||
            !(trace->bounds.maxs[axis] >= brush->bounds.mins[axis]))
            return false;
    for (int32_t i = AXIAL_SIDE_COUNT; i < brush->side_count; i++) {
        const sf_plane *plane = plane_of_side(owner, side_at(owner, brush, i));
        float gap = trace->capsule.is_used ? resting_capsule_gap(trace, plane)
                                           : resting_box_gap(trace, plane, i == AXIAL_SIDE_COUNT);
        if (gap > 0)
            return false;
    }
    return true;
}
