// SPDX-License-Identifier: MIT
// From a patch's control points to points on its surface.
#include "patch_grid.h"

#include <math.h>
#include <string.h>

static bool columns_coincide(const Grid *grid, int32_t column, int32_t other) {
    for (int32_t row = 0; row < grid->height; row++) {
        const float *a = grid_point(grid, column, row), *b = grid_point(grid, other, row);
        for (int axis = 0; axis < 3; axis++)
            if (!is_negligible(a[axis] - b[axis]))
                return false;
    }
    return true;
}

// Moves the columns from `first` on, which opens a gap before them or drops what was there.
static void shift_columns(Grid *grid, int32_t first, int32_t by) {
    if (grid->width + by > GRID_MAX_SIZE)
        undefined("subdivides a patch beyond its grid");
    memmove(grid_point(grid, first + by, 0), grid_point(grid, first, 0),
            sizeof *grid->points * (grid->width - first) * grid->height);
    grid->width += by;
}

// How far the middle of a quadratic curve is from that of its chord, on one axis.
static float bulge(float start, float control, float end) {
    // Only the last sum is in double precision.
    float on_curve = ((double)(start + control) + (double)(control + end)) * 0.25;
    return on_curve - (start + end) * 0.5f;
}

// Of the curves that run from `column` to the next but one.
static bool any_curve_bulges(const Grid *grid, int32_t column) {
    for (int32_t row = 0; row < grid->height; row++) {
        const float *start = grid_point(grid, column, row);
        const float *control = grid_point(grid, column + 1, row);
        const float *end = grid_point(grid, column + 2, row);
        float x = bulge(start[0], control[0], end[0]);
        float y = bulge(start[1], control[1], end[1]);
        float z = bulge(start[2], control[2], end[2]);
        if (sqrtf(x * x + y * y + z * z) >= 16)
            return true;
    }
    return false;
}

static void halve_curves(Grid *grid, int32_t column) {
    shift_columns(grid, column + 2, 2);
    for (int32_t row = 0; row < grid->height; row++) {
        const float *start = grid_point(grid, column, row);
        float *first_control = grid_point(grid, column + 1, row);
        float *middle = grid_point(grid, column + 2, row);
        float *second_control = grid_point(grid, column + 3, row);
        const float *end = grid_point(grid, column + 4, row);
        for (int axis = 0; axis < 3; axis++) {
            float control = first_control[axis];
            first_control[axis] = (start[axis] + control) * 0.5f;
            second_control[axis] = (control + end[axis]) * 0.5f;
            middle[axis] = (first_control[axis] + second_control[axis]) * 0.5f;
        }
    }
}

// Replaces each row's curves with chords, and leaves no two neighbouring columns in one place.
static void flatten_rows(Grid *grid) {
    grid->wraps_width = columns_coincide(grid, 0, grid->width - 1);
    for (int32_t column = 0; column < grid->width - 2; column++) {
        while (any_curve_bulges(grid, column))
            halve_curves(grid, column);
        shift_columns(grid, column + 2, -1);
    }
    for (int32_t column = 0; column < grid->width - 1;) {
        if (columns_coincide(grid, column, column + 1))
            shift_columns(grid, column + 2, -1);
        else
            column++;
    }
}

// Fills the grid from points that are stored row by row.
static void fill_from_rows(Grid *grid, const float (*points)[3]) {
    for (int32_t row = 0; row < grid->height; row++)
        for (int32_t column = 0; column < grid->width; column++)
            memcpy(grid_point(grid, column, row), *points++, sizeof *points);
}

Grid grid_from_control_points(int32_t width, int32_t height, const float (*points)[3]) {
    static float storage[2][GRID_MAX_SIZE * GRID_MAX_SIZE][3];

    Grid grid = {.width = width, .height = height, .points = storage[0]};
    fill_from_rows(&grid, points);
    flatten_rows(&grid);

    Grid transposed = {.width = grid.height,
                       .height = grid.width,
                       .wraps_height = grid.wraps_width,
                       .points = storage[1]};
    fill_from_rows(&transposed, (const float(*)[3])grid.points);
    flatten_rows(&transposed);
    return transposed;
}
