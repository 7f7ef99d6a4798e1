// SV_Trace and SV_PointContents, among entities that are linked, moved and unlinked.
#include "packs/urt/targets/server_trace.h"

#include "packs/urt/map/trace_query.h"

#include <math.h>

enum { USUAL_PASSES = 32 };

#define ENTITY_NUMBERS HINTS(SF_NO_ENTITY, SF_NO_ENTITY, 0, 1, 2, 3, 4)

// The engine reads the pass entity's record without a check, so the number must be one.
static const Field move_fields[] = {
    {ARRAY(ServerMove, start, FLOAT)},
    {ARRAY(ServerMove, end, FLOAT)},
    {SCALAR(ServerMove, box, RECORD), .members = box_fields},
    {SCALAR(ServerMove, null_box, INTEGER), NAMES("neither", "mins", "maxs", "both"),
     HINTS(NULL_NEITHER)},
    {SCALAR(ServerMove, pass, INTEGER), .max = SF_MAX_ENTITIES - 1, ENTITY_NUMBERS},
    {SCALAR(ServerMove, mask, WORD), HINTS(-1, -1, 1, 2, 0x2000000, 0)},
    {SCALAR(ServerMove, capsule, INTEGER), HINTS(0, 0, 1, 0x100)},
    {0},
};

static const Field point_fields[] = {
    {ARRAY(ServerPoint, point, FLOAT)},
    {SCALAR(ServerPoint, pass, INTEGER), ENTITY_NUMBERS},
    {0},
};

static const Field step_fields[] = {
    {SCALAR(ServerStep, kind, INTEGER), NAMES("trace", "contents", "change")},
    {SCALAR(ServerStep, trace, RECORD), .members = move_fields, .variant = 1 + SERVER_TRACE},
    {SCALAR(ServerStep, contents, RECORD), .members = point_fields, .variant = 1 + SERVER_CONTENTS},
    {SCALAR(ServerStep, change, RECORD), .members = game_change_fields,
     .variant = 1 + SERVER_CHANGE},
    {0},
};

static const Field fields[] = {
    GAME_CASE_FIELDS,
    {LIST_OF(ServerTraceCase, steps, RECORD), .members = step_fields},
    GAME_SCALE_FIELDS,
    {0},
};

enum { EVENT_CANDIDATES = GAME_FIRST_FREE_EVENT, EVENT_TRACE, EVENT_CONTENTS };

static const EventType events[] = {
    GAME_EVENT,
    {"candidates", FIELDS({"entities", FIELD_INTEGER, ANY_COUNT}, {"count", FIELD_INTEGER}),
     "candidates", .is_output = true},
    TRACE_EVENTS,
    {0},
};

static const char *constrain(void *input) {
    ServerTraceCase *c = input;
    for (uint32_t i = 0; i < c->steps.count; i++)
        game_clear_unchosen(step_fields, &c->steps.items[i]);
    return game_constrain(input);
}

enum { OUTPUT_TRACE, OUTPUT_CANDIDATES, OUTPUT_BOX };

// The engine's box, or up to two units more. Sums of whole numbers are exact in any rounding mode.
static sf_box box_around(const ServerMove *move) {
    sf_box box;
    for (int axis = 0; axis < 3; axis++) {
        float start = move->start[axis], end = move->end[axis];
        float low = move->null_box & NULL_MINS ? 0 : move->box.mins[axis];
        float high = move->null_box & NULL_MAXS ? 0 : move->box.maxs[axis];
        box.mins[axis] = floorf(MIN(start, end)) + floorf(low) - GAME_BOX_PADDING;
        box.maxs[axis] = ceilf(MAX(start, end)) + ceilf(high) + GAME_BOX_PADDING;
    }
    return box;
}

static bool list_candidates(Game *game, const sf_box *box) {
    MapSide *side = game->side;
    Record list = side->outputs[OUTPUT_CANDIDATES], given = side->outputs[OUTPUT_BOX];
    record_put(given, 0, box, sizeof *box);
    if (!MAP_CALL(side, SV_AreaEntities, given.address, given.address + offsetof(sf_box, maxs),
                  list.address, SF_MAX_ENTITIES))
        return false;
    uint32_t *event = sf_observe_begin(side->seen, EVENT_CANDIDATES);
    game_take_list(game, list);
    map_side_take_result(side, side->seen->words + side->seen->used++);
    sf_observe_end(side->seen, event);
    return true;
}

static bool trace(Game *game, const ServerMove *move) {
    enum { WORDS = sizeof(sf_trace) / 4 };
    MapSide *side = game->side;
    Record result = side->outputs[OUTPUT_TRACE];
    uint64_t mins = move->null_box & NULL_MINS ? 0 : map_side_address(side, move->box.mins);
    uint64_t maxs = move->null_box & NULL_MAXS ? 0 : map_side_address(side, move->box.maxs);
    const sf_box around = box_around(move);
    record_fill(result, 0, PATTERN_BYTE, sizeof(sf_trace));
    if (!list_candidates(game, &around) ||
        !MAP_CALL(side, SV_Trace, result.address, map_side_address(side, move->start), mins, maxs,
                  map_side_address(side, move->end), (uint32_t)move->pass, (uint32_t)move->mask,
                  (uint32_t)move->capsule)) {
        record_accept(result, 0, sizeof(sf_trace)); // a trace that ends in an error has no result
        return false;
    }
    map_side_take(side, observe(side->seen, EVENT_TRACE, WORDS), result, 0, WORDS);
    return true;
}

static bool test_contents(Game *game, const ServerPoint *at) {
    MapSide *side = game->side;
    const float *point = at->point;
    const sf_box box = {{point[0], point[1], point[2]}, {point[0], point[1], point[2]}};
    if (!list_candidates(game, &box) ||
        !MAP_CALL(side, SV_PointContents, map_side_address(side, point), (uint32_t)at->pass))
        return false;
    map_side_take_result(side, observe(side->seen, EVENT_CONTENTS, 1));
    return true;
}

static bool take_step(Game *game, const ServerStep *step) {
    if (step->kind == SERVER_TRACE)
        return trace(game, &step->trace);
    return step->kind == SERVER_CONTENTS ? test_contents(game, &step->contents)
                                         : game_change(game, &step->change);
}

static void play(MapSide *side, const void *input) {
    const ServerTraceCase *c = input;
    const ServerStep *steps = c->steps.items, *end = steps + c->steps.count;
    int32_t passed_slots = 0;
    for (const ServerStep *step = steps; step < end; step++)
        if (step->kind == SERVER_TRACE && step->trace.pass != SF_NO_ENTITY)
            passed_slots = MAX(passed_slots, step->trace.pass + 1);
    Game game;
    bool goes_on = game_start(&game, side, &c->game, passed_slots);
    const Loop *loop = &c->game.loop;
    for (uint32_t i = 0;
         goes_on && loop_has_room(side->seen) && i < loop_total(loop, c->steps.count); i++)
        goes_on = take_step(&game, &steps[loop_step(loop, c->steps.count, i).index]);
    game_finish(&game);
}

// A high pass entity makes the table long.
static void thin(void *input, Random *random) {
    ServerTraceCase *c = input;
    game_thin(input, random);
    for (ServerStep *step = c->steps.items; step < c->steps.items + c->steps.count; step++)
        if (step->trace.pass >= USUAL_PASSES && step->trace.pass != SF_NO_ENTITY &&
            !random_one_in(random, 4))
            step->trace.pass = SF_NO_ENTITY;
}

static void enlarge(void *input, Mutator *mutator) {
    ServerTraceCase *c = input;
    if (!c->steps.count || random_one_in(&mutator->random, 2))
        server_trace_aim(input, mutator);
    thin(input, &mutator->random);
    game_enlarge(&c->game, mutator, c->steps.count,
                 BULK_MEMBERS(BULK_OF_TREE, "brushes", "far_brushes"));
}

static void draw(Picture *picture, const Divergence *divergence) {
    server_trace_draw(picture, divergence, EVENT_TRACE);
}

static const MapScript script = {
    .play = play,
    .needs = SITES(SITE_SV_Trace, SITE_SV_PointContents, SITE_SV_AreaEntities),
    .slices = SITES(SITE_SV_Trace, SITE_SV_PointContents),
    .left_out = SITES(SITE_CM_BoxTrace, SITE_CM_TransformedBoxTrace, SITE_CM_PointContents,
                      SITE_CM_TransformedPointContents, SITE_CM_InlineModel, SITE_CM_TempBoxModel),
    .outputs = {[OUTPUT_TRACE] = {"trace", sizeof(sf_trace)},
                [OUTPUT_CANDIDATES] = {"candidates", sizeof(int32_t[SF_MAX_ENTITIES])},
                [OUTPUT_BOX] = {"box", sizeof(sf_box)}},
};

static bool prepare(Original *original, GError **error) {
    return game_prepare(original, &script, error);
}

static bool open_port(PortSide *port, GError **error) {
    return game_open_port(port, &script, error);
}

const Target server_trace_target = {
    .name = "server-trace",
    .summary = "SV_Trace and SV_PointContents, in a map with linked entities",
    .fields = fields,
    .case_size = sizeof(ServerTraceCase),
    .events = events,
    .concern = "trace",
    .sweep = "entities=0..2 entities.slot=index entities.owner=0,1,1023 entities.contents=1 "
             "entities.box.mins=-8 entities.box.maxs=8 entities.origin=0,8 steps=1 "
             "steps.kind=trace,contents steps.trace.start=-32 steps.trace.end=32 "
             "steps.trace.box.mins=-1 steps.trace.box.maxs=1 steps.trace.null_box=neither,both "
             "steps.trace.pass=0,1,1023 steps.trace.mask=1 steps.contents.pass=0,1 "
             "steps.change.action=move",
    .constrain = constrain,
    .aim = server_trace_aim,
    .thin = thin,
    .enlarge = enlarge,
    .draw = draw,
    .prepare = prepare,
    .port_function = "SV_Trace",
    .port_needs = (const char *const[]){GAME_PORT_NEEDS, "SV_AreaEntities", NULL},
    .open_port = open_port,
    .replace_made_nans = map_plan_replace_overflows,
    MAP_TARGET_HOOKS,
};
