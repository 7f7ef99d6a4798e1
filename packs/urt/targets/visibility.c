// Which clusters see each other, and which areas are connected as portals open and close.
#include "packs/urt/map/aim.h"
#include "packs/urt/map/probe.h"

enum { MAX_STEPS = 256 };

typedef struct {
    MapPlan map;
    MapCvars cvars;
    LIST(Probe, MAX_STEPS) steps;
} Case;

static const Field fields[] = {
    MAP_CASE_FIELDS,
    {LIST_OF(Case, steps, RECORD), .members = PROBE_FIELDS(VISIBILITY_PROBES)},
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

static void play(MapSide *side, const void *input) {
    const Case *c = input;
    for (uint32_t i = 0; i < c->steps.count && probe_run(side, &c->steps.items[i]); i++) {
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
    .constrain = map_plan_constrain,
    .aim = aim,
    .thin = thin,
    .sweep = "map.splits=1 map.splits.front.area=2 map.splits.front.cluster=1 steps=0..3 "
             "steps.kind=portal,area-bits steps.number=0..2 steps.other=0,1 steps.open=0,1",
    .prepare = prepare,
    .port_function = "CM_ClusterPVS",
    .port_needs = (const char *const[]){"CM_LoadMap", NULL},
    .open_port = open_port,
    .replace_made_nans = map_plan_replace_overflows,
    MAP_TARGET_HOOKS,
};
