// Mutations that know a map's geometry. With a real map among the mutator's assets they aim at it,
// whatever the plan says, as the case will be bound to it.
#pragma once

#include "packs/urt/map/plan.h"
#include "packs/urt/map/trace_query.h"
#include "slicefuzz/mutator.h"

// Adds to a generated map, or reshapes a part of it.
void aim_map(Mutator *mutator, MapPlan *plan);

// Gives it a new patch, and most often no other solid.
void aim_patch(Mutator *mutator, MapPlan *plan);

// Replaces each of the queries with a new one.
void aim_traces(Mutator *mutator, const MapPlan *plan, TraceQuery *queries, uint32_t count);

// On or beside a plane of the tree, in a brush, or in open space.
void aim_point(Mutator *mutator, const MapPlan *plan, float point[3]);

// Replaces the damage with a kind that one of the loader's errors needs. It may give the map a
// patch to damage.
void aim_damage(Mutator *mutator, MapPlan *plan, MapDamage *damage);

typedef struct {
    int32_t models, leafs, clusters, areas;
} MapCounts;

// Of the real map that the plan names, or else of the one that it describes. Clusters and areas are
// those up to the highest that a leaf has.
MapCounts map_counts(const MapPlan *plan, const Assets *assets);
