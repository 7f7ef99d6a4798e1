// SPDX-License-Identifier: MIT
// A convex polygon, made by cutting pieces off a huge square.
#pragma once

#include "patch.h"

#pragma GCC visibility push(hidden)

enum {
    WORLD_EXTENT = 65535,
    WINDING_MAX_CUTS = 5, // a facet's four edges, and a bevel
    WINDING_POINTS_PER_CUT = 4,
};

typedef struct {
    int32_t count; // 0 when nothing is left
    float points[4 + WINDING_MAX_CUTS * WINDING_POINTS_PER_CUT][3];
} Winding;

// A square on the plane that reaches across the world.
Winding winding_on_plane(const PatchPlane *plane);

// Keeps what is in front of the plane.
void winding_cut(Winding *winding, const PatchPlane *plane);

sf_box winding_bounds(const Winding *winding);

#pragma GCC visibility pop
