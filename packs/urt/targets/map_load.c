// CM_LoadMap, on sound and damaged files. What it has built shows through the public queries.
#include "packs/urt/map/aim.h"
#include "packs/urt/map/picture.h"
#include "packs/urt/map/probe.h"

enum { MAX_LOADS = 3, MAX_PROBES = 64 };

typedef struct {
    int32_t name; // a FileName
    int32_t is_client, is_missing;
} Load;

typedef struct {
    MapPlan map;
    MapCvars cvars;
    MapDamage damage;
    LIST(Load, MAX_LOADS) loads;
    LIST(Probe, MAX_PROBES) probes;
    LIST(TraceQuery, MAX_TRACE_QUERIES) queries;
} Case;

static const Field load_fields[] = {
    {SCALAR(Load, name, INTEGER), NAMES("usual", "other", "long", "empty", "null"),
     .rarely_set = true},
    {SCALAR(Load, is_client, INTEGER), HINTS(0, 1, 0x100)},
    {SCALAR(Load, is_missing, INTEGER), .max = 1, .rarely_set = true},
    {0},
};

static const Field fields[] = {
    MAP_CASE_FIELDS,
    {SCALAR(Case, damage, RECORD), .members = map_damage_fields},
    {LIST_OF(Case, loads, RECORD), .least = 1, COUNTS(1, 1, 2), .members = load_fields},
    {LIST_OF(Case, probes, RECORD),
     .members = PROBE_FIELDS(VISIBILITY_PROBES, "leaf", "model", "bounds", "cluster-count",
                             "model-count")},
    {LIST_OF(Case, queries, RECORD), .members = trace_query_fields},
    MAP_BULK_FIELD,
    {0},
};

enum { FIRST_TRACE_EVENT = EVENT_FIRST_OWN + PROBE_EVENT_COUNT };
enum { LOADED = FIRST_TRACE_EVENT + TRACE_EVENT_COUNT, ENTITIES };

static const EventType events[] = {
    PROBE_EVENTS,
    TRACE_EVENTS,
    {"load",
     FIELDS({"checksum", FIELD_WORD, .concern = "checksum"}, {"reads", FIELD_INTEGER},
            {"frees", FIELD_INTEGER}, {"file", FIELD_TEXT}),
     "file", .is_output = true},
    {"entities", FIELDS({"text", FIELD_TEXT}), "entities", .is_output = true},
    {0},
};

static void aim(void *input, Mutator *mutator) {
    Case *c = input;
    Random *random = &mutator->random;
    if (!map_of(&mutator->assets) && !random_one_in(random, 4))
        aim_map(mutator, &c->map);
    if (random_one_in(random, 6))
        aim_damage(mutator, &c->map, &c->damage);
    else if (!random_one_in(random, 8))
        c->damage.changes.count = 0;
    c->probes.count = random_below(random, 12);
    probe_aim(mutator, &c->map, c->probes.items, c->probes.count, PROBE_MODEL_COUNT);
    c->queries.count = map_of(&mutator->assets) ? MAX_TRACE_QUERIES : random_below(random, 32);
    aim_traces(mutator, &c->map, c->queries.items, c->queries.count);
}

// Patches are most of the loader, and what it makes of one shows only in traces that meet it.
static void renew(void *input, Mutator *mutator) {
    Case *c = input;
    Random *random = &mutator->random;
    if (map_of(&mutator->assets) || random_one_in(random, 2))
        return;
    if (random_one_in(random, 2)) {
        aim_patch(mutator, &c->map);
        c->cvars = (MapCvars){0};
        c->damage.changes.count = c->probes.count = 0;
        c->loads.count = 1;
        c->loads.items[0] = (Load){0};
    }
    if (c->map.surfaces.count && !c->damage.changes.count) {
        c->queries.count = MAX_TRACE_QUERIES >> random_below(random, 2);
        aim_traces(mutator, &c->map, c->queries.items, c->queries.count);
    }
}

static void thin(void *input, Random *random) {
    Case *c = input;
    if (!random_one_in(random, 4))
        c->loads.count = 1;
    map_plan_thin(input, random);
}

static void enlarge(void *input, Mutator *mutator) {
    Case *c = input;
    aim(input, mutator);
    map_plan_thin(input, &mutator->random);
    map_plan_enlarge(
        &c->map, mutator,
        BULK_MEMBERS(BULK_OF_TREE, BULK_OF_SOLIDS, BULK_OF_VISIBILITY, "entity_bytes"));
    probe_aim(mutator, &c->map, c->probes.items, c->probes.count, PROBE_MODEL_COUNT);
}

static bool replace_made_nans(void *input, const Assets *assets, float number) {
    Case *c = input;
    bool has_overflow = map_plan_replace_overflows(input, assets, number);
    return map_damage_replace_nans(&c->map, assets, &c->damage, number) || has_overflow;
}

static bool load(MapSide *side, const Load *call, MapFile file) {
    Supplies *supplies = &side->supplies;
    supplies->file = call->is_missing ? (MapFile){0} : file;
    if (!map_side_load(side, supplies_name(supplies, call->name), call->is_client))
        return false;
    supplies->file = file;
    Observation *seen = side->seen;
    uint32_t *event = sf_observe_begin(seen, LOADED);
    map_side_take(side, seen->words + seen->used++, supplies->checksum, 0, 1);
    sf_observe_append_word(seen, supplies->reads);
    sf_observe_append_word(seen, supplies->frees);
    sf_observe_append_text(seen, supplies->name_read, strlen(supplies->name_read));
    sf_observe_end(seen, event);
    return true;
}

static bool probe_each(MapSide *side, ProbeKind kind, Lump lump) {
    uint32_t count = map_file_count(&side->supplies.file, lump);
    for (uint32_t number = 0; number < count; number++)
        if (!probe_run(side, &(Probe){kind, (int32_t)number}, 0))
            return false;
    return true;
}

static bool list_contents(MapSide *side) {
    if (!MAP_CALL(side, CM_EntityString, 0))
        return false;
    uint32_t *event = sf_observe_begin(side->seen, ENTITIES);
    map_side_append_text(side);
    sf_observe_end(side->seen, event);
    return probe_each(side, PROBE_LEAF, LUMP_LEAFS) && probe_each(side, PROBE_MODEL, LUMP_MODELS);
}

static void play(MapSide *side, const void *input) {
    const Case *c = input;
    const MapFile *given = map_side_give_file(side, &c->damage);
    if (!given)
        return;
    const MapFile file = *given;
    for (uint32_t i = 0; i < c->loads.count; i++)
        if (!load(side, &c->loads.items[i], file))
            return;
    if (!list_contents(side))
        return;
    for (uint32_t i = 0; i < c->probes.count && probe_run(side, &c->probes.items[i], 0); i++) {
    }
    trace_queries_run(side, c->queries.items, c->queries.count, &(Loop){0}, side->outputs[1],
                      FIRST_TRACE_EVENT);
}

static void draw(Picture *picture, const Divergence *divergence) {
    const Case *c = divergence->input;
    picture_of_queries(picture, divergence, &c->damage, c->queries.items, c->queries.count,
                       &(Loop){0}, FIRST_TRACE_EVENT);
}

static const MapScript script = {
    play,
    .needs = SITES(SITE_CM_LeafCluster, SITE_CM_LeafArea, SITE_CM_EntityString, SITE_CM_InlineModel,
                   SITE_CM_ModelBounds, SITE_CM_BoxTrace),
    .slices = SITES(SITE_CM_LoadMap, SITE_CM_EntityString, SITE_CM_InlineModel, SITE_CM_ModelBounds,
                    SITE_CM_NumClusters, SITE_CM_NumInlineModels),
    .left_out = SITES(SITE_Q_strncpyz),
    .outputs = {{"answer", sizeof(uint32_t[PROBE_OUTPUT_WORDS])}, {"trace", sizeof(sf_trace)}},
    .loads_map = true,
};

static bool prepare(Original *original, GError **error) {
    return map_side_prepare(original, &script, error);
}

static bool open_port(PortSide *port, GError **error) {
    return map_side_open_port(port, &script, error);
}

const Target map_load_target = {
    .name = "map-load",
    .summary = "CM_LoadMap on sound and damaged files, and what the queries then return",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "loading",
    .constrain = map_plan_constrain,
    .replace_made_nans = replace_made_nans,
    .aim = aim,
    .renew = renew,
    .enlarge = enlarge,
    .thin = thin,
    .sweep = "map.brushes=0..1 map.brushes.listing=touching map.splits=0..1 damage.changes=1 "
             "damage.changes.part=size,offset,version damage.changes.adds=0,1 "
             "damage.changes.value=-4,0,1,4 loads.name=usual",
    .draw = draw,
    .prepare = prepare,
    .port_function = "CM_LoadMap",
    .open_port = open_port,
    MAP_TARGET_HOOKS,
};
