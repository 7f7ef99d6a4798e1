// SPDX-License-Identifier: MIT
// A facet's polygon, and the bevels around it. A negated comparison is one that NaN passes.
#include "patch_plane.h"
#include "vector.h"
#include "winding.h"

static const double NORMAL_TOLERANCE = 0.0001, DISTANCE_TOLERANCE = 0.02;

static void cut_at_border(Winding *polygon, const PatchShape *shape, Border border) {
    PatchPlane inward = flipped_plane(outward_plane(shape, border));
    winding_cut(polygon, &inward);
}

bool facet_is_valid(const PatchShape *shape, const Facet *facet) {
    if (facet->plane == -1)
        return false;
    Winding polygon = winding_on_plane(&shape->planes[facet->plane]);
    for (int32_t i = 0; i < facet->border_count; i++) {
        if (facet->borders[i].plane == -1)
            return false;
        cut_at_border(&polygon, shape, facet->borders[i]);
    }

    // An empty polygon's bounds fail too.
    sf_box bounds = winding_bounds(&polygon);
    for (int axis = 0; axis < 3; axis++)
        if (bounds.maxs[axis] - bounds.mins[axis] > WORLD_EXTENT ||
            bounds.mins[axis] >= WORLD_EXTENT || bounds.maxs[axis] <= -WORLD_EXTENT)
            return false;
    return true;
}

static bool is_near(float a, float b, double tolerance) {
    return !(fabsf(a - b) >= tolerance);
}

static bool planes_match(const PatchPlane *a, PatchPlane b) {
    for (int axis = 0; axis < 3; axis++)
        if (!is_near(a->normal[axis], b.normal[axis], NORMAL_TOLERANCE))
            return false;
    return is_near(a->distance, b.distance, DISTANCE_TOLERANCE);
}

static bool planes_coincide(const PatchPlane *a, PatchPlane b) {
    return planes_match(a, b) || planes_match(a, flipped_plane(b));
}

static bool facet_has_plane(const PatchShape *shape, const Facet *facet, PatchPlane plane) {
    for (int32_t i = 0; i < facet->border_count; i++)
        if (planes_coincide(&shape->planes[facet->borders[i].plane], plane))
            return true;
    return planes_coincide(&shape->planes[facet->plane], plane);
}

// It uses the first of the shape's planes that will do, whichever way that faces.
static Border border_on(PatchShape *shape, PatchPlane outward) {
    for (int32_t i = 0; i < shape->plane_count; i++)
        if (planes_coincide(&shape->planes[i], outward))
            return (Border){i, !planes_match(&shape->planes[i], outward)};
    return (Border){patch_add_plane(shape, outward.normal, outward.distance), false};
}

// The executable's own check comes one border too late, and does not stop it.
static void put_next_border(Facet *facet, Border border) {
    if (facet->border_count == FACET_MAX_BORDERS)
        undefined("runs off a facet's borders");
    facet->borders[facet->border_count] = border;
}

static void add_border(Facet *facet, Border border) {
    put_next_border(facet, border);
    facet->border_count++;
}

static void add_axial_bevels(PatchShape *shape, Facet *facet, const Winding *polygon) {
    sf_box bounds = winding_bounds(polygon);
    for (int axis = 0; axis < 3; axis++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            PatchPlane bevel = {.distance = sign > 0 ? bounds.maxs[axis] : -bounds.mins[axis]};
            bevel.normal[axis] = sign;
            if (!facet_has_plane(shape, facet, bevel))
                add_border(facet, border_on(shape, bevel));
        }
    }
}

static bool is_behind(const Winding *polygon, const PatchPlane *plane) {
    for (int32_t i = 0; i < polygon->count; i++)
        if (dot(plane->normal, polygon->points[i]) - plane->distance > 0.1)
            return false;
    return true;
}

static void try_edge_bevel(PatchShape *shape, Facet *facet, const Winding *polygon,
                           PatchPlane bevel) {
    if (!is_behind(polygon, &bevel) || facet_has_plane(shape, facet, bevel))
        return;
    Border border = border_on(shape, bevel);
    put_next_border(facet, border);
    Winding rest = *polygon;
    cut_at_border(&rest, shape, border);
    if (rest.count > 0)
        facet->border_count++;
    else
        Com_DPrintf("WARNING: CM_AddFacetBevels... invalid bevel\n");
}

static bool is_axial(const float direction[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (is_near(fabsf(direction[axis]), 1, NORMAL_TOLERANCE))
            return true;
    return false;
}

// Each of these holds the edge, and is parallel to an axis.
static void add_edge_bevels(PatchShape *shape, Facet *facet, const Winding *polygon, int32_t edge) {
    const float *from = polygon->points[edge], *to = polygon->points[(edge + 1) % polygon->count];
    float along[3] = {from[0] - to[0], from[1] - to[1], from[2] - to[2]};
    if (!(normalize(along) >= 0.5F) || is_axial(along))
        return;
    for (int axis = 0; axis < 3; axis++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            float direction[3] = {0};
            direction[axis] = sign;
            PatchPlane bevel = {0};
            cross(along, direction, bevel.normal);
            if (normalize(bevel.normal) >= 0.5F) {
                bevel.distance = dot(bevel.normal, from);
                try_edge_bevel(shape, facet, polygon, bevel);
            }
        }
    }
}

void facet_add_bevels(PatchShape *shape, Facet *facet) {
    Winding polygon = winding_on_plane(&shape->planes[facet->plane]);
    for (int32_t i = 0; i < facet->border_count; i++)
        if (facet->borders[i].plane != facet->plane)
            cut_at_border(&polygon, shape, facet->borders[i]);
    if (polygon.count == 0)
        return;

    add_axial_bevels(shape, facet, &polygon);
    for (int32_t edge = 0; edge < polygon.count; edge++)
        add_edge_bevels(shape, facet, &polygon, edge);
    add_border(facet, (Border){facet->plane, true}); // the back
}
