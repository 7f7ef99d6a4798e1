#include "packs/urt/map/plan.h"

#include "packs/urt/targets/tree.h"

#include <math.h>

#define CONTENTS HINTS(1, 1, 1, 1, 2, 3, 0x2000000, INT32_MIN)
#define MODEL .max = PLAN_MAX_SUBMODELS, HINTS(0, 0, 0, 0, 0, 1)
#define LISTING NAMES("touching", "twice", "everywhere", "nowhere", "one"), .rarely_set = true
#define LEAF .max = PLAN_MAX_NODES, HINTS(0, 1, 2)
#define PATCH_SIDE .min = 3, .max = IBSP_MAX_PATCH_SIDE, .rarely_set = true, HINTS(5, 5, 7, 9)

static const Field brush_fields[] = {
    {SCALAR(PlanBrush, box, RECORD), .members = box_fields},
    {LIST_OF(PlanBrush, planes, RECORD),
     .members = FIELDS({ARRAY(IbspPlane, normal, FLOAT)}, {SCALAR(IbspPlane, distance, FLOAT)})},
    {SCALAR(PlanBrush, contents, WORD), CONTENTS},
    {SCALAR(PlanBrush, flags, WORD)},
    {SCALAR(PlanBrush, model, INTEGER), MODEL},
    {SCALAR(PlanBrush, listing, INTEGER), LISTING},
    {SCALAR(PlanBrush, leaf, INTEGER), LEAF},
    {SCALAR(PlanBrush, omitted_sides, INTEGER), .max = AXIAL_SIDES + PLAN_MAX_BRUSH_PLANES,
     .rarely_set = true},
    {SCALAR(PlanBrush, negated_count, INTEGER), .max = 1, .rarely_set = true},
    {0},
};

static const Field surface_fields[] = {
    {SCALAR(PlanSurface, type, INTEGER), NAMES("patch", "planar", "triangles", "flare", "bad"),
     .rarely_set = true},
    {SCALAR(PlanSurface, width, INTEGER), PATCH_SIDE},
    {SCALAR(PlanSurface, height, INTEGER), PATCH_SIDE},
    {ARRAY(PlanSurface, origin, FLOAT)},
    {ARRAY(PlanSurface, across, FLOAT)},
    {ARRAY(PlanSurface, down, FLOAT)},
    {LIST_OF(PlanSurface, offsets, RECORD), COUNTS(3, 5, 9, 15),
     .members = FIELDS({ARRAY(PlanOffset, by, FLOAT)})},
    {SCALAR(PlanSurface, contents, WORD), CONTENTS},
    {SCALAR(PlanSurface, flags, WORD)},
    {SCALAR(PlanSurface, model, INTEGER), MODEL},
    {SCALAR(PlanSurface, listing, INTEGER), LISTING},
    {SCALAR(PlanSurface, leaf, INTEGER), LEAF},
    {0},
};

static const Field leaf_fields[] = {
    {SCALAR(sf_leaf, cluster, INTEGER), .min = -1, .max = PLAN_MAX_CLUSTERS - 1,
     HINTS(-1, 0, 1, 2, 3, 7, 8, 9)},
    {SCALAR(sf_leaf, area, INTEGER), .min = -1, .max = PLAN_MAX_AREAS - 1, HINTS(-1, 0, 1, 2, 3)},
    {0},
};

static const Field split_fields[] = {
    {SCALAR(PlanSplit, place, INTEGER), .max = PLAN_MAX_NODES - 1, HINTS(0, 1, 2)},
    {SCALAR(PlanSplit, axis, INTEGER), NAMES("x", "y", "z", "oblique")},
    {ARRAY(PlanSplit, normal, FLOAT)},
    {SCALAR(PlanSplit, distance, FLOAT)},
    {SCALAR(PlanSplit, front, RECORD), .members = leaf_fields},
    {SCALAR(PlanSplit, back, RECORD), .members = leaf_fields},
    {SCALAR(PlanSplit, copies, INTEGER), .max = PLAN_MAX_NODES - 1, .rarely_set = true,
     HINTS(1, 2, 14, 15, 16, 20, 126, 127, 128)},
    {SCALAR(PlanSplit, step, FLOAT)},
    {0},
};

const Field map_plan_fields[] = {
    {SCALAR(MapPlan, file, TEXT), .longest = MAP_HASH_LENGTH},
    {LIST_OF(MapPlan, brushes, RECORD), .members = brush_fields},
    {LIST_OF(MapPlan, surfaces, RECORD), .members = surface_fields},
    {LIST_OF(MapPlan, splits, RECORD), .members = split_fields},
    {SCALAR(MapPlan, reversed, INTEGER), .max = 1},
    {SCALAR(MapPlan, bounds, RECORD), .members = box_fields},
    {SCALAR(MapPlan, empty_models, INTEGER), .max = PLAN_MAX_EMPTY_MODELS, .rarely_set = true,
     HINTS(1, 8, 252, 253, 254, 255, 256)},
    {LIST_OF(MapPlan, submodels, RECORD), .members = box_fields},
    {LIST_OF(MapPlan, visibility, WORD), HINTS(0, -1, 0x55555555)},
    {SCALAR(MapPlan, extra_clusters, INTEGER), .max = 64, .rarely_set = true},
    {SCALAR(MapPlan, row_padding, INTEGER), .max = 8},
    {SCALAR(MapPlan, first_cluster, INTEGER), .max = PLAN_MAX_CLUSTERS, .rarely_set = true,
     HINTS(PLAN_MAX_CLUSTERS - 8, PLAN_MAX_CLUSTERS)},
    {SCALAR(MapPlan, entities, TEXT), .longest = PLAN_MAX_ENTITY_TEXT, .is_free_form = true,
     SAMPLES("", "{\n\"classname\" \"worldspawn\"\n}\n",
             "// Caf\xe9\r\n{\r\n\t\"Message\" \"100%  ^1\\n\"\r\n} \r\n")},
    {0},
};

// The limits are those of the map compiler.
#define BULK(member, most)                                                                         \
    { SCALAR(MapBulk, member, INTEGER), .max = (most) }
const Field map_bulk_fields[] = {
    BULK(shaders, 0x400),
    BULK(planes, 0x1f000),
    BULK(nodes, 0x1f000),
    BULK(leafs, 0x1f000),
    BULK(leaf_surfaces, 0x1f000),
    BULK(leaf_brushes, 0x1f000),
    BULK(brushes, 0x8000),
    BULK(sides, 0x1f000),
    BULK(vertices, 0x1f000),
    BULK(surfaces, 0x11000),
    BULK(clusters, 0x1000),
    BULK(last_area, PLAN_MAX_AREAS - 1),
    BULK(entity_bytes, 0x3ffff),
    BULK(brush_sides, 300),
    BULK(far_brushes, 0x1000),
    BULK(far_patches, 300),
    {0},
};

void map_plan_enlarge(MapPlan *plan, Mutator *mutator, const char *const *members) {
    Random *random = &mutator->random;
    uint32_t count = g_strv_length((char **)members);
    // Small sizes are cheap, so many can be tried at once.
    uint32_t draws =
        mutator->magnitude == MUTATOR_MAGNITUDES - 1 ? 1 : 1 + random_below(random, count);
    while (draws-- && !map_of(&mutator->assets)) {
        const char *name = members[random_below(random, count)];
        const Field *field = map_bulk_fields;
        while (!g_str_equal(field->name, name))
            field++;
        *(uint32_t *)((uint8_t *)&plan->bulk + field->offset) =
            sf_mutator_draw_size(mutator, field->max);
    }
}

const char *map_plan_constrain(void *input) {
    return map_name_mend(&((MapPlan *)input)->file)
               ? "map.file must be empty, or the 64 hexadecimal digits of a map's SHA-256"
               : NULL;
}

void map_plan_clear(MapPlan *plan) {
    plan->brushes.count = plan->surfaces.count = plan->splits.count = 0;
    plan->submodels.count = plan->visibility.count = 0;
    plan->reversed = plan->empty_models = plan->extra_clusters = plan->row_padding = 0;
    plan->first_cluster = 0;
    plan->bounds = (sf_box){0};
    memset(&plan->entities, 0, sizeof plan->entities);
}

void map_plan_bind(void *input, const Assets *assets) {
    MapPlan *plan = input;
    map_name_set(&plan->file, map_of(assets));
    if (map_of(assets))
        map_plan_clear(plan);
}

char *map_plan_lacks(const void *input, const Assets *assets) {
    return map_name_lacks(&((const MapPlan *)input)->file, assets);
}

const Bsp *map_plan_file(const MapPlan *plan, const Assets *assets) {
    return map_named(&plan->file, assets);
}

// Which NaN comes out of arithmetic is up to the compiler, and the file's checksum must not be.
static float settled(float value) {
    return isnan(value) ? NAN : value;
}

IbspPlane plan_split_plane(const PlanSplit *split, int32_t copy) {
    IbspPlane plane = {.distance = copy ? settled(split->distance + (float)copy * split->step)
                                        : split->distance};
    if (split->axis == AXIS_OBLIQUE)
        memcpy(plane.normal, split->normal, sizeof plane.normal);
    else
        plane.normal[split->axis] = 1;
    return plane;
}

// `places` has, for each leaf, the link that leads to it.
static void add_node(PlanTree *tree, int32_t **places, const PlanSplit *split, int32_t copy) {
    int32_t number = tree->node_count++, front = number + 1;
    int32_t back = copy ? number : number - split->place % (number + 1);
    tree->planes[number] = plan_split_plane(split, copy);
    *places[back] = number;
    *(places[front] = &tree->children[number][0]) = ~front;
    *(places[back] = &tree->children[number][1]) = ~back;
    tree->leafs[front] = split->front;
    if (!copy)
        tree->leafs[back] = split->back;
    else if (split->front.cluster >= 0)
        tree->leafs[front].cluster = (split->front.cluster + copy) % PLAN_MAX_CLUSTERS;
}

void plan_tree(const MapPlan *plan, PlanTree *tree) {
    int32_t root, *places[PLAN_MAX_NODES + 1];
    places[0] = &root;
    tree->node_count = tree->cluster_count = 0;
    tree->area_count = plan->bulk.last_area ? plan->bulk.last_area + 1 : 0;
    for (uint32_t i = 0; i < plan->splits.count; i++)
        for (int32_t copy = 0;
             copy <= plan->splits.items[i].copies && tree->node_count < PLAN_MAX_NODES; copy++)
            add_node(tree, places, &plan->splits.items[i], copy);
    tree->leaf_count = tree->node_count + 1;
    if (!tree->node_count) { // the engine needs one
        tree->node_count = 1;
        tree->planes[0] = (IbspPlane){{1, 0, 0}, 0};
        tree->children[0][0] = tree->children[0][1] = ~0;
        tree->leafs[0] = (sf_leaf){0, 0};
    }
    for (int32_t i = 0; i < tree->leaf_count; i++) {
        if (tree->leafs[i].cluster >= 0)
            tree->leafs[i].cluster += plan->first_cluster + plan->bulk.clusters;
        tree->cluster_count = MAX(tree->cluster_count, tree->leafs[i].cluster + 1);
        tree->area_count = MAX(tree->area_count, tree->leafs[i].area + 1);
    }
}

void plan_patch_size(const PlanSurface *patch, int32_t *width, int32_t *height) {
    *width = patch->width | 1;
    *height = MIN(patch->height, IBSP_MAX_PATCH_POINTS / *width - 1) | 1;
}

Vector plan_patch_point(const PlanSurface *patch, int32_t width, int32_t index) {
    int32_t column = index % width, row = index / width;
    Vector point = vector_of(patch->origin) + vector_of(patch->across) * (float)column +
                   vector_of(patch->down) * (float)row;
    if (patch->offsets.count)
        point += vector_of(patch->offsets.items[index % patch->offsets.count].by);
    return (Vector){settled(point[0]), settled(point[1]), settled(point[2])};
}

// A facet's plane takes the fourth power of its sides.
static bool replace_overflow(float vector[3], float number) {
    bool has_any = false;
    for (int axis = 0; axis < 3; axis++)
        if (fabsf(vector[axis]) >= 0x1p31F) {
            vector[axis] = copysignf(number, vector[axis]);
            has_any = true;
        }
    return has_any;
}

bool map_plan_replace_overflows(void *input, const Assets *assets, float number) {
    (void)assets;
    MapPlan *plan = input;
    bool has_any = false;
    for (uint32_t i = 0; i < plan->surfaces.count; i++) {
        PlanSurface *patch = &plan->surfaces.items[i];
        has_any |= replace_overflow(patch->origin, number);
        has_any |= replace_overflow(patch->across, number);
        has_any |= replace_overflow(patch->down, number);
        for (uint32_t k = 0; k < patch->offsets.count; k++)
            has_any |= replace_overflow(patch->offsets.items[k].by, number);
    }
    return has_any;
}
