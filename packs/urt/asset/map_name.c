#include "packs/urt/asset/map_name.h"

void map_name_set(MapName *name, const Bsp *map) {
    memset(name, 0, sizeof *name);
    if (map)
        memcpy(name->bytes, map->sha256, name->length = MAP_HASH_LENGTH);
}

bool map_name_mend(MapName *name) {
    if (!name->length || strspn(name->bytes, "0123456789abcdefABCDEF") == MAP_HASH_LENGTH)
        return false;
    map_name_set(name, NULL);
    return true;
}

const Bsp *map_named(const MapName *name, const Assets *assets) {
    const Bsp *map = map_of(assets);
    if (!map || !name->length)
        return NULL;
    // The first test is much the quicker, and nearly always enough.
    bool is_same = memcmp(name->bytes, map->sha256, MAP_HASH_LENGTH) == 0 ||
                   g_ascii_strcasecmp(name->bytes, map->sha256) == 0;
    return is_same ? map : NULL;
}

char *map_name_lacks(const MapName *name, const Assets *assets) {
    if (!name->length || map_named(name, assets))
        return NULL;
    return g_strdup_printf("it names a map that was not given, with SHA-256 %s; %s", name->bytes,
                           map_of(assets) ? "--map names another" : "give it with --map");
}
