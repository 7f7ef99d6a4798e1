// Splits a diverging case into its faults, and makes a finding of each.
#include "harness/finding/finding.h"
#include "harness/finding/known.h"
#include "harness/finding/minimal.h"
#include "harness/finding/recurrence.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"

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

// Returns the minimal case's finding, or NULL if the divergence does not come again. Without a
// `background`, it stands for the symptom's whole concern. Takes what it covers out of `left`.
static Finding *diagnose_first(Pair *pair, GBytes *start, Symptoms *left, Background *background) {
    Minimal minimal = {symptoms_first(*left), symptom_bit(symptoms_first(*left))};
    unsigned patience = pair->port ? pair->port->hang_milliseconds : 0;
    if (pair->port && pair->right->outcome == OUTCOME_BUDGET)
        pair->port->hang_milliseconds = PORT_SHORT_HANG_MILLISECONDS;
    case_unpack(pair->target, start, pair->input);
    if (trial_run(pair) & minimal.covered)
        minimal = background ? minimal_of_symptom(pair, minimal.symptom, background)
                             : minimal_of_concern(pair, minimal.symptom);
    if (pair->port)
        pair->port->hang_milliseconds = patience;
    *left &= ~minimal.covered;
    pair_run(pair);
    return pair->symptoms & symptom_bit(minimal.symptom)
               ? finding_of_last_run(pair, minimal.symptom)
               : NULL;
}

// The list of known findings names a difference from the reference after its whole concern.
static Finding *diagnose_known(Pair *pair, GBytes *start, Symptoms *left) {
    Symptoms rest = *left;
    g_autoptr(Finding) finding = diagnose_first(pair, start, &rest, NULL);
    if (!finding || !(finding->known || finding->symptom == SYMPTOM_OUTCOME))
        return NULL;
    *left = rest;
    return g_steal_pointer(&finding);
}

// Shrinking can drift to a known difference. That stands for the case as it was found only if the
// port has no part in that one, and it fits the cause too.
static bool stands_for(const Finding *minimal, const Finding *as_found, Pair *pair) {
    return !minimal->known || (as_found->port_matches_reference &&
                               known_cause(minimal->signature, as_found->document->input, pair));
}

// Returns whether the known findings, if there are no others, account for the case as it was found.
static bool diagnose_concern(Pair *pair, Symptoms left, Symptoms port_faults, Finding *as_found,
                             Background *background, GPtrArray *findings) {
    GBytes *start = as_found->document->input;
    // Where the port differs from the reference, the concern's other symptoms may be known ones.
    left = left & port_faults ? left & port_faults : left;
    bool may_be_known = pack->reference && !pair->versus && !port_faults, has_drifted = false;
    for (; left; may_be_known = false) {
        Finding *finding = may_be_known ? diagnose_known(pair, start, &left) : NULL;
        if (!finding && !(finding = diagnose_first(pair, start, &left, background)))
            continue;
        has_drifted |= !stands_for(finding, as_found, pair);
        findings_add(findings, finding);
    }
    return !has_drifted;
}

// Likewise.
static bool diagnose_concerns(Pair *pair, Symptoms left, Symptoms port_faults, Finding *as_found,
                              GPtrArray *findings) {
    Background background = {pair};
    bool has_drifted = false;
    while (left) {
        Symptoms concern = pair->comparator.symptoms[symptoms_first(left)].concern;
        has_drifted |= !diagnose_concern(pair, left & concern, port_faults & concern, as_found,
                                         &background, findings);
        left &= ~concern;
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

GPtrArray *findings_diagnose_among(Pair *pair, Symptoms concerns, char **reason) {
    GPtrArray *findings = findings_new();
    Symptoms symptoms = pair->symptoms & concerns, port_faults = pair_port_faults(pair);
    g_autoptr(Finding) as_found = finding_of_last_run(pair, symptoms_first(symptoms));
    if (as_found->emulator || (as_found->known && known_as_found(pair)) ||
        recurrence_explain(as_found, pair) || !pair->original) {
        g_ptr_array_add(findings, g_steal_pointer(&as_found));
        return findings;
    }
    pair->spares_port = pair->reference && as_found->port_matches_reference;
    bool is_accounted_for = diagnose_concerns(pair, symptoms, port_faults, as_found, findings);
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

GPtrArray *findings_diagnose(Pair *pair, char **reason) {
    return findings_diagnose_among(pair, ~(Symptoms)0, reason);
}
