#include "packs/urt/engine/poll.h"

#include "packs/urt/engine/votes.h"

enum { QUORUM = 2 };

#define NO_ANSWER UINT64_MAX

static uint64_t answer_of(const Question *question, Role role, const PlaceUse *use) {
    uint64_t distance = use->offset - question->base;
    switch (question->kind) {
    case ASK_MEMBER:
        return use->role == role && (use->scale == 0 || role == ROLE_ELEMENT) ? distance
                                                                              : NO_ANSWER;
    case ASK_FIELD: // through an index, or through a pointer
        return use->role == role && use->scale ? MIN(distance, use->offset) : NO_ANSWER;
    case ASK_STRIDE:
        return use->scale > 1 && distance < use->scale ? use->scale : NO_ANSWER;
    default:
        return use->role == ROLE_ARRAY && distance == 0 && use->number > 1 ? use->number
                                                                           : NO_ANSWER;
    }
}

static void hear(Analysis *analysis, const Question *question, Role role, uint64_t entry,
                 Votes *votes) {
    const GArray *uses = analysis_numbers(analysis, entry)->uses;
    g_autoptr(GArray) answers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; i < uses->len; i++) {
        uint64_t answer = answer_of(question, role, &g_array_index(uses, PlaceUse, i));
        if (answer <= question->limit && !sf_code_list_has(answers, answer)) {
            g_array_append_val(answers, answer);
            votes_add(votes, answer);
        }
    }
}

static bool is_site(const Engine *engine, uint64_t entry) {
    for (Site site = 0; site < SITE_COUNT; site++)
        if (engine->sites[site] == entry)
            return true;
    return false;
}

// Appends the witness's function to `heard`, and those of its callees that are no sites.
static void add_functions(const Engine *engine, const Witness *witness, GArray *heard) {
    uint64_t entry = engine->sites[witness->function];
    if (!entry)
        return;
    g_array_append_val(heard, entry);
    if (!witness->with_callees)
        return;
    const Symbol *function = sf_image_function_at(engine->image, entry);
    g_autoptr(GArray) steps = sf_code_sweep(engine->image, entry, entry + function->size);
    unsigned first = heard->len;
    graph_callees(&(Graph){engine->image, steps}, entry, heard);
    for (unsigned i = heard->len; i-- > first;)
        if (is_site(engine, g_array_index(heard, uint64_t, i)))
            g_array_remove_index(heard, i);
}

static bool is_used_elsewhere(Analysis *analysis, const GArray *heard, PlaceUse use) {
    g_autoptr(GArray) users = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    graph_users(analysis_graph(analysis), use.offset, users);
    for (unsigned i = 0; i < users->len; i++) {
        uint64_t entry = g_array_index(users, uint64_t, i);
        if (!sf_code_list_has(heard, entry) && analysis_has_use(analysis, entry, use))
            return true;
    }
    return false;
}

static void hear_others(Analysis *analysis, const Question *question, const GArray *heard,
                        Votes *votes) {
    for (unsigned i = 0; i < votes->size; i++) {
        PlaceUse use = question->elsewhere;
        use.offset = question->base;
        if (question->kind == ASK_MEMBER)
            use.offset += votes->values[i];
        else
            use.number = votes->values[i];
        if (is_used_elsewhere(analysis, heard, use))
            votes_add(votes, votes->values[i]);
    }
}

static char *describe_tie(const Question *question, const Votes *votes) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the code does not settle %s, which is usually 0x%x", question->name,
                    *question->value);
    for (unsigned i = 1; i < votes->size; i++)
        g_string_append_printf(text, "%s0x%" G_GINT64_MODIFIER "x",
                               i == 1 ? "; some of it uses " : " or ", votes->values[i]);
    return g_string_free(text, FALSE);
}

void poll_refuse(Engine *engine, const Question *question, const char *reason) {
    for (unsigned i = 0; i < POLL_MAX_WITNESSES && question->witnesses[i].function; i++)
        engine_note_misfit(engine, question->witnesses[i].function, reason);
}

bool poll_code(Engine *engine, Analysis *analysis, const Question *question) {
    Votes votes = {0};
    votes_add(&votes, *question->value);
    g_autoptr(GArray) heard = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; i < POLL_MAX_WITNESSES && question->witnesses[i].function; i++) {
        unsigned next = heard->len;
        add_functions(engine, &question->witnesses[i], heard);
        for (; next < heard->len; next++)
            hear(analysis, question, question->witnesses[i].role,
                 g_array_index(heard, uint64_t, next), &votes);
    }
    if (heard->len == 0)
        return false;
    uint64_t winner = 0;
    if (!votes_winner(&votes, QUORUM, &winner) && question->elsewhere.role)
        hear_others(analysis, question, heard, &votes);
    if (votes_winner(&votes, QUORUM, &winner)) {
        *question->value = (uint32_t)winner;
        return true;
    }
    g_autofree char *reason = describe_tie(question, &votes);
    poll_refuse(engine, question, reason);
    return false;
}
