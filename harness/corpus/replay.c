#include "harness/corpus/replay.h"

#include "harness/run/describe.h"
#include "harness/schema/codec.h"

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

// A case is known only if every finding in it is.
static Replayed explain_divergence(Pair *pair) {
    g_autofree char *difference = describe_symptom(pair, describe_earliest(pair));
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = findings_diagnose(pair, &reason);
    const Finding *worst = NULL;
    for (unsigned i = 0; i < findings->len; i++)
        if (!worst || gravity(findings->pdata[i]) > gravity(worst))
            worst = findings->pdata[i];
    if (!worst || (worst->known && reason))
        return (Replayed){RESULT_INCONCLUSIVE, NULL, g_steal_pointer(&reason)};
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

Replayed replay_case(Pair *pair, const Document *document, Observed *observed) {
    if (!case_fits_floats(pair->target, pair->sides->floats, document->input))
        return (Replayed){RESULT_SKIPPED, NULL, g_strdup("it has floats that --floats leaves out")};
    char *lack = pair_lacks(pair, document);
    if (lack)
        return skip(pair->sides, pair->target, lack);
    Verdict verdict = pair_run_document(pair, document);
    pair_count(pair, verdict);
    bool is_alone = pair->right == pair->recorded;
    for (int side = 0; observed && side < (is_alone && !document->answer ? 1 : 2); side++)
        note_observation(observed, pair, side);
    if (is_alone)
        return judge_alone(pair, document, verdict);
    if (verdict == VERDICT_SKIPPED)
        return (Replayed){pair->is_outside_limits ? RESULT_EXCLUDED : RESULT_DECLINED, NULL,
                          g_strdup(pair->right->detail)};
    if (verdict == VERDICT_INCONCLUSIVE)
        return (Replayed){RESULT_INCONCLUSIVE, NULL, describe_inconclusive(pair)};
    // Two other builds may well agree with each other and not with the model.
    Replayed answer = document->answer && pair->original && !pair->versus
                          ? check_answer(pair, verdict == VERDICT_AGREE)
                          : (Replayed){RESULT_AGREE};
    if (verdict == VERDICT_AGREE)
        return answer;
    Replayed difference = explain_divergence(pair);
    bool answer_counts = difference.result == RESULT_KNOWN && answer.result == RESULT_DIVERGE;
    replayed_clear(answer_counts ? &difference : &answer);
    return answer_counts ? answer : difference;
}

static void replay_target(const Sides *sides, const Target *target, GPtrArray *documents,
                          GArray *results) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pair) pair = NULL;
    for (unsigned i = 0; i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        if (document->target != target)
            continue;
        if (!pair && !error)
            pair = pair_open_for_documents(target, sides, &error);
        g_array_index(results, Replayed, i) = pair ? replay_case(pair, document, NULL)
                                                   : skip(sides, target, g_strdup(error->message));
    }
}

GArray *replay_documents(const Sides *sides, GPtrArray *documents) {
    GArray *results = g_array_new(false, true, sizeof(Replayed));
    g_array_set_clear_func(results, (GDestroyNotify)replayed_clear);
    g_array_set_size(results, documents->len);
    for (const Target *const *target = pack->targets; *target; target++)
        replay_target(sides, *target, documents, results);
    return results;
}
