#include "harness/corpus/replay.h"

#include "harness/case/codec.h"
#include "harness/verdict/describe.h"

const char *result_name(Result result) {
    static const char *const names[] = {"agree", "known", "diverge", "inconclusive", "skipped"};
    return names[result];
}

void replayed_clear(Replayed *replayed) {
    g_free(replayed->signature);
    g_free(replayed->message);
}

// A case is known only if every finding in it is.
static Replayed explain_divergence(Pair *pair, const Document *document) {
    g_autofree char *difference = describe_symptom(pair, describe_earliest(pair));
    g_autoptr(GPtrArray) findings = findings_diagnose(pair);
    const Finding *worst = findings->pdata[0];
    for (unsigned i = 1; i < findings->len && worst->known; i++)
        worst = findings->pdata[i];
    if (pair->original) {
        case_unpack(pair->target, document->input, pair->input);
        pair_run(pair);
    }
    return (Replayed){worst->known      ? RESULT_KNOWN
                      : worst->emulator ? RESULT_INCONCLUSIVE
                                        : RESULT_DIVERGE,
                      g_strdup(worst->signature),
                      g_strdup(worst->known      ? worst->known
                               : worst->emulator ? worst->summary
                                                 : difference)};
}

// The sides agree with each other. Do they agree with what 4.3.2 did?
static Replayed check_answer(Pair *pair, const Document *document) {
    if (!pair->recorded)
        pair->recorded = pages_allocate(sizeof(Observation));
    document_load_answer(document, pair->recorded);
    Pair view = *pair;
    view.left = pair->recorded;
    view.right = pair->left;
    view.names[0] = "recorded";
    view.names[1] = pair->names[0];
    if (compare(&pair->comparator, view.left, view.right, &view.symptoms) == VERDICT_AGREE)
        return (Replayed){RESULT_AGREE};
    return (Replayed){RESULT_DIVERGE, g_strconcat(pair->target->name, "/recorded-answer", NULL),
                      describe_symptom(&view, describe_earliest(&view))};
}

Replayed replay_case(Pair *pair, const Document *document) {
    if (!case_fits_floats(pair->target, pair->sides->floats, document->input))
        return (Replayed){RESULT_SKIPPED, NULL, g_strdup("it has floats that --floats leaves out")};
    case_unpack(pair->target, document->input, pair->input);
    char *lack =
        pair->target->lacks ? pair->target->lacks(pair->input, &pair->sides->assets) : NULL;
    if (lack)
        return (Replayed){RESULT_SKIPPED, NULL, lack};
    if (!pair->original)
        document_load_answer(document, pair->left);
    Verdict verdict = pair_run(pair);
    if (verdict == VERDICT_DIVERGE)
        return explain_divergence(pair, document);
    if (verdict == VERDICT_INCONCLUSIVE)
        return (Replayed){RESULT_INCONCLUSIVE, NULL, describe_doubt(pair)};
    // Two other builds may well agree with each other and not with 4.3.2.
    if (document->answer && pair->original && !pair->versus)
        return check_answer(pair, document);
    return (Replayed){RESULT_AGREE};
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
            pair = pair_open(target, sides, &error);
        g_array_index(results, Replayed, i) =
            pair ? replay_case(pair, document)
                 : (Replayed){RESULT_SKIPPED, NULL, g_strdup(error->message)};
    }
}

GArray *replay_documents(const Sides *sides, GPtrArray *documents) {
    GArray *results = g_array_new(false, true, sizeof(Replayed));
    g_array_set_clear_func(results, (GDestroyNotify)replayed_clear);
    g_array_set_size(results, documents->len);
    for (const Target *const *target = targets; *target; target++)
        replay_target(sides, *target, documents, results);
    return results;
}
