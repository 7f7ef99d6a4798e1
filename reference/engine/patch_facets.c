// SPDX-License-Identifier: MIT
// From a grid's cells to facets: one for a flat cell, else one for each of its two triangles.
#include "patch_grid.h"
#include "trace_math.h"

// A cell's corners go round from its first column and row. Side n runs from corner n to the next,
// and the diagonal from corner 0 to corner 2. The upper triangle has the top and right sides.
enum { TOP, RIGHT, BOTTOM, LEFT };
enum { UPPER, LOWER };

typedef struct {
    const float *corners[5]; // the last is the first again
    const int32_t *planes;   // of the triangles; -1 for one without area
} Cell;

static int32_t triangle_planes[(GRID_MAX_SIZE - 1) * (GRID_MAX_SIZE - 1)][2];

static int32_t *planes_of_cell(const Grid *grid, int32_t column, int32_t row) {
    return triangle_planes[column * (grid->height - 1) + row];
}

static Cell cell_at(const Grid *grid, int32_t column, int32_t row) {
    return (Cell){.corners = {grid_point(grid, column, row), grid_point(grid, column + 1, row),
                              grid_point(grid, column + 1, row + 1),
                              grid_point(grid, column, row + 1), grid_point(grid, column, row)},
                  .planes = planes_of_cell(grid, column, row)};
}

// The executable's order, for a triangle's second and third corners only.
static float offset_distance_first(const PatchPlane *plane, const float *point) {
    const float *normal = plane->normal;
    return normal[0] * point[0] - plane->distance + normal[1] * point[1] + normal[2] * point[2];
}

// The first plane that nearly holds the triangle and does not face away, or a new one. A triangle
// without area gets -1.
static int32_t plane_through(PatchShape *shape, const float *a, const float *b, const float *c) {
    float ab[3] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    float ac[3] = {c[0] - a[0], c[1] - a[1], c[2] - a[2]};
    float normal[3];
    cross(ac, ab, normal);
    if (!(normalize(normal) > 0))
        return -1;

    for (int32_t i = 0; i < shape->plane_count; i++) {
        const PatchPlane *plane = &shape->planes[i];
        // The rarest condition comes first.
        if (is_negligible(dot(plane->normal, a) - plane->distance) &&
            is_negligible(offset_distance_first(plane, b)) &&
            is_negligible(offset_distance_first(plane, c)) && dot(plane->normal, normal) >= 0)
            return i;
    }
    return patch_add_plane(shape, normal, dot_yzx(a, normal));
}

// The plane that stands on an edge of a triangle, through a point above `foot`, one of its ends.
static int32_t upright_plane(PatchShape *shape, const Cell *cell, int triangle, const float *from,
                             const float *to, const float *foot) {
    int32_t surface = cell->planes[cell->planes[triangle] != -1 ? triangle : !triangle];
    if (surface == -1)
        undefined("reads plane -1 of a patch, for a cell without area");
    const float *normal = shape->planes[surface].normal;
    float above[3] = {foot[0] + normal[0] * 4, foot[1] + normal[1] * 4, foot[2] + normal[2] * 4};
    return plane_through(shape, from, to, above);
}

// The plane of the triangle across a side of a cell, or -1.
static int32_t neighbour_plane(const Grid *grid, int32_t column, int32_t row, int side) {
    int32_t columns = grid->width - 1, rows = grid->height - 1;
    column += (side == RIGHT) - (side == LEFT);
    row += (side == BOTTOM) - (side == TOP);
    if (column < 0 || column == columns) {
        if (!grid->wraps_width)
            return -1;
        column = (column + columns) % columns;
    }
    if (row < 0 || row == rows) {
        if (!grid->wraps_height)
            return -1;
        row = (row + rows) % rows;
    }
    return planes_of_cell(grid, column, row)[side < BOTTOM ? LOWER : UPPER];
}

// The neighbour's plane bounds a side, if it is at an angle to the side's own triangle.
static int32_t side_plane(PatchShape *shape, const Cell *cell, int side, int32_t neighbour) {
    int triangle = side < BOTTOM ? UPPER : LOWER;
    if (neighbour != -1 && neighbour != cell->planes[triangle])
        return neighbour;
    const float *from = cell->corners[side], *to = cell->corners[side + 1];
    return upright_plane(shape, cell, triangle, from, to, triangle == UPPER ? from : to);
}

// Turns a border to the facet's corners, or drops its plane if they all lie on that.
static void orient_border(const PatchShape *shape, Border *border, const float *const *corners,
                          int32_t corner_count) {
    if (border->plane == -1)
        return;
    const PatchPlane *plane = &shape->planes[border->plane];
    bool any_in_front = false, any_behind = false;
    for (int32_t i = 0; i < corner_count; i++) {
        float offset = dot_yzx(corners[i], plane->normal) - plane->distance;
        if (offset > 0.1)
            any_in_front = true;
        else if (!is_negligible(offset))
            any_behind = true;
    }
    if (any_in_front && any_behind)
        Com_DPrintf("WARNING: CM_SetBorderInward: mixed plane sides\n");
    else if (any_in_front)
        border->is_inward = true;
    else if (!any_behind)
        border->plane = -1;
}

// Keeps the facet if it is valid. It has as many corners as borders.
static void add_facet(PatchShape *shape, int32_t plane, const int32_t *borders,
                      const float *const *corners, int32_t count) {
    Facet *facet = &shape->facets[shape->facet_count];
    *facet = (Facet){.plane = plane, .border_count = count};
    for (int32_t i = 0; i < count; i++) {
        facet->borders[i].plane = borders[i];
        orient_border(shape, &facet->borders[i], corners, count);
    }
    if (facet_is_valid(shape, facet)) {
        facet_add_bevels(shape, facet);
        shape->facet_count++;
    }
}

static void add_triangle(PatchShape *shape, const Cell *cell, const int32_t sides[4],
                         int triangle) {
    int first = triangle == UPPER ? TOP : BOTTOM, opposite = triangle == UPPER ? BOTTOM : TOP;
    int32_t diagonal = cell->planes[!triangle];
    if (diagonal == -1)
        diagonal = sides[opposite];
    if (diagonal == -1) {
        const float *from = cell->corners[opposite];
        diagonal = upright_plane(shape, cell, triangle, from, cell->corners[first], from);
    }
    int32_t borders[3] = {sides[first], sides[first + 1], diagonal};
    add_facet(shape, cell->planes[triangle], borders, &cell->corners[first], 3);
}

static void require_room_for_facet(const PatchShape *shape) {
    if (shape->facet_count == PATCH_MAX_FACETS)
        Com_Error(1, "MAX_FACETS");
}

static void add_cell(PatchShape *shape, const Grid *grid, int32_t column, int32_t row) {
    // The order decides which of two close planes is kept.
    static const int order[4] = {TOP, BOTTOM, LEFT, RIGHT};
    Cell cell = cell_at(grid, column, row);
    int32_t sides[4];
    for (int i = 0; i < 4; i++)
        sides[order[i]] =
            side_plane(shape, &cell, order[i], neighbour_plane(grid, column, row, order[i]));

    require_room_for_facet(shape);
    if (cell.planes[UPPER] != cell.planes[LOWER]) {
        add_triangle(shape, &cell, sides, UPPER);
        require_room_for_facet(shape);
        add_triangle(shape, &cell, sides, LOWER);
    } else if (cell.planes[UPPER] != -1) {
        add_facet(shape, cell.planes[UPPER], sides, cell.corners, 4);
    }
}

void patch_add_facets(PatchShape *shape, const Grid *grid) {
    for (int32_t column = 0; column < grid->width - 1; column++)
        for (int32_t row = 0; row < grid->height - 1; row++) {
            Cell cell = cell_at(grid, column, row);
            int32_t *planes = planes_of_cell(grid, column, row);
            planes[UPPER] = plane_through(shape, cell.corners[0], cell.corners[1], cell.corners[2]);
            planes[LOWER] = plane_through(shape, cell.corners[2], cell.corners[3], cell.corners[0]);
        }
    for (int32_t column = 0; column < grid->width - 1; column++)
        for (int32_t row = 0; row < grid->height - 1; row++)
            add_cell(shape, grid, column, row);
}
