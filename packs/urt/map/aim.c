#include "packs/urt/map/aim.h"

#include "packs/urt/targets/tree.h"

MapCounts map_counts(const MapPlan *plan, const Assets *assets) {
    const Bsp *map = map_plan_file(plan, assets);
    if (map)
        return (MapCounts){map->model_count, map->leaf_count, map->cluster_count, map->area_count};
    PlanTree tree;
    plan_tree(plan, &tree);
    return (MapCounts){1 + plan->empty_models + (int32_t)plan->submodels.count, tree.leaf_count,
                       tree.cluster_count, tree.area_count};
}

void aim_point(Mutator *mutator, const MapPlan *plan, float point[3]) {
    Random *random = &mutator->random;
    const Bsp *map = map_of(&mutator->assets);
    for (int axis = 0; axis < 3; axis++) {
        float low = map ? map->mins[axis] : -128, high = map ? map->maxs[axis] : 128;
        point[axis] =
            aim_float(mutator, low + (high - low) * (float)random_below(random, 256) / 256);
    }
    if (!plan->splits.count || random_one_in(random, 2))
        return;
    const PlanSplit *split = &plan->splits.items[random_below(random, plan->splits.count)];
    point[split->axis % 3] = aim_near_float(mutator, split->distance);
}

void aim_map(Mutator *mutator, MapPlan *plan) {
    Random *random = &mutator->random;
    uint32_t at = random_below(random, MIN(plan->brushes.count + 1, PLAN_MAX_BRUSHES));
    PlanBrush *brush = &plan->brushes.items[at];
    plan->brushes.count = MAX(plan->brushes.count, at + 1);
    *brush = (PlanBrush){.contents = 1, .flags = (int32_t)at << 8};
    for (int axis = 0; axis < 3; axis++) {
        brush->box.mins[axis] = -8 * (float)random_below(random, 12);
        brush->box.maxs[axis] = brush->box.mins[axis] + 8 * (float)(1 + random_below(random, 16));
    }
}

void aim_traces(Mutator *mutator, const MapPlan *plan, TraceQuery *queries, uint32_t count) {
    for (TraceQuery *query = queries; query < queries + count; query++) {
        *query = (TraceQuery){.mask = -1, .capsule = random_one_in(&mutator->random, 4)};
        aim_point(mutator, plan, query->start);
        aim_point(mutator, plan, query->end);
        if (random_one_in(&mutator->random, 2))
            query->box = (sf_box){{-15, -15, -24}, {15, 15, 32}};
    }
}
