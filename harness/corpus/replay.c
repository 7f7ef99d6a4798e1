#include "harness/corpus/replay.h"

#include "emu/base/guard.h"
#include "harness/finding/known.h"
#include "harness/finding/recurrence.h"
#include "harness/run/archive.h"
#include "harness/run/cause.h"
#include "harness/run/describe.h"
#include "harness/run/hang_policy.h"
#include "harness/schema/codec.h"

// In one target, before a case may be named after an earlier one.
enum { DIAGNOSES_IN_FULL = 4 };

// What the earlier cases of a target have shown.
typedef struct {
    unsigned diagnoses;
    Symptoms symptoms[CAUSE_COUNT];              // of those that were the port's fault
    char *signatures[CAUSE_COUNT][MAX_SYMPTOMS]; // of their findings
    bool has_known, has_hang;
} Precedents;

static void precedents_clear(Precedents *precedents) {
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        for (unsigned symptom = 0; symptom < MAX_SYMPTOMS; symptom++)
            g_free(precedents->signatures[cause][symptom]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Precedents, precedents_clear)

const char *result_name(Result result) {
    static const char *const names[] = {"agree",   "known",    "diverge", "inconclusive",
                                        "skipped", "declined", "excluded"};
    return names[result];
}

void replayed_clear(Replayed *replayed) {
    g_free(replayed->signature);
    g_free(replayed->message);
}

static int gravity(const Finding *finding) {
    return finding->known ? 0 : finding->emulator ? 1 : 2;
}

// A death has its signature as it is, and shrinking one takes a process for each step.
static Replayed explain_death(Pair *pair, Precedents *precedents) {
    precedents->has_hang |= pair->right->outcome == OUTCOME_BUDGET;
    g_autoptr(Finding) finding = g_new(Finding, 1);
    *finding = (Finding){.document = document_new(pair->target, pair->input),
                         .signature = describe_signature(pair, SYMPTOM_OUTCOME),
                         .summary = describe_symptom(pair, SYMPTOM_OUTCOME),
                         .symptom = SYMPTOM_OUTCOME};
    if (pair->document->earlier)
        finding->document->earlier = g_array_ref(pair->document->earlier);
    const char *known = !pair->reference && pair->original
                            ? known_cause(finding->signature, finding->document->input, pair)
                            : NULL;
    if (known)
        return (Replayed){RESULT_KNOWN, g_steal_pointer(&finding->signature), g_strdup(known)};
    recurrence_explain(finding, pair);
    return (Replayed){RESULT_DIVERGE, g_steal_pointer(&finding->signature),
                      g_steal_pointer(&finding->summary)};
}

// Without a reference, only a diagnosis can tell a known difference from the port's fault.
static bool is_ports_fault(Pair *pair, const Precedents *precedents) {
    return pair->reference ? !pair_port_matches_reference(pair)
                           : pair->history && !precedents->has_known;
}

// The signature of an earlier finding that shows in this case too, if the case shows nothing new.
static const char *find_precedent(const Pair *pair, const Precedents *precedents) {
    if (precedents->diagnoses < DIAGNOSES_IN_FULL ||
        pair->symptoms & ~precedents->symptoms[pair->cause])
        return NULL;
    for (Symptoms left = pair->symptoms; left; left &= left - 1)
        if (precedents->signatures[pair->cause][symptoms_first(left)])
            return precedents->signatures[pair->cause][symptoms_first(left)];
    return NULL;
}

// A case is known only if every finding in it is.
static Replayed explain_divergence(Pair *pair, Precedents *precedents) {
    if (pair->history && port_side_died(pair->port) && pair->left->outcome <= OUTCOME_ERROR)
        return explain_death(pair, precedents);
    const char *known = known_as_found(pair);
    if (known)
        return (Replayed){RESULT_KNOWN, describe_signature(pair, symptoms_first(pair->symptoms)),
                          g_strdup(known)};
    g_autofree char *difference = describe_symptom(pair, describe_earliest(pair));
    Symptoms symptoms = pair->symptoms;
    Cause cause = pair->cause;
    bool is_own = is_ports_fault(pair, precedents);
    const char *precedent = is_own ? find_precedent(pair, precedents) : NULL;
    g_autofree char *filler = precedent ? pair_check_filler(pair) : NULL;
    if (filler)
        return (Replayed){RESULT_INCONCLUSIVE, NULL, g_steal_pointer(&filler)};
    if (precedent)
        return (Replayed){RESULT_DIVERGE, g_strdup(precedent), g_steal_pointer(&difference)};
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = findings_diagnose(pair, &reason);
    const Finding *worst = NULL;
    for (unsigned i = 0; i < findings->len; i++)
        if (!worst || gravity(findings->pdata[i]) > gravity(worst))
            worst = findings->pdata[i];
    if (!worst || (worst->known && reason))
        return (Replayed){RESULT_INCONCLUSIVE, NULL, g_steal_pointer(&reason)};
    precedents->has_known |= worst->known != NULL;
    if (is_own && !worst->known && !worst->emulator && worst->symptom != SYMPTOM_OUTCOME) {
        precedents->diagnoses++;
        precedents->symptoms[cause] |= symptoms;
        char **signature = &precedents->signatures[cause][worst->symptom];
        *signature = *signature ? *signature : g_strdup(worst->signature);
    }
    return (Replayed){worst->known      ? RESULT_KNOWN
                      : worst->emulator ? RESULT_INCONCLUSIVE
                                        : RESULT_DIVERGE,
                      g_strdup(worst->signature),
                      g_strdup(worst->known                                  ? worst->known
                               : worst->emulator || worst->cases_before >= 0 ? worst->summary
                                                                             : difference)};
}

// Without a reference, nothing says where another build may rightly leave the model's answers.
static bool holds_to_answers(const Pair *pair) {
    return pack->reference || !pack->model.sha256s || image_is_modelled(pair->sides->binary->image);
}

// The port's observation against what the model did. An image that the user has named is the
// oracle, though, so a port may follow it away from an answer that the reference bears out.
static Replayed check_answer(Pair *pair, bool sides_agree) {
    if (sides_agree && !holds_to_answers(pair))
        return (Replayed){RESULT_AGREE};
    // An answer for another width of `long` says nothing against two sides that have just run.
    g_autofree char *difference = pair_differs_from_answer(pair, pair->names[!sides_agree]);
    if (!difference)
        return (Replayed){RESULT_AGREE};
    if (pair->reference && !pair->sides->is_stand_in) {
        port_side_run(pair->reference);
        if (compare_verdict(&pair->comparator, pair->recorded, pair->reference->seen) ==
            VERDICT_AGREE)
            return (Replayed){RESULT_AGREE};
    }
    return (Replayed){RESULT_DIVERGE, g_strconcat(pair->target->name, "/recorded-answer", NULL),
                      g_steal_pointer(&difference)};
}

static void note_observation(Observed *observed, const Pair *pair, bool right) {
    const Observation *seen = right ? pair->right : pair->left;
    json_object_set_new(observed->json, pair->names[right],
                        observation_to_json(pair->target, seen));
    g_autofree char *outcome = describe_outcome(seen);
    g_string_append_printf(observed->text, "\n%s: %s\n", pair->names[right], outcome);
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event)) {
        g_autofree char *text = sf_describe_event(pair->target, event);
        g_string_append_printf(observed->text, "  %s\n", text);
    }
}

static Replayed skip(const Sides *sides, const Target *target, char *reason) {
    return (Replayed){RESULT_SKIPPED, NULL, reason, sides_owe(sides, target)};
}

// With no port, the original is held to the recorded answer.
static Replayed judge_alone(const Pair *pair, const Document *document, Verdict verdict) {
    if (pair->left->outcome > OUTCOME_ERROR)
        return (Replayed){RESULT_INCONCLUSIVE, NULL,
                          pair->left->outcome == OUTCOME_INCONCLUSIVE
                              ? describe_inconclusive(pair)
                              : describe_outcome(pair->left)};
    if (!document->answer)
        return (Replayed){RESULT_SKIPPED, NULL,
                          g_strdup("it has no answer, and there is no --port"), true, true};
    if (verdict == VERDICT_AGREE)
        return (Replayed){RESULT_AGREE};
    if (verdict == VERDICT_INCONCLUSIVE)
        return (Replayed){RESULT_INCONCLUSIVE, NULL, describe_inconclusive(pair)};
    return (Replayed){RESULT_DIVERGE, g_strconcat(pair->target->name, "/recorded-answer", NULL),
                      describe_symptom(pair, describe_earliest(pair))};
}

// Under a debugger, no other run of a port may meet the user's breakpoints, nor may the reference,
// whose functions have the same names. So those go to child processes, which it does not follow.
static Verdict run_for_user(Pair *pair, const Document *document, const Precedents *precedents) {
    PortSide *port = pair->port;
    if (!port)
        return pair_run_document(pair, document);
    if (guard_is_debugged()) {
        port->port->isolated = true;
        if (pair->reference)
            pair->reference->port->isolated = true;
    }
    port->hangs->is_on_record = precedents->has_hang; // one met in shrinking is not reported
    port->shows_output = true;
    Verdict verdict = pair_compare_document(pair, document);
    port->shows_output = false;
    // An accept file may excuse what is known, and counts that.
    if (verdict == VERDICT_DIVERGE && (pair->rules || !known_as_found(pair)))
        verdict = cause_find(pair);
    return verdict;
}

static Replayed replay_after(Pair *pair, const Document *document, Observed *observed,
                             Precedents *precedents) {
    if (!case_fits_floats(pair->target, pair->sides->floats, document->input))
        return (Replayed){RESULT_SKIPPED, NULL, g_strdup("it has floats that --floats leaves out")};
    char *lack = pair_lacks(pair, document);
    if (lack)
        return skip(pair->sides, pair->target, lack);
    Verdict verdict = run_for_user(pair, document, precedents);
    pair_count(pair, verdict);
    bool is_alone = pair->right == pair->recorded;
    for (int side = 0; observed && side < (is_alone && !document->answer ? 1 : 2); side++)
        note_observation(observed, pair, side);
    if (is_alone)
        return judge_alone(pair, document, verdict);
    if (verdict == VERDICT_SKIPPED)
        return (Replayed){pair->is_outside_limits ? RESULT_EXCLUDED : RESULT_DECLINED, NULL,
                          g_strdup(pair_why_skipped(pair))};
    if (verdict == VERDICT_INCONCLUSIVE)
        return (Replayed){RESULT_INCONCLUSIVE, NULL, describe_inconclusive(pair)};
    // Two other builds may well agree with each other and not with the model.
    Replayed answer = document->answer && pair->original && !pair->versus
                          ? check_answer(pair, verdict == VERDICT_AGREE)
                          : (Replayed){RESULT_AGREE};
    if (verdict == VERDICT_AGREE)
        return answer;
    Replayed difference = explain_divergence(pair, precedents);
    bool answer_counts = difference.result == RESULT_KNOWN && answer.result == RESULT_DIVERGE;
    replayed_clear(answer_counts ? &difference : &answer);
    return answer_counts ? answer : difference;
}

Replayed replay_case(Pair *pair, const Document *document, Observed *observed) {
    g_auto(Precedents) none = {0};
    return replay_after(pair, document, observed, &none);
}

// `group` has some of `documents`, in their order.
static void replay_group(const Sides *sides, const GPtrArray *group, const GPtrArray *documents,
                         Precedents *precedents, GArray *results) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pair) pair = NULL;
    for (unsigned i = 0, done = 0; done < group->len; i++) {
        const Document *document = documents->pdata[i];
        if (document != group->pdata[done])
            continue;
        if (!done++)
            pair = pair_open_for_documents(document->target, sides, &error);
        g_array_index(results, Replayed, i) =
            pair ? replay_after(pair, document, NULL, precedents)
                 : skip(sides, document->target, g_strdup(error->message));
    }
}

static void replay_target(const Sides *sides, const Target *target, GPtrArray *documents,
                          GArray *results) {
    g_autoptr(GPtrArray) groups = sides_group_documents(sides, target, documents);
    g_auto(Precedents) precedents = {0};
    for (unsigned i = 0; i < groups->len; i++)
        replay_group(sides_member(sides, i), groups->pdata[i], documents, &precedents, results);
}

GArray *replay_documents(const Sides *sides, GPtrArray *documents) {
    GArray *results = g_array_new(false, true, sizeof(Replayed));
    g_array_set_clear_func(results, (GDestroyNotify)replayed_clear);
    g_array_set_size(results, documents->len);
    for (const Target *const *target = pack->targets; *target; target++)
        replay_target(sides, *target, documents, results);
    return results;
}
