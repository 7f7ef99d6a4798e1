#include "packs/urt/map/probe.h"

#include "packs/urt/map/aim.h"

enum {
    POINT = EVENT_FIRST_OWN,
    LEAF,
    PVS,
    CONNECTED,
    AREA_BITS,
    IN_PVS,
    MODEL,
    BOUNDS,
    COUNT,
};

static bool observe_result(MapSide *side, bool has_returned, uint32_t event) {
    if (has_returned)
        map_side_take_result(side, observe(side->seen, event, 1));
    return has_returned;
}

static bool probe_leaf(MapSide *side, uint32_t leaf) {
    if (!MAP_CALL(side, CM_LeafCluster, leaf))
        return false;
    uint32_t *event = observe(side->seen, LEAF, 2);
    map_side_take_result(side, event);
    event[1] = PATTERN_WORD;
    if (!MAP_CALL(side, CM_LeafArea, leaf))
        return false;
    map_side_take_result(side, event + 1);
    return true;
}

// Its callers read a bit for each cluster.
static bool probe_pvs(MapSide *side, uint32_t cluster) {
    if (!MAP_CALL(side, CM_ClusterPVS, cluster))
        return false;
    int64_t size = ((int64_t)map_file_clusters(&side->supplies.file) + 7) / 8;
    uint32_t *event = sf_observe_begin(side->seen, PVS);
    map_side_append_bytes(side, CLAMP(size, 0, BSP_MAX_LEAFS / 8));
    sf_observe_end(side->seen, event);
    return true;
}

static bool probe_area_bits(MapSide *side, uint32_t area, const Probe *probe) {
    Record bits = side->outputs[0];
    for (size_t i = 0; i < PROBE_OUTPUT_WORDS; i++)
        record_put_word(bits, 4 * i, probe->other);
    if (!MAP_CALL(side, CM_WriteAreaBits, bits.address, area))
        return false;
    uint32_t *event = observe(side->seen, AREA_BITS, 1 + PROBE_OUTPUT_WORDS);
    map_side_take_result(side, event);
    map_side_take(side, event + 1, bits, 0, PROBE_OUTPUT_WORDS);
    return true;
}

// Those of the temporary model are its last box's, so that is made first.
static bool probe_bounds(MapSide *side, uint32_t handle, const Probe *probe) {
    Record box = side->outputs[0];
    if (handle == SF_BOX_MODEL && probe->kind == PROBE_BOUNDS &&
        !MAP_CALL(side, CM_TempBoxModel, map_side_address(side, probe->point),
                  map_side_address(side, probe->other_point), false))
        return false;
    record_fill(box, 0, PATTERN_BYTE, sizeof(sf_box));
    if (!MAP_CALL(side, CM_ModelBounds, handle, box.address, box.address + offsetof(sf_box, maxs)))
        return false;
    map_side_take(side, observe(side->seen, BOUNDS, sizeof(sf_box) / 4), box, 0,
                  sizeof(sf_box) / 4);
    return true;
}

bool probe_run(MapSide *side, const Probe *probe, uint32_t shift) {
    uint32_t number = probe->number + shift, other = probe->other + shift;
    uint64_t point = map_side_address(side, probe->point);
    switch ((ProbeKind)probe->kind) {
    case PROBE_POINT:
        return observe_result(side, MAP_CALL(side, CM_PointLeafnum, point), POINT) &&
               probe_leaf(side, (uint32_t)side->result);
    case PROBE_PVS:
        return probe_pvs(side, number);
    case PROBE_PORTAL:
        return MAP_CALL(side, CM_AdjustAreaPortalState, number, other, (uint32_t)probe->open);
    case PROBE_CONNECTED:
        return observe_result(side, MAP_CALL(side, CM_AreasConnected, number, other), CONNECTED);
    case PROBE_AREA_BITS:
        return probe_area_bits(side, number, probe);
    case PROBE_IN_PVS:
        return observe_result(
            side, MAP_CALL(side, SV_inPVS, point, map_side_address(side, probe->other_point)),
            IN_PVS);
    case PROBE_LEAF:
        return probe_leaf(side, number);
    case PROBE_MODEL:
        return observe_result(side, MAP_CALL(side, CM_InlineModel, number), MODEL) &&
               probe_bounds(side, (uint32_t)side->result, probe);
    case PROBE_BOUNDS:
        return probe_bounds(side, number, probe);
    case PROBE_CLUSTER_COUNT:
        return observe_result(side, MAP_CALL(side, CM_NumClusters, 0), COUNT);
    default:
        return observe_result(side, MAP_CALL(side, CM_NumInlineModels, 0), COUNT);
    }
}

// Now and then just outside.
static int32_t aim_number(Random *random, int32_t count) {
    return count > 0 && !random_one_in(random, 64) ? (int32_t)random_below(random, count)
           : random_one_in(random, 2)              ? -1
                                                   : count;
}

// Closing a portal that is not open is an error, which ends the case.
static void aim_portal(Random *random, const Probe *earlier, Probe *probe) {
    const Probe *opened = earlier + random_below(random, probe - earlier + 1);
    if (opened != probe && opened->kind == PROBE_PORTAL && random_one_in(random, 2))
        *probe = (Probe){PROBE_PORTAL, opened->other, opened->number, !opened->open};
    else
        probe->open = !random_one_in(random, 32);
}

static ProbeKind aim_kind(Random *random, ProbeKind last) {
    ProbeKind kind = random_one_in(random, 4) ? PROBE_PORTAL : random_below(random, last + 1);
    // Much real code has no such function, and would decline nearly every case.
    bool is_optional = kind == PROBE_IN_PVS || kind == PROBE_CLUSTER_COUNT;
    return is_optional && !random_one_in(random, 4) ? PROBE_POINT : kind;
}

void probe_aim(Mutator *mutator, const MapPlan *plan, Probe *probes, uint32_t count,
               ProbeKind last) {
    Random *random = &mutator->random;
    MapCounts counts = map_counts(plan, &mutator->assets);
    for (Probe *probe = probes; probe < probes + count; probe++) {
        ProbeKind kind = aim_kind(random, last);
        int32_t range = kind == PROBE_PVS                             ? counts.clusters
                        : kind == PROBE_LEAF                          ? counts.leafs
                        : kind == PROBE_MODEL || kind == PROBE_BOUNDS ? counts.models
                                                                      : counts.areas;
        *probe = (Probe){kind, aim_number(random, range)};
        if (kind == PROBE_PORTAL || kind == PROBE_CONNECTED)
            probe->other = aim_number(random, range);
        if (kind == PROBE_PORTAL)
            aim_portal(random, probes, probe);
        if (kind == PROBE_POINT || kind == PROBE_IN_PVS)
            aim_point(mutator, plan, probe->point);
        if (kind == PROBE_IN_PVS)
            aim_point(mutator, plan, probe->other_point);
    }
}
