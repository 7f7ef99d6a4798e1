// SPDX-License-Identifier: MIT
// One trace on its way through the map.
#pragma once

#include "map.h"

#pragma GCC visibility push(hidden)

typedef struct {
    bool is_used;
    float radius, half_height, offset[3];
} Capsule;

typedef struct {
    float start[3], end[3]; // of the centre of the moving box
    sf_box size;            // about that centre
    float corners[8][3];    // of `size`, by a plane's sign bits
    float extents[3];
    sf_box bounds; // around the whole move
    float model_origin[3];
    int32_t mask;
    bool is_point;
    Capsule capsule;
    sf_trace result;
} Trace;

// Shortens trace->result if the move meets the patch. The caller sets the flags and contents.
void patch_trace(Trace *trace, const PatchShape *shape);

// Whether the box, at trace->start, is in the patch.
bool patch_holds(const Trace *trace, const PatchShape *shape);

#pragma GCC visibility pop
