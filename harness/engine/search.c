#include "harness/engine/search.h"

const char *search_name(unsigned site) {
    static const char *const STONES[] = {"SV_CreateworldSector", "CM_BoxLeafnums_r"};
    return site < SITE_COUNT ? engine_site_name(site) : STONES[site - SITE_COUNT];
}

// Enough of each global to cover the fields that the layout names.
static uint64_t size_of_global(const Layout *layout, Site site) {
    enum { SECTOR_COUNT = 64, CVAR_COUNT = 1024 };
    switch (site) {
    case SITE_sv:
        return layout->sv.game_entity_size + sizeof(int32_t);
    case SITE_cm:
        return layout->cm.check_count + sizeof(int32_t);
    case SITE_sv_worldSectors:
        return layout->sector.size * SECTOR_COUNT;
    case SITE_cvar_indexes:
        return layout->cvar.size * CVAR_COUNT;
    default:
        return sizeof(int32_t);
    }
}

void search_sites(Engine *engine) {
    g_autoptr(GArray) references = code_references(engine->image);
    Search search = {.graph = {engine->image, references}, .layout = &engine->layout};
    memcpy(search.found, engine->sites, sizeof engine->sites);
    search_functions(&search);
    search_globals(&search);
    for (Site site = 0; site < SITE_COUNT; site++) {
        if (engine->sites[site])
            continue;
        engine->sites[site] = search.found[site];
        engine->missing[site] = g_steal_pointer(&search.missing[site]);
        if (engine->sites[site])
            code_name(engine->image, engine_site_name(site), engine->sites[site],
                      engine_site_is_function(site) ? 0 : size_of_global(&engine->layout, site));
    }
    for (unsigned i = 0; i < SEARCH_COUNT; i++)
        g_free(search.missing[i]);
}
