// SPDX-License-Identifier: MIT
// The server's two records of each entity: the game's, and its own.
#pragma once

#include "../local.h"
#include "map.h"

#pragma GCC visibility push(hidden)

// As SV_LocateGameData() gave it. A game has room for SF_MAX_ENTITIES, whatever the count.
typedef struct {
    char *bytes;
    int32_t count, entity_size;
} GameTable;

extern GameTable game_table;

static inline sf_game_entity *game_entity(int32_t number) {
    if (!game_table.bytes || number < 0 ||
        (number >= SF_MAX_ENTITIES && number >= game_table.count))
        undefined("runs off the game's entities");
    return (sf_game_entity *)(game_table.bytes + (ptrdiff_t)number * game_table.entity_size);
}

// The members that linking and clipping read.
sf_entity shape_of(const sf_game_entity *entity);

// The areas and clusters that were last linked under the entity's number. It checks the number.
const sf_link *link_of(const sf_game_entity *entity);

#pragma GCC visibility pop
