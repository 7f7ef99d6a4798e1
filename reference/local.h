// SPDX-License-Identifier: MIT
// Shared by the reference's files. No port needs it.
#pragma once

#include "slicefuzz_port.h"

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

enum { ABSENT = -1 }; // no area, cluster, owner or sector

static inline sf_box box_between(const float *mins, const float *maxs) {
    return (sf_box){{mins[0], mins[1], mins[2]}, {maxs[0], maxs[1], maxs[2]}};
}

// Pads link->absmin and link->absmax, then fills in the areas and clusters that they touch.
// Returns false if they touch no leaf, which leaves the entity out of the world.
bool link_to_leafs(const sf_console *console, const sf_leaf_services *services,
                   int32_t server_state, int32_t number, sf_link *link);

// Sets an entity's solid word and bounds, and goes on as link_to_leafs() does.
bool link_to_map(const sf_console *console, const sf_leaf_services *services, int32_t server_state,
                 const sf_entity *entity, sf_link *link);

typedef struct {
    const sf_tree *tree;
    int32_t *check_count;
} CountedTree;

sf_leaf_services leaf_services_of(CountedTree *tree);

// Raises the engine's error, and returns false, if `number` is null or no entity's.
bool check_entity_number(const sf_console *console, const int32_t *number);

void clear_sectors(sf_world *world, const sf_box *bounds);
void unlink_entity(const sf_console *console, sf_world *world, int32_t number);
void link_entity(const sf_console *console, const sf_leaf_services *services, int32_t server_state,
                 sf_world *world, const sf_entity *entity);

typedef struct {
    const sf_console *console;
    const sf_world *world;
    const char *bounds; // entity 0's absmin, with its absmax after it
    ptrdiff_t stride;   // from there to the next entity's
    const float *mins, *maxs;
    int32_t *found, capacity, count;
} AreaQuery;

// Adds the entities that touch the box, in this sector and those beneath it. Sector 0 is the root.
void query_sector(AreaQuery *query, int32_t number);

// The word that a candidate's owner must not equal, from the owner of the pass entity.
int32_t related_from_owner(int32_t owner);
int32_t related_from_pass(const sf_clip_services *services, int32_t pass);

#pragma GCC visibility pop
