// Where things are in an engine image. Targets ask here, and hold no address or offset themselves.
#pragma once

#include "packs/urt/asset/assets.h"
#include "packs/urt/engine/layout.h"
#include "slicefuzz/hooks.h"

// A function or global, under its name in the engine. Order: as `inspect` lists them.
// clang-format off
#define ENGINE_SITES(X)                                                                            \
    X(Com_Error) X(Com_Printf) X(Com_DPrintf) X(Q_strncpyz)                                        \
    X(SV_LinkEntity) X(SV_UnlinkEntity) X(SV_SvEntityForGentity) X(SV_GentityNum)                  \
    X(SV_ClipMoveToEntities) X(SV_AreaEntities) X(SV_AreaEntities_r) X(SV_ClearWorld)              \
    X(CM_LeafArea) X(CM_LeafCluster) X(CM_StoreLeafs) X(CM_BoxLeafnums) X(BoxOnPlaneSide)          \
    X(CM_InlineModel) X(CM_TempBoxModel) X(CM_TransformedBoxTrace) X(CM_ModelBounds)               \
    X(Cvar_Update) X(Cvar_Get) X(Cvar_Register) X(Cvar_Set) X(Cvar_Set2)                           \
    X(CopyString) X(Z_Free) X(Hunk_Alloc)                                                          \
    X(VM_PrepareInterpreter) X(VM_CallInterpreted) X(SV_GameSystemCalls)                           \
    X(FS_ReadFile) X(FS_FreeFile) X(Z_Malloc)                                                      \
    X(CM_LoadMap) X(CM_NumClusters) X(CM_NumInlineModels) X(CM_EntityString)                       \
    X(CM_PointContents) X(CM_TransformedPointContents) X(CM_BoxTrace)                              \
    X(CM_PointLeafnum) X(CM_ClusterPVS) X(CM_AdjustAreaPortalState) X(CM_AreasConnected)           \
    X(CM_WriteAreaBits) X(SV_inPVS)                                                                \
    X(SV_LocateGameData) X(SV_Trace) X(SV_PointContents) X(SV_AddEntitiesVisibleFromPoint)         \
    X(sv) X(cm) X(sv_worldSectors) X(sv_numworldSectors) X(cvar_indexes) X(cvar_numIndexes)        \
    X(cvar_vars) X(cvar_modifiedFlags) X(cvar_cheats) X(hashTable) X(currentVM) X(vm_debugLevel)

// clang-format on

#define X(name) SITE_##name,
typedef enum { ENGINE_SITES(X) SITE_COUNT } Site;
#undef X

typedef struct Engine {
    Image *image;
    Layout layout;
    uint64_t sites[SITE_COUNT];       // 0 where not found
    char *missing[SITE_COUNT];        // why not
    char *misfits[SITE_COUNT];        // why it does not fit `layout`, or NULL
    bool takes_registers[SITE_COUNT]; // an i386 function that has arguments there
    bool found_by_symbol[SITE_COUNT];
} Engine;

// Fails for an image that holds no engine, or a 64-bit Windows one. Functions found without symbols
// get their names in the image, for disassembly.
Engine *engine_find(Image *image, GError **error);
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

void engine_describe(const Binary *binary, json_t *sites);

const char *engine_site_name(Site site);
bool engine_site_is_function(Site site); // or else a global

// Keeps the first reason that is given for a site.
void engine_note_misfit(Engine *engine, Site site, const char *reason);

// Whether every listed site was found and fits `layout`, which is enough for a function that only
// the engine calls. The error says why not, without the image's path.
bool engine_require_fit(const Engine *engine, const Site *sites, size_t count, GError **error);

// Likewise, and whether the harness can call or supply each function.
bool engine_require(const Engine *engine, const Site *sites, size_t count, GError **error);
#define ENGINE_REQUIRE(engine, error, ...)                                                         \
    engine_require(engine, (Site[]){__VA_ARGS__}, G_N_ELEMENTS(((Site[]){__VA_ARGS__})), error)
