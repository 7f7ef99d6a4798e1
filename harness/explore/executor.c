#include "harness/explore/executor.h"

#include "harness/finding/known.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"
#include "harness/schema/json.h"
#include "harness/schema/scale.h"

// The gap between sampled cases grows while the samples show nothing new.
enum { SAMPLES_PER_STEP = 32, LONGEST_GAP = 31, LONGEST_NATIVE_GAP = 127 };

void executor_init(Executor *executor, Pair *pair, ThrottleMode mode) {
    *executor = (Executor){pair, throttle_new(pair, mode), .mode = mode};
    const Sides *sides = pair->sides;
    Original *original = pair->original;
    // Code that cannot be copied leaves only the port's edges to guide the fuzzer. Those of
    // bytecode are counted on either CPU.
    if (sides->cpu == CPU_NATIVE && !original->vm) {
        executor->counting = counting_new(original->machine, original->entries);
        if (pair->target->audit)
            executor->emulated =
                original_open(pair->target, sides->binary, CPU_UNICORN, pair->input, NULL, NULL);
    }
    executor->edges = &original->machine->edges;
    Counters *counters = &executor->counters;
    counters_add(counters, executor->edges->counters, executor->edges->size);
    if (pair->versus)
        counters_add(counters, pair->versus->machine->edges.counters,
                     pair->versus->machine->edges.size);
    else
        counters_add(counters, sides->port->counters, sides->port->counter_count);
    executor->seen_counters = g_malloc0(counters->size);
    executor->kept_counters = g_malloc(counters->size);
}

void executor_clear(Executor *executor) {
    g_clear_pointer(&executor->counting, counting_free);
    g_clear_pointer(&executor->emulated, original_close);
    throttle_free(executor->throttle);
    g_free(executor->seen_counters);
    g_free(executor->kept_counters);
}

// A port may well hang where the original is inconclusive, and waiting for that proves nothing. So
// it then gets less time, until it runs out of that in a case that counts.
static Verdict run_pair(Executor *executor) {
    Pair *pair = executor->pair;
    Verdict verdict = pair_compare(pair);
    if (G_LIKELY(pair->right->outcome != OUTCOME_BUDGET) || !pair->port)
        return verdict;
    unsigned *limit = &pair->port->hang_milliseconds, *full = &executor->full_hang_milliseconds;
    if (verdict == VERDICT_INCONCLUSIVE && !*full) {
        *full = *limit;
        *limit = PORT_SHORT_HANG_MILLISECONDS;
    } else if (verdict != VERDICT_INCONCLUSIVE && *full) {
        *limit = *full;
        *full = 0;
        counters_clear(&executor->counters);
        return pair_compare(pair);
    }
    return verdict;
}

static Feedback weigh_coverage(Executor *executor, bool may_skip) {
    const Pair *pair = executor->pair;
    if (MAX(pair->left->outcome, pair->right->outcome) > OUTCOME_ERROR)
        return FEEDBACK_UNUSABLE;
    if (G_UNLIKELY(case_is_large(pair->target, pair->input))) // it would slow each turn's start
        return FEEDBACK_SKIPPED;
    if (counters_are_new(&executor->counters, executor->seen_counters))
        return FEEDBACK_NEW;
    return may_skip && executor->until_sample-- ? FEEDBACK_SKIPPED : FEEDBACK_SAMPLED;
}

static void refuse(Executor *executor) {
    executor->verdict = VERDICT_INCONCLUSIVE;
    executor->feedback = FEEDBACK_UNUSABLE;
}

// Unicorn sees accesses that the host CPU lets pass, and a target with an audit relies on that.
static void emulate(Executor *executor) {
    sf_original_run(executor->emulated);
    if (executor->verdict != VERDICT_INCONCLUSIVE &&
        executor->emulated->seen->outcome == OUTCOME_INCONCLUSIVE) {
        executor->emulation_is_inconclusive = true;
        refuse(executor);
    }
}

// The coverage of a crash is not weighed, so any of those that agrees may be on a new path.
static bool needs_audit(const Executor *executor) {
    return executor->pair->target->audit && executor->verdict != VERDICT_INCONCLUSIVE &&
           (executor->feedback == FEEDBACK_NEW || executor->needs_diagnosis ||
            (executor->feedback == FEEDBACK_UNUSABLE && executor->verdict == VERDICT_AGREE));
}

static void audit(Executor *executor) {
    Pair *pair = executor->pair;
    Symptoms before = pair->symptoms;
    executor->verdict = pair_audit(pair);
    if (executor->verdict == VERDICT_INCONCLUSIVE)
        refuse(executor);
    else if (executor->verdict == VERDICT_DIVERGE && pair->symptoms != before)
        executor->needs_diagnosis = throttle_admits(executor->throttle);
}

static void schedule_sample(Executor *executor) {
    executor->samples_in_vain =
        executor->feedback == FEEDBACK_NEW ? 0 : executor->samples_in_vain + 1;
    executor->until_sample = MIN(executor->samples_in_vain / SAMPLES_PER_STEP,
                                 executor->emulated ? LONGEST_NATIVE_GAP : LONGEST_GAP);
}

// Where a build differs from the reference in most cases, and the port has no part in that, telling
// those differences apart gets only a part of the time.
static bool seems_known(Executor *executor) {
    Pair *pair = executor->pair;
    return executor->mode == THROTTLE_TIMED && !(pair->symptoms & ~executor->known) &&
           pair->sides->reference && pair_port_matches_reference(pair);
}

// Finding a cause takes several runs, so a case with nothing but the symptoms of faults that are on
// record gets that only when it is to be diagnosed.
static bool weigh_divergence(Executor *executor) {
    Pair *pair = executor->pair;
    if (!pair->rules && known_as_found(pair))
        return false;
    bool is_on_record = !(pair->symptoms & ~executor->faults);
    if (is_on_record && !throttle_admits(executor->throttle))
        return false;
    bool is_known = !is_on_record && seems_known(executor);
    if (is_known && !throttle_admits_known_cause(executor->throttle))
        return false;
    executor->verdict = throttle_find_cause(executor->throttle, is_known);
    if (!is_known && executor->verdict == VERDICT_DIVERGE && known_fits_all(pair))
        executor->known |= pair->symptoms;
    return executor->verdict == VERDICT_DIVERGE &&
           (is_on_record || throttle_admits(executor->throttle));
}

static Verdict run_and_weigh(Executor *executor, bool may_skip) {
    if (executor->counting)
        counting_attach(executor->counting, true);
    executor->verdict = run_pair(executor);
    executor->feedback = weigh_coverage(executor, may_skip);
    executor->emulation_is_inconclusive = false;
    executor->needs_diagnosis = executor->verdict == VERDICT_DIVERGE && weigh_divergence(executor);
    if (G_LIKELY(executor->feedback == FEEDBACK_SKIPPED && !executor->needs_diagnosis))
        return executor->verdict;
    if (executor->emulated)
        emulate(executor);
    if (needs_audit(executor))
        audit(executor);
    if (executor->feedback != FEEDBACK_SKIPPED)
        schedule_sample(executor);
    executor->needs_diagnosis &= executor->verdict == VERDICT_DIVERGE;
    return executor->verdict;
}

Verdict executor_run(Executor *executor, bool may_skip) {
    Verdict verdict = run_and_weigh(executor, may_skip);
    pair_count(executor->pair, verdict);
    return verdict;
}

static char *describe_reason(Executor *executor) {
    if (!executor->emulation_is_inconclusive)
        return describe_inconclusive(executor->pair);
    Pair on_unicorn = *executor->pair;
    on_unicorn.original = executor->emulated;
    on_unicorn.left = executor->emulated->seen;
    return describe_inconclusive(&on_unicorn);
}

char *executor_explain(Executor *executor) {
    enum { LONGEST_CASE_SHOWN = 300 };
    const Pair *pair = executor->pair;
    g_autofree char *reason = describe_reason(executor);
    g_autoptr(GBytes) packed = case_pack(pair->target, pair->input);
    const uint32_t *words = g_bytes_get_data(packed, NULL);
    g_autoptr(json_t) json = json_from_record(pair->target->fields, &words, true);
    g_autofree char *text = json_to_text(json, false);
    return pair->target->audit && strlen(text) <= LONGEST_CASE_SHOWN
               ? g_strconcat(reason, "\n    case: ", text, NULL)
               : g_steal_pointer(&reason);
}

GPtrArray *executor_diagnose(Executor *executor, char **reason) {
    if (executor->counting) // a finding must show on the image's own code
        counting_attach(executor->counting, false);
    if (executor->full_hang_milliseconds)
        executor->pair->port->hang_milliseconds = executor->full_hang_milliseconds;
    executor->full_hang_milliseconds = 0;
    counters_save(&executor->counters, executor->kept_counters);
    Symptoms symptoms = executor->pair->cause == CAUSE_LOGIC ? executor->pair->symptoms : 0;
    GPtrArray *findings = throttle_diagnose(executor->throttle, reason);
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->known)
            executor->known |= executor->pair->comparator.symptoms[finding->symptom].concern;
        else if (!finding->emulator)
            executor->faults |=
                symptoms & executor->pair->comparator.symptoms[finding->symptom].concern;
    }
    return findings;
}

void executor_restore_counters(const Executor *executor) {
    counters_restore(&executor->counters, executor->kept_counters);
}
