// Each function is described by clues. The first gives the candidates and the others thin them out.
// Exactly one must be left.
#include "packs/urt/engine/search.h"

#include "packs/urt/engine/votes.h"

enum { MAX_CLUES = 6, MAX_TEXTS = 4, CAPSULE_HANDLE = 254 };

typedef enum {
    CLUE_NONE,
    CLUE_USES,      // a string that begins with the text
    CLUE_RECEIVES,  // most uses of the texts are its arguments
    CLUE_CALLS,     // the site, directly or as a tail call
    CLUE_CALLED_BY, // the site
    CLUE_BESIDE,    // some caller of the site calls it
    CLUE_TAKEN_BY,  // the site takes its address
    CLUE_IS,        // the site
    CLUE_TEST,
} ClueKind;

typedef struct {
    ClueKind kind;
    bool negated;
    unsigned site;
    unsigned depth; // callers match too, up to this many calls away
    const char *texts[MAX_TEXTS];
    bool (*test)(const SiteSearch *search, uint64_t entry);
} Clue;

typedef struct {
    unsigned site;
    Clue clues[MAX_CLUES];
} Rule;

static GArray *new_list(void) {
    return g_array_new(FALSE, FALSE, sizeof(uint64_t));
}

static bool is_recursive(const SiteSearch *search, uint64_t entry) {
    return graph_refers(&search->graph, entry, entry);
}

static unsigned count_callees(const SiteSearch *search, uint64_t entry) {
    g_autoptr(GArray) callees = new_list();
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
    Steps steps = graph_references(&search->graph, entry);
    for (const Step *step = steps.begin; step != steps.end; step++)
        if (search_is_variable(search->graph.image, step->memory))
            return true;
    return false;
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

static void add_taken(const SiteSearch *search, uint64_t entry, GArray *matches) {
    Steps steps = graph_references(&search->graph, entry);
    for (const Step *step = steps.begin; step != steps.end; step++) {
        uint64_t taken = step->immediate ? step->immediate : step->memory;
        if (sf_code_is_function(search->graph.image, taken) && !sf_code_list_has(matches, taken))
            g_array_append_val(matches, taken);
    }
}

static bool makes_callback(const SiteSearch *search, uint64_t entry) {
    g_autoptr(GArray) taken = new_list();
    add_taken(search, entry, taken);
    return taken->len > 0;
}

static bool shares_variable_with_vm_call(const SiteSearch *search, uint64_t entry) {
    Steps steps = graph_references(&search->graph, entry);
    for (const Step *step = steps.begin; step != steps.end; step++)
        if (search_is_variable(search->graph.image, step->memory) &&
            graph_refers(&search->graph, search->found[VIA_VM_Call], step->memory))
            return true;
    return false;
}

// clang-format off
#define USES(text) {CLUE_USES, .texts = {text}}
#define RECEIVES(...) {CLUE_RECEIVES, .texts = {__VA_ARGS__}}
#define LEADS_TO(text, calls) {CLUE_USES, .texts = {text}, .depth = (calls)}
#define REACHES(other) {CLUE_CALLS, .site = (other), .depth = 1}
#define HAS(kind, other) {CLUE_##kind, .site = (other)}
#define NOT(kind, other) {CLUE_##kind, .negated = true, .site = (other)}
#define TEST(function) {CLUE_TEST, .test = (function)}
#define FAILS(function) {CLUE_TEST, .negated = true, .test = (function)}

// In an order in which each rule names only sites above it.
static const Rule RULES[] = {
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
                          NOT(IS, SITE_CM_TempBoxModel)}},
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
                    TEST(shares_variable_with_vm_call)}},
    {VIA_VM_ArgPtr, {HAS(CALLED_BY, SITE_SV_GameSystemCalls), TEST(is_leaf),
                     TEST(shares_variable_with_vm_call)}},
};
// clang-format on

static void add_receiver(const SiteSearch *search, const Clue *clue, GArray *matches) {
    Votes votes = {0};
    for (unsigned i = 0; i < MAX_TEXTS && clue->texts[i]; i++) {
        g_autoptr(GPtrArray) uses = graph_text_uses(&search->graph, clue->texts[i]);
        for (unsigned use = 0; use < uses->len; use++) {
            uint64_t callee = graph_next_callee(&search->graph, uses->pdata[use]);
            if (callee && callee != search->found[SITE_Cvar_Get]) // which takes names too
                votes_add(&votes, callee);
        }
    }
    uint64_t winner = 0;
    if (votes_winner(&votes, 2, &winner))
        g_array_append_val(matches, winner);
}

// Adds the callers or the callees of `functions`, which may be `matches` itself.
static void add_neighbours(const Graph *graph, const GArray *functions, GArray *matches,
                           void (*add)(const Graph *graph, uint64_t entry, GArray *functions)) {
    for (unsigned i = 0, count = functions->len; i < count; i++)
        add(graph, g_array_index(functions, uint64_t, i), matches);
}

static GArray *list_matches(const SiteSearch *search, const Clue *clue) {
    const Graph *graph = &search->graph;
    uint64_t site = search->found[clue->site];
    GArray *matches = new_list();
    g_autoptr(GArray) callers = new_list();
    switch (clue->kind) {
    case CLUE_USES:
        graph_text_users(graph, clue->texts[0], matches);
        break;
    case CLUE_RECEIVES:
        add_receiver(search, clue, matches);
        break;
    case CLUE_CALLS:
        graph_users(graph, site, matches);
        break;
    case CLUE_CALLED_BY:
        graph_callees(graph, site, matches);
        break;
    case CLUE_BESIDE:
        graph_users(graph, site, callers);
        add_neighbours(graph, callers, matches, graph_callees);
        break;
    case CLUE_TAKEN_BY:
        add_taken(search, site, matches);
        break;
    default:
        g_array_append_val(matches, site);
    }
    for (unsigned depth = 0; depth < clue->depth; depth++)
        add_neighbours(graph, matches, matches, graph_users);
    return matches;
}

static void thin_out(const SiteSearch *search, const Clue *clue, GArray *candidates) {
    g_autoptr(GArray) matches = clue->test ? NULL : list_matches(search, clue);
    for (unsigned i = candidates->len; i-- > 0;) {
        uint64_t entry = g_array_index(candidates, uint64_t, i);
        if ((clue->test ? clue->test(search, entry) : sf_code_list_has(matches, entry)) ==
            clue->negated)
            g_array_remove_index_fast(candidates, i);
    }
}

// Returns why the function was not found, or NULL.
static char *apply(SiteSearch *search, const Rule *rule) {
    const Clue *first = rule->clues, *end = first;
    for (; end < first + MAX_CLUES && end->kind != CLUE_NONE; end++)
        if (!end->texts[0] && !end->test && !search->found[end->site])
            return g_strdup_printf("it has no symbol, and the way to it is through %s, which was "
                                   "not found either",
                                   search_name(end->site));
    g_autoptr(GArray) candidates = list_matches(search, first);
    if (candidates->len == 0 && first->texts[0])
        return g_strdup_printf("it has no symbol, and the text \"%s\" leads to no function",
                               first->texts[0]);
    for (const Clue *clue = first + 1; clue < end && candidates->len > 0; clue++)
        thin_out(search, clue, candidates);
    if (candidates->len == 0)
        return g_strdup("it has no symbol, and no function has its texts, callers and callees");
    if (candidates->len > 1)
        return g_strdup_printf("it has no symbol, and the match is ambiguous: %u functions fit",
                               candidates->len);
    uint64_t entry = g_array_index(candidates, uint64_t, 0);
    for (unsigned other = 0; other < SEARCH_COUNT; other++)
        if (search->found[other] == entry)
            return g_strdup_printf("it has no symbol, and the match is ambiguous: %s is there",
                                   search_name(other));
    search->found[rule->site] = entry;
    return NULL;
}

void search_functions(SiteSearch *search) {
    for (const Rule *rule = RULES; rule < RULES + G_N_ELEMENTS(RULES); rule++)
        if (!search->found[rule->site])
            search->missing[rule->site] = apply(search, rule);
}
