// Keeps most maps quick to load. A part that costs n times its share is kept once in n times.
#include "packs/urt/map/geometry.h"
#include "packs/urt/map/plan.h"

enum { QUICK_CELLS = 8, QUICK_NODES = 64, QUICK_AREAS = 16, QUICK_MODELS = 128 };
enum { QUICK_CLUSTERS = 32 };

static bool is_cut(Random *random, uint32_t cost, uint32_t share) {
    return cost > share && random_below(random, cost) >= share;
}

// How many chords its rows come to, or with the steps swapped, its columns.
static uint32_t count_chords(const Vector *points, int32_t length, int32_t step, int32_t lines,
                             int32_t line_step) {
    uint32_t total = 0;
    for (int32_t curve = 0; curve < length / 2; curve++) {
        int32_t most = 0;
        for (int32_t line = 0; line < lines; line++) {
            const Vector *at = &points[line * line_step + 2 * curve * step];
            bool is_point =
                vector_length(at[step] - at[0]) + vector_length(at[2 * step] - at[0]) == 0;
            int32_t chords = is_point ? 0 : curve_chords(at[0], at[step], at[2 * step]);
            most = MAX(most, chords);
        }
        total += most;
    }
    return total;
}

// Each cell becomes a facet or two, and those are nearly all of the time that a patch takes.
static uint32_t count_cells(const PlanSurface *patch) {
    enum { POINTS_PER_CELL = 32 };
    int32_t width, height;
    plan_patch_size(patch, &width, &height);
    Vector points[IBSP_MAX_PATCH_POINTS];
    for (int32_t i = 0; i < width * height; i++)
        points[i] = plan_patch_point(patch, width, i);
    return count_chords(points, width, 1, height, width) *
               count_chords(points, height, width, width, 1) +
           width * height / POINTS_PER_CELL;
}

static void thin_patches(MapPlan *plan, Random *random) {
    uint32_t cells[PLAN_MAX_SURFACES], total = 0, count = plan->surfaces.count;
    for (uint32_t i = 0; i < count; i++) {
        const PlanSurface *surface = &plan->surfaces.items[i];
        total += cells[i] = surface->type == PLAN_PATCH ? count_cells(surface) : 0;
    }
    if (!is_cut(random, total, QUICK_CELLS))
        return;
    uint32_t left = QUICK_CELLS;
    for (uint32_t first = random_below(random, count), i = first; i < first + count; i++)
        if (cells[i % count] <= left)
            left -= cells[i % count];
        else
            plan->surfaces.items[i % count].type = PLAN_PLANAR;
}

static void thin_tree(MapPlan *plan, Random *random) {
    uint32_t nodes = 0;
    int32_t areas = 0;
    for (uint32_t i = 0; i < plan->splits.count; i++) {
        const PlanSplit *split = &plan->splits.items[i];
        nodes += 1 + split->copies;
        areas = MAX(areas, MAX(split->front.area, split->back.area));
    }
    bool cuts_nodes = is_cut(random, nodes, QUICK_NODES);
    bool cuts_areas = is_cut(random, areas * areas, QUICK_AREAS * QUICK_AREAS * 4);
    for (uint32_t i = 0; i < plan->splits.count; i++) {
        PlanSplit *split = &plan->splits.items[i];
        if (cuts_nodes)
            split->copies %= 4;
        if (cuts_areas) {
            split->front.area %= QUICK_AREAS;
            split->back.area %= QUICK_AREAS;
        }
    }
}

void map_plan_thin(void *input, Random *random) {
    MapPlan *plan = input;
    thin_patches(plan, random);
    thin_tree(plan, random);
    if (is_cut(random, plan->first_cluster, QUICK_CLUSTERS))
        plan->first_cluster = 0;
    if (is_cut(random, plan->empty_models, QUICK_MODELS))
        plan->empty_models %= 8;
}
