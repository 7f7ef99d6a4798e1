#include "harness/evidence/mutant_test.h"

#include "harness/explore/loop.h"
#include "harness/run/compare.h"
#include "harness/run/listing.h"
#include "harness/run/screen.h"
#include "harness/schema/codec.h"
#include "harness/schema/shrink.h"

// Even on a busy machine, each mutant gets this many cases; of a costly target, fewer.
enum { LEAST_CASES = 256, EFFORT_OF_A_CHEAP_CASE = 2500 };
enum { CASES_BETWEEN_CLOCKS = 32, CASES_FROM_ONE_START = 6, SEED_WEIGHT = 3 };

typedef struct {
    const MutantTest *test;
    Original *plain, *changed; // they share the case
    Comparator comparator;
    int64_t deadline;
    uint64_t cases;
    GBytes *killer;
    PortSide *screen;
} KillerSearch;

static Original *open_mutant(const MutantTest *test, void *input) {
    g_autoptr(GError) error = NULL;
    Original *original =
        original_open(test->target, test->binary, CPU_UNICORN, input, NULL, &error);
    if (!original)
        g_error("%s no longer opens: %s", test->target->name, error->message);
    if (test->mutant)
        mutant_apply(original, test->mutant);
    return original;
}

// A mutant may read what the original never does, so nothing is left from the case before.
static bool differs(const Comparator *comparator, const Observation *answer, Original *changed) {
    machine_reset(changed->machine);
    sf_original_run(changed);
    // One that leaves the declaration, where the original kept to it, has shown itself too.
    return compare_verdict(comparator, answer, changed->seen) == VERDICT_DIVERGE ||
           ((changed->target->audit || changed->has_open_state) &&
            answer->outcome <= OUTCOME_ERROR && changed->seen->outcome == OUTCOME_INCONCLUSIVE);
}

bool mutant_test_replay(const MutantTest *test, unsigned first) {
    if (first >= test->cases->len)
        return false;
    g_autoptr(Subject) changed = open_mutant(test, pages_allocate(test->target->case_size));
    Observation *answer = pages_allocate(sizeof *answer);
    Comparator comparator;
    comparator_init(&comparator, test->target);
    bool killed = false;
    for (unsigned i = first; !killed && i < test->cases->len; i++) {
        const Document *document = test->cases->pdata[i];
        case_unpack(test->target, document->input, changed->input);
        document_load_answer(document, answer);
        changed->most_renewed = (intptr_t)g_hash_table_lookup(test->budgets, document);
        killed = differs(&comparator, answer, changed);
    }
    pages_free(answer, sizeof *answer);
    return killed;
}

static bool differs_from_plain(KillerSearch *search) {
    search->changed->most_renewed = original_ample_budget(search->plain);
    return differs(&search->comparator, search->plain->seen, search->changed);
}

static bool kills(void *context) {
    KillerSearch *search = context;
    return !screen_run(search->screen) && subject_run(search->plain, NULL) &&
           differs_from_plain(search);
}

static bool kills_afresh(KillerSearch *search) {
    original_close(search->changed);
    search->changed = open_mutant(search->test, search->plain->input);
    return kills(search);
}

// Its values stay as they are: varied ones kill other mutants too.
static GBytes *shorten_killer(KillerSearch *search) {
    const Target *target = search->test->target;
    void *input = search->plain->input;
    g_autoptr(GBytes) whole = case_pack(target, input);
    Shrinker shrinker = {target, FLOATS_ALL, input, kills, search, INT64_MAX};
    shrinker_init(&shrinker);
    shrink_lengths(&shrinker);
    shrinker_free(&shrinker);
    return kills_afresh(search) ? case_pack(target, input) : g_steal_pointer(&whole);
}

// The target's audit is slow, so only a case that seems to kill gets it.
static bool run_case(void *context) {
    KillerSearch *search = context;
    sf_original_run(search->plain);
    if (search->plain->seen->outcome <= OUTCOME_ERROR && differs_from_plain(search) &&
        kills(search) && kills_afresh(search))
        search->killer = shorten_killer(search);
    uint32_t effort = search->test->target->effort;
    return !search->killer &&
           (++search->cases * (1 + effort / EFFORT_OF_A_CHEAP_CASE) < LEAST_CASES ||
            (!effort && search->cases % CASES_BETWEEN_CLOCKS) ||
            g_get_monotonic_time() < search->deadline);
}

GBytes *mutant_test_fuzz(const MutantTest *test, Port *reference, double seconds, uint64_t seed) {
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    void *input = pages_allocate(test->target->case_size);
    g_autoptr(Subject) plain = open_mutant(&(MutantTest){test->target, test->binary}, input);
    KillerSearch search = {test, plain, open_mutant(test, input), .deadline = deadline,
                           .screen = screen_open(test->target, reference, test->binary, input)};
    comparator_init(&search.comparator, test->target);
    g_autoptr(GArray) constants = g_array_new(false, false, sizeof(uint32_t));
    MutatorTexts texts = {0};
    listing_add_constants(plain, constants, &texts);
    Mutator mutator = {
        test->target,   FLOATS_ALL,           {seed},         (uint32_t *)constants->data,
        constants->len, test->binary->assets, .texts = &texts};
    g_auto(Generator) generator;
    generator_init(&generator, mutator, input);
    g_autoptr(GArray) seeds = seeds_of(test->cases, test->target);
    explore(&generator,
            &(Exploration){(const Seed *)seeds->data, seeds->len, CASES_FROM_ONE_START,
                           .seed_weight = SEED_WEIGHT, .run = run_case, .context = &search});
    original_close(search.changed);
    g_clear_pointer(&search.screen, port_side_close);
    return search.killer;
}
