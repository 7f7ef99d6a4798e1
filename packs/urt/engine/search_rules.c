#include "packs/urt/engine/search_rules.h"

enum { CAPSULE_HANDLE = 254, MAX_GETTER_SIZE = 32 };

static bool is_recursive(const SiteSearch *search, uint64_t entry) {
    return graph_refers(&search->graph, entry, entry);
}

static unsigned count_callees(const SiteSearch *search, uint64_t entry) {
    g_autoptr(GArray) callees = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    graph_callees(&search->graph, entry, callees);
    return callees->len;
}

static bool is_leaf(const SiteSearch *search, uint64_t entry) {
    return count_callees(search, entry) == 0;
}

static bool has_one_callee(const SiteSearch *search, uint64_t entry) {
    return count_callees(search, entry) == 1;
}

static bool names_variable(const SiteSearch *search, uint64_t entry) {
    g_autoptr(GArray) variables = search_variables(search, entry, USE_ANY);
    return variables->len > 0;
}

static unsigned count_mentions(const SiteSearch *search, uint64_t entry, const uint64_t *marks,
                               size_t count) {
    const CodeNumbers *numbers = analysis_numbers(search->analysis, entry);
    unsigned mentioned = 0;
    for (size_t i = 0; i < count; i++)
        mentioned += sf_code_list_has(numbers->offsets, marks[i]);
    return mentioned;
}

// Three marks of four will do, so that a fault in one does not hide the function.
static bool merges_traces(const SiteSearch *search, uint64_t entry) {
    const Layout *layout = search->layout;
    const uint64_t marks[] = {layout->entity.owner, layout->entity.contents, layout->clip.pass,
                              layout->clip.mask};
    return count_mentions(search, entry, marks, G_N_ELEMENTS(marks)) >= 3;
}

static bool gives_capsule(const SiteSearch *search, uint64_t entry) {
    return count_mentions(search, entry, &(uint64_t){CAPSULE_HANDLE}, 1);
}

static bool makes_callback(const SiteSearch *search, uint64_t entry) {
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    graph_taken(&search->graph, entry, taken);
    return taken->len > 0;
}

// The one variable that a function does nothing but return, or 0.
static uint64_t returned_variable(const SiteSearch *search, uint64_t entry) {
    if (sf_image_function_at(search->graph.image, entry)->size > MAX_GETTER_SIZE ||
        !is_leaf(search, entry))
        return 0;
    g_autoptr(GArray) variables = search_variables(search, entry, USE_DIRECT);
    uint64_t variable = variables->len == 1 ? g_array_index(variables, uint64_t, 0) : 0;
    return analysis_has_use(search->analysis, entry, (PlaceUse){ROLE_READ, variable}) ? variable
                                                                                      : 0;
}

static bool is_getter(const SiteSearch *search, uint64_t entry) {
    return returned_variable(search, entry) != 0;
}

// The entity string is among the members of `cm` that follow the count of models.
static bool gets_later_map_member(const SiteSearch *search, uint64_t entry) {
    const Layout *layout = search->layout;
    uint64_t counter = search->found[SITE_CM_InlineModel];
    uint64_t variable = returned_variable(search, entry);
    g_autoptr(GArray) counts = search_variables(search, counter, USE_DIRECT);
    return variable && counts->len == 1 &&
           variable - g_array_index(counts, uint64_t, 0) - 1 <
               layout->cm.check_count - layout->cm.model_count;
}

static bool sets_game_entities(const SiteSearch *search, uint64_t entry) {
    g_autoptr(GArray) read =
        search_variables(search, search->found[SITE_SV_GentityNum], USE_DIRECT);
    for (unsigned i = 0; i < read->len; i++)
        if (!analysis_has_use(search->analysis, entry,
                              (PlaceUse){ROLE_WRITTEN, g_array_index(read, uint64_t, i)}))
            return false;
    return read->len > 0;
}

// clang-format off
#define USES(text) {CLUE_USES, .texts = {text}}
#define RECEIVES(...) {CLUE_RECEIVES, .texts = {__VA_ARGS__}}
#define LEADS_TO(text, calls) {CLUE_USES, .texts = {text}, .depth = (calls)}
#define REACHES(other) {CLUE_CALLS, .site = (other), .depth = 1}
#define BELOW(other) {CLUE_CALLED_BY, .site = (other), .depth = 1}
#define HAS(kind, other) {CLUE_##kind, .site = (other)}
#define NOT(kind, other) {CLUE_##kind, .negated = true, .site = (other)}
#define TEST(function) {CLUE_TEST, .test = (function)}
#define FAILS(function) {CLUE_TEST, .negated = true, .test = (function)}

const Rule SEARCH_RULES[] = {
    {SITE_Com_Error, {RECEIVES("CM_LeafArea: bad number", "CM_LeafCluster: bad number",
                               "CM_LoadMap: NULL name", "Cvar_Get: NULL parameter")}},
    {SITE_Com_Printf, {RECEIVES("SV_AreaEntities: MAXCOUNT", "WARNING: SV_UnlinkEntity",
                                "invalid cvar name string", "%s is write protected")}},
    {SITE_Com_DPrintf, {RECEIVES("Warning: cvar \"%s\" given initial values",
                                 "%s: Delta request from out of date",
                                 "Object %i touching 3 areas")}},
    {SITE_CM_LeafArea, {USES("CM_LeafArea: bad number")}},
    {SITE_CM_LeafCluster, {USES("CM_LeafCluster: bad number")}},
    {SITE_CM_InlineModel, {USES("CM_InlineModel: bad number")}},
    {SITE_SV_LinkEntity, {USES("Object %i touching 3 areas")}},
    {SITE_SV_UnlinkEntity, {USES("WARNING: SV_UnlinkEntity"), NOT(IS, SITE_SV_LinkEntity)}},
    {SITE_SV_SvEntityForGentity, {USES("SV_SvEntityForGentity: bad gEnt"),
                                  HAS(CALLED_BY, SITE_SV_LinkEntity)}},
    {SITE_CM_BoxLeafnums, {HAS(CALLED_BY, SITE_SV_LinkEntity), TEST(makes_callback)}},
    {SITE_CM_StoreLeafs, {HAS(TAKEN_BY, SITE_CM_BoxLeafnums), TEST(is_leaf)}},
    {VIA_CM_BoxLeafnums_r, {HAS(CALLED_BY, SITE_CM_BoxLeafnums), TEST(is_recursive)}},
    {SITE_BoxOnPlaneSide, {HAS(CALLED_BY, VIA_CM_BoxLeafnums_r), FAILS(is_recursive)}},
    {SITE_SV_AreaEntities_r, {USES("SV_AreaEntities: MAXCOUNT"), TEST(is_recursive)}},
    {SITE_SV_AreaEntities, {HAS(CALLS, SITE_SV_AreaEntities_r), FAILS(is_recursive),
                            TEST(has_one_callee)}},
    {SITE_SV_ClipMoveToEntities, {REACHES(SITE_SV_AreaEntities_r), NOT(CALLS, SITE_Com_Error),
                                  TEST(merges_traces)}},
    {SITE_CM_TempBoxModel, {HAS(BESIDE, SITE_CM_InlineModel), TEST(is_leaf), TEST(gives_capsule)}},
    {SITE_SV_GentityNum, {HAS(CALLED_BY, SITE_SV_ClipMoveToEntities), TEST(is_leaf),
                          TEST(names_variable), NOT(IS, SITE_CM_TempBoxModel)}},
    {SITE_CM_TransformedBoxTrace, {HAS(CALLED_BY, SITE_SV_ClipMoveToEntities),
                                   LEADS_TO("CM_ClipHandleToModel: bad handle", 2)}},
    {SITE_SV_ClearWorld, {HAS(CALLS, SITE_CM_InlineModel), TEST(names_variable),
                          NOT(CALLS, SITE_CM_TempBoxModel), NOT(CALLS, SITE_Com_Error)}},
    {SITE_CM_ModelBounds, {HAS(CALLED_BY, SITE_SV_ClearWorld),
                           LEADS_TO("CM_ClipHandleToModel: bad handle", 1)}},
    {VIA_SV_CreateworldSector, {HAS(CALLED_BY, SITE_SV_ClearWorld), NOT(IS, SITE_CM_InlineModel),
                                NOT(IS, SITE_CM_ModelBounds)}},
    {SITE_Cvar_Get, {USES("Cvar_Get: NULL parameter")}},
    {SITE_Cvar_Update, {USES("Cvar_Update: handle out of range"), NOT(CALLS, SITE_Cvar_Get)}},
    {SITE_Cvar_Set2, {USES("%s is write protected"), HAS(CALLS, SITE_Cvar_Get)}},
    {SITE_Cvar_Set, {RECEIVES("sv_referencedPaks", "sv_pakNames", "sv_serverid", "sv_running"),
                     LEADS_TO("invalid cvar name string", 1), NOT(IS, SITE_Cvar_Set2)}},
    {SITE_Cvar_Register, {HAS(CALLS, SITE_Cvar_Get), NOT(CALLS, SITE_Cvar_Set),
                          LEADS_TO("Cvar_Update: handle out of range", 1)}},
    {SITE_Q_strncpyz, {USES("Q_strncpyz: NULL dest"), HAS(CALLED_BY, SITE_Cvar_Update)}},
    {SITE_Z_Free, {USES("Z_Free: freed a pointer without ZONEID"), HAS(CALLED_BY, SITE_Cvar_Get)}},
    {SITE_CopyString, {HAS(CALLED_BY, SITE_Cvar_Get), LEADS_TO("Z_Malloc: failed on allocation", 1),
                       NOT(CALLS, SITE_Z_Free)}},
    {VIA_Cvar_List_f, {USES("\n%i total cvars")}},
    {VIA_Cvar_Init, {USES("cvar_restart"), USES("cvarlist"), HAS(CALLS, SITE_Cvar_Get)}},
    {SITE_VM_PrepareInterpreter, {USES("VM_PrepareInterpreter: pc")}},
    {SITE_VM_CallInterpreted, {USES("Interpreter error: opStack")}},
    {SITE_Hunk_Alloc, {USES("Hunk_Alloc failed"), HAS(CALLED_BY, SITE_VM_PrepareInterpreter)}},
    {SITE_SV_GameSystemCalls, {USES("Bad game system trap")}},
    {VIA_VM_Call, {USES("VM_Call with NULL vm")}},
    {VIA_VM_Debug, {HAS(CALLED_BY, SITE_VM_CallInterpreted), TEST(is_leaf),
                    HAS(SHARES, VIA_VM_Call)}},
    {VIA_VM_ArgPtr, {HAS(CALLED_BY, SITE_SV_GameSystemCalls), TEST(is_leaf),
                     HAS(SHARES, VIA_VM_Call)}},

    {SITE_CM_LoadMap, {USES("CM_LoadMap: NULL name")}},
    {SITE_FS_ReadFile, {HAS(CALLED_BY, SITE_CM_LoadMap), LEADS_TO("Loading %s from journal", 1)}},
    {SITE_FS_FreeFile, {USES("FS_FreeFile( NULL )"), HAS(CALLED_BY, SITE_CM_LoadMap)}},
    {VIA_BaseWindingForPlane, {USES("BaseWindingForPlane: no axis found")}},
    {VIA_SV_Startup, {USES("SV_Startup: svs.initialized")}},
    {SITE_Z_Malloc, {BELOW(VIA_BaseWindingForPlane), LEADS_TO("Z_Malloc: failed on allocation", 1),
                     HAS(CALLED_BY, VIA_SV_Startup), NOT(CALLED_BY, SITE_Com_Error)}},
    {SITE_CM_AdjustAreaPortalState, {USES("CM_AdjustAreaPortalState: negative reference")}},
    {SITE_CM_AreasConnected, {USES("area >= cm.numAreas")}},
    {SITE_SV_AddEntitiesVisibleFromPoint, {HAS(CALLS, SITE_CM_AreasConnected), TEST(is_recursive)}},
    {SITE_SV_inPVS, {HAS(CALLS, SITE_CM_AreasConnected), HAS(CALLS, SITE_CM_LeafArea),
                     FAILS(names_variable), NOT(CALLS, SITE_Com_Error)}},
    {SITE_CM_PointLeafnum, {HAS(OPENS, SITE_SV_inPVS),
                            HAS(CALLED_BY, SITE_SV_AddEntitiesVisibleFromPoint)}},
    {SITE_CM_ClusterPVS, {HAS(CALLED_BY, SITE_SV_inPVS), TEST(is_leaf),
                          NOT(IS, SITE_CM_PointLeafnum), NOT(SHARES, SITE_CM_AreasConnected)}},
    {SITE_CM_WriteAreaBits, {HAS(CALLED_BY, SITE_SV_AddEntitiesVisibleFromPoint),
                             HAS(SHARES, SITE_CM_AreasConnected), NOT(IS, SITE_CM_AreasConnected)}},
    {SITE_CM_NumClusters, {HAS(SHARES, SITE_CM_ClusterPVS), TEST(is_getter)}},
    {SITE_CM_NumInlineModels, {HAS(SHARES, SITE_CM_InlineModel), TEST(is_getter)}},
    {SITE_CM_EntityString, {HAS(BESIDE, VIA_VM_Call), TEST(gets_later_map_member),
                            NOT(SHARES, SITE_CM_ClusterPVS)}},
    {SITE_SV_Trace, {HAS(CALLS, SITE_SV_ClipMoveToEntities)}},
    {SITE_CM_BoxTrace, {HAS(OPENS, SITE_SV_Trace), LEADS_TO("CM_ClipHandleToModel: bad handle", 2)}},
    {SITE_SV_PointContents, {REACHES(SITE_SV_AreaEntities_r), HAS(CALLS, SITE_SV_GentityNum),
                             NOT(CALLS, SITE_CM_TransformedBoxTrace), NOT(CALLS, SITE_Com_Error)}},
    {SITE_CM_PointContents, {HAS(OPENS, SITE_SV_PointContents),
                             LEADS_TO("CM_ClipHandleToModel: bad handle", 2)}},
    {SITE_CM_TransformedPointContents, {HAS(CALLED_BY, SITE_SV_PointContents),
                                        LEADS_TO("CM_ClipHandleToModel: bad handle", 2),
                                        NOT(IS, SITE_CM_PointContents)}},
    {SITE_SV_LocateGameData, {HAS(SHARES, SITE_SV_GentityNum), TEST(is_leaf),
                              TEST(sets_game_entities)}},
};
// clang-format on

const size_t SEARCH_RULE_COUNT = G_N_ELEMENTS(SEARCH_RULES);
