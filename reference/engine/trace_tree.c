// SPDX-License-Identifier: MIT
// Takes a trace down the tree, and to each brush and patch of the leafs that it reaches.
#include "trace_steps.h"

enum {
    MAX_TESTED_LEAFS = 1024,
    MAX_REPEATED_VISITS = 1 << 16, // each node with two parents can double a walk
    SLANTED_REACH = 2048, // what any box is taken to reach across a plane that is not axial
};

// A brush or patch can be in many leafs, but a query tries it once.
static inline bool is_new(uint32_t *last_query) {
    if (*last_query == map.query_count)
        return false;
    *last_query = map.query_count;
    return true;
}

static inline bool wants_brush(const Trace *trace, Brush *brush) {
    return is_new(&brush->last_query) && (brush->contents & trace->mask);
}

static inline bool wants_surface(const Trace *trace, Surface *surface) {
    return surface->shape && is_new(&surface->last_query) && (surface->contents & trace->mask);
}

static inline int32_t surface_count(const Solids *solids) {
    return solids->surfaces.count > 0 && !map.no_curves->integer ? solids->surfaces.count : 0;
}

// Inlined, so that the tree's copy knows that it has a leaf.
__attribute__((always_inline)) static inline void trace_each(Trace *trace, const Solids *solids) {
    sf_trace *result = &trace->result;
    for (int32_t i = 0; i < solids->brushes.count; i++) {
        Brush *brush = brush_at(solids, i);
        if (!wants_brush(trace, brush) ||
            !comes_near(trace->bounds.mins, trace->bounds.maxs, &brush->bounds))
            continue;
        brush_trace(trace, solids->owner, brush);
        if (!differ(result->fraction, 0))
            return;
    }
    for (int32_t i = 0, count = surface_count(solids); i < count; i++) {
        Surface *surface = surface_at(solids, i);
        if (!wants_surface(trace, surface))
            continue;
        float before = result->fraction;
        patch_trace(trace, surface->shape);
        if (result->fraction < before) {
            result->surface_flags = surface->surface_flags;
            result->contents = surface->contents;
        }
        if (!differ(result->fraction, 0))
            return;
    }
}

void solids_trace(Trace *trace, const Solids *solids) {
    trace_each(trace, solids);
}

void solids_test(Trace *trace, const Solids *solids) {
    for (int32_t i = 0; i < solids->brushes.count; i++) {
        Brush *brush = brush_at(solids, i);
        if (wants_brush(trace, brush) && brush_holds(trace, solids->owner, brush)) {
            set_all_solid(&trace->result);
            trace->result.contents = brush->contents;
            return;
        }
    }
    for (int32_t i = 0, count = surface_count(solids); i < count; i++) {
        Surface *surface = surface_at(solids, i);
        if (wants_surface(trace, surface) && patch_holds(trace, surface->shape)) {
            set_all_solid(&trace->result);
            trace->result.contents = surface->contents;
            return;
        }
    }
}

void world_test(Trace *trace) {
    sf_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.mins[axis] = trace->start[axis] + trace->size.mins[axis] - 1;
        box.maxs[axis] = trace->start[axis] + trace->size.maxs[axis] + 1;
    }
    int32_t leafs[MAX_TESTED_LEAFS], last_leaf;
    int32_t count = leafs_in_box(&box, leafs, MAX_TESTED_LEAFS, &last_leaf);
    for (int32_t i = 0; i < count && !trace->result.all_solid; i++) {
        Solids solids = solids_of_leaf(leafs[i]);
        solids_test(trace, &solids);
    }
}

// A part of the move. Its fractions are of the whole, and are always finite.
typedef struct {
    float from[3], to[3];
    float from_fraction, to_fraction;
} Segment;

// How far a segment's ends are in front of a node's plane, and how far the box reaches across it.
typedef struct {
    float from, to, reach;
} Heights;

// A segment that crosses a plane is on the side `near` until `near_end`, and on the other from
// `far_start`. The two overlap.
typedef struct {
    int near;
    float near_end, far_start;
} Crossing;

static inline Heights heights_over(const sf_plane *plane, const Trace *trace, const Segment *part) {
    if (plane->type < 3)
        return (Heights){part->from[plane->type] - plane->distance,
                         part->to[plane->type] - plane->distance, trace->extents[plane->type]};
    return (Heights){height_over(plane, part->from), height_over(plane, part->to),
                     trace->is_point ? 0 : SLANTED_REACH};
}

static inline Crossing crossing_of(Heights height) {
    if (height.from == height.to)
        return (Crossing){0, 1, 0};
    bool descends = height.from > height.to;
    double scale = 1 / (height.from - height.to);
    double upper = (height.from + height.reach) + CLIP_MARGIN;
    double lower = (height.from - height.reach) + (descends ? -CLIP_MARGIN : CLIP_MARGIN);
    float near_end = (float)((descends ? upper : lower) * scale);
    float far_start = (float)((descends ? lower : upper) * scale);

    // The executable has a clamp for each range of near_end, and they differ on NaN.
    if (near_end >= 0 && near_end <= 1) {
        far_start = lesser(1, far_start);
    } else {
        near_end = near_end > 1 ? 1 : 0;
        far_start = lesser(far_start, 1);
    }
    return (Crossing){!descends, near_end, far_start > 0 ? far_start : 0};
}

// `depth` counts the nodes above `child`.
static void descend(Trace *trace, int32_t child, Segment *part, int32_t depth,
                    int32_t *visits_left) {
    if (part->from_fraction >= trace->result.fraction)
        return;
    while (child >= 0) {
        const Node *node = &map.nodes[checked(child, map.node_count)];
        if (depth++ == map.node_count)
            undefined("follows a cycle of nodes");
        Heights height =
            heights_over(&map.planes[checked(node->plane, map.plane_count)], trace, part);
        float front = height.reach + 1, back = -1 - height.reach;
        if (height.from >= front && height.to >= front) {
            child = node->children[0];
            continue;
        }
        if (!(height.from >= back) && !(height.to >= back)) {
            child = node->children[1];
            continue;
        }

        if (--*visits_left < 0)
            undefined("walks the same nodes too many times");
        Crossing crossing = crossing_of(height);
        float span = part->to_fraction - part->from_fraction;
        Segment near = *part;
        near.to_fraction = crossing.near_end * span + part->from_fraction;
        point_between(part->from, part->to, crossing.near_end, near.to);
        descend(trace, node->children[crossing.near], &near, depth, visits_left);

        part->from_fraction += crossing.far_start * span;
        if (part->from_fraction >= trace->result.fraction)
            return;
        point_between(part->from, part->to, crossing.far_start, part->from);
        child = node->children[!crossing.near];
    }
    Solids solids = solids_of_leaf(-1 - child);
    trace_each(trace, &solids);
}

void world_trace(Trace *trace) {
    const float *start = trace->start, *end = trace->end;
    Segment whole = {{start[0], start[1], start[2]}, {end[0], end[1], end[2]}, 0, 1};
    int32_t visits_left = map.node_count + MAX_REPEATED_VISITS;
    descend(trace, 0, &whole, 0, &visits_left);
}
