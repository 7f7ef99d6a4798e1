// SPDX-License-Identifier: MIT
// The contents of the brushes around a point.
#include "solids.h"
#include "trace_math.h"

// The margin goes on the point here, so this rounds otherwise than a trace's test.
static bool is_near(const sf_box *bounds, const float point[3]) {
    return comes_near(bounds->mins, bounds->maxs,
                      &(sf_box){{point[0], point[1], point[2]}, {point[0], point[1], point[2]}});
}

static bool is_behind_each_side(const Map *owner, const Brush *brush, const float point[3]) {
    for (int32_t i = 0; i < brush->side_count; i++) {
        const sf_plane *plane = plane_of_side(owner, side_at(owner, brush, i));
        if (dot_yzx(point, plane->normal) > plane->distance)
            return false;
    }
    return brush->side_count >= 0;
}

int32_t CM_PointContents(const float *point, int32_t model) {
    if (!map.node_count)
        return 0;
    Solids solids =
        model ? solids_of_model(model_of(model)) : solids_of_leaf(CM_PointLeafnum(point));
    int32_t contents = 0;
    for (int32_t i = 0; i < solids.brushes.count; i++) {
        const Brush *brush = brush_at(&solids, i);
        if (is_near(&brush->bounds, point) && is_behind_each_side(solids.owner, brush, point))
            contents |= brush->contents;
    }
    return contents;
}

int32_t CM_TransformedPointContents(const float *point, int32_t model, const float *origin,
                                    const float *angles) {
    float local[3] = {point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]};
    Rotation rotation;
    if (rotation_of_model(model, angles, &rotation))
        rotate_to_model(&rotation, local);
    return CM_PointContents(local, model);
}
