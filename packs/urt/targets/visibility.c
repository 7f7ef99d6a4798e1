// Which clusters see each other, and which areas are connected as portals open and close.
#include "packs/urt/map/aim.h"
#include "packs/urt/map/probe.h"

enum { MAX_STEPS = 256 };

typedef struct {
    MapPlan map;
    MapCvars cvars;
    LIST(Probe, MAX_STEPS) steps;
    Loop loop; // a thing is added to `number` and `other`
} Case;

static const Field fields[] = {
    MAP_CASE_FIELDS,
    {LIST_OF(Case, steps, RECORD), .members = PROBE_FIELDS(VISIBILITY_PROBES)},
    LOOP_FIELD(Case),
    MAP_BULK_FIELD,
    {0},
};

static const EventType events[] = {PROBE_EVENTS, {0}};

static void aim(void *input, Mutator *mutator) {
    Case *c = input;
    Random *random = &mutator->random;
    if (!map_of(&mutator->assets) && random_one_in(random, 2))
        aim_map(mutator, &c->map);
    c->steps.count = 1 + random_below(random, random_one_in(random, 8) ? MAX_STEPS : 24);
    probe_aim(mutator, &c->map, c->steps.items, c->steps.count, PROBE_IN_PVS);
}

// Nothing here can see a surface, and patches are most of the time that a map takes to load.
static void thin(void *input, Random *random) {
    Case *c = input;
    if (!random_one_in(random, 64))
        c->map.surfaces.count = 0;
    map_plan_thin(input, random);
}

// A loop opens one portal many times, or a chain of them through many areas.
static void enlarge(void *input, Mutator *mutator) {
    Case *c = input;
    Random *random = &mutator->random;
    c->steps.count = 1 + random_below(random, 24);
    // Each change of a portal floods all areas, so long chains are slow.
    bool may_chain = !mutator->magnitude || random_one_in(random, 32);
    if (random_one_in(random, 2))
        loop_draw(&c->loop, mutator, c->steps.count, may_chain ? PLAN_MAX_AREAS - 2 : 0);
    else
        map_plan_enlarge(&c->map, mutator, BULK_MEMBERS(BULK_OF_TREE, BULK_OF_VISIBILITY));
    if (c->loop.cycle && !map_of(&mutator->assets))
        c->map.bulk.last_area = c->loop.cycle;
    probe_aim(mutator, &c->map, c->steps.items, c->steps.count, PROBE_IN_PVS);
    if (c->loop.cycle || (c->loop.times && random_one_in(random, 2))) {
        c->loop.steps = c->loop.cycle ? 1 : c->loop.steps;
        c->steps.items[c->loop.first] = (Probe){PROBE_PORTAL, 0, 1, true};
    }
}

static const char *constrain(void *input) {
    const char *loop_rule = loop_constrain(&((Case *)input)->loop),
               *rule = map_plan_constrain(input);
    return rule ? rule : loop_rule;
}

static void play(MapSide *side, const void *input) {
    const Case *c = input;
    uint32_t total = loop_total(&c->loop, c->steps.count);
    for (uint32_t i = 0; i < total && loop_has_room(side->seen); i++) {
        LoopStep step = loop_step(&c->loop, c->steps.count, i);
        if (!probe_run(side, &c->steps.items[step.index], step.thing))
            return;
    }
}

static const MapScript script = {
    play,
    .needs = SITES(SITE_CM_PointLeafnum, SITE_CM_ClusterPVS, SITE_CM_AdjustAreaPortalState,
                   SITE_CM_AreasConnected, SITE_CM_LeafCluster, SITE_CM_LeafArea),
    .slices = SITES(SITE_CM_PointLeafnum, SITE_CM_ClusterPVS, SITE_CM_AdjustAreaPortalState,
                    SITE_CM_AreasConnected, SITE_CM_WriteAreaBits, SITE_SV_inPVS),
    .left_out = SITES(SITE_CM_LeafCluster, SITE_CM_LeafArea),
    .outputs = {{"area bits", sizeof(uint32_t[PROBE_OUTPUT_WORDS])}},
};

static bool prepare(Original *original, GError **error) {
    return map_side_prepare(original, &script, error);
}

static bool open_port(PortSide *port, GError **error) {
    return map_side_open_port(port, &script, error);
}

const Target visibility_target = {
    .name = "visibility",
    .summary = "CM_ClusterPVS, SV_inPVS and connected areas, as portals open and close",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "areas",
    .constrain = constrain,
    .aim = aim,
    .thin = thin,
    .enlarge = enlarge,
    .sweep = "map.splits=1 map.splits.front.area=2 map.splits.front.cluster=1 steps=0..3 "
             "steps.kind=portal,area-bits steps.number=0..2 steps.other=0,1 steps.open=0,1",
    .prepare = prepare,
    .port_function = "CM_ClusterPVS",
    .port_needs = (const char *const[]){"CM_LoadMap", NULL},
    .open_port = open_port,
    .replace_made_nans = map_plan_replace_overflows,
    MAP_TARGET_HOOKS,
};
