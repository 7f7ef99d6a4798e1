// What a trace in a picture is against: a model of the map or a temporary one, in its place.
#pragma once

#include "packs/urt/map/outline.h"
#include "packs/urt/map/trace_query.h"

typedef enum { AS_MODEL, AS_BOX, AS_CAPSULE } Form;

enum { NOT_AN_ENTITY = INT32_MIN };

typedef struct {
    const Geometry *geometry;
    int32_t entity; // its number
    Form form;
    int32_t model;
    sf_box bounds; // of a box or capsule
    Placement placement;
} Body;

Body body_of_query(const Geometry *geometry, const TraceQuery *query, int32_t entity);

// As touched_find(), in the world's axes. A box or capsule has no solids, but can be touched.
Touched body_touched(const Body *body, int32_t mask, Hull hull, const sf_trace *hit);

// Appends them in words, as "brush 3 or brush 4 of model 1 (entity 7)".
void body_name_touched(const Body *body, const Touched *touched, GString *text);

void body_draw_touched(Picture *picture, ShapeKind kind, const Body *body, const Touched *touched);
void body_draw_edges(Picture *picture, const Body *body); // of all its solids
