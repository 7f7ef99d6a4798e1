#include "harness/evidence/mutation.h"

#include "harness/base/parallel.h"
#include "harness/evidence/liveness.h"
#include "harness/evidence/mutant_test.h"
#include "harness/run/listing.h"
#include "harness/schema/codec.h"

// By default each survivor gets this long, unless all of a target's would take longer than that.
static const double SECONDS_EACH = 0.25, SECONDS_IN_ALL = 15;

// A mutant with an excuse is fuzzed only to put that to the test, so it gets less of the time.
static const double EXCUSED_WEIGHT = 0.125;

// Survivors are fuzzed a few at a time, so that a case that kills one is tried on the rest.
enum { FUZZED_AT_ONCE_PER_JOB = 2 };

typedef enum {
    MUTANT_ALIVE,
    MUTANT_KILLED,
    MUTANT_KILLED_BY_FUZZING,
    MUTANT_UNDECIDED, // its process died, which is no fault of the guest's: those are outcomes
} MutantState;

typedef struct {
    Mutant mutant;
    unsigned line;
    MutantState state;
    unsigned replayed; // of the cases that reach it
    bool is_proved;    // equivalent, as nothing reads its result
    bool is_cut_off;   // by the excuse of a branch direction
    const Excuse *excuse;
} MutantRecord;

typedef struct {
    const Mutation *mutation;
    const Original *original;
    GPtrArray *cases;    // of Document
    GPtrArray *reaching; // for each line, an array of those that reach it
    GArray *entries;
    GHashTable *budgets; // as a MutantTest's
    MutantRecord **batch;
    double seconds_each;
} MutationRun;

static void add_case(MutationRun *run, GBytes *input) {
    Coverage *coverage = run->mutation->coverage;
    if (!coverage_add(coverage, input))
        return;
    Document *document = document_new(run->original->target, run->original->input);
    document_record_answer(document, run->original->seen);
    g_ptr_array_add(run->cases, document);
    g_hash_table_insert(run->budgets, document,
                        (void *)(intptr_t)original_ample_budget(coverage->original));
    for (unsigned i = 0; i < coverage->line_count; i++)
        if (coverage->lines[i].last_case == coverage->cases)
            g_ptr_array_add(run->reaching->pdata[i], document);
}

static bool is_among(const char *const *chosen, const char *name) {
    return !chosen || g_strv_contains(chosen, name);
}

static bool is_chosen(const MutationRun *run, uint64_t address) {
    g_autofree char *function =
        listing_symbol(run->original, listing_function(run->original, address));
    return is_among(run->mutation->functions, function);
}

static void list_mutants(MutationRun *run) {
    const Coverage *coverage = run->mutation->coverage;
    for (unsigned i = 0; i < coverage->line_count; i++) {
        g_ptr_array_add(run->reaching, g_ptr_array_new());
        uint64_t address = coverage->lines[i].address;
        if (!is_chosen(run, address))
            continue;
        MutantRecord entry = {.line = i};
        for (MutantKind kind = 0; kind < MUTANT_KIND_COUNT; kind++)
            if (is_among(run->mutation->kinds, mutant_kind_name(kind)) &&
                mutant_of(run->original, address, kind, &entry.mutant)) {
                entry.excuse = excuses_find(coverage->excuses, mutant_kind_name(kind), address);
                g_array_append_val(run->entries, entry);
            }
    }
}

static MutantTest test_of(const MutationRun *run, const MutantRecord *entry) {
    return (MutantTest){run->original->target, run->original->binary, &entry->mutant,
                        run->reaching->pdata[entry->line], run->budgets};
}

static json_t *replay_task(size_t index, void *context) {
    const MutationRun *run = context;
    MutantTest test = test_of(run, run->batch[index]);
    return json_boolean(mutant_test_replay(&test, 0));
}

static double weight_of(const MutantRecord *entry) {
    return entry->excuse ? EXCUSED_WEIGHT : 1;
}

// True if a case that was found for another mutant kills it; or a new case, in base 64.
static json_t *fuzz_task(size_t index, void *context) {
    const MutationRun *run = context;
    const MutantRecord *entry = run->batch[index];
    MutantTest test = test_of(run, entry);
    if (mutant_test_replay(&test, entry->replayed))
        return json_true();
    test.cases = test.cases->len ? test.cases : run->cases;
    uint64_t seed =
        run->mutation->seed + (entry - (MutantRecord *)run->entries->data) * (1ULL << 32);
    GBytes *killer = mutant_test_fuzz(&test, run->mutation->reference,
                                      run->seconds_each * weight_of(entry), seed);
    return killer ? json_string(
                        g_base64_encode(g_bytes_get_data(killer, NULL), g_bytes_get_size(killer)))
                  : json_false();
}

// Were the answers to vary by themselves, every mutant would seem to be killed.
static bool check_control(const MutationRun *run, GError **error) {
    const Original *original = run->original;
    return !mutant_test_replay(
               &(MutantTest){original->target, original->binary, NULL, run->cases, run->budgets},
               0) ||
           sf_error_set(error, "%s: %s gives two answers to one case, so it has no score",
                        original->binary->image->path, original->target->name);
}

static MutantState state_of(const json_t *result, MutantState killed) {
    return json_is_null(result) ? MUTANT_UNDECIDED : json_is_false(result) ? MUTANT_ALIVE : killed;
}

static void replay_corpus(MutationRun *run) {
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    for (unsigned i = 0; i < run->entries->len; i++) {
        MutantRecord *entry = &g_array_index(run->entries, MutantRecord, i);
        if ((entry->replayed = test_of(run, entry).cases->len))
            g_ptr_array_add(reached, entry);
    }
    run->batch = (MutantRecord **)reached->pdata;
    g_autofree char *label = g_strconcat(run->original->target->name, " mutants", NULL);
    g_autoptr(json_t) results =
        parallel_run((Tasks){reached->len, run->mutation->jobs, replay_task, run, label});
    for (unsigned i = 0; i < reached->len; i++)
        run->batch[i]->state = state_of(json_array_get(results, i), MUTANT_KILLED);
}

static bool is_worth_fuzzing(const MutationRun *run, MutantRecord *entry) {
    Reach reach = run->mutation->coverage->lines[entry->line].instruction;
    entry->is_cut_off = !reach.reached && reach.excuse;
    entry->is_proved =
        !run->original->vm &&
        liveness_is_dead(run->original->binary->image, run->original->instructions, &entry->mutant);
    return !entry->is_cut_off && !entry->is_proved;
}

// Why a mutant that lives is taken as equivalent, or NULL.
static const char *reason_of(const MutantRecord *entry) {
    return entry->is_proved    ? "nothing reads its result"
           : entry->excuse     ? entry->excuse->reason
           : entry->is_cut_off ? "no case can reach it, as `coverage` explains"
                               : NULL;
}

static void keep_killer(MutationRun *run, const MutantRecord *entry, const char *encoded) {
    size_t size;
    uint8_t *bytes = g_base64_decode(encoded, &size);
    g_autoptr(GBytes) input = g_bytes_new_take(bytes, size);
    add_case(run, input);
    Document *killer = document_new(run->original->target, run->original->input);
    g_autofree char *symbol = listing_symbol(run->original, entry->mutant.address);
    killer->name = g_strdup_printf("mutant/%s/%s", symbol, mutant_kind_name(entry->mutant.kind));
    killer->place = g_strdup(killer->name);
    g_ptr_array_add(run->mutation->killers, killer);
}

static int by_weight(const void *left, const void *right) {
    return (weight_of(*(MutantRecord *const *)left) < weight_of(*(MutantRecord *const *)right)) -
           (weight_of(*(MutantRecord *const *)left) > weight_of(*(MutantRecord *const *)right));
}

static void fuzz_survivors(MutationRun *run) {
    g_autoptr(GPtrArray) alive = g_ptr_array_new();
    for (unsigned i = 0; i < run->entries->len; i++) {
        MutantRecord *entry = &g_array_index(run->entries, MutantRecord, i);
        if (entry->state == MUTANT_ALIVE && is_worth_fuzzing(run, entry))
            g_ptr_array_add(alive, entry);
    }
    const Mutation *mutation = run->mutation;
    g_ptr_array_sort(alive, by_weight); // so that no job waits for a much longer one
    double weight = 0;
    for (unsigned i = 0; i < alive->len; i++)
        weight += weight_of(alive->pdata[i]);
    double fraction = mutation->jobs / MAX(weight, mutation->jobs);
    run->seconds_each = mutation->seconds > 0 ? mutation->seconds * fraction
                                              : MIN(SECONDS_EACH, SECONDS_IN_ALL * fraction);
    unsigned at_once = FUZZED_AT_ONCE_PER_JOB * mutation->jobs;
    for (unsigned first = 0; first < alive->len; first += at_once) {
        run->batch = (MutantRecord **)alive->pdata + first;
        g_autoptr(json_t) results =
            parallel_run((Tasks){MIN(at_once, alive->len - first), mutation->jobs, fuzz_task, run});
        size_t index;
        json_t *result;
        json_array_foreach (results, index, result) {
            if (json_is_string(result))
                keep_killer(run, run->batch[index], json_string_value(result));
            run->batch[index]->state = state_of(result, MUTANT_KILLED_BY_FUZZING);
        }
    }
}

static void list_entry(json_t *list, const Original *original, const MutantRecord *entry,
                       const char *reason, const char *source) {
    g_autofree char *text = mutant_text(original, &entry->mutant);
    json_t *object = instruction_to_json(original, entry->mutant.address);
    json_object_update_new(
        object, json_pack("{ss ss ss* so*}", "what", mutant_kind_name(entry->mutant.kind), "mutant",
                          text, "reason", reason, "source", source ? sf_json_text(source) : NULL));
    json_array_append_new(list, object);
}

static json_t *report(const MutationRun *run, unsigned cases) {
    const Coverage *coverage = run->mutation->coverage;
    const Original *original = run->original;
    g_autoptr(json_t) reach = coverage_to_json(coverage);
    json_t *wrong = json_object_get(reach, "wrong_excuses");
    json_t *fuzzed = json_array(), *survivors = json_array(), *equivalent = json_array();
    json_t *undecided = json_array();
    unsigned killed = 0, proved = 0;
    for (unsigned i = 0; i < run->entries->len; i++) {
        const MutantRecord *entry = &g_array_index(run->entries, MutantRecord, i);
        const Excuse *excuse = entry->excuse;
        killed += entry->state == MUTANT_KILLED;
        proved += entry->is_proved;
        if (entry->state == MUTANT_ALIVE)
            list_entry(reason_of(entry) ? equivalent : survivors, original, entry, reason_of(entry),
                       NULL);
        else if (entry->state == MUTANT_UNDECIDED)
            list_entry(undecided, original, entry, NULL, NULL);
        else if (excuse)
            list_entry(wrong, original, entry, excuse->reason, excuse->source);
        if (entry->state == MUTANT_KILLED_BY_FUZZING)
            list_entry(fuzzed, original, entry, NULL, NULL);
    }
    unsigned set_aside = json_array_size(equivalent), counted = run->entries->len - set_aside;
    return json_pack("{ss si si si si si sf so so so so sO}", "target", run->original->target->name,
                     "cases", cases, "mutants", run->entries->len, "killed", killed, "proved",
                     proved, "unproved", set_aside - proved, "score",
                     counted ? 100.0 * killed / counted : 100.0, "killed_by_fuzzing", fuzzed,
                     "survivors", survivors, "undecided", undecided, "equivalent", equivalent,
                     "wrong_excuses", wrong);
}

json_t *mutation_run(const Mutation *mutation, GError **error) {
    g_autoptr(GPtrArray) cases = documents_new();
    g_autoptr(GPtrArray) reaching =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(MutantRecord));
    g_autoptr(GHashTable) budgets = g_hash_table_new(NULL, NULL);
    MutationRun run = {mutation, mutation->coverage->original, cases, reaching, entries, budgets};
    list_mutants(&run);
    if ((mutation->functions || mutation->kinds) && !entries->len) {
        sf_error_set(error, "%s has no such mutant", run.original->target->name);
        return NULL;
    }
    for (unsigned i = 0; i < mutation->documents->len; i++) {
        const Document *document = mutation->documents->pdata[i];
        if (document->target == run.original->target)
            add_case(&run, document->input);
    }
    unsigned count = cases->len;
    if (!check_control(&run, error))
        return NULL;
    replay_corpus(&run);
    fuzz_survivors(&run);
    return report(&run, count);
}
