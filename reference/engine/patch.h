// SPDX-License-Identifier: MIT
// A curved surface as flat facets, each with the planes that bound it.
#pragma once

#include "map.h"

#pragma GCC visibility push(hidden)

enum { PATCH_MAX_PLANES = 2048, PATCH_MAX_FACETS = 1024, FACET_MAX_BORDERS = 26 };

typedef struct {
    float normal[3], distance;
    int32_t sign_bits;
} PatchPlane;

typedef struct {
    int32_t plane; // or -1
    int32_t is_inward;
} Border;

typedef struct {
    int32_t plane, border_count;
    Border borders[FACET_MAX_BORDERS];
} Facet;

// While it is built, `planes` and `facets` have room for the most.
struct PatchShape {
    sf_box bounds;
    int32_t plane_count, facet_count;
    PatchPlane *planes;
    Facet *facets;
};

// From width * height control points, row by row. It raises the engine's errors.
const PatchShape *patch_build(int32_t width, int32_t height, const float (*points)[3]);

// Adds a plane with its sign bits, or raises the engine's error. Returns its index.
int32_t patch_add_plane(PatchShape *shape, const float normal[3], float distance);

// Whether the borders enclose a polygon of a sound size.
bool facet_is_valid(const PatchShape *shape, const Facet *facet);

// Adds the borders that keep a box from catching on its corners and edges.
void facet_add_bevels(PatchShape *shape, Facet *facet);

#pragma GCC visibility pop
