// SPDX-License-Identifier: MIT
// The loaded map. Its indexes are as the file has them, so each is checked where it is followed.
#pragma once

#include "../slicefuzz_engine.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

typedef struct PatchShape PatchShape;

typedef struct {
    int32_t plane, surface_flags;
} BrushSide;

typedef struct {
    int32_t first_side, side_count, contents;
    sf_box bounds;
    uint32_t last_query; // the latest that has met it
} Brush;

typedef struct {
    int32_t surface_flags, contents;
    const PatchShape *shape; // null for a surface that is no patch
    uint32_t last_query;
} Surface;

typedef struct {
    int32_t first, count;
} Range;

typedef struct {
    int32_t cluster, area;
    Range brushes, surfaces; // of leaf_brushes and leaf_surfaces
} Leaf;

typedef struct {
    int32_t plane, children[2]; // front and back: a node, or -1 - leaf
} Node;

typedef struct {
    sf_box bounds;
    Range brushes, surfaces; // of the map's own; empty for model 0
} Model;

typedef struct {
    sf_plane *planes;
    BrushSide *sides;
    Brush *brushes;
    Surface *surfaces;
    int32_t *leaf_brushes, *leaf_surfaces;
    Leaf *leafs;
    Node *nodes;
    Model *models;
    int32_t plane_count, side_count, brush_count, surface_count, leaf_brush_count;
    int32_t leaf_surface_count, leaf_count, node_count, model_count;
    uint32_t query_count;
    const sf_engine_cvar *no_areas, *no_curves, *player_curve_clip;

    const char *entities;
    const uint8_t *visibility; // a row of bits for each cluster
    int32_t visibility_size, cluster_count;
    int32_t row_size; // 0 if the file has no visibility, so that all share one row of ones
    int32_t area_count;
    int32_t *area_groups;  // equal for areas that open portals join
    int32_t *open_portals; // a count for each pair of areas
} Map;

extern Map map;

// The executable leaves an array here, or uses memory that it has not set. No answer is right, so
// the case is declined. `what` goes on from "the original ".
_Noreturn void undefined(const char *what);

static inline int32_t checked(int32_t index, int32_t count) {
    if (index < 0 || index >= count)
        undefined("runs off an array of the map");
    return index;
}

// Hunk_Alloc, for what the executable asks of it. Too much in all, or a negative size, is
// undefined(): the executable's answer then depends on its settings and on all else that it holds.
void *hunk_allocate(int32_t size);

// The low 32 bits, which are all that the executable keeps.
static inline int32_t wrapped(int64_t value) {
    return (int32_t)(uint32_t)value;
}

// The model of a handle. It raises the engine's errors, and gives null for SF_BOX_MODEL.
const Model *model_of(int32_t handle);

// Puts up to `capacity` of the leafs that the box touches in `leafs`, and returns their count.
int32_t leafs_in_box(const sf_box *box, int32_t *leafs, int32_t capacity, int32_t *last_leaf);

// Bit `other` of CM_ClusterPVS(cluster). As in the executable, it may lie in another row.
bool cluster_sees(int32_t cluster, int32_t other);

// Works out map.area_groups from map.open_portals.
void group_areas(void);

// Forgets the temporary box, as loading a map does.
void temporary_model_reset(void);
const sf_box *temporary_model_bounds(void);

#pragma GCC visibility pop
