// Either side of a map target. Both export the engine's own functions, which take only integers and
// pointers, so a target's script makes its calls in one way for both.
#pragma once

#include "packs/urt/map/plan.h"
#include "packs/urt/map/supplies.h"

enum { MAP_SIDE_MAX_OUTPUTS = 4 };

typedef struct MapSide MapSide;

// The start of each map target's case.
typedef struct {
    MapPlan map;
    MapCvars cvars;
} MapCase;

#define MAP_CASE_FIELDS                                                                            \
    {SCALAR(MapCase, map, RECORD), .members = map_plan_fields}, {                                  \
        SCALAR(MapCase, cvars, RECORD), .members = map_cvar_fields                                 \
    }

typedef struct {
    const char *name;
    size_t size;
} MapOutput;

// Each list of sites ends with SITE_COUNT.
#define SITES(...) ((const Site[]){__VA_ARGS__, SITE_COUNT})

typedef struct {
    // Runs a case. Unless it `loads_map`, the map is loaded by then.
    void (*play)(MapSide *side, const void *input);
    const Site *needs;    // an image without one of these does not apply
    const Site *slices;   // of those that the image has, the edges are counted
    const Site *left_out; // optional: callees of those, whose edges are not
    MapOutput outputs[MAP_SIDE_MAX_OUTPUTS];
    bool loads_map;
    bool only_reads; // a case leaves nothing that matters to the next, so a real map stays as it is
} MapScript;

struct MapSide {
    const MapScript *script;
    Original *original; // one of these two is set
    PortSide *port;
    Observation *seen;
    const Assets *assets;
    const uint8_t *input;
    uint64_t input_address;
    uint64_t functions[SITE_COUNT]; // 0 for one that this side lacks
    uint64_t result;                // of the last call
    Record outputs[MAP_SIDE_MAX_OUTPUTS];
    Supplies supplies;
    GByteArray *file;   // room for a generated or damaged map
    bool has_real_map;  // in its saved state
    bool needs_restore; // to that state
    unsigned cases;     // since then
    void *state;        // the target's own; freed with g_free
};

// For a target's prepare() and open_port(). Each sets its side's `state` to the MapSide.
bool map_side_prepare(Original *original, const MapScript *script, GError **error);
bool map_side_open_port(PortSide *port, const MapScript *script, GError **error);

// The rest of a Target's hooks for its sides and its map.
#define MAP_TARGET_HOOKS                                                                           \
    .has_undefined_cases = true, .has_nearby_assets = true, .effort = 20000,                       \
    .bind = map_plan_bind, .lacks = map_plan_lacks, .start = map_side_start,                       \
    .run_original = map_side_run_original, .close_original = map_side_close_original,              \
    .start_port = map_side_start_port, .run_port = map_side_run_port,                              \
    .close_port = map_side_close_port
bool map_side_start(Original *original, GError **error);
void map_side_run_original(Original *original, const void *input);
void map_side_close_original(void *side);
void map_side_start_port(PortSide *port);
void map_side_run_port(PortSide *port, const void *input);
void map_side_close_port(void *context);

// ---- For a script ----

// Returns whether the call returned; once one has not, later ones do nothing. The case is declined
// if the side lacks the function. Give integers as `uint32_t`.
bool map_side_call(MapSide *side, Site site, const uint64_t *arguments, size_t count);
#define MAP_CALL(side, function, ...)                                                              \
    map_side_call(side, SITE_##function, (const uint64_t[]){__VA_ARGS__},                          \
                  G_N_ELEMENTS(((const uint64_t[]){__VA_ARGS__})))

// Where the side can read a part of the case.
static inline uint64_t map_side_address(const MapSide *side, const void *part) {
    return side->input_address + ((const uint8_t *)part - side->input);
}

// Copies `count` words of an output to an event, and returns the place after them.
static inline uint32_t *map_side_take(MapSide *side, uint32_t *to, Record output, uint32_t offset,
                                      uint32_t count) {
    return side->original ? original_take(side->original, to, output, offset, count)
                          : put_words(to, output.bytes + offset, count);
}

// Puts the last call's 32-bit result in an event.
static inline void map_side_take_result(MapSide *side, uint32_t *to) {
    if (side->original)
        original_take_result(side->original, to);
    else
        *to = (uint32_t)side->result;
}

// Appends the text, or that many bytes as a text, at which the last result points. A bad pointer
// is the side's fault.
void map_side_append_text(MapSide *side);
void map_side_append_bytes(MapSide *side, size_t size);

// The bytes of the case's map, which last for the case. NULL, with the case ended, if it names a
// map that was not given. `damage` may be NULL.
const MapFile *map_side_give_file(MapSide *side, const MapDamage *damage);

// CM_LoadMap, of that file. `name` is an address, and the checksum goes to supplies.checksum.
bool map_side_load(MapSide *side, uint64_t name, int32_t is_client);
