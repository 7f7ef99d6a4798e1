// Finds the sites that have no symbol, by the texts that they use and by who calls whom.
#pragma once

#include "packs/urt/engine/analysis.h"
#include "packs/urt/engine/engine.h"

// Functions that no target needs, but that lead to sites.
enum {
    STONE_SV_CreateworldSector = SITE_COUNT,
    STONE_CM_BoxLeafnums_r,
    STONE_Cvar_List_f,
    STONE_Cvar_Init,
    STONE_VM_Call,
    STONE_VM_Debug,
    STONE_VM_ArgPtr,
    SEARCH_COUNT,
};

typedef struct {
    Analysis *analysis;
    Graph graph;
    const Layout *layout;
    uint64_t found[SEARCH_COUNT];
    char *missing[SEARCH_COUNT];
} Search;

// Fills in `engine->sites`, or `engine->missing`, wherever both are empty.
void search_sites(Engine *engine, Analysis *analysis);

const char *search_name(unsigned site);
bool search_is_variable(const Image *image, uint64_t address);

// Its two passes: functions first, since globals are read from them.
void search_functions(Search *search);
void search_globals(Search *search);
