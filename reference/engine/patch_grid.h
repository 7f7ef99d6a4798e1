// SPDX-License-Identifier: MIT
// A patch's surface as a grid of points, close enough together for flat facets.
#pragma once

#include "patch.h"

#pragma GCC visibility push(hidden)

enum { GRID_MAX_SIZE = 129 };

typedef struct {
    int32_t width, height;
    bool wraps_width, wraps_height; // whether the last column, or row, lies on the first
    float (*points)[3];             // column by column, without gaps
} Grid;

static inline float *grid_point(const Grid *grid, int32_t column, int32_t row) {
    return grid->points[column * grid->height + row];
}

// Whether a gap or a distance is too small to tell two points or planes apart. NaN is not.
static inline bool is_negligible(float gap) {
    return gap >= -0.1 && gap <= 0.1;
}

// The grid's columns follow the rows of the control points. Its points last until the next call.
Grid grid_from_control_points(int32_t width, int32_t height, const float (*points)[3]);

// Adds the facets of the grid's cells, and their planes.
void patch_add_facets(PatchShape *shape, const Grid *grid);

#pragma GCC visibility pop
