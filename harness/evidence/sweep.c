#include "harness/evidence/sweep.h"

#include "harness/base/parallel.h"
#include "harness/finding/death.h"
#include "harness/finding/throttle.h"
#include "harness/run/archive.h"
#include "harness/run/describe.h"
#include "slicefuzz/file.h"

enum { CASES_PER_PART = 50000, MAX_PARTS = 10000 };

static const char *const count_names[] = {[VERDICT_AGREE] = "agree",
                                          [VERDICT_DIVERGE] = "diverge",
                                          [VERDICT_INCONCLUSIVE] = "inconclusive",
                                          [VERDICT_SKIPPED] = "skipped",
                                          "adjusted"};
enum { ADJUSTED = VERDICT_SKIPPED + 1, COUNTS };

typedef struct {
    const Sweep *sweep;
    uint64_t parts;    // of the domain, which runs on each member of an archive
    GHashTable *taken; // the files that the directory had before
} SweepPlan;

typedef struct {
    const SweepPlan *plan;
    const Sides *sides;
    size_t index;
    History *history; // of a user's port; it outlives the process that runs the cases
    Pair *pair;
    json_t *result;
    uint64_t counts[COUNTS];
    Throttle *throttle;
} SweepPart;

static bool save_findings(SweepPart *part, const GPtrArray *findings, const char *reason,
                          GError **error) {
    if (reason && !part->counts[VERDICT_INCONCLUSIVE]++)
        json_object_set_new(part->result, "doubt", sf_json_text(reason));
    for (unsigned i = 0; i < findings->len; i++) {
        g_autofree char *path = finding_save(findings->pdata[i], part->pair,
                                             part->plan->sweep->findings, part->plan->taken, error);
        if (!path)
            return false;
        json_object_set_new(json_object_get(part->result, "findings"), strrchr(path, '/') + 1,
                            json_true());
    }
    return true;
}

static bool note_divergence(SweepPart *part, GError **error) {
    if (!throttle_admits(part->throttle))
        return true;
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = throttle_diagnose(part->throttle, &reason);
    part->counts[VERDICT_DIVERGE] -= reason != NULL;
    return save_findings(part, findings, reason, error);
}

static bool run_cases(SweepPart *part, const Domain *domain, uint64_t first, uint64_t end,
                      GError **error) {
    Pair *pair = part->pair;
    const Target *target = pair->target;
    uint64_t *counts = part->counts;
    for (uint64_t index = first; index < end; index++) {
        domain_write(domain, index, pair->input);
        counts[ADJUSTED] += target->constrain && target->constrain(pair->input);
        if (target->bind)
            target->bind(pair->input, &pair->sides->assets);
        Verdict verdict = pair_run(pair);
        pair_count(pair, verdict);
        if (!counts[verdict]++ && verdict == VERDICT_INCONCLUSIVE) {
            g_autofree char *reason = describe_inconclusive(pair);
            json_object_set_new(part->result, "doubt", sf_json_text(reason));
        }
        if (verdict == VERDICT_DIVERGE && !note_divergence(part, error))
            return false;
    }
    for (int i = 0; i < COUNTS; i++)
        json_object_set_new(part->result, count_names[i], json_integer((json_int_t)counts[i]));
    return true;
}

static bool explain_death(SweepPart *part, GError **error) {
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = death_diagnose(part->pair, part->history, &reason);
    return save_findings(part, findings, reason, error);
}

static json_t *run_part_here(size_t unused, void *context) {
    (void)unused;
    SweepPart *part = context;
    const SweepPlan *plan = part->plan;
    const Domain *domain = plan->sweep->domain;
    g_autoptr(GError) error = NULL;
    g_autoptr(Pair) pair = part->pair = pair_open(domain->target, part->sides, &error);
    if (pair && (!part->history->count || explain_death(part, &error))) {
        g_autoptr(Throttle) throttle = throttle_new(pair, THROTTLE_ONCE);
        part->throttle = throttle;
        pair->audits_all = true;
        if (pair->history)
            pair->port->history = part->history;
        run_cases(part, domain, domain->root.size * part->index / plan->parts,
                  domain->root.size * (part->index + 1) / plan->parts, &error);
    }
    if (error)
        json_object_set_new(part->result, "error", sf_json_text(error->message));
    return part->result;
}

// A port is fastest in the sweep's own processes. If it takes one down, it gets a process apart.
static json_t *run_part(size_t index, void *context) {
    const SweepPlan *plan = context;
    SweepPart part = {plan, sides_member(plan->sweep->sides, index / plan->parts),
                      index % plan->parts, pages_allocate(sizeof(History)),
                      .result = json_pack("{s{}}", "findings")};
    json_t *result = json_array_get(parallel_run((Tasks){1, 1, run_part_here, &part}), 0);
    Port *port = plan->sweep->sides->port;
    if (!json_is_null(result) || !port || port->isolated)
        return result;
    port->isolated = true;
    return run_part_here(0, &part);
}

static json_t *run_parts(const Sweep *sweep, unsigned members) {
    g_autoptr(GPtrArray) present = sf_file_list(sweep->findings, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; present && i < present->len; i++)
        g_hash_table_add(taken, present->pdata[i]);
    uint64_t size = sweep->domain->root.size;
    SweepPlan plan = {
        sweep, CLAMP(size / CASES_PER_PART, MIN(size, (uint64_t)sweep->jobs), MAX_PARTS), taken};
    g_autofree char *label = g_strconcat(sweep->domain->target->name, " parts", NULL);
    return parallel_run((Tasks){plan.parts * members, sweep->jobs, run_part, &plan, label});
}

static bool add_part(json_t *report, json_t *names, json_t *part, GError **error) {
    if (json_is_null(part))
        return sf_error_set(error, "%s: a process of the sweep died",
                            sf_json_text_of(report, "target"));
    if (json_object_get(part, "error"))
        return sf_error_set(error, "%s", sf_json_text_of(part, "error"));
    for (int i = 0; i < COUNTS; i++)
        json_object_set_new(
            report, count_names[i],
            json_integer(json_integer_value(json_object_get(report, count_names[i])) +
                         json_integer_value(json_object_get(part, count_names[i]))));
    json_object_update_missing(names, json_object_get(part, "findings"));
    if (json_object_get(part, "doubt") && !json_object_get(report, "doubt"))
        json_object_set(report, "doubt", json_object_get(part, "doubt"));
    return true;
}

json_t *sweep_run(const Sweep *sweep, GPtrArray *findings, GError **error) {
    const Domain *domain = sweep->domain;
    int64_t start = g_get_monotonic_time();
    unsigned members = sides_member_count(sweep->sides, domain->target);
    g_autoptr(json_t) parts = run_parts(sweep, members), names = json_object();
    g_autoptr(json_t) report =
        json_pack("{ss so sI sf}", "target", domain->target->name, "domain", domain_to_json(domain),
                  "cases", (json_int_t)domain->root.size * members, "seconds",
                  (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    size_t index;
    json_t *value;
    json_array_foreach (parts, index, value)
        if (!add_part(report, names, value, error))
            return NULL;
    const char *name;
    // From their files: several parts may have had a finding of one name.
    json_object_foreach (names, name, value) {
        g_autofree char *path = g_build_filename(sweep->findings, name, NULL);
        if (!saved_findings_read(findings, path, error))
            return NULL;
    }
    return g_steal_pointer(&report);
}
