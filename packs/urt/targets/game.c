#include "packs/urt/targets/game.h"

#include "packs/urt/targets/slots.h"

// For a port that leaves `sv` undefined: more than any engine's server_t needs.
enum { SERVER_ROOM = 4 << 20 };

const Field game_entity_fields[] = {
    {SCALAR(GameEntity, slot, INTEGER), .max = SF_MAX_ENTITIES - 1, HINTS(0, 1, 2, 3, 4, 5)},
    {SCALAR(GameEntity, copies, INTEGER), .max = SF_MAX_ENTITIES - 1, .rarely_set = true,
     HINTS(1, 2, 3)},
    {SCALAR(GameEntity, misnumbered, INTEGER), .min = -SF_MAX_ENTITIES, .max = SF_MAX_ENTITIES,
     .rarely_set = true, HINTS(1, 1, -1, 2)},
    {SCALAR(GameEntity, flags, WORD),
     HINTS(0, 0, 0, SF_FLAG_CAPSULE, ~SF_FLAG_CAPSULE, SF_FLAG_NO_CLIENT, SF_FLAG_CLIENT_MASK,
           SF_FLAG_BROADCAST, SF_FLAG_PORTAL, SF_FLAG_SINGLE_CLIENT, SF_FLAG_NOT_SINGLE_CLIENT)},
    {SCALAR(GameEntity, brush_model, INTEGER), HINTS(0, 0, 0, 1, 0x100)},
    {SCALAR(GameEntity, box, RECORD), .members = box_fields},
    {ARRAY(GameEntity, origin, FLOAT)},
    {ARRAY(GameEntity, angles, FLOAT)},
    {SCALAR(GameEntity, contents, WORD), HINTS(1, 0x2000000, 0x2000000, -1, 2, 0)},
    {SCALAR(GameEntity, model, INTEGER), .rarely_set = true, HINTS(1, 1, 2, 3, -1)},
    {SCALAR(GameEntity, owner, INTEGER), HINTS(SF_NO_ENTITY, SF_NO_ENTITY, 0, 1, 2, 3, -1)},
    {SCALAR(GameEntity, single_client, INTEGER), HINTS(0, 1, 2, -1, INT32_MIN)},
    {SCALAR(GameEntity, portal_range, INTEGER), HINTS(0, 0, 64, -64, INT32_MIN)},
    {ARRAY(GameEntity, state_origin, FLOAT)},
    {ARRAY(GameEntity, portal_origin, FLOAT)},
    {0},
};

const Field game_change_fields[] = {
    {SCALAR(GameChange, action, INTEGER), NAMES("move", "drift", "unlink", "clear"),
     HINTS(CHANGE_MOVE, CHANGE_MOVE, CHANGE_DRIFT, CHANGE_UNLINK)},
    {SCALAR(GameChange, entity, INTEGER), .max = GAME_MAX_ENTITIES - 1},
    {ARRAY(GameChange, origin, FLOAT)},
    {0},
};

void game_clear_unchosen(const Field *fields, void *step) {
    for (const Field *field = fields; field->name; field++)
        if (!field_counts_in(field, step))
            memset((char *)step + field->offset, 0, field->size);
}

const char *game_constrain(GameCase *c) {
    const char *loop_rule = loop_constrain(&c->loop), *rule = map_plan_constrain(c);
    return rule ? rule : loop_rule;
}

bool game_prepare(Original *original, const MapScript *script, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, GAME_SITES, SITE_sv) ||
        !map_side_prepare(original, script, error))
        return false;
    Record server = sf_records_global(&original->records, "sv", original_site(original, SITE_sv),
                                      sizeof(sf_server), READ_ONLY);
    ((MapSide *)original->state)->state = g_memdup2(&server, sizeof server);
    return true;
}

bool game_open_port(PortSide *port, const MapScript *script, GError **error) {
    uint8_t *bytes = sf_port_variable(port, "sv", sizeof(sf_server), SERVER_ROOM, error);
    if (!bytes || !map_side_open_port(port, script, error))
        return false;
    Record server = {(uintptr_t)bytes, bytes, bytes, sizeof bytes};
    ((MapSide *)port->state)->state = g_memdup2(&server, sizeof server);
    return true;
}

static int32_t last_slot(const GameEntity *entity) {
    return MIN(entity->slot + entity->copies, SF_MAX_ENTITIES - 1);
}

// The table is only as long as the case needs, since it is cleared and checked for each.
static bool make_table(Game *game, int32_t least_slots) {
    MapSide *side = game->side;
    const GameCase *c = game->c;
    int32_t used = 0, named = MAX(least_slots, 1);
    for (const GameEntity *e = c->entities.items; e < c->entities.items + c->entities.count; e++) {
        used = MAX(used, last_slot(e) + 1);
        named = MAX(named, last_slot(e) + 1 + MAX(e->misnumbered, 0));
    }
    game->slot_count = MIN(named, SF_MAX_ENTITIES);
    game->entity_size = (int32_t)sizeof(sf_game_entity) + 4 * c->padding;
    int64_t size = (int64_t)game->slot_count * game->entity_size;
    Record shadow = supplies_allocate(&side->supplies, size);
    game->table = supplies_allocate(&side->supplies, size);
    game->table.shadow = shadow.bytes;
    if (!game->table.address) {
        supplies_give_up(side->seen);
        return false;
    }
    return MAP_CALL(side, SV_LocateGameData, game->table.address, (uint32_t)(used - c->uncounted),
                    (uint32_t)game->entity_size, 0, 0);
}

#define PUT(record, member, value)                                                                 \
    record_put(record, offsetof(sf_game_entity, member), &(value), sizeof(value))

// What the server has written there stays.
static void fill_slot(Game *game, int32_t slot, const GameEntity *entity) {
    Record record = game_slot(game, slot);
    int32_t number = slot + entity->misnumbered;
    PUT(record, number, number);
    PUT(record, flags, entity->flags);
    PUT(record, brush_model, entity->brush_model);
    PUT(record, mins, entity->box.mins);
    PUT(record, maxs, entity->box.maxs);
    PUT(record, origin, entity->origin);
    PUT(record, angles, entity->angles);
    PUT(record, contents, entity->contents);
    PUT(record, model, entity->model);
    PUT(record, owner, entity->owner);
    PUT(record, single_client, entity->single_client);
    PUT(record, portal_range, entity->portal_range);
    PUT(record, state_origin, entity->state_origin);
    PUT(record, portal_origin, entity->portal_origin);
}

uint32_t *game_take(Game *game, uint32_t *to, Record record, size_t offset, uint32_t count) {
    record_accept(record, offset, count * sizeof *to);
    return map_side_take(game->side, to, record, offset, count);
}

static bool link_or_unlink(Game *game, Site function, int32_t slot) {
    Record record = game_slot(game, slot);
    if (!map_side_call(game->side, function, &record.address, 1))
        return false;
    uint32_t *to = observe(game->side->seen, EVENT_ENTITY, 10);
    *to++ = slot;
    to = game_take(game, to, record, offsetof(sf_game_entity, solid), 1);
    to = game_take(game, to, record, offsetof(sf_game_entity, linked), 2);
    game_take(game, to, record, offsetof(sf_game_entity, absmin), 6);
    return true;
}

static bool clear_world(Game *game) {
    return MAP_CALL(game->side, SV_ClearWorld, 0);
}

bool game_start(Game *game, MapSide *side, const GameCase *c, int32_t least_slots) {
    *game = (Game){side, c, *(const Record *)side->state};
    record_put_word(game->server, offsetof(sf_server, state), c->state);
    if (!make_table(game, least_slots) || !clear_world(game))
        return false;
    for (const GameEntity *e = c->entities.items; e < c->entities.items + c->entities.count; e++)
        for (int32_t slot = e->slot; slot <= last_slot(e); slot++) {
            fill_slot(game, slot, e);
            if (!link_or_unlink(game, SITE_SV_LinkEntity, slot))
                return false;
        }
    return true;
}

bool game_change(Game *game, const GameChange *change) {
    const GameCase *c = game->c;
    if (change->action == CHANGE_CLEAR)
        return clear_world(game);
    if (!c->entities.count)
        return true;
    int32_t slot = c->entities.items[change->entity % c->entities.count].slot;
    if (change->action == CHANGE_UNLINK)
        return link_or_unlink(game, SITE_SV_UnlinkEntity, slot);
    PUT(game_slot(game, slot), origin, change->origin);
    return change->action == CHANGE_DRIFT || link_or_unlink(game, SITE_SV_LinkEntity, slot);
}

void game_finish(Game *game) {
    Record table = game->table;
    size_t size = (size_t)game->slot_count * game->entity_size, at = 0;
    if (game->side->seen->outcome != OUTCOME_RETURNED || !memcmp(table.bytes, table.shadow, size))
        return;
    while (table.bytes[at] == table.shadow[at])
        at++;
    sf_observe_stray_write(game->side->seen, "entities", (int32_t)at, table.bytes[at]);
}

void game_take_list(Game *game, Record list) {
    MapSide *side = game->side;
    if (side->original)
        slots_take(side->original, list, SF_MAX_ENTITIES);
    else
        slots_take_from_port(side->seen, (int32_t *)list.bytes, SF_MAX_ENTITIES);
}
