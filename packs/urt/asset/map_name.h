// How a case names a real map.
#pragma once

#include "packs/urt/asset/assets.h"

enum { MAP_HASH_LENGTH = 64 };

typedef TEXT(MAP_HASH_LENGTH) MapName; // the map's SHA-256, or empty for none

void map_name_set(MapName *name, const Bsp *map); // which may be NULL

// Empties a name that is no SHA-256, and returns whether it had to.
bool map_name_mend(MapName *name);

// NULL if the name is empty or another map's.
const Bsp *map_named(const MapName *name, const Assets *assets);

// As a Target's `lacks`.
char *map_name_lacks(const MapName *name, const Assets *assets);
