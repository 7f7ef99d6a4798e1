// Mutations that give a generated map solids, a tree and models that go together.
#include "packs/urt/map/aim.h"
#include "packs/urt/map/shapes.h"

// The index of a new item, or of any if the list is full.
#define ADD_TO(list, random)                                                                       \
    ((list).count < G_N_ELEMENTS((list).items) ? (list).count++                                    \
                                               : random_below(random, (list).count))

static int32_t draw_contents(Random *random) {
    return random_one_in(random, 2) ? 1 : (int32_t)(1U << random_below(random, 32));
}

static int32_t draw_model(const MapPlan *plan, Random *random) {
    return random_one_in(random, 2) ? 0 : (int32_t)random_below(random, plan->submodels.count + 1);
}

static int32_t draw_listing(Random *random) {
    static const int32_t odd_ones[] = {LISTED_TWICE, LISTED_EVERYWHERE, LISTED_IN_ONE};
    return random_one_in(random, 4) ? DRAW_FROM(random, odd_ones) : LISTED_TOUCHING;
}

// Its flags tell it from any other solid.
static PlanBrush *new_brush(MapPlan *plan, Random *random) {
    uint32_t index = ADD_TO(plan->brushes, random);
    plan->brushes.items[index] = (PlanBrush){.contents = draw_contents(random),
                                             .flags = (int32_t)(index + 1) << 8,
                                             .model = draw_model(plan, random),
                                             .listing = draw_listing(random),
                                             .leaf = (int32_t)random_below(random, 8)};
    return &plan->brushes.items[index];
}

static void add_brush(MapPlan *plan, Random *random) {
    PlanBrush *brush = new_brush(plan, random);
    draw_brush_shape(random, brush);
    if (random_one_in(random, 16))
        brush->omitted_sides = (int32_t)(brush->planes.count + random_below(random, 7));
}

// In the same place as another, overlapping it or touching it, so that their fractions tie.
static void add_neighbour(MapPlan *plan, Random *random) {
    if (!plan->brushes.count)
        add_brush(plan, random);
    PlanBrush old = plan->brushes.items[random_below(random, plan->brushes.count)];
    PlanBrush *brush = new_brush(plan, random);
    brush->box = old.box;
    brush->planes = old.planes;
    brush->model = old.model;
    shift_brush(random, brush);
}

// The engine unrolls its loops over a leaf's brushes.
static void add_many_brushes(MapPlan *plan, Random *random) {
    for (uint32_t left = 2 + random_below(random, 10); left; left--)
        (random_one_in(random, 2) ? add_brush : add_neighbour)(plan, random);
}

static PlanSurface *new_surface(MapPlan *plan, Random *random, const PlanSurface *shape) {
    uint32_t index = ADD_TO(plan->surfaces, random);
    PlanSurface *surface = &plan->surfaces.items[index];
    *surface = *shape;
    surface->contents = draw_contents(random);
    surface->flags = (int32_t)(index + 1) << 16;
    surface->listing = draw_listing(random);
    surface->leaf = (int32_t)random_below(random, 8);
    return surface;
}

static void add_patch(MapPlan *plan, Random *random) {
    PlanSurface shape = {.model = draw_model(plan, random)};
    draw_patch_shape(random, &shape);
    if (random_one_in(random, 2)) // a patch is slow to load
        plan->surfaces.count = 0;
    new_surface(plan, random, &shape);
    if (random_one_in(random, 8))
        new_surface(plan, random, &shape)->origin[random_below(random, 3)] +=
            draw_whole(random, -1, 1) * 4;
}

// A patch that is a face of a brush, so that their fractions tie.
static void add_patch_on_brush(MapPlan *plan, Random *random) {
    if (!plan->brushes.count)
        add_brush(plan, random);
    const PlanBrush *brush = &plan->brushes.items[random_below(random, plan->brushes.count)];
    PlanSurface shape = {.width = 3, .height = 3, .model = brush->model};
    const float *mins = brush->box.mins, *maxs = brush->box.maxs;
    unsigned axis = random_below(random, 3), across = (axis + 1) % 3, down = (axis + 2) % 3;
    memcpy(shape.origin, mins, sizeof shape.origin);
    shape.origin[axis] = maxs[axis];
    shape.across[across] = (maxs[across] - mins[across]) / 2;
    shape.down[down] = (maxs[down] - mins[down]) / 2;
    new_surface(plan, random, &shape);
}

// Surfaces that are quick to load, among which the others change places.
static void add_many_surfaces(MapPlan *plan, Random *random) {
    int32_t model = draw_model(plan, random);
    for (uint32_t left = 1 + random_below(random, 10); left; left--) {
        PlanSurface shape = {random_one_in(random, 2) ? PLAN_PATCH : PLAN_PLANAR, 3, 3,
                             .model = model};
        PlanSurface *surface = new_surface(plan, random, &shape);
        surface->listing = LISTED_EVERYWHERE;
        PlanSurface *other = &plan->surfaces.items[random_below(random, plan->surfaces.count)];
        shape = *surface;
        *surface = *other;
        *other = shape;
    }
}

static sf_leaf draw_leaf(Random *random) {
    return (sf_leaf){(int32_t)random_below(random, 12) - 1, (int32_t)random_below(random, 5) - 1};
}

static PlanSplit *new_split(MapPlan *plan, Random *random) {
    uint32_t index = ADD_TO(plan->splits, random);
    PlanSplit *split = &plan->splits.items[index];
    *split = (PlanSplit){(int32_t)random_below(random, index + 1), (int32_t)random_below(random, 3),
                         .distance = draw_whole(random, -8, 8) * 8};
    split->front = draw_leaf(random);
    split->back = draw_leaf(random);
    return split;
}

// As a compiler does, it most often takes a plane of a brush.
static void add_split(MapPlan *plan, Random *random) {
    PlanSplit *split = new_split(plan, random);
    const PlanBrush *brush = &plan->brushes.items[random_below(random, plan->brushes.count)];
    bool follows_brush = plan->brushes.count && !random_one_in(random, 3);
    if (random_one_in(random, 3)) {
        split->axis = AXIS_OBLIQUE;
        vector_store(split->normal, draw_direction(random));
        if (follows_brush && brush->planes.count) {
            const IbspPlane *plane =
                &brush->planes.items[random_below(random, brush->planes.count)];
            memcpy(split->normal, plane->normal, sizeof split->normal);
            split->distance = plane->distance;
        }
    } else if (follows_brush) {
        split->distance =
            (random_one_in(random, 2) ? brush->box.mins : brush->box.maxs)[split->axis];
    }
}

// Thin leafs, each with its own cluster: enough to fill an entity's clusters, or a list of leafs.
static void add_slabs(MapPlan *plan, Random *random) {
    static const int32_t counts[] = {3, 6, 8, 14, 15, 16, 17, 20, 40, 126, 127, 128, 140};
    if (random_one_in(random, 2))
        plan->splits.count = 0;
    PlanSplit *split = new_split(plan, random);
    split->copies = random_one_in(random, 32) ? PLAN_MAX_NODES - 1 : DRAW_FROM(random, counts);
    split->step = split->copies > 200 ? 0 : split->copies > 20 ? 0.25F : draw_whole(random, 1, 4);
    split->distance = -split->step * floorf((float)split->copies / 2);
}

// A wrong turn in the tree shows only if the leafs differ in what they list. So each gets a brush
// of its own, with its own contents. Those are boxes around the origin, or any if `size` is 0.
static void mark_leafs(MapPlan *plan, Random *random, float size) {
    plan->brushes.count = 0;
    for (int32_t leaf = 0; leaf <= (int32_t)plan->splits.count; leaf++) {
        PlanBrush *brush = &plan->brushes.items[plan->brushes.count++];
        *brush = (PlanBrush){draw_map_box(random), .contents = 1 << leaf, .flags = (leaf + 1) << 8,
                             .listing = LISTED_IN_ONE, .leaf = leaf};
        for (int axis = 0; size > 0 && axis < 3; axis++) {
            brush->box.mins[axis] = -size * draw_whole(random, 4, 8) / 8;
            brush->box.maxs[axis] = size * draw_whole(random, 4, 8) / 8;
        }
        if (leaf && random_one_in(random, 4))
            brush->box = brush[-1].box;
    }
}

// Its brushes may be large enough to hold a whole move.
static void make_marked_tree(MapPlan *plan, Random *random) {
    static const float sizes[] = {0, 0, 128, 8192};
    uint32_t kept = random_below(random, 4);
    plan->splits.count = MIN(plan->splits.count, kept);
    add_split(plan, random);
    mark_leafs(plan, random, DRAW_FROM(random, sizes));
}

// The compiler has inlined the walk for a box many levels deep, so a box must straddle as many
// planes before it can miss one.
static void make_deep_marked_tree(MapPlan *plan, Random *random) {
    plan->splits.count = 0;
    for (uint32_t straddled = random_below(random, 11), i = 0; i < straddled + 4; i++) {
        PlanSplit *split = new_split(plan, random);
        split->place = i > straddled ? (int32_t)random_below(random, 2) : 0;
        split->distance = i < straddled ? 0 : draw_whole(random, -3, 3) * 6;
    }
    mark_leafs(plan, random, 4);
}

static void add_submodel(MapPlan *plan, Random *random) {
    uint32_t index = ADD_TO(plan->submodels, random);
    plan->submodels.items[index] = draw_map_box(random);
    if (plan->surfaces.count && random_one_in(random, 2))
        plan->surfaces.items[random_below(random, plan->surfaces.count)].model = (int32_t)index + 1;
    if (!plan->brushes.count || random_one_in(random, 2))
        add_brush(plan, random);
    PlanBrush *brush = &plan->brushes.items[random_below(random, plan->brushes.count)];
    brush->model = (int32_t)index + 1;
    plan->submodels.items[index] = brush->box;
}

// Only a map with a model of the capsule's number lets a trace meet a capsule.
static void reach_capsule_model(MapPlan *plan, Random *random) {
    plan->submodels.count = 0;
    for (uint32_t left = random_one_in(random, 4) ? 2 : 1; left; left--)
        add_submodel(plan, random);
    if (random_one_in(random, 2)) // upright, like a player
        plan->submodels.items[0] = (sf_box){{-15, -15, -23}, {15, 15, draw_whole(random, 7, 39)}};
    plan->empty_models = SF_CAPSULE_MODEL - 1;
    if (random_one_in(random, 8))
        plan->empty_models += (int32_t)random_below(random, 4) - 1;
}

static void set_visibility(MapPlan *plan, Random *random) {
    plan->visibility.count = random_one_in(random, 4) ? 0 : 1 + random_below(random, 16);
    for (uint32_t i = 0; i < plan->visibility.count; i++) {
        plan->visibility.items[i] = random_word(random);
        plan->visibility.items[i] |= random_one_in(random, 2) ? random_word(random) : 0;
    }
    for (uint32_t i = 0; i < plan->splits.count && random_one_in(random, 2); i++) {
        plan->splits.items[i].front = draw_leaf(random);
        plan->splits.items[i].back = draw_leaf(random);
    }
}

static void start_again(MapPlan *plan, Random *random) {
    map_plan_clear(plan);
    plan->bounds = (sf_box){{-256, -256, -128}, {256, 256, 128}};
    plan->reversed = random_one_in(random, 4);
    for (uint32_t left = random_below(random, 4); left; left--)
        add_split(plan, random);
}

void aim_map(Mutator *mutator, MapPlan *plan) {
    static void (*const changes[])(MapPlan *, Random *) = {add_brush,
                                                           add_brush,
                                                           add_brush,
                                                           add_neighbour,
                                                           add_neighbour,
                                                           add_patch,
                                                           add_patch,
                                                           add_patch,
                                                           add_patch,
                                                           add_many_brushes,
                                                           add_split,
                                                           add_split,
                                                           add_patch_on_brush,
                                                           add_many_surfaces,
                                                           add_slabs,
                                                           make_marked_tree,
                                                           make_deep_marked_tree,
                                                           add_submodel,
                                                           add_submodel,
                                                           reach_capsule_model,
                                                           reach_capsule_model,
                                                           make_deep_marked_tree,
                                                           set_visibility};
    Random *random = &mutator->random;
    if (random_one_in(random, 3))
        start_again(plan, random);
    do
        DRAW_FROM(random, changes)(plan, random);
    while (random_one_in(random, 3));
    fit_floats(mutator, map_plan_fields, plan);
}

void aim_patch(Mutator *mutator, MapPlan *plan) {
    Random *random = &mutator->random;
    if (!random_one_in(random, 8))
        map_plan_clear(plan);
    add_patch(plan, random);
    fit_floats(mutator, map_plan_fields, plan);
}
