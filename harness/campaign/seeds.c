#include "harness/campaign/seeds.h"

#include "harness/explore/store.h"
#include "harness/finding/throttle.h"
#include "harness/run/archive.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"
#include "slicefuzz/file.h"

typedef struct {
    Supervisor *supervisor;
    TargetState *state;
    Totals *totals;
    Pair *pair;
    Throttle *throttle;
    char *queue;
} Seeding;

static void note_inconclusive(const Seeding *run, const char *reason) {
    TargetState *state = run->state;
    run->totals->inconclusive++;
    if (!state->reasons)
        state->reasons = g_new0(Reasons, 1);
    reasons_add(state->reasons, reason);
}

static bool note_divergence(const Seeding *run, GError **error) {
    Pair *pair = run->pair;
    run->totals->divergences++;
    if (!throttle_admits(run->throttle))
        return true;
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = throttle_diagnose(run->throttle, &reason);
    if (supervisor_is_interrupted(run->supervisor))
        return true;
    if (reason)
        note_inconclusive(run, reason);
    for (unsigned i = 0; i < findings->len; i++)
        if (!store_finding(run->supervisor->campaign->directory, findings->pdata[i], pair, error))
            return false;
    return true;
}

static bool run_seed(const Seeding *run, const Document *given, GError **error) {
    Pair *pair = run->pair;
    case_decode(pair->target, pair->sides->floats, g_bytes_get_data(given->input, NULL),
                g_bytes_get_size(given->input), pair->input);
    g_autoptr(Document) seed = document_new(pair->target, pair->input);
    seed->earlier = given->earlier ? g_array_ref(given->earlier) : NULL;
    g_autofree char *lack = pair_lacks(pair, seed);
    if (lack) {
        if (!run->supervisor->seeds_not_run++)
            run->supervisor->seed_lack = g_strdup_printf("%s: %s", given->place, lack);
        return true;
    }
    Verdict verdict = pair_run_document(pair, seed);
    if (supervisor_is_interrupted(run->supervisor)) // the signal may have ended the port
        return true;
    pair_count(pair, verdict);
    run->supervisor->seeds_run++;
    run->totals->executions++;
    run->state->ran = true;
    if (verdict == VERDICT_INCONCLUSIVE) {
        g_autofree char *reason = describe_inconclusive(pair);
        note_inconclusive(run, reason);
    }
    bool is_usable = (verdict == VERDICT_AGREE || verdict == VERDICT_DIVERGE) &&
                     MAX(pair->left->outcome, pair->right->outcome) <= OUTCOME_ERROR;
    return (verdict != VERDICT_DIVERGE || note_divergence(run, error)) &&
           (!is_usable || queue_add(run->queue, g_bytes_get_data(seed->input, NULL),
                                    g_bytes_get_size(seed->input), error));
}

static bool run_on_member(Supervisor *supervisor, TargetState *state, Totals *totals,
                          const Sides *member, const GPtrArray *seeds, GError **error) {
    if (!seeds->len || supervisor->interrupted)
        return true;
    g_autofree char *queue = queue_path(supervisor->campaign->directory, state->target);
    g_autoptr(Pair) pair = pair_open(state->target, member, error);
    if (!pair || !sf_file_make_directory(queue, error))
        return false;
    g_autoptr(Throttle) throttle = throttle_new(pair, THROTTLE_ONCE);
    Seeding run = {supervisor, state, totals, pair, throttle, queue};
    for (unsigned i = 0; i < seeds->len && !supervisor->interrupted; i++)
        if (!run_seed(&run, seeds->pdata[i], error))
            return false;
    return true;
}

bool seeds_run(Supervisor *supervisor, TargetState *state, Totals *totals, GError **error) {
    const Sides *sides = supervisor->sides;
    g_autoptr(GPtrArray) groups = sides_group_documents(sides, state->target, supervisor->seeds);
    for (unsigned i = 0; i < groups->len; i++)
        if (!run_on_member(supervisor, state, totals, sides_member(sides, i), groups->pdata[i],
                           error))
            return false;
    return true;
}
