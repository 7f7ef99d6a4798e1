// One fault shows in many ways. To give it one signature, a case is shrunk until nothing more can
// go, nudged until it shows the lowest symptom that it can, and named after that.
#include "harness/finding/finding.h"
#include "harness/finding/known.h"
#include "harness/finding/recurrence.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"
#include "harness/schema/shrink.h"

enum {
    EFFORT_FOR_A_CONCERN = 50000000,
    MOST_SPOTS_NUDGED = 256,
    NUDGES = 6,
    NEIGHBOURS = 64,
};

typedef struct {
    Pair *pair;
    Shrinker shrinker;
    Symptoms concern;
    Cause cause;
    bool port_at_fault;         // it differs from the reference in this concern
    Symptoms required, allowed; // a case must show one of the first, and none outside the second
    char *outcome;              // the signature to keep, when the concern is the outcome
} Diagnosis;

static Symptoms run(Pair *pair) {
    pair_run(pair);
    return pair->symptoms;
}

static bool is_same_kind(const Diagnosis *diagnosis) {
    Pair *pair = diagnosis->pair;
    g_autofree char *outcome =
        diagnosis->outcome ? describe_signature(pair, SYMPTOM_OUTCOME) : NULL;
    return g_strcmp0(outcome, diagnosis->outcome) == 0 && pair->cause == diagnosis->cause &&
           diagnosis->port_at_fault == ((pair_port_faults(pair) & diagnosis->concern) != 0);
}

static bool still_diverges(void *context) {
    const Diagnosis *diagnosis = context;
    Symptoms symptoms = run(diagnosis->pair);
    return (symptoms & diagnosis->required) && !(symptoms & ~diagnosis->allowed) &&
           is_same_kind(diagnosis);
}

static Symptoms concern_of(const Pair *pair, unsigned symptom) {
    return pair->comparator.symptoms[symptom].concern;
}

typedef struct {
    Pair *pair;
    Symptoms concern;
    bool found;
} Probe;

static bool note_and_refuse(void *context) {
    Probe *probe = context;
    probe->found = probe->found || (run(probe->pair) & probe->concern);
    return false;
}

// If a smaller case shows the symptom's concern, that has a cause of its own.
static bool needs_whole_case(const Diagnosis *diagnosis, unsigned symptom) {
    Probe probe = {diagnosis->pair, concern_of(diagnosis->pair, symptom)};
    Shrinker shrinker = diagnosis->shrinker;
    shrinker.holds = note_and_refuse;
    shrinker.context = &probe;
    shrinker_init(&shrinker);
    shrink_lengths(&shrinker);
    shrinker_free(&shrinker);
    return !probe.found;
}

static void constrain(const Diagnosis *diagnosis) {
    case_constrain(diagnosis->pair->target, diagnosis->shrinker.floats, diagnosis->pair->input);
}

// Whether cases near this one that show the symptom mostly show the concern as well.
static bool goes_with_concern(const Diagnosis *diagnosis, unsigned symptom) {
    Pair *pair = diagnosis->pair;
    Shrinker here = diagnosis->shrinker;
    shrinker_init(&here);
    Mutator mutator = {pair->target, here.floats, .assets = pair->sides->assets};
    g_autoptr(GArray) spots = case_spots(pair->target, pair->input);
    int balance = 0;
    for (int i = 0; i < NEIGHBOURS; i++) {
        for (Spot *spot = (Spot *)spots->data; spot < (Spot *)spots->data + spots->len; spot++)
            if (spot_is_number(spot) && random_one_in(&mutator.random, 2))
                *(uint32_t *)spot->at = sf_mutator_draw(&mutator, spot->field);
        constrain(diagnosis);
        Symptoms symptoms = run(pair);
        if (symptoms & symptom_bit(symptom))
            balance += symptoms & diagnosis->concern ? 1 : -1;
        shrinker_undo(&here);
    }
    shrinker_free(&here);
    return balance >= 0;
}

// The lowest symptom below `best` that the present case shows for the same cause, or `best`.
static unsigned lower_symptom(const Diagnosis *diagnosis, unsigned best, Symptoms *refused) {
    Symptoms symptoms = run(diagnosis->pair);
    Symptoms lower = symptoms & (symptom_bit(best) - 1) & ~*refused;
    if (!lower || !(symptoms & diagnosis->concern) || !is_same_kind(diagnosis))
        return best;
    for (; lower; lower &= lower - 1) {
        unsigned symptom = symptoms_first(lower);
        if (!needs_whole_case(diagnosis, symptom))
            continue;
        if ((symptom_bit(symptom) & diagnosis->concern) || goes_with_concern(diagnosis, symptom))
            return symptom;
        *refused |= symptom_bit(symptom);
    }
    return best;
}

static unsigned sharpen(Diagnosis *diagnosis) {
    Pair *pair = diagnosis->pair;
    Shrinker *shrinker = &diagnosis->shrinker;
    Symptoms refused = 0, symptoms = run(pair) & diagnosis->concern;
    unsigned best = symptoms_first(symptoms ? symptoms : diagnosis->concern);
    if (best == SYMPTOM_OUTCOME)
        return best;
    best = lower_symptom(diagnosis, best, &refused);
    Mutator mutator = {pair->target, shrinker->floats, .assets = pair->sides->assets};
    g_autoptr(GArray) spots = case_spots(pair->target, pair->input);
    for (unsigned i = 0; i < MIN(spots->len, MOST_SPOTS_NUDGED) * NUDGES; i++) {
        const Spot *spot = &g_array_index(spots, Spot, i / NUDGES);
        if (!spot_is_number(spot) || shrinker_is_spent(shrinker))
            continue;
        *(uint32_t *)spot->at = sf_mutator_draw(&mutator, spot->field);
        constrain(diagnosis);
        unsigned lower = lower_symptom(diagnosis, best, &refused);
        if (lower < best)
            shrinker_keep(shrinker);
        else
            shrinker_undo(shrinker);
        best = lower;
    }
    return best;
}

// Wider floats bring differences of their own, which must not take the fault's place. So the case
// gets the narrowest that still show it, and shrinking keeps to those.
static void narrow_floats(Diagnosis *diagnosis) {
    Shrinker *shrinker = &diagnosis->shrinker;
    for (shrinker->floats = FLOATS_EXACT; shrinker->floats != FLOATS_ALL; shrinker->floats--) {
        case_decode(shrinker->target, shrinker->floats, shrinker->kept, shrinker->kept_size,
                    shrinker->input);
        if (still_diverges(diagnosis)) {
            shrinker_keep(shrinker);
            return;
        }
    }
    shrinker_undo(shrinker);
}

// Leaves the minimal case in the pair, and returns its symptom.
static unsigned minimize(Pair *pair, Symptoms concern) {
    Diagnosis diagnosis = {pair,
                           {pair->target, pair->sides->floats, pair->input, still_diverges,
                            &diagnosis, pair->effort + EFFORT_FOR_A_CONCERN, &pair->effort},
                           concern,
                           pair->cause,
                           (pair_port_faults(pair) & concern) != 0,
                           concern,
                           ~(Symptoms)0};
    if (concern & symptom_bit(SYMPTOM_OUTCOME))
        diagnosis.outcome = describe_signature(pair, SYMPTOM_OUTCOME);
    shrinker_init(&diagnosis.shrinker);
    shrink_lengths(&diagnosis.shrinker);
    if (!diagnosis.port_at_fault)
        narrow_floats(&diagnosis);
    unsigned symptom = sharpen(&diagnosis);
    // A plainer value must not wake another fault.
    diagnosis.required = symptom_bit(symptom);
    diagnosis.allowed = run(pair);
    while (shrink_values(&diagnosis.shrinker) && shrink_lengths(&diagnosis.shrinker)) {
    }
    shrinker_free(&diagnosis.shrinker);
    g_free(diagnosis.outcome);
    return symptom;
}

static bool emulator_disagrees(Pair *pair) {
    if (!pair_original(pair, false) || pair->sides->cpu != CPU_NATIVE)
        return false;
    if (!pair->emulated)
        pair->emulated =
            original_open(pair->target, pair->sides->binary, CPU_UNICORN, pair->input, NULL, NULL);
    if (!pair->emulated)
        return false;
    sf_original_run(pair->emulated);
    return compare_verdict(&pair->comparator, pair->left, pair->emulated->seen) == VERDICT_DIVERGE;
}

// With all that it takes to run it again.
static Document *document_of_last_run(const Pair *pair) {
    Document *document = document_new(pair->target, pair->input);
    if (!pair->original)
        document_record_answer(document, pair->recorded);
    if (pair->document && pair->document->earlier)
        document->earlier = g_array_ref(pair->document->earlier);
    return document;
}

static Finding *finding_of_last_run(Pair *pair, unsigned symptom) {
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){document_of_last_run(pair),
                         describe_signature(pair, symptom),
                         describe_symptom(pair, symptom),
                         symptom,
                         pair_port_matches_reference(pair),
                         .emulator = emulator_disagrees(pair),
                         .cases_before = -1};
    if (finding->emulator) {
        g_autofree char *summary = finding->summary;
        g_free(finding->signature);
        finding->signature = g_strconcat(pair->target->name, EMULATOR_SUFFIX, NULL);
        finding->summary = g_strconcat(
            "Unicorn and the host CPU disagree, so this is not the port's: ", summary, NULL);
    } else if (finding->port_matches_reference && pair->original) {
        finding->known = g_strdup(known_cause(finding->signature, finding->document->input, pair));
    }
    return finding;
}

// Returns the minimal case's finding, or NULL if the divergence does not come again.
static Finding *diagnose_concern(Pair *pair, GBytes *start, Symptoms concern) {
    unsigned patience = pair->port ? pair->port->hang_milliseconds : 0;
    if (pair->port && pair->right->outcome == OUTCOME_BUDGET)
        pair->port->hang_milliseconds = PORT_SHORT_HANG_MILLISECONDS;
    case_unpack(pair->target, start, pair->input);
    unsigned symptom = run(pair) & concern ? minimize(pair, concern) : SYMPTOM_OUTCOME;
    if (pair->port)
        pair->port->hang_milliseconds = patience;
    return run(pair) & symptom_bit(symptom) ? finding_of_last_run(pair, symptom) : NULL;
}

// Shrinking can drift to a known difference. That stands for the case as it was found only if the
// port has no part in that one, and it fits the cause too.
static bool stands_for(const Finding *minimal, const Finding *as_found, Pair *pair) {
    return !minimal->known || (as_found->port_matches_reference &&
                               known_cause(minimal->signature, as_found->document->input, pair));
}

// Returns whether the known findings, if there are no others, account for the case as it was found.
static bool diagnose_concerns(Pair *pair, Symptoms left, Finding *as_found, GPtrArray *findings) {
    bool has_drifted = false;
    while (left) {
        Symptoms concern = concern_of(pair, symptoms_first(left));
        left &= ~concern;
        Finding *finding = diagnose_concern(pair, as_found->document->input, concern);
        if (!finding)
            continue;
        has_drifted |= !stands_for(finding, as_found, pair);
        findings_add(findings, finding);
    }
    if (!findings->len) {
        g_autofree char *summary = as_found->summary;
        as_found->summary =
            g_strconcat(summary, " (it did not come again: does a side keep state?)", NULL);
    }
    return findings->len && !has_drifted;
}

// A port's death is its own, whatever filler the original has read. But one that follows the
// original out of a declaration dies of that.
static char *filler_reason(Pair *pair, const Finding *finding) {
    if (finding->known || finding->emulator)
        return NULL;
    finding_rerun(finding, pair);
    return !pair->target->audit && pair->port && port_side_died(pair->port)
               ? NULL
               : pair_check_filler(pair);
}

// Takes out the findings that filler caused, and returns the reason of the first.
static char *drop_inconclusive(Pair *pair, GPtrArray *findings) {
    char *reason = NULL;
    for (unsigned i = findings->len; i--;) {
        char *own_reason = filler_reason(pair, findings->pdata[i]);
        if (own_reason) {
            g_free(reason);
            reason = own_reason;
            g_ptr_array_remove_index(findings, i);
        }
    }
    return reason;
}

static bool has_unknown(const GPtrArray *findings) {
    for (unsigned i = 0; i < findings->len; i++)
        if (!((const Finding *)findings->pdata[i])->known)
            return true;
    return false;
}

GPtrArray *findings_diagnose(Pair *pair, char **reason) {
    GPtrArray *findings = findings_new();
    Symptoms symptoms = pair->symptoms;
    g_autoptr(Finding) as_found = finding_of_last_run(pair, symptoms_first(symptoms));
    if (as_found->emulator || recurrence_explain(as_found, pair) || !pair->original) {
        g_ptr_array_add(findings, g_steal_pointer(&as_found));
        return findings;
    }
    pair->spares_port = pair->reference && as_found->port_matches_reference;
    bool is_accounted_for = diagnose_concerns(pair, symptoms, as_found, findings);
    pair->spares_port = false;
    *reason = drop_inconclusive(pair, findings);
    if (has_unknown(findings) || (is_accounted_for && !*reason))
        return findings;
    // Shrinking may have led into filler, or to a known difference, from a case that has neither.
    g_free(*reason);
    if (!(*reason = filler_reason(pair, as_found)))
        findings_add(findings, g_steal_pointer(&as_found));
    return findings;
}
