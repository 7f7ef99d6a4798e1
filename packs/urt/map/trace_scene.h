// Draws one trace or test of contents: the path, where each side stopped, and on what.
#pragma once

#include "packs/urt/map/body.h"

typedef struct {
    const TraceQuery *query; // `bodies` stand for what it is against
    // A trace has stopped on the entity that its result names, or else on the first of these.
    const Body *bodies;
    unsigned body_count;
    const char *const *names;   // of the sides
    const uint32_t *results[2]; // an sf_trace, or the contents; NULL if that side gave none
} TraceScene;

void trace_scene_draw(Picture *picture, const TraceScene *scene);
