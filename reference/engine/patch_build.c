// SPDX-License-Identifier: MIT
// Builds a patch's shape in scratch arrays, and keeps what it used of them.
#include "patch_grid.h"

#include <string.h>

int32_t patch_add_plane(PatchShape *shape, const float normal[3], float distance) {
    if (shape->plane_count == PATCH_MAX_PLANES)
        Com_Error(1, "MAX_PATCH_PLANES");
    shape->planes[shape->plane_count] = (PatchPlane){
        .normal = {normal[0], normal[1], normal[2]},
        .distance = distance,
        .sign_bits = (normal[0] < 0) | (normal[1] < 0) << 1 | (normal[2] < 0) << 2,
    };
    return shape->plane_count++;
}

static sf_box padded_bounds(const Grid *grid) {
    sf_box bounds;
    for (int axis = 0; axis < 3; axis++) {
        float least = 99999, most = -99999;
        for (int32_t i = 0; i < grid->width * grid->height; i++) {
            float value = grid->points[i][axis];
            if (!(value >= least)) // NaN replaces the least, and the next value replaces NaN
                least = value;
            if (value > most)
                most = value;
        }
        bounds.mins[axis] = least - 1;
        bounds.maxs[axis] = most + 1;
    }
    return bounds;
}

static void *keep(const void *scratch, size_t size) {
    return memcpy(hunk_allocate(size), scratch, size);
}

const PatchShape *patch_build(int32_t width, int32_t height, const float (*points)[3]) {
    static PatchPlane planes[PATCH_MAX_PLANES];
    static Facet facets[PATCH_MAX_FACETS];

    if (width <= 2 || height <= 2)
        Com_Error(1, "CM_GeneratePatchFacets: bad parameters: (%i, %i, %p)", width, height,
                  (const void *)points);
    if (width % 2 == 0 || height % 2 == 0)
        Com_Error(1, "CM_GeneratePatchFacets: even sizes are invalid for quadratic meshes");
    if (width > GRID_MAX_SIZE || height > GRID_MAX_SIZE)
        Com_Error(1, "CM_GeneratePatchFacets: source is > MAX_GRID_SIZE");

    Grid grid = grid_from_control_points(width, height, points);
    PatchShape shape = {.bounds = padded_bounds(&grid), .planes = planes, .facets = facets};
    patch_add_facets(&shape, &grid);
    shape.planes = keep(planes, sizeof *planes * shape.plane_count);
    shape.facets = keep(facets, sizeof *facets * shape.facet_count);
    return keep(&shape, sizeof shape);
}
