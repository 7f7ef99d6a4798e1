// Joining campaigns. Each step only adds what is missing, so one that was cut short can be
// repeated.
#include "harness/campaign/findings.h"
#include "harness/campaign/timeline.h"
#include "harness/explore/store.h"
#include "slicefuzz/file.h"

// Of two cases with one signature, a fix may cure only one, so the second is a regression case.
static bool merge_finding(const Campaign *into, const SavedFinding *finding, GError **error) {
    g_autofree char *name = g_path_get_basename(finding->path);
    g_autofree char *path = g_build_filename(into->directory, CAMPAIGN_FINDINGS, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return campaign_copy_finding(into, finding, path, error);
    g_autoptr(GPtrArray) present = saved_findings_new();
    if (!saved_findings_read(present, path, error))
        return false;
    g_autofree char *had = saved_finding_case_hash(present->pdata[0]);
    g_autofree char *given = saved_finding_case_hash(finding);
    if (g_str_equal(had, given))
        return true;
    g_autofree char *kept = regression_case_add(into, finding, error);
    return kept != NULL;
}

// A finding of either campaign stays one, even if the other has fixed it: only a run can tell.
static bool merge_findings(const Campaign *into, const Campaign *from, GError **error) {
    g_autoptr(GPtrArray) findings = saved_findings_new(), regression_cases = saved_findings_new();
    if (!saved_findings_update(findings, from->directory, error) ||
        !regression_cases_read(regression_cases, from->directory, error))
        return false;
    for (unsigned i = 0; i < findings->len; i++) {
        SavedFinding *finding = findings->pdata[i];
        if (!*finding->port_sha256 && from->port.sha256)
            finding->port_sha256 = from->port.sha256;
        if (!merge_finding(into, finding, error))
            return false;
    }
    for (unsigned i = 0; i < regression_cases->len; i++) {
        g_autofree char *kept = regression_case_add(into, regression_cases->pdata[i], error);
        if (!kept)
            return false;
    }
    return true;
}

// What a later or an unrelated port has fixed may well be wrong in the port of `into`.
static bool check_build(const Campaign *into, const Campaign *from, GError **error) {
    bool has_run_it = g_str_equal(into->build, from->build);
    for (unsigned i = 0; i < into->runs->len; i++)
        has_run_it |= g_str_equal(g_array_index(into->runs, CampaignRun, i).build, from->build);
    return has_run_it ||
           sf_error_set(error,
                        "%s: its campaign ran with another --port or --accept; go on with "
                        "both for a moment on the same ones first",
                        into->directory);
}

static bool merge_queue(const char *into, const char *from, const Target *target, GError **error) {
    g_autoptr(GPtrArray) cases = queue_read(from, target, error);
    g_autofree char *queue = queue_path(into, target);
    if (!cases || (cases->len && !sf_file_make_directory(queue, error)))
        return false;
    for (unsigned i = 0; i < cases->len; i++) {
        GBytes *packed = cases->pdata[i];
        if (!queue_add(queue, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), error))
            return false;
    }
    return true;
}

static char *sample_key(const Sample *sample) {
    return g_strdup_printf("%s %.3f", sample->run, sample->seconds);
}

static bool merge_timeline(const char *into, const char *from, GError **error) {
    g_autoptr(GArray) samples = timeline_read_runs(into, error);
    g_autoptr(GArray) more = samples ? timeline_read_runs(from, error) : NULL;
    if (!more)
        return false;
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < samples->len; i++)
        g_hash_table_add(present, sample_key(&g_array_index(samples, Sample, i)));
    for (unsigned i = 0; i < more->len; i++) {
        Sample *sample = &g_array_index(more, Sample, i);
        if (g_hash_table_add(present, sample_key(sample))) {
            g_array_append_vals(samples, sample, 1);
            sample->totals = NULL;
        }
    }
    g_autoptr(GString) text = timeline_format(samples);
    return timeline_write(into, text, error);
}

// Of two copies of a run, the later is the longer. Takes the totals of one that it keeps.
static void merge_run(GArray *runs, CampaignRun *run) {
    for (unsigned i = 0; i < runs->len; i++) {
        const CampaignRun *had = &g_array_index(runs, CampaignRun, i);
        if (!g_str_equal(had->id, run->id))
            continue;
        if (run->seconds <= had->seconds)
            return;
        g_array_remove_index(runs, i);
        break;
    }
    g_array_append_vals(runs, run, 1);
    run->totals = NULL;
}

static int compare_runs(const void *left, const void *right) {
    const CampaignRun *first = left, *second = right;
    int by_start = (first->start > second->start) - (first->start < second->start);
    return by_start ? by_start : strcmp(first->id, second->id);
}

bool campaign_merge(const char *into, const char *from, GError **error) {
    g_autoptr(Campaign) source = campaign_read(from, error);
    if (!source)
        return false;
    g_autoptr(Campaign) campaign = campaign_claim(into, source, error);
    if (!campaign || !check_build(campaign, source, error)) {
        g_prefix_error(error, "cannot merge %s into ", from);
        return false;
    }
    if (!merge_findings(campaign, source, error) || !merge_timeline(into, from, error))
        return false;
    for (unsigned i = 0; pack->targets[i]; i++)
        if (!merge_queue(into, from, pack->targets[i], error))
            return false;
    for (unsigned i = 0; i < source->runs->len; i++)
        merge_run(campaign->runs, &g_array_index(source->runs, CampaignRun, i));
    g_array_sort(campaign->runs, compare_runs);
    return campaign_write(campaign, error);
}
