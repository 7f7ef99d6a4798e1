// SPDX-License-Identifier: MIT
// The sector tree of ../world.c, on the loaded map and the game's own entities.
#include "server.h"

#include <string.h>

sf_server sv;
GameTable game_table;

static int32_t next_entities[SF_MAX_ENTITIES];
static sf_link links[SF_MAX_ENTITIES];
static sf_world world = {.next = next_entities, .links = links};

// The one message that has arguments has an integer and three reals.
static void print(void *context, int32_t channel, const char *format,
                  const sf_argument *arguments) {
    static const sf_argument none[4];
    const sf_argument *given = arguments ? arguments : none;
    (void)context;
    (channel == SF_DEVELOPER ? Com_DPrintf : Com_Printf)(format, given[0].integer, given[1].real,
                                                         given[2].real, given[3].real);
}

// No error has arguments. Formats are compared, so it cannot go through "%s".
static void raise_error(void *context, int32_t code, const char *format,
                        const sf_argument *arguments) {
    (void)context, (void)arguments;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-security"
    Com_Error(code, format);
#pragma GCC diagnostic pop
}

static const sf_console engine_console = {NULL, print, raise_error};

static int32_t box_leafs(void *context, const float *mins, const float *maxs, int32_t *leafs,
                         int32_t capacity, int32_t *last_leaf) {
    (void)context;
    const sf_box box = box_between(mins, maxs);
    return leafs_in_box(&box, leafs, capacity, last_leaf);
}

static int32_t leaf_area(void *context, int32_t leaf) {
    (void)context;
    return CM_LeafArea(leaf);
}

static int32_t leaf_cluster(void *context, int32_t leaf) {
    (void)context;
    return CM_LeafCluster(leaf);
}

static const sf_leaf_services map_leafs = {NULL, box_leafs, leaf_area, leaf_cluster};

static void require_sectors(void) {
    if (!world.sector_count)
        undefined("uses sectors that SV_ClearWorld has not made");
}

sf_entity shape_of(const sf_game_entity *entity) {
    sf_entity shape = {.number = entity->number,
                       .owner = entity->owner,
                       .contents = entity->contents,
                       .brush_model = entity->brush_model,
                       .model = entity->model,
                       .flags = entity->flags};
    memcpy(shape.mins, entity->mins, sizeof shape.mins);
    memcpy(shape.maxs, entity->maxs, sizeof shape.maxs);
    memcpy(shape.origin, entity->origin, sizeof shape.origin);
    memcpy(shape.angles, entity->angles, sizeof shape.angles);
    return shape;
}

static sf_link *changeable_link_of(const sf_game_entity *entity) {
    check_entity_number(&engine_console, entity ? &entity->number : NULL);
    return &links[entity->number]; // NOLINT(clang-analyzer-core.NullDereference): no error returns
}

const sf_link *link_of(const sf_game_entity *entity) {
    return changeable_link_of(entity);
}

void SV_LocateGameData(sf_game_entity *entities, int32_t count, int32_t entity_size, void *clients,
                       int32_t client_size) {
    (void)clients, (void)client_size;
    game_table = (GameTable){(char *)entities, count, entity_size};
}

// An entity goes on naming its old sector, so that unlinking it later gives a warning.
void SV_ClearWorld(void) {
    for (int32_t number = 0; !world.sector_count && number < SF_MAX_ENTITIES; number++)
        links[number].sector = ABSENT;
    sf_box bounds;
    CM_ModelBounds(CM_InlineModel(0), bounds.mins, bounds.maxs);
    clear_sectors(&world, &bounds);
}

void SV_LinkEntity(sf_game_entity *entity) {
    sf_link *link = changeable_link_of(entity);
    require_sectors();
    link->linked = entity->linked;
    link->link_count = entity->link_count;
    const sf_entity shape = shape_of(entity);
    link_entity(&engine_console, &map_leafs, sv.state, &world, &shape);
    entity->solid = link->solid;
    entity->linked = link->linked;
    entity->link_count = link->link_count;
    memcpy(entity->absmin, link->absmin, sizeof entity->absmin);
    memcpy(entity->absmax, link->absmax, sizeof entity->absmax);
}

void SV_UnlinkEntity(sf_game_entity *entity) {
    link_of(entity);
    entity->linked = 0;
    if (world.sector_count)
        unlink_entity(&engine_console, &world, entity->number);
}

// The bounds are the game's as they are now, in the slot that has the linked number.
int32_t SV_AreaEntities(const float *mins, const float *maxs, int32_t *numbers, int32_t capacity) {
    require_sectors();
    AreaQuery query = {.console = &engine_console,
                       .world = &world,
                       .bounds = (const char *)game_entity(0) + offsetof(sf_game_entity, absmin),
                       .stride = game_table.entity_size,
                       .mins = mins,
                       .maxs = maxs,
                       .found = numbers,
                       .capacity = capacity};
    query_sector(&query, 0);
    return query.count;
}
