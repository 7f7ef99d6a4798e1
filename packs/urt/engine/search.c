#include "packs/urt/engine/search.h"

const char *search_name(unsigned site) {
    static const char *const INTERMEDIATES[] = {"SV_CreateworldSector",
                                                "CM_BoxLeafnums_r",
                                                "Cvar_List_f",
                                                "Cvar_Init",
                                                "VM_Call",
                                                "VM_Debug",
                                                "VM_ArgPtr"};
    return site < SITE_COUNT ? engine_site_name(site) : INTERMEDIATES[site - SITE_COUNT];
}

void search_sites(Engine *engine, Analysis *analysis) {
    SiteSearch search = {analysis, *analysis_graph(analysis), &engine->layout};
    memcpy(search.found, engine->sites, sizeof engine->sites);
    search_functions(&search);
    search_globals(&search);
    for (Site site = 0; site < SITE_COUNT; site++) {
        if (engine->sites[site])
            continue;
        engine->sites[site] = search.found[site];
        engine->missing[site] = g_steal_pointer(&search.missing[site]);
        if (!engine->sites[site] && !engine->missing[site])
            engine->missing[site] = g_strdup("it has no symbol");
    }
    for (unsigned i = 0; i < SEARCH_COUNT; i++)
        g_free(search.missing[i]);
}
