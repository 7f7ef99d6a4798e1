// SPDX-License-Identifier: MIT
// The port interface: what a reimplementation exports so that slicefuzz can judge it.
//
// A port is a shared library. It defines slicefuzz_port_version(), and one function for each target
// that it covers; leave out the rest. Keep no state between calls.
//
// Outputs arrive filled with a pattern or with the case's start values. Write only what the engine
// writes, since an unwritten slot is compared too. Pointers last until the call returns. Call the
// services in the engine's order, each with its `context`: the requests are compared.
#ifndef SLICEFUZZ_PORT_H
#define SLICEFUZZ_PORT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Raised when a declaration changes. A new target does not raise it.
#define SLICEFUZZ_PORT_VERSION 1

// Returns SLICEFUZZ_PORT_VERSION.
uint32_t slicefuzz_port_version(void);

// ---- Giving up on a case ----

// slicefuzz provides these two as it loads the port. Each returns: return from the case at once.
// NOLINTBEGIN(readability-redundant-declaration): slicefuzz/pack.h has them too

// The port does not take this case. It is counted under `reason`, and not compared.
void sf_decline(const char *reason);

// The case has failed as by abort(), but the port's state is sound, so that no time is lost.
void sf_abort(const char *message);
// NOLINTEND(readability-redundant-declaration)

// ---- Messages and errors ----

enum { SF_CONSOLE = 0, SF_DEVELOPER = 1 };      // channels: Com_Printf and Com_DPrintf
enum { SF_ERROR_FATAL = 0, SF_ERROR_DROP = 1 }; // codes of Com_Error

// One for each conversion of a format: %d and %i take `integer`, %f `real`, %s `text`.
typedef union {
    int32_t integer;
    double real;
    const char *text;
} sf_argument;

typedef struct {
    void *context;
    void (*print)(void *context, int32_t channel, const char *format, const sf_argument *arguments);
    // The engine's error never returns. This one does: return from the case at once.
    void (*error)(void *context, int32_t code, const char *format, const sf_argument *arguments);
} sf_console;

// ---- leaf-metadata: SV_LinkEntity, for an unlinked box that is not solid ----

enum { SF_MAX_LINK_LEAFS = 128, SF_MAX_LINK_CLUSTERS = 16 };

typedef struct {
    int32_t number;
    float origin[3], mins[3], maxs[3];
} sf_box_entity;

// What linking leaves behind. `link_count` and `sector` arrive with their earlier values.
typedef struct {
    int32_t solid;
    float absmin[3], absmax[3];
    int32_t area, area2;
    int32_t cluster_count, clusters[SF_MAX_LINK_CLUSTERS], last_cluster;
    int32_t linked, link_count;
    int32_t sector; // whose list holds the entity, or -1. leaf-metadata's world has only sector 0.
} sf_link;

typedef struct {
    void *context;
    // Fills `leafs` and `last_leaf`, and returns the count, which may be negative.
    int32_t (*box_leafs)(void *context, const float *mins, const float *maxs, int32_t *leafs,
                         int32_t capacity, int32_t *last_leaf);
    int32_t (*leaf_area)(void *context, int32_t leaf);
    int32_t (*leaf_cluster)(void *context, int32_t leaf);
} sf_leaf_services;

void slicefuzz_leaf_metadata(const sf_console *console, const sf_leaf_services *services,
                             int32_t server_state, const sf_box_entity *entity, sf_link *link);

// ---- leaf-access: CM_LeafArea and CM_LeafCluster ----

typedef struct {
    int32_t cluster, area;
} sf_leaf;

enum { SF_LEAF_AREA = 0, SF_LEAF_CLUSTER = 1 };

// `leaf_count` may be negative. The result of a call that raised an error is ignored.
int32_t slicefuzz_leaf_access(const sf_console *console, const sf_leaf *leafs, int32_t leaf_count,
                              int32_t accessor, int32_t leaf);

// ---- leaf-store: CM_StoreLeafs, called once for each step of a case ----

typedef struct {
    int32_t count, capacity, overflowed, last_leaf;
} sf_leaf_list;

// `child` is a tree's negative code for a leaf. Counts can be huge or negative, so only a window of
// the list exists: slot i is window[i - window_start], in wrapping 32-bit arithmetic. It starts
// two slots before the first count, and has four more than the case has calls.
void slicefuzz_leaf_store(const sf_leaf *leafs, sf_leaf_list *list, int32_t *window,
                          int32_t window_start, int32_t child);

// ---- clip-loop: SV_ClipMoveToEntities ----

enum { SF_MAX_ENTITIES = 1024, SF_NO_ENTITY = 1023, SF_FLAG_CAPSULE = 0x400 };

typedef struct {
    int32_t all_solid, start_solid;
    float fraction, end[3];
    float plane_normal[3], plane_distance;
    uint32_t plane_kind; // its type, sign bits and padding
    int32_t surface_flags, contents, entity;
} sf_trace;

typedef struct {
    float box_mins[3], box_maxs[3]; // around the whole move
    float mins[3], maxs[3], start[3], end[3];
    int32_t pass, mask, capsule;
} sf_move;

typedef struct {
    int32_t number, owner, contents, brush_model, model, flags;
    float mins[3], maxs[3], origin[3], angles[3];
} sf_entity;

typedef struct {
    float start[3], end[3], mins[3], maxs[3], origin[3], angles[3];
    int32_t hull, mask, capsule;
} sf_trace_request;

typedef struct {
    void *context;
    // Fills `numbers`, and returns the count, which may be negative.
    int32_t (*area_entities)(void *context, const float *mins, const float *maxs, int32_t *numbers,
                             int32_t capacity);
    const sf_entity *(*entity)(void *context, int32_t number);
    int32_t (*inline_model)(void *context, int32_t model);
    int32_t (*box_model)(void *context, const float *mins, const float *maxs, int32_t capsule);
    void (*trace)(void *context, const sf_trace_request *request, sf_trace *result);
} sf_clip_services;

// `result` arrives with the trace so far.
void slicefuzz_clip_loop(const sf_clip_services *services, const sf_move *move, sf_trace *result);

// ---- clip-lanes: the steps between candidates, as 4.3.2 compiled them into three lanes ----

// Where a step starts.
enum {
    SF_AFTER_QUERY,
    SF_AFTER_LOOKUP,
    SF_COUNT_GATE,
    SF_AFTER_LANE_0,
    SF_AFTER_LANE_1,
    SF_AFTER_LANE_2
};

// Where it ends: at the start of lane 0, 1 or 2, or here.
enum { SF_LANES_DONE = 3 };

typedef struct {
    int32_t start, count, status, pass;
    int32_t owner; // of the pass entity
} sf_lane_step;

// Arrives with the start values. `pointer` and `second_pointer` are byte offsets into the list.
// After lane 1 the second pointer is spent, and is not compared.
typedef struct {
    int32_t counter, pointer, second_pointer, related;
} sf_lane_state;

// Only services->entity is served.
int32_t slicefuzz_clip_lanes(const sf_clip_services *services, const sf_lane_step *step,
                             sf_lane_state *state);

// ---- box-on-plane: BoxOnPlaneSide ----

enum { SF_FRONT = 1, SF_BACK = 2 };

typedef struct {
    float mins[3], maxs[3];
} sf_box;

typedef struct {
    float normal[3], distance;
    int32_t type, sign_bits; // each 0 to 255; they need not go with the normal
} sf_plane;

// Returns the sides that the box is on, as bits.
int32_t slicefuzz_box_on_plane(const sf_box *box, const sf_plane *plane);

// ---- box-leafs: CM_BoxLeafnums ----

typedef struct {
    sf_plane plane;
    int32_t children[2]; // front and back: a node, or -1 - leaf
} sf_node;

// Node 0 is the root. Every child is in range, and no path has more than 1024 nodes.
typedef struct {
    const sf_node *nodes;
    const sf_leaf *leafs;
    int32_t node_count, leaf_count;
} sf_tree;

// `list` arrives with only its capacity, which may be negative. `check_count` is the engine's count
// of queries. `leafs` has that many slots, but no more than node_count + 1.
void slicefuzz_box_leafs(const sf_tree *tree, const sf_box *box, sf_leaf_list *list, int32_t *leafs,
                         int32_t *check_count);

// ---- world: SV_ClearWorld, SV_LinkEntity, SV_UnlinkEntity and SV_AreaEntities ----

enum { SF_SECTORS = 31 };
enum { SF_WORLD_CLEAR, SF_WORLD_LINK, SF_WORLD_UNLINK, SF_WORLD_QUERY };

typedef struct {
    sf_tree tree;
    sf_box bounds;
    int32_t server_state;
} sf_level;

// One without children has axis -1, distance 0 and children -1.
typedef struct {
    int32_t axis;
    float distance;
    int32_t children[2];
} sf_sector;

// All that lasts from call to call. `links` and `next` go by entity number, up to the case's last.
typedef struct {
    int32_t sector_count;
    sf_sector sectors[SF_SECTORS];
    int32_t first[SF_SECTORS], *next; // each sector's list of entities; -1 ends it
    sf_link *links;
    int32_t check_count;
} sf_world;

typedef struct {
    int32_t operation;
    int32_t capacity;        // of a query; may be negative
    sf_box box;              // likewise
    const sf_entity *entity; // to link or unlink; may be null, or have a number out of range
} sf_world_call;

// Called for each step of a case, and first to clear. A query fills `found`, which has a slot for
// each entity, and returns its count. `sector_count` starts as the pattern.
int32_t slicefuzz_world(const sf_console *console, const sf_level *level, sf_world *world,
                        const sf_world_call *call, int32_t *found);

// ---- cvar-update: Cvar_Update ----

enum { SF_MIRROR_STRING_SIZE = 256 };

typedef struct {
    int32_t handle, modification_count;
    float value;
    int32_t integer;
    char string[SF_MIRROR_STRING_SIZE];
} sf_mirror;

typedef struct {
    const char *string; // may be null
    int32_t modification_count;
    float value;
    int32_t integer;
} sf_cvar;

// `cvar_count` may be negative; a handle that passes the engine's guard is always in `cvars`.
// Only the mirror's own cvar is set.
void slicefuzz_cvar_update(const sf_console *console, const sf_cvar *cvars, int32_t cvar_count,
                           sf_mirror *mirror);

// ---- cvar-register: a sequence of Cvar_Get, Cvar_Set, Cvar_Set2, Cvar_Register, Cvar_Update ----

enum { SF_MAX_CVARS = 2048 };
enum { SF_CVAR_GET, SF_CVAR_SET, SF_CVAR_SET2, SF_CVAR_REGISTER, SF_CVAR_UPDATE };

typedef struct {
    int32_t operation;
    int32_t clear_modified;   // first clear each cvar's `modified`, and the modified flags
    const char *name, *value; // each may be null; a message shows a null name as "(null)"
    int32_t flags;            // of GET and REGISTER
    int32_t force;            // of SET2
    sf_mirror *mirror;        // of REGISTER, where it may be null, and of UPDATE
} sf_cvar_step;

typedef struct {
    int32_t empty_slots; // the table starts with this many handles taken, and no cvar behind them
    int32_t cheats;      // the integer of sv_cheats, which is not in the table
    int32_t step_count;
    const sf_cvar_step *steps;
} sf_cvar_script;

typedef struct {
    int32_t handle;
    const char *name, *string, *default_string;
    const char *latched_string; // null for none
    int32_t flags, modified, modification_count;
    float value;
    int32_t integer;
} sf_cvar_state;

// After each step that raised no error, call `cvar` for every cvar, newest first, then `step_done`.
typedef struct {
    void *context;
    void (*cvar)(void *context, const sf_cvar_state *cvar);
    // `result` is the handle of the cvar that GET or SET2 returned, and otherwise -1.
    void (*step_done)(void *context, int32_t result, int32_t handle_count, int32_t modified_flags);
} sf_cvar_report;

void slicefuzz_cvar_register(const sf_console *console, const sf_cvar_report *report,
                             const sf_cvar_script *script);

// ---- qvm-registry: the game's loops over its cvar table ----

typedef struct {
    sf_mirror *mirror; // may be null, or shared with another row
    const char *name, *default_string;
    int32_t flags;
} sf_game_cvar;

// As cvar-register, but a REGISTER step registers each row, and an UPDATE step updates each row
// that has a mirror. Those two use nothing of the step but `clear_modified`.
void slicefuzz_qvm_registry(const sf_console *console, const sf_cvar_report *report,
                            const sf_cvar_script *script, const sf_game_cvar *rows,
                            int32_t row_count);

#ifdef __cplusplus
}
#endif

#endif
