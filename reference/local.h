// SPDX-License-Identifier: MIT
// Shared by the reference's files. No port needs it.
#pragma once

#include "slicefuzz_port.h"

#include <stdbool.h>

enum { ABSENT = -1 }; // no area, cluster, owner or sector

// Pads link->absmin and link->absmax, then fills in the areas and clusters that they touch.
// Returns false if they touch no leaf, which leaves the entity out of the world.
bool link_to_leafs(const sf_console *console, const sf_leaf_services *services,
                   int32_t server_state, int32_t number, sf_link *link);

// Sets an entity's solid word and bounds, and goes on as link_to_leafs() does, in the level's tree.
bool link_to_map(const sf_console *console, const sf_level *level, const sf_entity *entity,
                 sf_world *world);

// The word that a candidate's owner must not equal, from the owner of the pass entity.
int32_t related_from_owner(int32_t owner);
int32_t related_from_pass(const sf_clip_services *services, int32_t pass);
