#include "harness/finding/death.h"

#include "harness/run/describe.h"
#include "harness/run/hang_policy.h"
#include "harness/schema/codec.h"

// Puts what the worker's port did in the place of what a fresh one has just done.
static Verdict recall_death(Pair *pair, History *history) {
    Observation *seen = pair->right;
    sf_observation_clear(seen);
    seen->outcome = history->outcome == OUTCOME_BUDGET ? OUTCOME_BUDGET : OUTCOME_FAULT;
    g_snprintf(seen->detail, sizeof seen->detail, "%.*s", (int)sizeof history->detail,
               history->in_port ? "it ended its process" : history->detail);
    port_trace_explain(pair->port->port, &history->trace, seen);
    pair->port->history = history;
    return compare(&pair->comparator, pair->left, seen, &pair->symptoms);
}

GPtrArray *death_diagnose(Pair *pair, History *history, char **reason) {
    if (!history->in_port && !history->outcome) {
        *reason = g_strdup_printf("a process died outside the port's code, after %lu cases",
                                  history->count);
        return findings_new();
    }
    if (history->experiments)
        return findings_new();
    g_autoptr(GBytes) last = history_last_case(history);
    case_unpack(pair->target, last, pair->input);
    pair->port->hangs->is_owed = true;
    Verdict verdict = pair_run(pair);
    if (!port_side_died(pair->port))
        verdict = recall_death(pair, history);
    if (verdict == VERDICT_DIVERGE)
        return findings_diagnose(pair, reason);
    *reason = describe_inconclusive(pair);
    return findings_new();
}

const Finding *death_find(const GPtrArray *findings, const Pair *pair, Outcome outcome,
                          const char *detail) {
    Pair view = *pair;
    view.left = pages_allocate(sizeof(Observation));
    view.right = pages_allocate(sizeof(Observation));
    view.right->outcome = outcome;
    g_snprintf(view.right->detail, sizeof view.right->detail, "%.*s",
               (int)sizeof((History *)0)->detail, detail);
    g_autofree char *signature = describe_signature(&view, SYMPTOM_OUTCOME);
    pages_free(view.left, sizeof(Observation));
    pages_free(view.right, sizeof(Observation));
    for (unsigned i = 0; i < findings->len; i++)
        if (g_str_equal(((const Finding *)findings->pdata[i])->signature, signature))
            return findings->pdata[i];
    return NULL;
}
