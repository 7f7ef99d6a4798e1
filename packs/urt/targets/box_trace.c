// Traces and tests of contents, against a map's brushes and patches or a temporary model.
#include "packs/urt/map/aim.h"
#include "packs/urt/map/picture.h"
#include "packs/urt/map/side.h"

typedef struct {
    MapPlan map;
    MapCvars cvars;
    LIST(TraceQuery, MAX_TRACE_QUERIES) queries;
    Loop loop;
} Case;

static const Field fields[] = {
    MAP_CASE_FIELDS,
    {LIST_OF(Case, queries, RECORD), .members = trace_query_fields},
    LOOP_FIELD(Case),
    MAP_BULK_FIELD,
    {0},
};

static const EventType events[] = {TRACE_EVENTS, {0}};

static void aim(void *input, Mutator *mutator) {
    Case *c = input;
    Random *random = &mutator->random;
    if (map_of(&mutator->assets))
        return;
    if (random_one_in(random, 2))
        aim_map(mutator, &c->map);
    c->queries.count = 1 + random_below(random, 32);
    aim_traces(mutator, &c->map, c->queries.items, c->queries.count);
}

// A real map stays loaded, so its cases are only queries. A generated one takes as long to load as
// dozens of those, and a change to it leaves the old ones aimed at nothing. Some keep what was
// mutated.
static void renew(void *input, Mutator *mutator) {
    Case *c = input;
    Random *random = &mutator->random;
    bool is_real = map_of(&mutator->assets);
    if (random_one_in(random, is_real ? 16 : 2))
        return;
    if (!is_real && random_one_in(random, 2)) {
        aim_map(mutator, &c->map);
        c->cvars = random_one_in(random, 8) ? c->cvars : (MapCvars){0};
    }
    c->queries.count = is_real ? MAX_TRACE_QUERIES : MAX_TRACE_QUERIES >> random_below(random, 3);
    aim_traces(mutator, &c->map, c->queries.items, c->queries.count);
}

static void enlarge(void *input, Mutator *mutator) {
    Case *c = input;
    if (!c->queries.count || random_one_in(&mutator->random, 2))
        aim(input, mutator);
    if (random_one_in(&mutator->random, 2)) {
        map_plan_enlarge(&c->map, mutator, BULK_MEMBERS(BULK_OF_TREE, BULK_OF_SOLIDS));
        return;
    }
    loop_draw(&c->loop, mutator, c->queries.count, 0);
    // A solid remembers the last query that tried it, so most of the time these try none.
    for (int32_t i = 0; i < c->loop.steps && !random_one_in(&mutator->random, 4); i++) {
        c->queries.items[c->loop.first + i].call = QUERY_TRACE;
        c->queries.items[c->loop.first + i].against = AGAINST_BOX;
    }
}

static const char *constrain(void *input) {
    const char *loop_rule = loop_constrain(&((Case *)input)->loop),
               *rule = map_plan_constrain(input);
    return rule ? rule : loop_rule;
}

static void play(MapSide *side, const void *input) {
    const Case *c = input;
    trace_queries_run(side, c->queries.items, c->queries.count, &c->loop, side->outputs[0],
                      EVENT_FIRST_OWN);
}

static void draw(Picture *picture, const Divergence *divergence) {
    const Case *c = divergence->input;
    picture_of_queries(picture, divergence, NULL, c->queries.items, c->queries.count, &c->loop,
                       EVENT_FIRST_OWN);
}

static const MapScript script = {
    play,
    .needs = SITES(SITE_CM_BoxTrace, SITE_CM_TransformedBoxTrace, SITE_CM_TempBoxModel),
    .slices = SITES(SITE_CM_BoxTrace, SITE_CM_TransformedBoxTrace, SITE_CM_TempBoxModel,
                    SITE_CM_PointContents, SITE_CM_TransformedPointContents),
    .left_out = SITES(SITE_BoxOnPlaneSide),
    .outputs = {{"trace", sizeof(sf_trace)}},
    .only_reads = true,
};

static bool prepare(Original *original, GError **error) {
    return map_side_prepare(original, &script, error);
}

static bool open_port(PortSide *port, GError **error) {
    return map_side_open_port(port, &script, error);
}

const Target box_trace_target = {
    .name = "box-trace",
    .summary = "CM_BoxTrace, CM_TransformedBoxTrace and point contents: brushes and patches",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "trace",
    .constrain = constrain,
    .aim = aim,
    .renew = renew,
    .enlarge = enlarge,
    .thin = map_plan_thin,
    .sweep = "map.brushes=1 map.brushes.box.mins=-8 map.brushes.box.maxs=8 map.brushes.contents=1 "
             "map.brushes.listing=touching queries=1 queries.call=trace "
             "queries.start=-9,-8.25,0,12 queries.end=-8,4,9 queries.box.mins=-1 "
             "queries.box.maxs=1 queries.null_box=neither,both queries.mask=1 queries.capsule=0,1 "
             "queries.against=model",
    .draw = draw,
    .prepare = prepare,
    .port_function = "CM_BoxTrace",
    .port_needs = (const char *const[]){"CM_LoadMap", NULL},
    .open_port = open_port,
    .replace_made_nans = map_plan_replace_overflows,
    MAP_TARGET_HOOKS,
};
