// Finds the sites that have no symbol, by the texts that they use and by who calls whom.
#pragma once

#include "packs/urt/engine/analysis.h"
#include "packs/urt/engine/engine.h"

// Intermediate functions: no target needs them, but sites are found via them.
enum {
    VIA_SV_CreateworldSector = SITE_COUNT,
    VIA_CM_BoxLeafnums_r,
    VIA_Cvar_List_f,
    VIA_Cvar_Init,
    VIA_VM_Call,
    VIA_VM_Debug,
    VIA_VM_ArgPtr,
    VIA_BaseWindingForPlane,
    VIA_SV_Startup,
    SEARCH_COUNT,
};

typedef struct {
    Analysis *analysis;
    Graph graph;
    const Layout *layout;
    uint64_t found[SEARCH_COUNT];
    char *missing[SEARCH_COUNT];
} SiteSearch;

// Fills in `engine->sites`, or `engine->missing`, wherever both are empty.
void search_sites(Engine *engine, Analysis *analysis);

const char *search_name(unsigned site);
bool search_is_variable(const Image *image, uint64_t address);

typedef enum { USE_DIRECT = 1, USE_AS_BASE = 2, USE_ANY = 3 } GlobalUse;

// The variables (uint64_t) that the function at `entry` reads or writes, or indexes or points to.
GArray *search_variables(const SiteSearch *search, uint64_t entry, GlobalUse use);

// Its two passes: functions first, since globals are read from them.
void search_functions(SiteSearch *search);
void search_globals(SiteSearch *search);
