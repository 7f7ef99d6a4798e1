// SPDX-License-Identifier: MIT
// The box that stands for an entity without a brush model.
#include "solids.h"

enum { SIDE_COUNT = 6 };

// For each axis, the side that faces along it and then the one that faces back.
static sf_plane planes[SIDE_COUNT] = {
    {.normal = {1, 0, 0}, .type = 0}, {.normal = {-1, 0, 0}, .type = 3, .sign_bits = 1},
    {.normal = {0, 1, 0}, .type = 1}, {.normal = {0, -1, 0}, .type = 4, .sign_bits = 2},
    {.normal = {0, 0, 1}, .type = 2}, {.normal = {0, 0, -1}, .type = 5, .sign_bits = 4},
};
static BrushSide sides[SIDE_COUNT] = {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}};
static Brush brush = {.side_count = SIDE_COUNT, .contents = CONTENTS_BODY};
static const Map box_map = {
    .planes = planes,
    .sides = sides,
    .brushes = &brush,
    .plane_count = SIDE_COUNT,
    .side_count = SIDE_COUNT,
    .brush_count = 1,
};

// A capsule sets these and leaves the brush as it was.
static sf_box bounds;

void temporary_model_reset(void) {
    for (int i = 0; i < SIDE_COUNT; i++)
        planes[i].distance = 0;
    brush.bounds = bounds = (sf_box){0};
    brush.last_query = 0;
}

const sf_box *temporary_model_bounds(void) {
    return &bounds;
}

const Map *temporary_model_map(void) {
    return &box_map;
}

int32_t CM_TempBoxModel(const float *mins, const float *maxs, int32_t capsule) {
    bounds = (sf_box){{mins[0], mins[1], mins[2]}, {maxs[0], maxs[1], maxs[2]}};
    if (capsule)
        return SF_CAPSULE_MODEL;
    for (int axis = 0; axis < 3; axis++) {
        planes[2 * axis].distance = maxs[axis];
        planes[2 * axis + 1].distance = -mins[axis];
    }
    brush.bounds = bounds;
    return SF_BOX_MODEL;
}
