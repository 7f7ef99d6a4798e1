#include "harness/corpus/minimize.h"

#include "harness/corpus/answer.h"
#include "harness/corpus/corpus.h"
#include "harness/schema/codec.h"
#include "harness/schema/scale.h"
#include "harness/schema/shrink.h"

typedef struct {
    Original *original;
    const Edges *edges;
    int *holders; // of each edge: how many of the kept cases reach it
    bool *needed; // edges that only the case in hand reaches
} Minimizer;

// Counts the last run in or out. Returns whether it reached an edge that no other kept case does.
static bool count_edges(Minimizer *minimizer, int change) {
    bool alone = false;
    for (size_t i = EDGES_UNCOUNTED; i < minimizer->edges->size; i++) {
        bool reached = minimizer->edges->counters[i];
        int others = minimizer->holders[i] - (change < 0);
        alone |= minimizer->needed[i] = reached && !others;
        minimizer->holders[i] += reached ? change : 0;
    }
    return alone;
}

static bool reaches_needed(void *context) {
    const Minimizer *minimizer = context;
    if (!subject_run_unaudited(minimizer->original))
        return false;
    for (size_t i = EDGES_UNCOUNTED; i < minimizer->edges->size; i++)
        if (minimizer->needed[i] && !minimizer->edges->counters[i])
            return false;
    return true;
}

// Keeps the named cases, and then each case that adds an edge, from the smallest.
static bool select_cases(Minimizer *minimizer, GPtrArray *documents, Minimized *result,
                         GError **error) {
    g_ptr_array_sort(documents, corpus_order);
    unsigned kept = 0;
    for (unsigned i = 0; i < documents->len; i++) {
        Document *document = documents->pdata[i];
        if (document->name || document->answer) {
            if (!answer_record(minimizer->original, document, error))
                return false;
        } else if (!subject_run(minimizer->original, document->input)) {
            result->unanswered++;
            continue;
        }
        bool repeats = kept && corpus_order(&documents->pdata[kept - 1], &document) == 0;
        if (repeats || !(document->name || count_edges(minimizer, 0)))
            continue;
        // These are for a port's faults, and must not displace the cases that kill mutants.
        if (!corpus_is_for_values(document) &&
            !case_is_large(document->target, minimizer->original->input))
            count_edges(minimizer, 1);
        documents->pdata[i] = documents->pdata[kept];
        documents->pdata[kept++] = document;
        result->named += document->name != NULL;
    }
    g_ptr_array_set_size(documents, (int)kept);
    return true;
}

// The case is in the original's input, and its edges are counted out.
static bool shrink_case(Minimizer *minimizer, Document *document) {
    Original *original = minimizer->original;
    Shrinker shrinker = {original->target, FLOATS_ALL, original->input,
                         reaches_needed,   minimizer,  INT64_MAX};
    shrinker_init(&shrinker);
    shrink_lengths(&shrinker);
    shrink_values(&shrinker);
    shrinker_free(&shrinker);
    // An audit of each step would take minutes for a long text.
    if (!subject_run(original, NULL))
        subject_run(original, document->input);
    g_autoptr(GBytes) before = document->input;
    document->input = case_pack(original->target, original->input);
    document_record_answer(document, original->seen);
    document->is_generated = true;
    return !g_bytes_equal(before, document->input);
}

// From the largest, drops each unnamed case or shrinks it. Returns whether any has changed.
static bool reduce_cases(Minimizer *minimizer, GPtrArray *documents, unsigned named) {
    bool changed = false;
    g_ptr_array_sort(documents, corpus_order);
    for (unsigned i = documents->len; i-- > named;) {
        Document *document = documents->pdata[i];
        subject_run(minimizer->original, document->input);
        if (count_edges(minimizer, -1)) {
            changed |= shrink_case(minimizer, document);
            count_edges(minimizer, 1);
        } else {
            g_ptr_array_remove_index_fast(documents, i);
            changed = true;
        }
    }
    return changed;
}

// Cases that need an asset which was not given stay as they are, if they have their answers.
static bool set_aside(Original *original, GPtrArray *documents, GPtrArray *aside, GError **error) {
    for (unsigned i = documents->len; i--;) {
        const Document *document = documents->pdata[i];
        g_autofree char *lack = subject_lacks(original, document->input);
        if (lack && !document->answer)
            return sf_error_set(error, "%s: %s", document->place, lack);
        if (lack)
            g_ptr_array_add(aside, g_ptr_array_steal_index_fast(documents, i));
    }
    return true;
}

bool corpus_minimize(Original *original, GPtrArray *documents, Minimized *result, GError **error) {
    const Edges *edges = &original->machine->edges;
    g_autofree int *holders = g_new0(int, edges->size);
    g_autofree bool *needed = g_new0(bool, edges->size);
    Minimizer minimizer = {original, edges, holders, needed};
    *result = (Minimized){0};
    g_autoptr(GPtrArray) aside = documents_new();
    if (!set_aside(original, documents, aside, error) ||
        !select_cases(&minimizer, documents, result, error))
        return false;
    while (reduce_cases(&minimizer, documents, result->named))
        continue;
    result->unnamed = documents->len - result->named;
    for (size_t i = 0; i < edges->size; i++)
        result->edges += holders[i] != 0;
    g_ptr_array_extend_and_steal(documents, g_steal_pointer(&aside));
    return true;
}
