// The brushes and patches of a map as lists of edges, each worked out when it is first aimed at.
#pragma once

#include "packs/urt/map/geometry.h"
#include "packs/urt/map/plan.h"
#include "slicefuzz/mutator.h"

// Of a brush's face, or of a patch's triangle.
typedef struct {
    Vector from, to, middle; // the last is the face's
    Vector normal, beside;   // of the face, and of the plane that bounds it here
} Edge;

typedef struct {
    bool is_ready;
    int32_t model, contents;
    uint32_t edge_count; // 0 for one that encloses nothing
    Edge *edges;
    sf_box bounds;
} Solid;

typedef struct {
    Geometry geometry;
    GByteArray *file; // of a generated map
    uint32_t brush_count, patch_count;
    int32_t *patches; // their surfaces
    Solid solids[];   // the brushes, then the patches
} Scene;

// Of the real map among the mutator's assets, which keeps it, or else of the plan's.
Scene *scene_open(const Mutator *mutator, const MapPlan *plan);
void scene_close(Scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_close)

// Any brush or patch, or NULL if there is none.
const Solid *scene_draw_solid(Scene *scene, Random *random);

// One of the planes on the way down the tree to a point.
IbspPlane scene_draw_plane_above(const Scene *scene, Vector point, Random *random);

Edge draw_box_edge(const sf_box *box, Random *random);
