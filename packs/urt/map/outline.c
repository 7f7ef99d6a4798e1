#include "packs/urt/map/outline.h"

enum { CIRCLE_POINTS = 16, GRID_REACH = 6 };

Placement placement_of(Vector origin, const float angles[3]) {
    Placement placement = {origin};
    geometry_axes(angles ? angles : (const float[3]){0}, placement.axes);
    return placement;
}

Vector placement_turn_to_model(const Placement *placement, Vector direction) {
    const Vector *axes = placement->axes;
    return (Vector){vector_dot(axes[0], direction), vector_dot(axes[1], direction),
                    vector_dot(axes[2], direction)};
}

static Vector to_world(const Placement *placement, Vector point) {
    const Vector *axes = placement->axes;
    return placement->origin + axes[0] * point[0] + axes[1] * point[1] + axes[2] * point[2];
}

static PicturePoint place(const Placement *placement, Vector point) {
    return picture_point(to_world(placement, point));
}

static void add_loop(Picture *picture, ShapeKind kind, const Placement *placement,
                     const Vector *corners, int count) {
    PicturePoint points[FACE_MAX_CORNERS + 1];
    for (int i = 0; i <= count; i++)
        points[i] = place(placement, corners[i % count]);
    sf_picture_add(picture, kind, points, count + (kind == SHAPE_LINE));
}

static void add_box(Picture *picture, ShapeKind kind, const Placement *centre, Vector half_size) {
    for (unsigned side = 0; side < AXIAL_SIDES; side++) {
        unsigned axis = side / 2;
        Vector middle = vector_on_axis(axis, side % 2 ? 1 : -1) * half_size;
        Vector across = vector_on_axis(axis + 1, 1) * half_size;
        Vector up = vector_on_axis(axis + 2, 1) * half_size;
        add_loop(picture, kind, centre,
                 (Vector[]){middle - across - up, middle + across - up, middle + across + up,
                            middle - across + up},
                 4);
    }
}

// Its section across each axis: two half circles, which are drawn apart if they stand upright.
static void add_capsule(Picture *picture, ShapeKind kind, const Placement *centre,
                        Vector half_size) {
    enum { HALF = CIRCLE_POINTS / 2 + 1 };
    static const unsigned PLANES[][2] = {{0, 1}, {0, 2}, {1, 2}};
    float radius = capsule_radius(half_size);
    for (size_t plane = 0; plane < G_N_ELEMENTS(PLANES); plane++) {
        Vector across = vector_on_axis(PLANES[plane][0], 1),
               up = vector_on_axis(PLANES[plane][1], 1);
        Vector corners[2 * HALF];
        for (int i = 0; i < HALF; i++) {
            float angle = (float)(2 * G_PI * i / CIRCLE_POINTS);
            corners[i] = (across * cosf(angle) + up * sinf(angle)) * radius +
                         up * up[2] * (half_size[2] - radius);
            corners[HALF + i] = -corners[i];
        }
        add_loop(picture, kind, centre, corners, 2 * HALF);
    }
}

void outline_box(Picture *picture, ShapeKind kind, const Placement *placement, const sf_box *box,
                 bool as_capsule) {
    Vector mins = vector_of(box->mins) / 2, maxs = vector_of(box->maxs) / 2;
    Placement centre = *placement;
    centre.origin = to_world(placement, mins + maxs);
    if (vector_length(maxs - mins) == 0)
        PICTURE_ADD(picture, SHAPE_MARK, picture_point(centre.origin));
    else
        (as_capsule ? add_capsule : add_box)(picture, kind, &centre, maxs - mins);
}

// A brush that has shrunk to a line or a point, or is inside out, still stops a box.
static void outline_brush(Picture *picture, ShapeKind kind, const Placement *placement,
                          const Geometry *geometry, int32_t index) {
    BrushShape brush;
    Face face;
    if (!geometry_brush(geometry, index, &brush))
        return;
    bool has_face = false;
    for (int32_t side = 0; side < brush.side_count; side++)
        if (geometry_face(&brush, side, &face)) {
            add_loop(picture, kind, placement, face.corners, face.count);
            has_face = true;
        }
    if (!has_face)
        outline_box(picture, kind, placement, &brush.bounds, false);
}

void outline_piece(Picture *picture, ShapeKind kind, const Placement *placement,
                   const Geometry *geometry, Piece piece) {
    if (piece.lump == LUMP_BRUSHES) {
        outline_brush(picture, kind, placement, geometry, piece.index);
        return;
    }
    g_autofree Mesh *mesh = facets_of_patch(geometry, piece.index);
    Vector corners[3];
    mesh_triangle(mesh, piece.column, piece.row, piece.is_second, corners);
    add_loop(picture, kind, placement, corners, 3);
}

void outline_grid(Picture *picture, const Placement *placement, const Geometry *geometry,
                  Piece facet) {
    g_autofree Mesh *mesh = facets_of_patch(geometry, facet.index);
    if (!mesh)
        return;
    const int32_t middle[] = {facet.column, facet.row}, sizes[] = {mesh->width, mesh->height};
    const int32_t strides[] = {1, mesh->width};
    int32_t first[2], end[2];
    for (int way = 0; way < 2; way++) {
        first[way] = MAX(middle[way] - GRID_REACH, 0);
        end[way] = MIN(first[way] + 2 * GRID_REACH + 2, sizes[way]);
    }
    for (int way = 0; way < 2; way++)
        for (int32_t line = first[!way]; line < end[!way]; line++) {
            PicturePoint points[2 * GRID_REACH + 2];
            for (int32_t i = first[way]; i < end[way]; i++)
                points[i - first[way]] =
                    place(placement, mesh->points[line * strides[!way] + i * strides[way]]);
            sf_picture_add(picture, SHAPE_LINE, points, end[way] - first[way]);
        }
}
