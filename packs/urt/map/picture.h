// The picture of a trace's finding: which query it shows, and on which map.
#pragma once

#include "packs/urt/map/plan.h"
#include "packs/urt/map/trace_scene.h"

// For the queries that trace_queries_run() ran. It draws nothing if the sides differ elsewhere.
// The case starts with a MapPlan, and `damage` may be NULL.
void picture_of_queries(Picture *picture, const Divergence *divergence, const MapDamage *damage,
                        const TraceQuery *queries, uint32_t count, const Loop *loop,
                        uint32_t first_event);

// ---- Its parts, for a target that has queries of another kind ----

// Which query the sides differ in, or UINT32_MAX. Each has one of the TRACE_EVENTS, which start at
// `first_event`. Sets the scene's names and results.
uint32_t picture_find_query(const Divergence *divergence, uint32_t first_event, TraceScene *scene);
