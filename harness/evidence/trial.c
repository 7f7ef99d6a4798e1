#include "harness/evidence/trial.h"

#include "harness/run/compare.h"
#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"
#include "harness/schema/shrink.h"

// Even on a busy machine, each mutant gets this many cases.
enum { LEAST_CASES = 256 };
enum { CASES_BETWEEN_CLOCKS = 32, STEPS_FROM_A_CASE = 3, LARGEST_FRESH_CASE = 12 };

typedef struct {
    const Trial *trial;
    Original *plain, *changed; // they share the case
    Comparator comparator;
} Duel;

static Original *open_mutant(const Trial *trial, void *input) {
    g_autoptr(GError) error = NULL;
    Original *original =
        original_open(trial->target, trial->binary, CPU_UNICORN, input, NULL, &error);
    if (!original)
        g_error("%s no longer opens: %s", trial->target->name, error->message);
    const Mutant *mutant = trial->mutant;
    if (mutant)
        machine_patch(original->machine, mutant->address, mutant->bytes, mutant->size);
    return original;
}

// A mutant may read what the original never does, so nothing is left from the case before.
static bool differs(const Comparator *comparator, const Observation *answer, Original *changed) {
    machine_reset(changed->machine);
    sf_original_run(changed);
    return compare_verdict(comparator, answer, changed->seen) == VERDICT_DIVERGE;
}

bool trial_replay(const Trial *trial, unsigned first) {
    if (first >= trial->cases->len)
        return false;
    g_autoptr(Subject) changed = open_mutant(trial, pages_allocate(trial->target->case_size));
    Observation *answer = pages_allocate(sizeof *answer);
    Comparator comparator;
    comparator_init(&comparator, trial->target);
    bool killed = false;
    for (unsigned i = first; !killed && i < trial->cases->len; i++) {
        const Document *document = trial->cases->pdata[i];
        case_unpack(trial->target, document->input, changed->input);
        document_load_answer(document, answer);
        killed = differs(&comparator, answer, changed);
    }
    pages_free(answer, sizeof *answer);
    return killed;
}

static bool kills(void *context) {
    Duel *duel = context;
    return subject_run(duel->plain, NULL) &&
           differs(&duel->comparator, duel->plain->seen, duel->changed);
}

static bool kills_afresh(Duel *duel) {
    original_close(duel->changed);
    duel->changed = open_mutant(duel->trial, duel->plain->input);
    return kills(duel);
}

// Its values stay as they are: varied ones kill other mutants too.
static GBytes *shorten_killer(Duel *duel) {
    const Target *target = duel->trial->target;
    void *input = duel->plain->input;
    g_autoptr(GBytes) whole = case_pack(target, input);
    Shrinker shrinker = {target, FLOATS_ALL, input, kills, duel, INT64_MAX};
    shrinker_init(&shrinker);
    shrink_lengths(&shrinker);
    shrinker_free(&shrinker);
    return kills_afresh(duel) ? case_pack(target, input) : g_steal_pointer(&whole);
}

static void next_case(const Trial *trial, Mutator *mutator, void *input, bool start_over) {
    Random *random = &mutator->random;
    if (start_over && (!trial->cases->len || random_one_in(random, 4))) {
        case_generate(mutator, input, random_below(random, LARGEST_FRESH_CASE + 1));
    } else if (start_over) {
        const Document *base = trial->cases->pdata[random_below(random, trial->cases->len)];
        case_unpack(trial->target, base->input, input);
    }
    case_mutate(mutator, input);
}

GBytes *trial_fuzz(const Trial *trial, double seconds, uint64_t seed) {
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    void *input = pages_allocate(trial->target->case_size);
    g_autoptr(Subject) plain = open_mutant(&(Trial){trial->target, trial->binary}, input);
    Duel duel = {trial, plain, open_mutant(trial, input)};
    comparator_init(&duel.comparator, trial->target);
    g_autoptr(GArray) constants = g_array_new(false, false, sizeof(uint32_t));
    sf_code_constants(trial->binary->image, plain->instructions, constants);
    Mutator mutator = {trial->target,  FLOATS_ALL,           {seed}, (uint32_t *)constants->data,
                       constants->len, trial->binary->assets};
    GBytes *killer = NULL;
    for (unsigned i = 0; !killer && (i < LEAST_CASES || i % CASES_BETWEEN_CLOCKS ||
                                     g_get_monotonic_time() < deadline);
         i++) {
        next_case(trial, &mutator, input, !i || random_one_in(&mutator.random, STEPS_FROM_A_CASE));
        if (kills(&duel) && kills_afresh(&duel))
            killer = shorten_killer(&duel);
    }
    original_close(duel.changed);
    return killer;
}
