// SPDX-License-Identifier: MIT
// The brushes and surfaces of a leaf, a model or the temporary box.
#pragma once

#include "map.h"

#pragma GCC visibility push(hidden)

enum { CONTENTS_BODY = 0x2000000 }; // of a temporary box or capsule

typedef struct {
    const Map *owner;
    Range brushes, surfaces;
    bool is_leaf; // whose ranges are of leaf_brushes and leaf_surfaces
} Solids;

// A map of one brush.
const Map *temporary_model_map(void);

static inline Solids solids_of_leaf(int32_t number) {
    const Leaf *leaf = &map.leafs[checked(number, map.leaf_count)];
    return (Solids){&map, leaf->brushes, leaf->surfaces, true};
}

// From what model_of() gave.
static inline Solids solids_of_model(const Model *model) {
    if (!model)
        return (Solids){.owner = temporary_model_map(), .brushes = {0, 1}};
    return (Solids){&map, model->brushes, model->surfaces, false};
}

// Take these three in order from 0: then the check comes before the sum can overflow.

static inline Brush *brush_at(const Solids *solids, int32_t index) {
    int32_t number = solids->brushes.first + index;
    if (solids->is_leaf)
        number = map.leaf_brushes[checked(number, map.leaf_brush_count)];
    return &solids->owner->brushes[checked(number, solids->owner->brush_count)];
}

static inline Surface *surface_at(const Solids *solids, int32_t index) {
    int32_t number = solids->surfaces.first + index;
    if (solids->is_leaf)
        number = map.leaf_surfaces[checked(number, map.leaf_surface_count)];
    return &map.surfaces[checked(number, map.surface_count)];
}

static inline const BrushSide *side_at(const Map *owner, const Brush *brush, int32_t index) {
    return &owner->sides[checked(brush->first_side + index, owner->side_count)];
}

static inline const sf_plane *plane_of_side(const Map *owner, const BrushSide *side) {
    return &owner->planes[checked(side->plane, owner->plane_count)];
}

#pragma GCC visibility pop
