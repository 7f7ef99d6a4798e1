// Brushes and patches of the kinds that maps have, and of those that trouble the engine. They lie
// around the origin. Each function sets the shape, and leaves contents, flags and listing alone.
#pragma once

#include "packs/urt/map/draw.h"
#include "packs/urt/map/plan.h"

sf_box draw_map_box(Random *random);

// A box, with any number of its edges and corners cut off.
void draw_brush_shape(Random *random, PlanBrush *brush);

// Moves a brush by its own size or a part of that, so that it shares planes with what it was.
void shift_brush(Random *random, PlanBrush *brush);

void draw_patch_shape(Random *random, PlanSurface *patch);
void draw_lattice_patch(Random *random, PlanSurface *patch); // one kind of those

// Around the engine's tolerances: for points on a plane, for distances, and for normals.
float draw_tolerance(Random *random);
