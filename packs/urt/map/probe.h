// One question about a map's leafs, clusters or areas, or one change of a portal.
#pragma once

#include "packs/urt/map/side.h"
#include "slicefuzz/mutator.h"

typedef enum {
    PROBE_POINT,     // the leaf of `point`, with its cluster and area
    PROBE_PVS,       // of cluster `number`
    PROBE_PORTAL,    // between areas `number` and `other`
    PROBE_CONNECTED, // likewise
    PROBE_AREA_BITS, // of area `number`, into words that start as `other`
    PROBE_IN_PVS,    // from `point` to `other_point`
    // Only in map-load:
    PROBE_LEAF,   // the cluster and area of leaf `number`
    PROBE_MODEL,  // the handle and bounds of model `number`
    PROBE_BOUNDS, // of handle `number`
    PROBE_CLUSTER_COUNT,
    PROBE_MODEL_COUNT,
} ProbeKind;

typedef struct {
    int32_t kind, number, other, open;
    float point[3], other_point[3];
} Probe;

#define VISIBILITY_PROBES "point", "pvs", "portal", "connected", "area-bits", "in-pvs"
#define PROBE_NUMBER HINTS(0, 0, 1, 1, 2, 3, -1)
#define PROBE_FIELDS(...)                                                                          \
    FIELDS({SCALAR(Probe, kind, INTEGER), NAMES(__VA_ARGS__)},                                     \
           {SCALAR(Probe, number, INTEGER), PROBE_NUMBER},                                         \
           {SCALAR(Probe, other, INTEGER), PROBE_NUMBER},                                          \
           {SCALAR(Probe, open, INTEGER), HINTS(1, 1, 0, 0x100)}, {ARRAY(Probe, point, FLOAT)},    \
           {ARRAY(Probe, other_point, FLOAT)})

enum { PROBE_OUTPUT_WORDS = 16 };

// clang-format off
#define PROBE_EVENTS                                                                               \
    {"point", FIELDS({"leaf", FIELD_INTEGER}), "leafs", .is_output = true},                        \
    {"leaf", FIELDS({"cluster", FIELD_INTEGER}, {"area", FIELD_INTEGER}), "leafs",                 \
     .is_output = true},                                                                           \
    {"pvs", FIELDS({"row", FIELD_TEXT, .has_nuls = true}), "clusters", .is_output = true},         \
    {"connected", FIELDS({"result", FIELD_INTEGER}), "areas", .is_output = true},                  \
    {"area_bits", FIELDS({"size", FIELD_INTEGER},                                                  \
                         {"bits", FIELD_WORD, .repeat = PROBE_OUTPUT_WORDS}), "areas",             \
     .is_output = true},                                                                           \
    {"in_pvs", FIELDS({"result", FIELD_INTEGER}), "sight", .is_output = true},                     \
    {"model", FIELDS({"handle", FIELD_INTEGER}), "models", .is_output = true},                     \
    {"bounds", FIELDS({"mins", FIELD_RESULT, .repeat = 3}, {"maxs", FIELD_RESULT, .repeat = 3}),   \
     "models", .is_output = true},                                                                 \
    {"count", FIELDS({"result", FIELD_INTEGER}), "counts", .is_output = true}
// clang-format on
enum { PROBE_EVENT_COUNT = 9 };

// The target's own events start with PROBE_EVENTS, and its first output has PROBE_OUTPUT_WORDS.
// `shift` is added to both numbers. Returns whether the case goes on.
bool probe_run(MapSide *side, const Probe *probe, uint32_t shift);

// Makes a new one, of a kind up to `last`, mostly with numbers that the map has.
void probe_aim(Mutator *mutator, const MapPlan *plan, Probe *probes, uint32_t count,
               ProbeKind last);
