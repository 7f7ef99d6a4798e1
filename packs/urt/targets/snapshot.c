// SV_AddEntitiesVisibleFromPoint, among linked entities and area portals that open and close.
#include "packs/urt/targets/snapshot.h"

#define AREA .rarely_set = true, HINTS(0, 1, 1, 2, 3, -1)

static const Field look_fields[] = {
    {ARRAY(SnapshotLook, origin, FLOAT)},
    {SCALAR(SnapshotLook, client, INTEGER), HINTS(0, 1, 2, 31, 32, -1)},
    {SCALAR(SnapshotLook, listed, INTEGER), .max = SF_MAX_ENTITIES, .rarely_set = true,
     HINTS(1, SF_MAX_ENTITIES - 2, SF_MAX_ENTITIES - 1, SF_MAX_ENTITIES)},
    {SCALAR(SnapshotLook, continues, INTEGER), .max = 1, .rarely_set = true},
    {SCALAR(SnapshotLook, is_portal, INTEGER), .max = 1},
    {0},
};

static const Field portal_fields[] = {
    {SCALAR(SnapshotPortal, area, INTEGER), AREA},
    {SCALAR(SnapshotPortal, other_area, INTEGER), AREA},
    {SCALAR(SnapshotPortal, open, INTEGER), HINTS(1, 1, 1, 0)},
    {0},
};

static const Field step_fields[] = {
    {SCALAR(SnapshotStep, kind, INTEGER), NAMES("look", "portal", "change"), HINTS(SNAPSHOT_LOOK)},
    {SCALAR(SnapshotStep, look, RECORD), .members = look_fields, .variant = 1 + SNAPSHOT_LOOK},
    {SCALAR(SnapshotStep, portal, RECORD), .members = portal_fields,
     .variant = 1 + SNAPSHOT_PORTAL},
    {SCALAR(SnapshotStep, change, RECORD), .members = game_change_fields,
     .variant = 1 + SNAPSHOT_CHANGE},
    {0},
};

static const Field fields[] = {
    GAME_CASE_FIELDS,
    {SCALAR(SnapshotCase, counter, INTEGER), .rarely_set = true, HINTS(-1, 255, 0xffff, INT32_MAX)},
    {LIST_OF(SnapshotCase, steps, RECORD), .members = step_fields},
    GAME_SCALE_FIELDS,
    {0},
};

enum { EVENT_FRAME = GAME_FIRST_FREE_EVENT, EVENT_VISIBLE, EVENT_RENUMBERED };
enum { FRAME_WORDS = offsetof(sf_frame, unused) / 4 };

static const EventType events[] = {
    GAME_EVENT,
    {"frame",
     FIELDS({"area_byte_count", FIELD_INTEGER},
            {"area_bits", FIELD_WORD, .repeat = FRAME_WORDS - 1}),
     "visibility", .is_output = true},
    {"visible", FIELDS({"entities", FIELD_INTEGER, ANY_COUNT}, {"count", FIELD_INTEGER}),
     "visibility", .is_output = true},
    {"renumbered", FIELDS({"slot", FIELD_INTEGER}, {"number", FIELD_INTEGER}), "visibility",
     .is_output = true},
    {0},
};

static const char *constrain(void *input) {
    SnapshotCase *c = input;
    for (uint32_t i = 0; i < c->steps.count; i++)
        game_clear_unchosen(step_fields, &c->steps.items[i]);
    return game_constrain(input);
}

enum { OUTPUT_FRAME, OUTPUT_VISIBLE };

static void take_new_numbers(Game *game) {
    for (int32_t slot = 0; slot < game->slot_count; slot++) {
        Record entity = game_slot(game, slot);
        if (!memcmp(entity.bytes, entity.shadow, sizeof(int32_t)))
            continue;
        uint32_t *to = observe(game->side->seen, EVENT_RENUMBERED, 2);
        *to++ = slot;
        game_take(game, to, entity, offsetof(sf_game_entity, number), 1);
    }
}

static void start_snapshot(Game *game, uint32_t counter) {
    Record frame = game->side->outputs[OUTPUT_FRAME];
    record_put_word(game->server, offsetof(sf_server, snapshot_counter), counter);
    record_put_word(frame, offsetof(sf_frame, area_byte_count), PATTERN_WORD);
    record_fill(frame, offsetof(sf_frame, area_bits), 0, sizeof((sf_frame *)0)->area_bits);
}

// What it wrote before an error is compared too.
static bool look(Game *game, const SnapshotLook *from) {
    MapSide *side = game->side;
    Record frame = side->outputs[OUTPUT_FRAME], visible = side->outputs[OUTPUT_VISIBLE];
    record_put_word(frame, offsetof(sf_frame, client), from->client);
    record_put_word(visible, offsetof(sf_visible_entities, count), from->listed);
    bool has_returned =
        MAP_CALL(side, SV_AddEntitiesVisibleFromPoint, map_side_address(side, from->origin),
                 frame.address, visible.address, (uint32_t)from->is_portal);
    if (side->seen->outcome > OUTCOME_ERROR)
        return false;
    map_side_take(side, observe(side->seen, EVENT_FRAME, FRAME_WORDS), frame, 0, FRAME_WORDS);
    uint32_t *event = sf_observe_begin(side->seen, EVENT_VISIBLE);
    game_take_list(game, record_at(visible, offsetof(sf_visible_entities, numbers)));
    map_side_take(side, side->seen->words + side->seen->used++, visible, 0, 1);
    sf_observe_end(side->seen, event);
    take_new_numbers(game);
    return has_returned;
}

static bool take_step(Game *game, const SnapshotStep *step, uint32_t *counter) {
    const SnapshotPortal *portal = &step->portal;
    if (step->kind == SNAPSHOT_CHANGE)
        return game_change(game, &step->change);
    if (step->kind == SNAPSHOT_PORTAL)
        return MAP_CALL(game->side, CM_AdjustAreaPortalState, (uint32_t)portal->area,
                        (uint32_t)portal->other_area, (uint32_t)portal->open);
    if (!step->look.continues)
        start_snapshot(game, ++*counter);
    return look(game, &step->look);
}

static void play(MapSide *side, const void *input) {
    const SnapshotCase *c = input;
    Game game;
    uint32_t counter = c->counter;
    bool goes_on = game_start(&game, side, &c->game, 0);
    start_snapshot(&game, counter);
    const Loop *loop = &c->game.loop;
    for (uint32_t i = 0;
         goes_on && loop_has_room(side->seen) && i < loop_total(loop, c->steps.count); i++)
        goes_on =
            take_step(&game, &c->steps.items[loop_step(loop, c->steps.count, i).index], &counter);
    game_finish(&game);
}

static void enlarge(void *input, Mutator *mutator) {
    SnapshotCase *c = input;
    if (!c->steps.count || random_one_in(&mutator->random, 2))
        snapshot_aim(input, mutator);
    game_thin(input, &mutator->random);
    GameEntity *crowd = game_enlarge(&c->game, mutator, c->steps.count,
                                     BULK_MEMBERS(BULK_OF_TREE, BULK_OF_VISIBILITY));
    // Each portal then shows the next, and those of the case are seen only at that depth.
    if (crowd && c->steps.count && mutator->magnitude < 2 && random_one_in(&mutator->random, 3)) {
        crowd->flags = SF_FLAG_PORTAL;
        crowd->portal_range = 0;
        memcpy(crowd->portal_origin,
               c->steps.items[random_below(&mutator->random, c->steps.count)].look.origin,
               sizeof crowd->portal_origin);
    }
}

static const MapScript script = {
    .play = play,
    .needs = SITES(SITE_CM_AdjustAreaPortalState),
    .slices = SITES(SITE_SV_AddEntitiesVisibleFromPoint),
    .left_out = SITES(SITE_CM_PointLeafnum, SITE_CM_LeafArea, SITE_CM_LeafCluster,
                      SITE_CM_WriteAreaBits, SITE_CM_ClusterPVS, SITE_CM_AreasConnected),
    .outputs = {[OUTPUT_FRAME] = {"frame", sizeof(sf_frame)},
                [OUTPUT_VISIBLE] = {"visible", sizeof(sf_visible_entities)}},
};

static bool prepare(Original *original, GError **error) {
    const Site site = SITE_SV_AddEntitiesVisibleFromPoint;
    if (!engine_require_fit(engine_of(original), &site, 1, error) ||
        !game_prepare(original, &script, error))
        return false;
    if (engine_of(original)->takes_registers[site]) {
        original->parameters[0] = original_site(original, site);
        ((MapSide *)original->state)->functions[site] =
            sf_original_guest_function(original, "guest_add_visible");
    }
    return true;
}

static bool open_port(PortSide *port, GError **error) {
    return game_open_port(port, &script, error);
}

const Target snapshot_target = {
    .name = "snapshot",
    .summary = "SV_AddEntitiesVisibleFromPoint: which linked entities a client is told of",
    .fields = fields,
    .case_size = sizeof(SnapshotCase),
    .events = events,
    .concern = "visibility",
    .sweep = "map.splits=1 map.splits.axis=x map.splits.front.cluster=1 map.splits.front.area=0,1 "
             "map.visibility=1 map.visibility[]=1,3 state=2 entities=0..2 entities.slot=index "
             "entities.flags=0,1,2,0x20,0x40,0x100,0x800 entities.single_client=0,1 "
             "entities.origin=-8,8 entities.portal_origin=8 steps=1 steps.kind=look "
             "steps.look.origin=-8 steps.look.client=0,32 steps.change.action=move",
    .constrain = constrain,
    .aim = snapshot_aim,
    .enlarge = enlarge,
    .thin = game_thin,
    .prepare = prepare,
    .port_function = "SV_AddEntitiesVisibleFromPoint",
    .port_needs = (const char *const[]){GAME_PORT_NEEDS, NULL},
    .open_port = open_port,
    .replace_made_nans = map_plan_replace_overflows,
    MAP_TARGET_HOOKS,
};
