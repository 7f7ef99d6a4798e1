// A global is where several functions agree that it is. If one function's operand were believed, a
// fault in it would move the harness's records along with it, and pass unseen.
#include "packs/urt/engine/search.h"

#include "packs/urt/engine/votes.h"

enum { QUORUM = 2 };

typedef struct {
    unsigned function;
    GlobalUse use;
    uint32_t offset; // of the field that it names
} GlobalWitness;

static void conclude(SiteSearch *search, Site site, const Votes *votes) {
    if (!votes_winner(votes, QUORUM, &search->found[site]))
        search->missing[site] = g_strdup("it has no symbol, and too few of the functions that use "
                                         "it were found or agree on its address");
}

typedef bool (*Filter)(const SiteSearch *search, uint64_t address);

static void hear(const SiteSearch *search, const GlobalWitness *witness, Filter allows,
                 Votes *votes) {
    g_autoptr(GArray) variables =
        search_variables(search, search->found[witness->function], witness->use);
    for (unsigned i = 0; i < variables->len; i++) {
        uint64_t address = g_array_index(variables, uint64_t, i) - witness->offset;
        if (search_is_variable(search->graph.image, address) &&
            (!allows || allows(search, address)))
            votes_add(votes, address);
    }
}

static void elect(SiteSearch *search, Site site, Filter allows, const GlobalWitness *witnesses,
                  size_t count) {
    if (search->found[site])
        return;
    Votes votes = {0};
    for (size_t i = 0; i < count; i++)
        hear(search, &witnesses[i], allows, &votes);
    conclude(search, site, &votes);
}

#define ELECT(search, site, allows, ...)                                                           \
    elect(search, site, allows, (GlobalWitness[]){__VA_ARGS__},                                    \
          G_N_ELEMENTS(((GlobalWitness[]){__VA_ARGS__})))

static bool is_outside_sectors(const SiteSearch *search, uint64_t address) {
    uint64_t sectors = search->found[SITE_sv_worldSectors];
    return sectors && address - sectors >= 2 * search->layout->sector.size;
}

// Cvar_Set2 knows the hash table, but not the array.
static bool is_not_hash_table(const SiteSearch *search, uint64_t address) {
    return !graph_refers(&search->graph, search->found[SITE_Cvar_Set2], address);
}

// What the engine prints as the number of cvars: the variables read since the call before.
static void vote_printed_count(const SiteSearch *search, Votes *votes) {
    g_autoptr(GPtrArray) uses = graph_text_uses(&search->graph, "%i cvar indexes");
    const Step *first = (const Step *)search->graph.references->data;
    const Step *end = first + search->graph.references->len;
    for (unsigned i = 0; i < uses->len; i++) {
        const Step *step = uses->pdata[i];
        while (step != first && !step[-1].target)
            step--;
        for (; step != end && !step->target; step++)
            if (step->direct && search_is_variable(search->graph.image, step->memory))
                votes_add(votes, step->memory);
    }
}

// Cvar_Get and Cvar_Update alone would not do: a fault in the second could name one of the count's
// neighbours, which the first uses too.
static void find_cvar_count(SiteSearch *search) {
    if (search->found[SITE_cvar_numIndexes])
        return;
    Votes votes = {0};
    vote_printed_count(search, &votes);
    hear(search, &(GlobalWitness){SITE_Cvar_Get, USE_DIRECT}, NULL, &votes);
    hear(search, &(GlobalWitness){SITE_Cvar_Update, USE_DIRECT}, NULL, &votes);
    conclude(search, SITE_cvar_numIndexes, &votes);
}

static bool is_not_cvar_count(const SiteSearch *search, uint64_t address) {
    return address != search->found[SITE_cvar_numIndexes];
}

// Position-independent i386 code takes the address of a plain variable too, before it reads it.
static bool is_array(const SiteSearch *search, uint64_t address) {
    g_autoptr(GArray) plain = search_variables(search, search->found[SITE_Cvar_Set2], USE_DIRECT);
    return !sf_code_list_has(plain, address);
}

static void find_cvar_links(SiteSearch *search) {
    ELECT(search, SITE_hashTable, is_array, {SITE_Cvar_Get, USE_AS_BASE},
          {SITE_Cvar_Set2, USE_AS_BASE});
    ELECT(search, SITE_cvar_modifiedFlags, NULL, {SITE_Cvar_Get, USE_DIRECT},
          {SITE_Cvar_Set2, USE_DIRECT});
    ELECT(search, SITE_cvar_vars, is_not_cvar_count, {SITE_Cvar_Get, USE_DIRECT},
          {VIA_Cvar_List_f, USE_DIRECT});
    ELECT(search, SITE_cvar_cheats, NULL, {SITE_Cvar_Set2, USE_DIRECT},
          {VIA_Cvar_Init, USE_DIRECT});
}

// One vote for each variable that the function sets to the state of a running map, or compares with
// it.
static void vote_server_state(const SiteSearch *search, uint64_t entry, Votes *votes) {
    g_autoptr(GArray) states = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const GArray *uses = analysis_numbers(search->analysis, entry)->uses;
    for (unsigned i = 0; i < uses->len; i++) {
        const PlaceUse *use = &g_array_index(uses, PlaceUse, i);
        if (use->role == ROLE_STATE && use->number == LAYOUT_STATE_GAME && use->scale == 0 &&
            search_is_variable(search->graph.image, use->offset) &&
            !sf_code_list_has(states, use->offset)) {
            g_array_append_val(states, use->offset);
            votes_add(votes, use->offset);
        }
    }
}

// By its first member, the state: forks move all the others.
static void find_server(SiteSearch *search) {
    static const char *const TEXTS[] = {"SV_SetConfigstring: bad index",
                                        "------ Server Initialization",
                                        "variable change -- restarting"};
    if (search->found[SITE_sv])
        return;
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        graph_text_users(&search->graph, TEXTS[i], functions);
    Votes votes = {0};
    for (unsigned i = 0; i < functions->len; i++)
        vote_server_state(search, g_array_index(functions, uint64_t, i), &votes);
    hear(search, &(GlobalWitness){SITE_SV_LinkEntity, USE_DIRECT}, NULL, &votes);
    conclude(search, SITE_sv, &votes);
}

void search_globals(SiteSearch *search) {
    const Layout *layout = search->layout;
    ELECT(search, SITE_cm, NULL, {SITE_CM_LeafArea, USE_DIRECT, layout->cm.leaf_count},
          {SITE_CM_LeafArea, USE_DIRECT, layout->cm.leafs},
          {SITE_CM_LeafCluster, USE_DIRECT, layout->cm.leaf_count},
          {SITE_CM_LeafCluster, USE_DIRECT, layout->cm.leafs},
          {SITE_CM_StoreLeafs, USE_DIRECT, layout->cm.leafs},
          {SITE_CM_InlineModel, USE_DIRECT, layout->cm.model_count},
          {SITE_CM_BoxLeafnums, USE_DIRECT, layout->cm.check_count});
    find_server(search);
    ELECT(search, SITE_sv_worldSectors, NULL, {SITE_SV_LinkEntity, USE_AS_BASE},
          {SITE_SV_AreaEntities, USE_AS_BASE}, {SITE_SV_ClearWorld, USE_AS_BASE},
          {VIA_SV_CreateworldSector, USE_AS_BASE});
    ELECT(search, SITE_sv_numworldSectors, is_outside_sectors, {SITE_SV_ClearWorld, USE_DIRECT},
          {VIA_SV_CreateworldSector, USE_DIRECT});
    ELECT(search, SITE_cvar_indexes, is_not_hash_table, {SITE_Cvar_Get, USE_AS_BASE},
          {SITE_Cvar_Update, USE_AS_BASE}, {SITE_Cvar_Register, USE_AS_BASE});
    find_cvar_count(search);
    find_cvar_links(search);
    ELECT(search, SITE_vm_debugLevel, NULL, {VIA_VM_Call, USE_DIRECT}, {VIA_VM_Debug, USE_DIRECT});
    ELECT(search, SITE_currentVM, NULL, {VIA_VM_Call, USE_DIRECT}, {VIA_VM_ArgPtr, USE_DIRECT});
}
