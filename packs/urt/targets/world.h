// What the files of the world target share.
#pragma once

#include "packs/urt/targets/loop.h"
#include "packs/urt/targets/tree.h"

enum { WORLD_MAX_STEPS = 2 * SF_MAX_ENTITIES };

// With no entity from here on, the rest of the engine's tables stay read-only, and need no check.
enum { WORLD_FEW_ENTITIES = 16 };

typedef enum { STEP_LINK, STEP_MOVE, STEP_UNLINK, STEP_QUERY, STEP_CLEAR } StepKind;

typedef struct {
    int32_t kind, entity;
    int32_t contents, brush_model; // link
    sf_box box;                    // link and query
    float origin[3];               // link and move
    float angles[3];               // link
    int32_t capacity;              // query
} WorldStep;

// The engine's error ends a case, so only its last call may have a bad entity.
typedef enum {
    ENDING_NONE,
    ENDING_LINK,
    ENDING_UNLINK,
    ENDING_LINK_NULL,
    ENDING_UNLINK_NULL
} Ending;

typedef struct {
    Tree tree;
    sf_box bounds; // of a generated tree
    int32_t state, link_count, last_entity;
    LIST(WorldStep, WORLD_MAX_STEPS) steps;
    int32_t ending, ending_number;
    Loop loop;
} WorldCase;

enum { WORLD_SECTORS = EVENT_FIRST_OWN, WORLD_ENTITY, WORLD_LISTS, WORLD_QUERY, WORLD_CUT };

// In an event: a link of the engine's that leads to no sector or entity, or round in a circle.
enum { WORLD_NONE = -1, WORLD_BROKEN = -2 };

// Gives `call` each of the case's calls, until one does not return.
typedef void WorldCaller(void *context, const sf_world_call *call);
void world_play(const WorldCase *c, Observation *seen, WorldCaller *call, void *context);

sf_box world_bounds(const WorldCase *c, const Assets *assets);

// Adds the event of all sector lists. `follow` gives a sector's first entity, if `entity` is
// WORLD_NONE, or the one after `entity`. That will go to `to`.
typedef int32_t WorldFollower(void *context, int32_t sector, int32_t entity, const uint32_t *to);
G_ALWAYS_INLINE static inline void world_observe_lists(Observation *seen, WorldFollower *follow,
                                                       void *context) {
    uint32_t *event = sf_observe_begin(seen, WORLD_LISTS), *count = event + 1, *to = count + 1;
    uint32_t listed = *count = 0;
    for (int32_t sector = 0; sector < SF_SECTORS; sector++) {
        int32_t entity = follow(context, sector, WORLD_NONE, to + 2);
        if (entity == WORLD_NONE)
            continue;
        ++*count;
        *to++ = sector;
        uint32_t *length = to++;
        for (; entity >= 0 && listed++ < SF_MAX_ENTITIES;
             entity = follow(context, sector, entity, to))
            *to++ = entity;
        if (entity != WORLD_NONE)
            *to++ = WORLD_BROKEN;
        *length = to - length - 1;
    }
    seen->used = to - seen->words;
    sf_observe_end(seen, event);
}

void world_aim(void *input, Mutator *mutator);
void world_enlarge(void *input, Mutator *mutator);
void world_thin(void *input, Random *random);
bool world_prepare(Original *original, GError **error);
void world_run_original(Original *original, const void *input);
void world_run_port(PortSide *side, const void *input);
