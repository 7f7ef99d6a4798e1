// SPDX-License-Identifier: MIT
// The sector tree and its lists. Comparisons are the way round that the engine has them, for NaN.
#include "local.h"

#include <stddef.h>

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

static void unlink_entity(const sf_console *console, sf_world *world, int32_t number) {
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

static void link_entity(const sf_console *console, const sf_level *level, sf_world *world,
                        const sf_entity *entity) {
    sf_link *link = &world->links[entity->number];
    if (link->sector != ABSENT)
        unlink_entity(console, world, entity->number);
    if (!link_to_map(console, level, entity, world))
        return;
    link->sector = sector_for(world, link);
    world->next[entity->number] = world->first[link->sector];
    world->first[link->sector] = entity->number;
}

static bool touches(const sf_link *link, const sf_box *box) {
    for (int axis = 0; axis < 3; axis++)
        if (link->absmin[axis] > box->maxs[axis] || !(link->absmax[axis] >= box->mins[axis]))
            return false;
    return true;
}

typedef struct {
    const sf_console *console;
    const sf_world *world;
    const sf_world_call *call;
    int32_t *found, count;
} Query;

// A full list ends only this sector and those beneath it, so the message can come again.
static void query_sector(Query *query, int32_t number) {
    const sf_world *world = query->world;
    const sf_box *box = &query->call->box;
    for (int32_t entity = world->first[number]; entity != ABSENT; entity = world->next[entity]) {
        if (!touches(&world->links[entity], box))
            continue;
        if (query->count == query->call->capacity) {
            query->console->print(query->console->context, SF_CONSOLE,
                                  "SV_AreaEntities: MAXCOUNT\n", NULL);
            return;
        }
        query->found[query->count++] = entity;
    }
    const sf_sector *sector = &world->sectors[number];
    if (sector->axis == ABSENT)
        return;
    if (box->maxs[sector->axis] > sector->distance)
        query_sector(query, sector->children[ABOVE]);
    if (!(box->mins[sector->axis] >= sector->distance))
        query_sector(query, sector->children[BELOW]);
}

int32_t slicefuzz_world(const sf_console *console, const sf_level *level, sf_world *world,
                        const sf_world_call *call, int32_t *found) {
    const sf_entity *entity = call->entity;
    Query query = {console, world, call, found, 0};
    if (call->operation == SF_WORLD_CLEAR) {
        world->sector_count = 0;
        add_sector(world, 0, level->bounds);
    } else if (call->operation == SF_WORLD_QUERY) {
        query_sector(&query, 0);
    } else if (!entity || entity->number < 0 || entity->number >= SF_MAX_ENTITIES) {
        console->error(console->context, SF_ERROR_DROP, "SV_SvEntityForGentity: bad gEnt", NULL);
    } else if (call->operation == SF_WORLD_LINK) {
        link_entity(console, level, world, entity);
    } else {
        unlink_entity(console, world, entity->number);
    }
    return query.count;
}
