#include "harness/evidence/sweep.h"

#include "harness/system/parallel.h"
#include "harness/triage/finding.h"
#include "harness/verdict/describe.h"

enum { CASES_PER_PART = 50000, MAX_PARTS = 10000 };

static const char *const count_names[] = {[VERDICT_AGREE] = "agree",
                                          [VERDICT_DIVERGE] = "diverge",
                                          [VERDICT_INCONCLUSIVE] = "inconclusive",
                                          "adjusted"};
enum { ADJUSTED = VERDICT_INCONCLUSIVE + 1, COUNTS };

typedef struct {
    const Sweep *sweep;
    uint64_t parts;
} Plan;

typedef struct {
    Pair *pair;
    const char *directory;
    json_t *result;
    // Ways to differ that have been diagnosed: with the port as the reference, and unlike it.
    Symptoms seen[2];
    Symptoms port_faults;
} Part;

static bool save_findings(Part *part, GError **error) {
    g_autoptr(GPtrArray) findings = findings_diagnose(part->pair);
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        g_autofree char *path = finding_save(finding, part->pair, part->directory, error);
        if (!path)
            return false;
        json_object_set_new_nocheck(
            json_object_get(part->result, "findings"), strrchr(path, '/'),
            json_pack("{ss ss so so sb so}", "target", part->pair->target->name, "signature",
                      finding->signature, "summary", json_text(finding->summary), "known",
                      finding->known ? json_text(finding->known) : json_false(), "emulator",
                      finding->emulator, "case", json_text(path)));
    }
    return true;
}

// One fault can show in most of a domain, so only a case that differs in a new way is diagnosed.
static bool note_divergence(Part *part, GError **error) {
    Symptoms symptoms = part->pair->symptoms, faults = pair_port_faults(part->pair);
    Symptoms *seen = &part->seen[faults != 0];
    bool is_new = !symptoms || (symptoms & ~*seen) || (faults & ~part->port_faults);
    *seen |= symptoms;
    part->port_faults |= faults;
    return !is_new || save_findings(part, error);
}

static bool run_cases(Part *part, const Domain *domain, uint64_t first, uint64_t end,
                      GError **error) {
    Pair *pair = part->pair;
    const Target *target = pair->target;
    uint64_t counts[COUNTS] = {0};
    for (uint64_t index = first; index < end; index++) {
        domain_write(domain, index, pair->input);
        counts[ADJUSTED] += target->constrain && target->constrain(pair->input);
        if (target->bind)
            target->bind(pair->input, &pair->sides->assets);
        Verdict verdict = pair_run(pair);
        if (!counts[verdict]++ && verdict == VERDICT_INCONCLUSIVE) {
            g_autofree char *doubt = describe_doubt(pair);
            json_object_set_new(part->result, "doubt", json_text(doubt));
        }
        if (verdict == VERDICT_DIVERGE && !note_divergence(part, error))
            return false;
    }
    for (int i = 0; i < COUNTS; i++)
        json_object_set_new(part->result, count_names[i], json_integer((json_int_t)counts[i]));
    return true;
}

static json_t *run_part(size_t index, void *context) {
    const Plan *plan = context;
    const Domain *domain = plan->sweep->domain;
    g_autoptr(GError) error = NULL;
    g_autoptr(Pair) pair = pair_open(domain->target, plan->sweep->sides, &error);
    Part part = {pair, plan->sweep->findings, json_pack("{s{}}", "findings")};
    if (!pair || !run_cases(&part, domain, domain->root.size * index / plan->parts,
                            domain->root.size * (index + 1) / plan->parts, &error))
        json_object_set_new(part.result, "error", json_text(error->message));
    return part.result;
}

// A port is fastest in the sweep's own processes. If it takes one down, it gets a process apart.
static json_t *run_parts(const Sweep *sweep) {
    uint64_t size = sweep->domain->root.size;
    Plan plan = {sweep, CLAMP(size / CASES_PER_PART, MIN(size, (uint64_t)sweep->jobs), MAX_PARTS)};
    g_autofree char *label = g_strconcat(sweep->domain->target->name, " parts", NULL);
    Tasks tasks = {plan.parts, sweep->jobs, run_part, &plan, label};
    json_t *results = parallel_run(tasks), *result;
    Port *port = sweep->sides->port;
    size_t index;
    json_array_foreach (results, index, result)
        if (json_is_null(result) && !port->isolated) {
            port->isolated = true;
            json_decref(results);
            return parallel_run(tasks);
        }
    return results;
}

static bool add_part(json_t *report, json_t *findings, json_t *part, GError **error) {
    if (json_is_null(part))
        return error_set(error, "%s: a process of the sweep died", json_text_of(report, "target"));
    if (json_object_get(part, "error"))
        return error_set(error, "%s", json_text_of(part, "error"));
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
    const char *path;
    json_object_foreach (findings, path, value)
        json_array_append(json_object_get(report, "findings"), value);
    return g_steal_pointer(&report);
}
