#include "harness/evidence/sweep.h"

#include "harness/base/parallel.h"
#include "harness/campaign/campaign.h"
#include "harness/finding/death.h"
#include "harness/run/describe.h"
#include "slicefuzz/file.h"

enum { CASES_PER_PART = 50000, MAX_PARTS = 10000 };

static const char *const count_names[] = {[VERDICT_AGREE] = "agree",
                                          [VERDICT_DIVERGE] = "diverge",
                                          [VERDICT_INCONCLUSIVE] = "inconclusive",
                                          "adjusted"};
enum { ADJUSTED = VERDICT_INCONCLUSIVE + 1, COUNTS };

typedef struct {
    const Sweep *sweep;
    uint64_t parts;
    GHashTable *taken; // the files that the directory had before
} Plan;

typedef struct {
    const Plan *plan;
    size_t index;
    History *history; // of a user's port; it outlives the process that runs the cases
    Pair *pair;
    json_t *result;
    uint64_t counts[COUNTS];
    Symptoms seen[CLASS_COUNT]; // ways to differ that have been diagnosed
    Symptoms port_faults;
} Part;

static bool save_findings(Part *part, const GPtrArray *findings, const char *doubt,
                          GError **error) {
    if (doubt) {
        part->counts[VERDICT_INCONCLUSIVE]++;
        json_object_set_new(part->result, "doubt", sf_json_text(doubt));
    }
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

// One fault can show in most of a domain, so only a case that differs in a new way is diagnosed.
static bool note_divergence(Part *part, GError **error) {
    Symptoms symptoms = part->pair->symptoms, faults = pair_port_faults(part->pair);
    Symptoms *seen = &part->seen[pair_divergence_class(part->pair)];
    bool is_new = !symptoms || (symptoms & ~*seen) || (faults & ~part->port_faults);
    *seen |= symptoms;
    part->port_faults |= faults;
    if (!is_new)
        return true;
    g_autofree char *doubt = NULL;
    g_autoptr(GPtrArray) findings = findings_diagnose(part->pair, &doubt);
    part->counts[VERDICT_DIVERGE] -= doubt != NULL;
    return save_findings(part, findings, doubt, error);
}

static bool run_cases(Part *part, const Domain *domain, uint64_t first, uint64_t end,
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
        if (!counts[verdict]++ && verdict == VERDICT_INCONCLUSIVE) {
            g_autofree char *doubt = describe_doubt(pair);
            json_object_set_new(part->result, "doubt", sf_json_text(doubt));
        }
        if (verdict == VERDICT_DIVERGE && !note_divergence(part, error))
            return false;
    }
    for (int i = 0; i < COUNTS; i++)
        json_object_set_new(part->result, count_names[i], json_integer((json_int_t)counts[i]));
    return true;
}

static bool explain_death(Part *part, GError **error) {
    g_autofree char *doubt = NULL;
    g_autoptr(GPtrArray) findings = death_diagnose(part->pair, part->history, &doubt);
    return save_findings(part, findings, doubt, error);
}

static json_t *run_part_here(size_t unused, void *context) {
    (void)unused;
    Part *part = context;
    const Plan *plan = part->plan;
    const Domain *domain = plan->sweep->domain;
    g_autoptr(GError) error = NULL;
    g_autoptr(Pair) pair = part->pair = pair_open(domain->target, plan->sweep->sides, &error);
    if (pair && (!part->history->count || explain_death(part, &error))) {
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
    const Plan *plan = context;
    Part part = {plan, index, pages_allocate(sizeof(History)),
                 .result = json_pack("{s{}}", "findings")};
    json_t *result = json_array_get(parallel_run((Tasks){1, 1, run_part_here, &part}), 0);
    Port *port = plan->sweep->sides->port;
    if (!json_is_null(result) || !port || port->isolated)
        return result;
    port->isolated = true;
    return run_part_here(0, &part);
}

static json_t *run_parts(const Sweep *sweep) {
    g_autoptr(GPtrArray) present = sf_file_list(sweep->findings, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; present && i < present->len; i++)
        g_hash_table_add(taken, present->pdata[i]);
    uint64_t size = sweep->domain->root.size;
    Plan plan = {sweep, CLAMP(size / CASES_PER_PART, MIN(size, (uint64_t)sweep->jobs), MAX_PARTS),
                 taken};
    g_autofree char *label = g_strconcat(sweep->domain->target->name, " parts", NULL);
    return parallel_run((Tasks){plan.parts, sweep->jobs, run_part, &plan, label});
}

static bool add_part(json_t *report, json_t *findings, json_t *part, GError **error) {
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
    json_object_update_missing(findings, json_object_get(part, "findings"));
    if (json_object_get(part, "doubt"))
        json_object_set(report, "doubt", json_object_get(part, "doubt"));
    return true;
}

// From its file: several parts may have had a finding of that name.
static bool add_finding(json_t *report, const char *directory, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(json_t) saved = campaign_load_json(path, error);
    json_t *details = json_object_get(saved, "finding");
    const char *signature = sf_json_text_of(details, "signature");
    json_array_append_new(json_object_get(report, "findings"),
                          json_pack("{sO ss sO sO sb so}", "target",
                                    json_object_get(report, "target"), "signature", signature,
                                    "summary", json_object_get(details, "summary"), "known",
                                    json_object_get(details, "known"), "emulator",
                                    signature_is_emulators(signature), "case", sf_json_text(path)));
    return saved != NULL;
}

json_t *sweep_run(const Sweep *sweep, GError **error) {
    const Domain *domain = sweep->domain;
    int64_t start = g_get_monotonic_time();
    g_autoptr(json_t) parts = run_parts(sweep), findings = json_object();
    g_autoptr(json_t) report =
        json_pack("{ss so sI sf s[]}", "target", domain->target->name, "domain",
                  domain_to_json(domain), "cases", (json_int_t)domain->root.size, "seconds",
                  (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC, "findings");
    size_t index;
    json_t *value;
    json_array_foreach (parts, index, value)
        if (!add_part(report, findings, value, error))
            return NULL;
    const char *name;
    json_object_foreach (findings, name, value)
        if (!add_finding(report, sweep->findings, name, error))
            return NULL;
    return g_steal_pointer(&report);
}
