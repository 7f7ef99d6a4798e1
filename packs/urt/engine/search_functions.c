// Applies the rules that describe each function.
#include "packs/urt/engine/search_rules.h"
#include "packs/urt/engine/votes.h"

static GArray *new_list(void) {
    return g_array_new(FALSE, FALSE, sizeof(uint64_t));
}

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

// Adds the users or the callees of `addresses`, which may be `matches` itself.
static void add_neighbours(const Graph *graph, const GArray *addresses, GArray *matches,
                           void (*add)(const Graph *graph, uint64_t entry, GArray *functions)) {
    for (unsigned i = 0, count = addresses->len; i < count; i++)
        add(graph, g_array_index(addresses, uint64_t, i), matches);
}

static void add_sharers(const SiteSearch *search, uint64_t entry, GArray *matches) {
    g_autoptr(GArray) variables = search_variables(search, entry, USE_ANY);
    add_neighbours(&search->graph, variables, matches, graph_users);
}

// A stack probe, which refers to nothing, does not count.
static void add_first_callee(const Graph *graph, uint64_t entry, GArray *matches) {
    g_autoptr(GArray) callees = new_list();
    graph_callees(graph, entry, callees);
    for (unsigned i = 0; i < callees->len && matches->len == 0; i++) {
        uint64_t callee = g_array_index(callees, uint64_t, i);
        Steps steps = graph_references(graph, callee);
        if (steps.begin != steps.end)
            g_array_append_val(matches, callee);
    }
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
    case CLUE_OPENS:
        add_first_callee(graph, site, matches);
        break;
    case CLUE_BESIDE:
        graph_users(graph, site, callers);
        add_neighbours(graph, callers, matches, graph_callees);
        break;
    case CLUE_TAKEN_BY:
        graph_taken(graph, site, matches);
        break;
    case CLUE_SHARES:
        add_sharers(search, site, matches);
        break;
    default:
        g_array_append_val(matches, site);
    }
    for (unsigned depth = 0; depth < clue->depth; depth++)
        add_neighbours(graph, matches, matches,
                       clue->kind == CLUE_CALLED_BY ? graph_callees : graph_users);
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
    for (const Rule *rule = SEARCH_RULES; rule < SEARCH_RULES + SEARCH_RULE_COUNT; rule++)
        if (!search->found[rule->site])
            search->missing[rule->site] = apply(search, rule);
}
