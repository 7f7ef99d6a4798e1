// Keeps most maps quick to load.
#include "packs/urt/map/plan.h"

void map_plan_thin(void *input, Random *random) {
    MapPlan *plan = input;
    if (random_one_in(random, 64))
        return;
    uint32_t patches = 0;
    for (uint32_t i = 0; i < plan->surfaces.count; i++) {
        PlanSurface *surface = &plan->surfaces.items[i];
        if (surface->type == PLAN_PATCH && ++patches > 2)
            surface->type = PLAN_PLANAR;
        if (surface->width * surface->height > 81)
            surface->width = surface->height = 3;
    }
}
