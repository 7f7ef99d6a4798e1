// SPDX-License-Identifier: MIT
// Traces and position tests against a patch's facets. Each sum is in the executable's order, which
// varies from place to place, and a negated comparison is one that NaN passes.
#include "patch_plane.h"
#include "trace.h"
#include "trace_math.h"

static float corner_offset(const Trace *trace, const PatchPlane *plane) {
    return dot(plane->normal, trace->corners[plane->sign_bits]);
}

static float height_above(const PatchPlane *plane, const float point[3]) {
    return dot(plane->normal, point) - plane->distance;
}

// ---- A point ----

static const float NEVER = 99999;

typedef struct {
    bool starts_in_front;
    float fraction; // above 0, or NEVER
} Crossing;

static inline Crossing crossing_of(const Trace *trace, const PatchPlane *plane) {
    float offset = corner_offset(trace, plane);
    float start = height_above(plane, trace->start) + offset;
    float end = height_above(plane, trace->end) + offset;
    float fraction = start == end ? NEVER : start / (start - end);
    return (Crossing){start > 0, fraction > 0 ? fraction : NEVER};
}

static bool is_within_borders(const Trace *trace, const PatchShape *shape, const Facet *facet,
                              float fraction) {
    for (int32_t i = 0; i < facet->border_count; i++) {
        Border border = facet->borders[i];
        Crossing crossing = crossing_of(trace, &shape->planes[border.plane]);
        bool starts_inside = crossing.starts_in_front == border.is_inward;
        if (starts_inside ? crossing.fraction < fraction : crossing.fraction > fraction)
            return false;
    }
    return true;
}

static void stop_at(Trace *trace, float fraction, const PatchPlane *plane) {
    trace->result.fraction = fraction;
    for (int axis = 0; axis < 3; axis++)
        trace->result.plane_normal[axis] = plane->normal[axis];
    trace->result.plane_distance = plane->distance;
}

static void stop_point_at(Trace *trace, const PatchPlane *plane) {
    const float *normal = plane->normal, *end = trace->end;
    float offset = corner_offset(trace, plane);
    float height = height_above(plane, trace->start) + offset;
    float depth = -(normal[1] * end[1]) - normal[0] * end[0] - normal[2] * end[2] + plane->distance;
    float fraction = (float)((height - CLIP_MARGIN) / (height + depth - offset));
    stop_at(trace, fraction >= 0 ? fraction : 0, plane);
}

static void trace_point(Trace *trace, const PatchShape *shape) {
    for (int32_t i = 0; i < shape->facet_count; i++) {
        const Facet *facet = &shape->facets[i];
        const PatchPlane *plane = &shape->planes[facet->plane];
        Crossing crossing = crossing_of(trace, plane);
        if (crossing.starts_in_front && !(crossing.fraction > trace->result.fraction) &&
            is_within_borders(trace, shape, facet, crossing.fraction))
            stop_point_at(trace, plane);
    }
}

// ---- A box or a capsule ----

// A plane, moved out until only a point need be traced, and that point's heights above it.
typedef struct {
    PatchPlane plane;
    float start, end;
} Approach;

static inline Approach capsule_approach(const Trace *trace, PatchPlane plane) {
    const float *offset = trace->capsule.offset;
    bool is_lower_nearer = dot(plane.normal, offset) > 0;
    float start[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        float shift = is_lower_nearer ? -offset[axis] : offset[axis];
        start[axis] = trace->start[axis] + shift;
        end[axis] = trace->end[axis] + shift;
    }
    plane.distance += trace->capsule.radius;
    return (Approach){plane, height_above(&plane, start), height_above(&plane, end)};
}

static inline Approach box_approach(const Trace *trace, PatchPlane plane, float distance) {
    plane.distance = distance;
    return (Approach){plane, height_above(&plane, trace->start), height_above(&plane, trace->end)};
}

static inline Approach surface_approach(const Trace *trace, PatchPlane plane) {
    if (trace->capsule.is_used)
        return capsule_approach(trace, plane);
    const float *normal = plane.normal, *corner = trace->corners[plane.sign_bits];
    return box_approach(trace, plane,
                        -(normal[1] * corner[1]) - normal[0] * corner[0] + plane.distance -
                            normal[2] * corner[2]);
}

static inline Approach border_approach(const Trace *trace, PatchPlane plane) {
    if (trace->capsule.is_used)
        return capsule_approach(trace, plane);
    return box_approach(trace, plane, plane.distance + fabsf(corner_offset(trace, &plane)));
}

static bool stays_outside(const Approach *approach) {
    return approach->start > 0 &&
           (approach->end >= (float)CLIP_MARGIN || !(approach->start > approach->end));
}

static float entry_fraction(const Approach *approach) {
    float fraction = (float)((approach->start - CLIP_MARGIN) / (approach->start - approach->end));
    return fraction > 0 ? fraction : 0;
}

static float exit_fraction(const Approach *approach) {
    return (float)((approach->start + CLIP_MARGIN) / (approach->start - approach->end));
}

static void trace_facet(Trace *trace, const PatchShape *shape, const Facet *facet) {
    Approach surface = surface_approach(trace, shape->planes[facet->plane]);
    if (stays_outside(&surface))
        return;

    PatchPlane hit = surface.plane;
    float enters = -1, leaves = 1;
    if (surface.start > 0) {
        enters = entry_fraction(&surface);
    } else if (surface.end > 0) {
        leaves = lesser(1, exit_fraction(&surface)); // a NaN stays here, but not at a border
    }

    for (int32_t i = 0; i < facet->border_count; i++) {
        Approach border = border_approach(trace, outward_plane(shape, facet->borders[i]));
        if (stays_outside(&border))
            return;
        if (border.start > 0) {
            float fraction = entry_fraction(&border);
            if (fraction > enters) {
                if (i == facet->border_count - 1)
                    return; // the last border is the facet's back, which stops nothing
                enters = fraction;
                hit = border.plane;
            }
        } else if (border.end > 0) {
            float fraction = lesser(exit_fraction(&border), 1);
            if (!(fraction >= leaves))
                leaves = fraction;
        }
    }

    if (enters >= 0 && enters < leaves && !(enters >= trace->result.fraction))
        stop_at(trace, enters, &hit);
}

void patch_trace(Trace *trace, const PatchShape *shape) {
    if (!comes_near(trace->bounds.mins, trace->bounds.maxs, &shape->bounds))
        return;
    if (!trace->is_point) {
        for (int32_t i = 0; i < shape->facet_count; i++)
            trace_facet(trace, shape, &shape->facets[i]);
    } else if (map.player_curve_clip->integer) {
        trace_point(trace, shape);
    }
}

// ---- At rest ----

static float height_above_surface(const Trace *trace, PatchPlane plane) {
    if (trace->capsule.is_used)
        return capsule_approach(trace, plane).start;
    const float *normal = plane.normal, *corner = trace->corners[plane.sign_bits];
    plane.distance =
        -(normal[2] * corner[2]) - normal[0] * corner[0] + plane.distance - normal[1] * corner[1];
    return height_above(&plane, trace->start);
}

static float height_above_border(const Trace *trace, PatchPlane plane) {
    if (trace->capsule.is_used)
        return capsule_approach(trace, plane).start;
    const float *normal = plane.normal, *start = trace->start;
    return normal[2] * start[2] - plane.distance + normal[0] * start[0] + normal[1] * start[1] -
           fabsf(corner_offset(trace, &plane));
}

static bool facet_holds(const Trace *trace, const PatchShape *shape, const Facet *facet) {
    if (height_above_surface(trace, shape->planes[facet->plane]) > 0)
        return false;
    for (int32_t i = 0; i < facet->border_count; i++)
        if (height_above_border(trace, outward_plane(shape, facet->borders[i])) > 0)
            return false;
    return true;
}

bool patch_holds(const Trace *trace, const PatchShape *shape) {
    if (trace->is_point)
        return false;
    for (int32_t i = 0; i < shape->facet_count; i++)
        if (facet_holds(trace, shape, &shape->facets[i]))
            return true;
    return false;
}
