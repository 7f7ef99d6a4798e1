// SPDX-License-Identifier: MIT
// The two ways that a facet's border can face.
#pragma once

#include "patch.h"

// The sign bits stay as they were.
static inline PatchPlane flipped_plane(PatchPlane plane) {
    for (int axis = 0; axis < 3; axis++)
        plane.normal[axis] = -plane.normal[axis];
    plane.distance = -plane.distance;
    return plane;
}

static inline PatchPlane outward_plane(const PatchShape *shape, Border border) {
    PatchPlane plane = shape->planes[border.plane];
    return border.is_inward ? flipped_plane(plane) : plane;
}
