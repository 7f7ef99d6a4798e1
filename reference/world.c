// SPDX-License-Identifier: MIT
// The sector tree and its lists. Comparisons are the way round that the engine has them, for NaN.
#include "local.h"

enum { SECTOR_DEPTH = 4 };
enum { ABOVE, BELOW }; // a sector's children

static int32_t add_sector(sf_world *world, int depth, sf_box box) {
    int32_t number = world->sector_count++;
    sf_sector *sector = &world->sectors[number];
    *sector = (sf_sector){ABSENT, 0, {ABSENT, ABSENT}};
    world->first[number] = ABSENT;
    if (depth == SECTOR_DEPTH)
        return number;
    int axis = box.maxs[0] - box.mins[0] > box.maxs[1] - box.mins[1] ? 0 : 1;
    sector->axis = axis;
    sector->distance = (box.maxs[axis] + box.mins[axis]) * 0.5F;
    sf_box above = box, below = box;
    above.mins[axis] = below.maxs[axis] = sector->distance;
    sector->children[ABOVE] = add_sector(world, depth + 1, above);
    sector->children[BELOW] = add_sector(world, depth + 1, below);
    return number;
}

void clear_sectors(sf_world *world, const sf_box *bounds) {
    world->sector_count = 0;
    add_sector(world, 0, *bounds);
}

bool check_entity_number(const sf_console *console, const int32_t *number) {
    if (number && *number >= 0 && *number < SF_MAX_ENTITIES)
        return true;
    console->error(console->context, SF_ERROR_DROP, "SV_SvEntityForGentity: bad gEnt", NULL);
    return false;
}

void unlink_entity(const sf_console *console, sf_world *world, int32_t number) {
    sf_link *link = &world->links[number];
    link->linked = 0;
    if (link->sector == ABSENT)
        return;
    int32_t *place = &world->first[link->sector];
    link->sector = ABSENT;
    while (*place != ABSENT && *place != number)
        place = &world->next[*place];
    if (*place == number)
        *place = world->next[number];
    else
        console->print(console->context, SF_CONSOLE,
                       "WARNING: SV_UnlinkEntity: not found in worldSector\n", NULL);
}

// The first sector whose plane the bounds touch, or one without children.
static int32_t sector_for(const sf_world *world, const sf_link *link) {
    int32_t number = 0;
    for (const sf_sector *sector; (sector = &world->sectors[number])->axis != ABSENT;) {
        if (!(sector->distance >= link->absmin[sector->axis]))
            number = sector->children[ABOVE];
        else if (sector->distance > link->absmax[sector->axis])
            number = sector->children[BELOW];
        else
            break;
    }
    return number;
}

void link_entity(const sf_console *console, const sf_leaf_services *services, int32_t server_state,
                 sf_world *world, const sf_entity *entity) {
    sf_link *link = &world->links[entity->number];
    if (link->sector != ABSENT)
        unlink_entity(console, world, entity->number);
    if (!link_to_map(console, services, server_state, entity, link))
        return;
    link->sector = sector_for(world, link);
    world->next[entity->number] = world->first[link->sector];
    world->first[link->sector] = entity->number;
}

static bool touches(const AreaQuery *query, int32_t entity) {
    const float *absmin = (const float *)(query->bounds + entity * query->stride);
    const float *absmax = absmin + 3;
    for (int axis = 0; axis < 3; axis++)
        if (absmin[axis] > query->maxs[axis] || !(absmax[axis] >= query->mins[axis]))
            return false;
    return true;
}

// A full list ends only this sector and those beneath it, so the message can come again.
void query_sector(AreaQuery *query, int32_t number) {
    const sf_world *world = query->world;
    for (int32_t entity = world->first[number]; entity != ABSENT; entity = world->next[entity]) {
        if (!touches(query, entity))
            continue;
        if (query->count == query->capacity) {
            query->console->print(query->console->context, SF_CONSOLE,
                                  "SV_AreaEntities: MAXCOUNT\n", NULL);
            return;
        }
        query->found[query->count++] = entity;
    }
    const sf_sector *sector = &world->sectors[number];
    if (sector->axis == ABSENT)
        return;
    if (query->maxs[sector->axis] > sector->distance)
        query_sector(query, sector->children[ABOVE]);
    if (!(query->mins[sector->axis] >= sector->distance))
        query_sector(query, sector->children[BELOW]);
}

static void link_or_unlink(const sf_console *console, const sf_level *level, sf_world *world,
                           const sf_world_call *call) {
    const sf_entity *entity = call->entity;
    if (!check_entity_number(console, entity ? &entity->number : NULL))
        return;
    CountedTree tree = {&level->tree, &world->check_count};
    const sf_leaf_services services = leaf_services_of(&tree);
    if (call->operation == SF_WORLD_LINK)
        link_entity(console, &services, level->server_state, world, entity);
    else
        unlink_entity(console, world, entity->number);
}

int32_t slicefuzz_world(const sf_console *console, const sf_level *level, sf_world *world,
                        const sf_world_call *call, int32_t *found) {
    AreaQuery query = {.console = console,
                       .world = world,
                       .bounds = (const char *)world->links + offsetof(sf_link, absmin),
                       .stride = sizeof(sf_link),
                       .mins = call->box.mins,
                       .maxs = call->box.maxs,
                       .found = found,
                       .capacity = call->capacity};
    if (call->operation == SF_WORLD_CLEAR)
        clear_sectors(world, &level->bounds);
    else if (call->operation == SF_WORLD_QUERY)
        query_sector(&query, 0);
    else
        link_or_unlink(console, level, world, call);
    return query.count;
}
