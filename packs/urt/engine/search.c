#include "packs/urt/engine/search.h"

const char *search_name(unsigned site) {
    static const char *const INTERMEDIATES[] = {"SV_CreateworldSector",
                                                "CM_BoxLeafnums_r",
                                                "Cvar_List_f",
                                                "Cvar_Init",
                                                "VM_Call",
                                                "VM_Debug",
                                                "VM_ArgPtr",
                                                "BaseWindingForPlane",
                                                "SV_Startup"};
    return site < SITE_COUNT ? engine_site_name(site) : INTERMEDIATES[site - SITE_COUNT];
}

bool search_is_variable(const Image *image, uint64_t address) {
    const Segment *segment = sf_image_segment_at(image, address);
    return segment && segment->access & ACCESS_WRITE && address != image->got;
}

GArray *search_variables(const SiteSearch *search, uint64_t entry, GlobalUse use) {
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Steps steps = graph_references(&search->graph, entry);
    for (const Step *step = steps.begin; step != steps.end; step++) {
        const uint64_t named[] = {use & (step->direct ? USE_DIRECT : USE_AS_BASE) ? step->memory
                                                                                  : 0,
                                  use & USE_AS_BASE ? step->immediate : 0};
        for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
            if (search_is_variable(search->graph.image, named[i]) &&
                !sf_code_list_has(variables, named[i]))
                g_array_append_val(variables, named[i]);
    }
    return variables;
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
    }
    for (unsigned i = 0; i < SEARCH_COUNT; i++)
        g_free(search.missing[i]);
}
