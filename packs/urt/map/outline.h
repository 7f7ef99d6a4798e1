// A map's solids, boxes and capsules as shapes of a picture.
#pragma once

#include "packs/urt/map/touch.h"
#include "slicefuzz/picture.h"

// Where a model lies in the world.
typedef struct {
    Vector origin, axes[3];
} Placement;

Placement placement_of(Vector origin, const float *angles); // which may be NULL
Vector placement_turn_to_model(const Placement *placement, Vector direction);

static inline PicturePoint picture_point(Vector vector) {
    return (PicturePoint){{vector[0], vector[1], vector[2]}};
}

// In both, `kind` is SHAPE_FACE to fill it, or SHAPE_LINE for its edges alone.
void outline_box(Picture *picture, ShapeKind kind, const Placement *placement, const sf_box *box,
                 bool as_capsule);
void outline_piece(Picture *picture, ShapeKind kind, const Placement *placement,
                   const Geometry *geometry, Piece piece);

// The lines between a patch's cells, as far as they are near that facet.
void outline_grid(Picture *picture, const Placement *placement, const Geometry *geometry,
                  Piece facet);
