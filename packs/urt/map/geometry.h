// The shapes in the bytes of a map file, generated or real, to aim at and to draw. It takes any
// bytes: what is out of range is missing. Its arithmetic is not the engine's, so nothing that is
// compared may come from it.
#pragma once

#include "packs/urt/asset/bsp_format.h"
#include "packs/urt/map/vector.h"
#include "slicefuzz_port.h"

#include <glib.h>
#include <stdbool.h>

// It points into the bytes.
typedef struct {
    const uint8_t *lumps[LUMP_COUNT];
    int32_t counts[LUMP_COUNT]; // of the whole records that are in the file
} Geometry;

Geometry geometry_of(const void *bytes, size_t size);

// Copies a record, such as an IbspModel. Returns false, and gives zeros, if there is none.
bool geometry_record(const Geometry *geometry, Lump lump, int64_t index, void *record);

// The first submodel that has this record of LUMP_BRUSHES or LUMP_SURFACES, or else 0.
int32_t geometry_owner(const Geometry *geometry, Lump lump, int32_t index);

// Where a model's x, y and z axes point in the world, once it is turned by pitch, yaw and roll.
void geometry_axes(const float angles[3], Vector axes[3]);

// ---- Brushes ----

enum { SHAPE_MAX_SIDES = 256, FACE_MAX_CORNERS = 64 }; // any more are left out

typedef struct {
    sf_box bounds; // as its first six sides give them
    int32_t contents, side_count;
    IbspPlane planes[SHAPE_MAX_SIDES];
    int32_t flags[SHAPE_MAX_SIDES];
} BrushShape;

// Returns false if there is no such brush.
bool geometry_brush(const Geometry *geometry, int32_t index, BrushShape *brush);

// A convex polygon, anticlockwise from outside. Edge n runs from corner n to the next.
typedef struct {
    int32_t count;
    Vector corners[FACE_MAX_CORNERS];
    int32_t neighbours[FACE_MAX_CORNERS]; // the side across each edge, or -1 if the brush is open
} Face;

// Returns false if the side does not reach the brush. Corners are always finite.
bool geometry_face(const BrushShape *brush, int32_t side, Face *face);

// ---- Patches ----

typedef struct {
    int32_t width, height, contents, flags;
    Vector points[]; // row by row; they need not be finite
} Mesh;

// The control points of a record of LUMP_SURFACES, or NULL if it is no patch that the engine would
// load. Free it with g_free().
Mesh *geometry_patch(const Geometry *geometry, int32_t index);

// Points on the patch, where the engine puts its facets' corners. Free it likewise.
Mesh *mesh_tessellate(const Mesh *control);

// The engine's two triangles of the cell whose first corner is at `column` and `row`. They are
// clockwise from the side that stops a trace.
void mesh_triangle(const Mesh *mesh, int32_t column, int32_t row, bool is_second,
                   Vector corners[3]);

// Into how many chords the engine cuts a curve with this start, control point and end.
int32_t curve_chords(Vector start, Vector control, Vector end);
