// SPDX-License-Identifier: MIT
// What linking works out for one entity, before it joins a sector.
#include "local.h"

#include <math.h>

enum { SOLID_BRUSH_MODEL = 0xffffff, BLOCKING_CONTENTS = 0x2000001, HEIGHT_BIAS = 32 };

// NaN, and a size too large for an integer, convert to the lowest integer and so to 1.
static int32_t solid_byte(float size) {
    if (!(size >= 1 && size < 0x1p31F))
        return 1;
    return size < 255 ? (int32_t)size : 255;
}

static int32_t pack_solid(const sf_entity *entity) {
    if (entity->brush_model)
        return SOLID_BRUSH_MODEL;
    if (!(entity->contents & BLOCKING_CONTENTS))
        return 0;
    return solid_byte(entity->maxs[0]) | solid_byte(-entity->mins[2]) << 8 |
           solid_byte(entity->maxs[2] + HEIGHT_BIAS) << 16;
}

// An angle that is NaN counts as zero.
static bool is_rotated(const sf_entity *entity) {
    for (int axis = 0; axis < 3; axis++)
        if (islessgreater(entity->angles[axis], 0))
            return true;
    return false;
}

static float radius_of(const sf_entity *entity) {
    float sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        float low = fabsf(entity->mins[axis]), high = fabsf(entity->maxs[axis]);
        float reach = high > low ? high : low;
        sum += reach * reach;
    }
    return sqrtf(sum);
}

static void set_bounds(const sf_entity *entity, sf_link *link) {
    bool is_sphere = entity->brush_model && is_rotated(entity);
    float radius = is_sphere ? radius_of(entity) : 0;
    for (int axis = 0; axis < 3; axis++) {
        link->absmin[axis] = entity->origin[axis] + (is_sphere ? -radius : entity->mins[axis]);
        link->absmax[axis] = entity->origin[axis] + (is_sphere ? radius : entity->maxs[axis]);
    }
}

bool link_to_map(const sf_console *console, const sf_leaf_services *services, int32_t server_state,
                 const sf_entity *entity, sf_link *link) {
    link->solid = pack_solid(entity);
    set_bounds(entity, link);
    return link_to_leafs(console, services, server_state, entity->number, link);
}

static int32_t box_leafs(void *context, const float *mins, const float *maxs, int32_t *leafs,
                         int32_t capacity, int32_t *last_leaf) {
    const CountedTree *map = context;
    const sf_box box = box_between(mins, maxs);
    sf_leaf_list list = {.capacity = capacity};
    slicefuzz_box_leafs(map->tree, &box, &list, leafs, map->check_count);
    *last_leaf = list.last_leaf;
    return list.count;
}

static int32_t leaf_area(void *context, int32_t leaf) {
    return ((const CountedTree *)context)->tree->leafs[leaf].area;
}

static int32_t leaf_cluster(void *context, int32_t leaf) {
    return ((const CountedTree *)context)->tree->leafs[leaf].cluster;
}

sf_leaf_services leaf_services_of(CountedTree *tree) {
    return (sf_leaf_services){tree, box_leafs, leaf_area, leaf_cluster};
}
