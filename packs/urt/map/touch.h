// Which brush or facet a trace has met. Its result does not say, so this goes by where it stopped,
// and by the plane, contents and flags that it reports. For pictures only.
#pragma once

#include "packs/urt/map/geometry.h"

// The moving box or capsule, in the axes of the model.
typedef struct {
    Vector centre, half_size;
    bool is_capsule;
    Vector up; // along which a capsule lies
} Hull;

// A brush, or one triangle of a patch.
typedef struct {
    Lump lump; // LUMP_BRUSHES or LUMP_SURFACES
    int32_t index;
    int32_t column, row, is_second; // of a facet, as for mesh_triangle()
} Piece;

enum { MAX_TOUCHED = 4 };

// The solids that fit equally well. If the hull touches none, it has the nearest.
typedef struct {
    int32_t count;
    Piece pieces[MAX_TOUCHED];
    bool touches;
} Touched;

// Among the model's solids that have any of those contents. `hit` is the trace that stopped there,
// with its normal in the model's axes; or NULL, to look for a solid that the hull is in.
Touched touched_find(const Geometry *geometry, int32_t model, int32_t mask, const Hull *hull,
                     const sf_trace *hit);

bool hull_overlaps(const Hull *hull, const sf_box *box);

// The patch as facets, or NULL. Free it with g_free().
Mesh *facets_of_patch(const Geometry *geometry, int32_t surface);

static inline float capsule_radius(Vector half_size) {
    return fminf(half_size[0], half_size[2]);
}
