// The game's entities in a case of server-trace or snapshot, and their table on either side.
#pragma once

#include "packs/urt/map/side.h"
#include "packs/urt/targets/loop.h"
#include "packs/urt/targets/tree.h"
#include "slicefuzz_engine.h"

enum { GAME_MAX_ENTITIES = 24, GAME_MAX_STEPS = 32, GAME_MAX_PADDING = 64 };

// Linking and the box of a move are each wider by this much.
enum { GAME_BOX_PADDING = 1 };

typedef struct {
    int32_t slot;
    int32_t copies;      // it fills this many more slots, as far as there are any
    int32_t misnumbered; // its number is its slot plus this
    int32_t flags, brush_model;
    sf_box box;
    float origin[3], angles[3];
    int32_t contents, model, owner;      // for traces
    int32_t single_client, portal_range; // for snapshots, as the rest
    float state_origin[3], portal_origin[3];
} GameEntity;

extern const Field game_entity_fields[];

// The start of both targets' cases.
typedef struct {
    MapCase base;
    int32_t state;     // of `sv`
    int32_t padding;   // words of the game's own, after each entity
    int32_t uncounted; // the server's count of entities leaves out this many of the last slots
    LIST(GameEntity, GAME_MAX_ENTITIES) entities;
    Loop loop; // over the target's steps
} GameCase;

// clang-format off
#define GAME_CASE_FIELDS \
    MAP_CASE_FIELDS, \
    {SCALAR(GameCase, state, INTEGER), HINTS(2, 2, 2, 1, 0x100)}, \
    {SCALAR(GameCase, padding, INTEGER), .max = GAME_MAX_PADDING}, \
    {SCALAR(GameCase, uncounted, INTEGER), .max = 8, .rarely_set = true}, \
    {LIST_OF(GameCase, entities, RECORD), .members = game_entity_fields}
#define GAME_SCALE_FIELDS LOOP_FIELD(GameCase), MAP_BULK_FIELD
// clang-format on

// To drift is to move without being linked again. To clear is SV_ClearWorld.
typedef enum { CHANGE_MOVE, CHANGE_DRIFT, CHANGE_UNLINK, CHANGE_CLEAR } GameAction;

typedef struct {
    int32_t action; // a GameAction
    int32_t entity; // its place in the case's list; it wraps
    float origin[3];
} GameChange;

extern const Field game_change_fields[];

// Clears what a step's kind has not chosen. A case file leaves that out, so it breaks no rule.
void game_clear_unchosen(const Field *fields, void *step);

const char *game_constrain(GameCase *c);

// The first event of both targets: an entity's record, once it has been linked or unlinked.
// clang-format off
#define GAME_EVENT \
    {"entity", \
     FIELDS({"slot", FIELD_INTEGER}, {"solid", FIELD_WORD}, {"linked", FIELD_INTEGER}, \
            {"link_count", FIELD_INTEGER}, {"absmin", FIELD_RESULT, .repeat = 3}, \
            {"absmax", FIELD_RESULT, .repeat = 3}), \
     "linking", .is_output = true}
// clang-format on
enum { EVENT_ENTITY = EVENT_FIRST_OWN, GAME_FIRST_FREE_EVENT };

// ---- The sides ----

#define GAME_SITES                                                                                 \
    SITE_SV_LocateGameData, SITE_SV_ClearWorld, SITE_SV_LinkEntity, SITE_SV_UnlinkEntity
#define GAME_PORT_NEEDS "CM_LoadMap", "SV_LocateGameData", "SV_ClearWorld", "SV_LinkEntity"

// In place of map_side_prepare() and map_side_open_port().
bool game_prepare(Original *original, const MapScript *script, GError **error);
bool game_open_port(PortSide *port, const MapScript *script, GError **error);

// One run of a case.
typedef struct {
    MapSide *side;
    const GameCase *c;
    Record server; // an sf_server
    Record table;  // its shadow has what it should hold
    int32_t entity_size, slot_count;
} Game;

// Gives the server a table with at least `least_slots`, and links the case's entities. All of these
// return whether the case goes on.
bool game_start(Game *game, MapSide *side, const GameCase *c, int32_t least_slots);
bool game_change(Game *game, const GameChange *change);

// Any change to the table that no event has shown is a stray write.
void game_finish(Game *game);

static inline Record game_slot(const Game *game, int32_t slot) {
    return record_at(game->table, (size_t)slot * game->entity_size);
}

// As map_side_take(), for a part of the table.
uint32_t *game_take(Game *game, uint32_t *to, Record record, size_t offset, uint32_t count);

// As the functions of slots.h, on either side.
void game_take_list(Game *game, Record list);

// ---- Aiming the mutator ----

// A new last entity, or one that makes room for it: a small box at the origin, in a free slot.
GameEntity *game_add_entity(Mutator *mutator, GameCase *c);

// There must be one.
GameEntity *game_pick_entity(Mutator *mutator, GameCase *c);

// A change to any of the entities.
void game_aim_change(Mutator *mutator, const GameCase *c, GameChange *change);

// Makes one entity fill all the slots that come after those of the others.
void game_make_crowd(Mutator *mutator, GameCase *c);

// Makes room in a LIST for an item, which is zeros. It is the last, or takes another's place.
#define GAME_NEW_ITEM(mutator, list)                                                               \
    ((__typeof__(&(list).items[0]))game_new_item(                                                  \
        mutator, &(list).count, (list).items, G_N_ELEMENTS((list).items), sizeof(list).items[0]))
void *game_new_item(Mutator *mutator, uint32_t *count, void *items, uint32_t capacity, size_t size);

// Adds a crowd, a loop over those steps, or those members of the map's bulk. Returns the crowd, or
// NULL.
GameEntity *game_enlarge(GameCase *c, Mutator *mutator, uint32_t step_count,
                         const char *const *bulk);

void game_thin(void *input, Random *random);
