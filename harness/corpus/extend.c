#include "harness/corpus/extend.h"

#include "harness/corpus/answer.h"
#include "harness/corpus/classes.h"
#include "harness/explore/loop.h"
#include "harness/run/listing.h"
#include "harness/run/screen.h"
#include "harness/run/subject.h"
#include "harness/schema/codec.h"
#include "harness/schema/enlarge.h"

enum {
    DEFAULT_SECONDS = 5,
    CASES_OF_A_CLASS = 2, // since the value may have no effect in one
    // In bytes of a packed case. Its line, its answer and its run count too.
    BUDGET = 96 << 10,
    COST_OF_A_LINE = 64,
    WORK_FOR_A_BYTE = 300,
    MOST_WORDS_IN_FULL = 64, // of an answer, where the reference can give a longer one again
};

typedef struct {
    Document *document;
    GHashTable *classes;
    size_t cost;
    double merit; // the more of the code it runs, the likelier a value is to matter
} Candidate;

typedef struct {
    unsigned holders; // in the corpus
    Candidate *best[CASES_OF_A_CLASS];
} Class;

typedef struct {
    Original *original;
    PortSide *reference, *screen;
    GHashTable *classes; // of Class
} Search;

static void candidate_clear(void *data) {
    Candidate *candidate = data;
    document_free(candidate->document);
    g_hash_table_unref(candidate->classes);
}

static void candidate_release(Candidate *candidate) {
    if (candidate)
        g_rc_box_release_full(candidate, candidate_clear);
}

static void class_free(void *data) {
    for (unsigned i = 0; i < CASES_OF_A_CLASS; i++)
        candidate_release(((Class *)data)->best[i]);
    g_free(data);
}

static Class *class_of(Search *search, void *key) {
    Class *class = g_hash_table_lookup(search->classes, key);
    if (!class)
        g_hash_table_insert(search->classes, key, class = g_new0(Class, 1));
    return class;
}

#define EACH_KEY(table, key)                                                                       \
    GHashTableIter key##_iterator;                                                                 \
    g_hash_table_iter_init(&key##_iterator, table);                                                \
    for (gpointer key; g_hash_table_iter_next(&key##_iterator, &(key), NULL);)

// The case is in the original's input. NULL if that gives no answer, or runs none of its code.
static Candidate *run(Search *search, bool audits) {
    Original *original = search->original;
    if (screen_run(search->screen) ||
        !(audits ? subject_run(original, NULL) : subject_run_unaudited(original)))
        return NULL;
    const Edges *edges = &original->machine->edges;
    double reached = 0;
    for (size_t i = EDGES_UNCOUNTED; i < edges->size; i++)
        reached += edges->counters[i] != 0;
    if (!reached)
        return NULL;
    Candidate *candidate = g_rc_box_new0(Candidate);
    candidate->document = document_new(original->target, original->input);
    candidate->classes = classes_of(original->target, candidate->document->input, original->seen);
    uint32_t words = original->seen->used;
    candidate->cost = COST_OF_A_LINE + g_bytes_get_size(candidate->document->input) +
                      (search->reference ? MIN(words, MOST_WORDS_IN_FULL) : words) * 2 +
                      (original->spent + 8 * words) / WORK_FOR_A_BYTE;
    candidate->merit = reached * reached / (double)candidate->cost;
    return candidate;
}

static void count_in(Search *search, const Candidate *candidate) {
    EACH_KEY (candidate->classes, key)
        class_of(search, key)->holders++;
}

static void offer(Search *search, Candidate *candidate) {
    EACH_KEY (candidate->classes, key) {
        Class *class = class_of(search, key);
        Candidate **worst = class->best;
        for (Candidate **best = worst; best < class->best + CASES_OF_A_CLASS; best++)
            worst = *worst && (!*best || (*best)->merit < (*worst)->merit) ? best : worst;
        if (class->holders >= CASES_OF_A_CLASS || (*worst && (*worst)->merit >= candidate->merit))
            continue;
        candidate_release(*worst);
        *worst = g_rc_box_acquire(candidate);
    }
}

// Usual cases get half of the time, and large ones of each magnitude share the rest.
static void breed(Search *search, const GArray *seeds, const Extension *extension) {
    Original *original = search->original;
    const Target *target = original->target;
    g_autoptr(GArray) constants = g_array_new(false, false, sizeof(uint32_t));
    MutatorTexts texts = {0};
    listing_add_constants(original, constants, &texts);
    g_auto(Generator) generator;
    generator_init(&generator,
                   (Mutator){target,
                             FLOATS_ALL,
                             {extension->seed},
                             (uint32_t *)constants->data,
                             constants->len,
                             .texts = &texts},
                   original->input);
    double seconds = extension->seconds ? extension->seconds : DEFAULT_SECONDS;
    for (unsigned part = 0; part < 2 * MUTATOR_MAGNITUDES; part++) {
        bool is_large = part < MUTATOR_MAGNITUDES && target_can_grow(target, part);
        int64_t end =
            g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC / (2 * MUTATOR_MAGNITUDES));
        do {
            Random *random = &generator.mutator.random;
            const Seed *seed = &((const Seed *)seeds->data)[random_below(random, seeds->len)];
            if (seeds->len && !random_one_in(random, 4))
                generator_load(&generator, seed->bytes, seed->size);
            for (uint32_t more = random_below(random, 8); more--;)
                generator_fuzz(&generator, NULL, 0);
            if (is_large)
                generator_enlarge(&generator, part);
            Candidate *candidate = run(search, false);
            if (candidate)
                offer(search, candidate);
            candidate_release(candidate);
        } while (g_get_monotonic_time() < end);
    }
}

// A class that the corpus lacks counts for more than one that it has once.
static double gain_of(Search *search, const Candidate *candidate) {
    double gain = 0;
    EACH_KEY (candidate->classes, key) {
        unsigned holders = class_of(search, key)->holders;
        gain += !holders ? 4 : holders < CASES_OF_A_CLASS;
    }
    return gain / (double)candidate->cost;
}

static GPtrArray *gather_candidates(Search *search) {
    g_autoptr(GHashTable) distinct = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    GPtrArray *candidates = g_ptr_array_new();
    EACH_KEY (search->classes, key) {
        Candidate **best = class_of(search, key)->best;
        for (unsigned i = 0; i < CASES_OF_A_CLASS; i++)
            if (best[i] && g_hash_table_add(distinct, best[i]->document->input))
                g_ptr_array_add(candidates, best[i]);
    }
    return candidates;
}

static Candidate *take_best(Search *search, GPtrArray *candidates, size_t budget) {
    double most = 0;
    unsigned best = 0;
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *candidate = candidates->pdata[i];
        double gain = candidate->cost <= budget ? gain_of(search, candidate) : 0;
        best = gain > most ? i : best;
        most = MAX(most, gain);
    }
    return most > 0 ? g_ptr_array_steal_index_fast(candidates, best) : NULL;
}

// Returns NULL if the audit refuses the case.
static Document *record(Search *search, const Candidate *candidate) {
    Original *original = search->original;
    if (!subject_run(original, candidate->document->input))
        return NULL;
    Document *document = document_new(original->target, original->input);
    document_record_answer(document, original->seen);
    answer_abridge(original, search->reference, document, MOST_WORDS_IN_FULL);
    return document;
}

static unsigned count_held(Search *search) {
    unsigned count = 0;
    EACH_KEY (search->classes, key)
        count += class_of(search, key)->holders != 0;
    return count;
}

static unsigned add_best(Search *search, Corpus *corpus) {
    g_autoptr(GPtrArray) candidates = gather_candidates(search);
    unsigned before = corpus->documents->len;
    size_t budget = BUDGET;
    for (const Candidate *best; (best = take_best(search, candidates, budget));) {
        Document *document = record(search, best);
        if (!document)
            continue;
        g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, document->input);
        g_autofree char *name = g_strdup_printf(CORPUS_VALUES "%.8s", hash);
        document->place = g_strdup(name);
        corpus_add(corpus, document, name);
        count_in(search, best);
        budget -= best->cost;
    }
    return corpus->documents->len - before;
}

static void count_corpus(Search *search, const GPtrArray *documents) {
    Original *original = search->original;
    for (unsigned i = 0; i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        g_autofree char *lack =
            document->target == original->target ? subject_lacks(original, document->input) : NULL;
        if (document->target != original->target || lack)
            continue;
        case_unpack(original->target, document->input, original->input);
        Candidate *kept = run(search, true);
        if (kept)
            count_in(search, kept);
        candidate_release(kept);
    }
}

Extended corpus_extend(Corpus *corpus, const Extension *extension) {
    Original *original = extension->original;
    const Target *target = original->target;
    g_autoptr(GHashTable) classes = g_hash_table_new_full(NULL, NULL, NULL, class_free);
    Search search = {original, answer_reference_open(original, extension->reference),
                     .classes = classes};
    search.screen = target->has_undefined_cases ? search.reference : NULL;
    count_corpus(&search, corpus->documents);
    Extended result = {.classes_before = count_held(&search)};
    g_autoptr(GArray) seeds = seeds_of(corpus->documents, target);
    breed(&search, seeds, extension);
    result.added = add_best(&search, corpus);
    result.classes = count_held(&search);
    g_clear_pointer(&search.reference, port_side_close);
    return result;
}
