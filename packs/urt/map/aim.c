#include "packs/urt/map/aim.h"

#include "packs/urt/map/contact.h"
#include "packs/urt/map/draw.h"
#include "packs/urt/targets/tree.h"

void fit_floats(const Mutator *mutator, const Field *fields, void *record) {
    for (const Field *field = fields; mutator->floats != FLOATS_ALL && field->name; field++) {
        uint32_t count;
        for (uint8_t *value = field_values(field, record, &count); count--; value += field->size)
            if (field->type == FIELD_RECORD)
                fit_floats(mutator, field->members, value);
            else if (field->type == FIELD_FLOAT)
                *(uint32_t *)value = sf_field_fit(field, mutator->floats, *(uint32_t *)value);
    }
}

MapCounts map_counts(const MapPlan *plan, const Assets *assets) {
    const Bsp *map = map_plan_file(plan, assets);
    if (map)
        return (MapCounts){map->model_count, map->leaf_count, map->cluster_count, map->area_count};
    PlanTree tree;
    plan_tree(plan, &tree);
    return (MapCounts){1 + plan->empty_models + (int32_t)plan->submodels.count,
                       plan->bulk.leafs + tree.leaf_count, tree.cluster_count, tree.area_count};
}

// Most of a real map's bounds are outside its rooms, so this goes by way of a solid.
static Vector draw_real_point(Mutator *mutator, IbspPlane *plane) {
    Random *random = &mutator->random;
    g_autoptr(Scene) scene = scene_open(mutator, NULL);
    const Bsp *map = map_of(&mutator->assets);
    const Solid *solid = scene_draw_solid(scene, random);
    Vector point = vector_of(map->mins);
    if (solid && solid->edge_count && !random_one_in(random, 8)) {
        static const float heights[] = {-1, 0, 1, 8, 24, 32, 64, 128};
        const Edge *edge = &solid->edges[random_below(random, solid->edge_count)];
        point = edge->middle + edge->normal * DRAW_FROM(random, heights);
    } else {
        for (int axis = 0; axis < 3; axis++)
            point[axis] += (map->maxs[axis] - map->mins[axis]) * draw_fraction(random);
    }
    if (plane)
        *plane = scene_draw_plane_above(scene, point, random);
    return point;
}

// It does without the map's bytes, since one case asks for many points.
static Vector draw_planned_point(const MapPlan *plan, Random *random, IbspPlane *plane) {
    Vector point = draw_whole_vector(random, random_one_in(random, 4) ? 400 : 100);
    if (plan->brushes.count && random_one_in(random, 2)) {
        const sf_box *box = &plan->brushes.items[random_below(random, plan->brushes.count)].box;
        point = vector_of(box->mins) + (vector_of(box->maxs) - vector_of(box->mins)) *
                                           (draw_whole_vector(random, 2) + 2) / 4;
    }
    if (plane && plan->splits.count) {
        const PlanSplit *split = &plan->splits.items[random_below(random, plan->splits.count)];
        *plane = plan_split_plane(split, (int32_t)random_below(random, split->copies + 1));
    }
    return point;
}

void aim_point(Mutator *mutator, const MapPlan *plan, float point[3]) {
    Random *random = &mutator->random;
    IbspPlane plane = {0}, *wanted = random_one_in(random, 2) ? &plane : NULL;
    Vector at = map_of(&mutator->assets) ? draw_real_point(mutator, wanted)
                                         : draw_planned_point(plan, random, wanted);
    if (isnormal(vector_length(vector_of(plane.normal)))) {
        Contact contact = contact_at_node(&plane, at, &(Mover){0}, random);
        at = contact.at + contact.out * draw_close_gap(random);
        unsigned axis = vector_main_axis(contact.out);
        at[axis] = aim_near_float(mutator, at[axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        point[axis] = aim_float(mutator, at[axis]);
}

void aim_damage(Mutator *mutator, MapPlan *plan, MapDamage *damage) {
    static const struct {
        uint32_t count;
        Damage changes[2];
    } kinds[] = {
        {1, {{DAMAGE_SIZE}}},
        {1, {{DAMAGE_SIZE, .adds = true, .value = 1}}},
        {1, {{DAMAGE_SIZE, .adds = true, .value = -4}}},
        {1, {{DAMAGE_VERSION, .adds = true, .value = 1}}},
        {1, {{DAMAGE_WORD, .word = -1, .value = -1}}}, // a shader's number is last
        {1, {{DAMAGE_WORD, .word = -1, .value = 100000}}},
        {1, {{DAMAGE_WORD, .word = -1, .adds = true, .value = 1}}},
        {1, {{DAMAGE_PATCH_WIDTH, .adds = true, .value = -1}}},
        {1, {{DAMAGE_PATCH_HEIGHT, .adds = true, .value = -1}}},
        {1, {{DAMAGE_PATCH_WIDTH, .value = 1}}},
        {1, {{DAMAGE_PATCH_HEIGHT, .value = 2}}},
        {2, {{DAMAGE_PATCH_WIDTH, .value = 131}, {DAMAGE_PATCH_HEIGHT, .value = 3}}},
        {2, {{DAMAGE_PATCH_WIDTH, .value = 3}, {DAMAGE_PATCH_HEIGHT, .value = 131}}},
        {2, {{DAMAGE_PATCH_WIDTH, .value = 32}, {DAMAGE_PATCH_HEIGHT, .value = 32}}},
        {2, {{DAMAGE_PATCH_WIDTH, .value = 41}, {DAMAGE_PATCH_HEIGHT, .value = 25}}},
    };
    static const Lump lumps[] = {
        LUMP_ENTITIES,      LUMP_SHADERS,      LUMP_PLANES,    LUMP_NODES,   LUMP_LEAFS,
        LUMP_LEAF_SURFACES, LUMP_LEAF_BRUSHES, LUMP_MODELS,    LUMP_BRUSHES, LUMP_SIDES,
        LUMP_VERTICES,      LUMP_SURFACES,     LUMP_VISIBILITY};
    Random *random = &mutator->random;
    uint32_t kind = random_below(random, G_N_ELEMENTS(kinds));
    int32_t record = (int32_t)random_below(random, 16);
    // The points that a wrong size asks for must be in the file. These cost no facets.
    if (kinds[kind].changes[0].part == DAMAGE_PATCH_WIDTH ||
        kinds[kind].changes[0].part == DAMAGE_PATCH_HEIGHT) {
        plan->surfaces.count = 1;
        plan->surfaces.items[0] = (PlanSurface){PLAN_PATCH, 5, 79};
    }
    damage->changes.count = kinds[kind].count;
    for (uint32_t i = 0; i < kinds[kind].count; i++) {
        Damage *change = &damage->changes.items[i];
        *change = kinds[kind].changes[i];
        change->record = record;
        change->lump = change->part == DAMAGE_WORD && random_one_in(random, 2)
                           ? LUMP_BRUSHES + (int32_t)random_below(random, 2)
                           : (int32_t)DRAW_FROM(random, lumps);
    }
}
