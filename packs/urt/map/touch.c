#include "packs/urt/map/touch.h"

// A trace stops an eighth of a unit short. The rest is for rounding, and for ports that differ.
static const float touching_gap = 0.25F, same_normal = 0.9999F, same_distance = 0.01F;

// How well a solid that is touched fits the trace's result.
enum { FITS_FLAGS = 1, FITS_PLANE = 2, FITS_CONTENTS = 4, IS_TOUCHED = 8 };

typedef struct {
    const Geometry *geometry;
    int32_t model, mask;
    const Hull *hull;
    const sf_trace *hit;
    Touched best;
    int best_fit;
    float least_gap;
} TouchSearch;

// How far the hull is in front of a plane.
static float gap_to_plane(const Hull *hull, Vector normal, float distance) {
    float radius = capsule_radius(hull->half_size);
    float reach = hull->is_capsule
                      ? radius + fabsf(vector_dot(normal, hull->up)) * (hull->half_size[2] - radius)
                      : vector_dot(normal * vector_signs(normal), hull->half_size);
    return vector_dot(normal, hull->centre) - distance - reach;
}

bool hull_overlaps(const Hull *hull, const sf_box *box) {
    for (unsigned axis = 0; axis < 3; axis++)
        if (!(gap_to_plane(hull, vector_on_axis(axis, 1), box->maxs[axis]) <= 0 &&
              gap_to_plane(hull, vector_on_axis(axis, -1), -box->mins[axis]) <= 0))
            return false;
    return true;
}

static float gap_along(const Hull *hull, const Vector corners[3], Vector direction) {
    Vector axis = vector_unit(direction);
    if (!(vector_length(axis) > 0.5F))
        return -INFINITY;
    float low = INFINITY, high = -INFINITY;
    for (int i = 0; i < 3; i++) {
        low = fminf(low, vector_dot(axis, corners[i]));
        high = fmaxf(high, vector_dot(axis, corners[i]));
    }
    return fmaxf(gap_to_plane(hull, axis, high), gap_to_plane(hull, -axis, -low));
}

// By separating axes, which are the facet's plane, its borders and its bevels.
static float gap_to_facet(const Hull *hull, const Vector corners[3], Vector normal) {
    float gap = gap_along(hull, corners, normal);
    for (unsigned i = 0; i < 3; i++) {
        Vector edge = corners[(i + 1) % 3] - corners[i];
        gap = fmaxf(gap, gap_along(hull, corners, vector_on_axis(i, 1)));
        gap = fmaxf(gap, gap_along(hull, corners, vector_cross(edge, normal)));
        for (unsigned axis = 0; axis < 3; axis++)
            gap = fmaxf(gap, gap_along(hull, corners, vector_cross(edge, vector_on_axis(axis, 1))));
    }
    return gap;
}

static void consider(TouchSearch *search, Piece piece, float gap, int32_t contents, int fit) {
    Touched *best = &search->best;
    if (!isfinite(gap))
        return;
    bool touches = gap <= (search->hit ? touching_gap : 0);
    if (search->hit && search->hit->contents == contents)
        fit |= FITS_CONTENTS;
    fit = touches ? fit | IS_TOUCHED : 0;
    if (fit < search->best_fit || (!touches && gap >= search->least_gap) ||
        geometry_owner(search->geometry, piece.lump, piece.index) != search->model)
        return;
    if (fit > search->best_fit || !touches)
        *best = (Touched){.touches = touches};
    if (best->count < MAX_TOUCHED)
        best->pieces[best->count++] = piece;
    search->best_fit = fit;
    search->least_gap = gap;
}

static bool has_normal(const sf_trace *hit, Vector normal) {
    return vector_dot(vector_unit(vector_of(hit->plane_normal)), vector_unit(normal)) >=
           same_normal;
}

static void consider_brush(TouchSearch *search, int32_t index) {
    const sf_trace *hit = search->hit;
    BrushShape brush;
    if (!geometry_brush(search->geometry, index, &brush) || !(brush.contents & search->mask))
        return;
    float gap = -INFINITY;
    int fit = 0;
    for (int32_t side = 0; side < brush.side_count; side++) {
        const IbspPlane *plane = &brush.planes[side];
        Vector normal = vector_of(plane->normal);
        gap = fmaxf(gap, gap_to_plane(search->hull, normal, plane->distance));
        if (hit && has_normal(hit, normal) &&
            fabsf(hit->plane_distance - plane->distance) <= same_distance)
            fit |= FITS_PLANE | (hit->surface_flags == brush.flags[side] ? FITS_FLAGS : 0);
    }
    consider(search, (Piece){LUMP_BRUSHES, index}, gap, brush.contents, fit);
}

static void consider_facet(TouchSearch *search, const Mesh *mesh, Piece facet) {
    const sf_trace *hit = search->hit;
    Vector corners[3];
    mesh_triangle(mesh, facet.column, facet.row, facet.is_second, corners);
    Vector normal = vector_cross(corners[2] - corners[0], corners[1] - corners[0]);
    float area = vector_length(normal);
    if (!(area > 0) || !isfinite(area))
        return;
    int fit = !hit ? 0
                   : (has_normal(hit, normal) ? FITS_PLANE : 0) |
                         (hit->surface_flags == mesh->flags ? FITS_FLAGS : 0);
    consider(search, facet, gap_to_facet(search->hull, corners, normal), mesh->contents, fit);
}

Mesh *facets_of_patch(const Geometry *geometry, int32_t surface) {
    g_autofree Mesh *control = geometry_patch(geometry, surface);
    return control ? mesh_tessellate(control) : NULL;
}

static void consider_patch(TouchSearch *search, int32_t index) {
    g_autofree Mesh *mesh = facets_of_patch(search->geometry, index);
    if (!mesh || !(mesh->contents & search->mask))
        return;
    for (int32_t row = 0; row + 1 < mesh->height; row++)
        for (int32_t column = 0; column + 1 < mesh->width; column++)
            for (int32_t is_second = 0; is_second < 2; is_second++)
                consider_facet(search, mesh, (Piece){LUMP_SURFACES, index, column, row, is_second});
}

Touched touched_find(const Geometry *geometry, int32_t model, int32_t mask, const Hull *hull,
                     const sf_trace *hit) {
    TouchSearch search = {geometry, model, mask, hull, hit, .least_gap = INFINITY};
    for (int32_t i = 0; i < geometry->counts[LUMP_BRUSHES]; i++)
        consider_brush(&search, i);
    for (int32_t i = 0; i < geometry->counts[LUMP_SURFACES]; i++)
        consider_patch(&search, i);
    return search.best;
}
