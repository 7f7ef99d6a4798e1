// Builds maps and pk3 archives for tests.
#pragma once

#include "packs/urt/asset/bsp.h"

#define OPENARENA_MAPS "/usr/share/games/openarena/baseoa/pak1-maps.pk3"

// The .bsp file of a map's planes, nodes, leafs and bounds. Nothing is checked, and the bounds are
// written as they are, so a reader widens them.
GBytes *bsp_builder_write(const Bsp *map);

// A tree of random shape and planes, with one leaf more than it has nodes.
Bsp *bsp_builder_random(GRand *random, int32_t node_count);

// A tree as deep as it can be: node n has leaf n in front of x = -n, and the next node behind.
Bsp *bsp_builder_chain(int32_t node_count);

// Adds a member to a pk3, which is created if need be.
void pk3_builder_add(const char *path, const char *member, GBytes *contents);
