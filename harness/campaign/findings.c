#include "harness/campaign/findings.h"

#include "harness/explore/store.h"
#include "harness/finding/finding.h"
#include "slicefuzz/file.h"

static void saved_finding_free(void *pointer) {
    SavedFinding *finding = pointer;
    json_decref(finding->saved);
    g_free(finding->path);
    g_free(finding);
}

GPtrArray *saved_findings_new(void) {
    return g_ptr_array_new_with_free_func(saved_finding_free);
}

static bool add_finding(GPtrArray *findings, const char *path, GError **error) {
    g_autoptr(json_t) saved = campaign_load_json(path, error);
    if (!saved)
        return false;
    SavedFinding finding = {0};
    const char *target;
    json_t *known;
    if (json_unpack(saved, "{ss s{ss ss so}}", "target", &target, "finding", "signature",
                    &finding.signature, "summary", &finding.summary, "known", &known) != 0 ||
        !(finding.target = target_named(target, NULL)))
        return sf_error_set(error, "%s: not a finding", path);
    finding.kind = signature_is_emulators(finding.signature) ? FINDING_EMULATOR
                   : json_is_string(known)                   ? FINDING_KNOWN
                                                             : FINDING_UNKNOWN;
    finding.path = g_strdup(path);
    finding.saved = g_steal_pointer(&saved);
    g_ptr_array_add(findings, g_memdup2(&finding, sizeof finding));
    return true;
}

static gboolean has_path(const void *finding, const void *path) {
    return g_str_equal(((const SavedFinding *)finding)->path, path);
}

bool saved_findings_update(GPtrArray *findings, const char *directory, GError **error) {
    g_autofree char *folder = g_build_filename(directory, CAMPAIGN_FINDINGS, NULL);
    if (!g_file_test(folder, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GPtrArray) paths = sf_file_list(folder, error);
    for (unsigned i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (g_str_has_suffix(path, ".json") &&
            !g_ptr_array_find_with_equal_func(findings, path, has_path, NULL) &&
            !add_finding(findings, path, error))
            return false;
    }
    return paths;
}

unsigned saved_findings_count(const GPtrArray *findings, const Target *target, FindingKind kind) {
    unsigned count = 0;
    for (unsigned i = 0; i < findings->len; i++) {
        const SavedFinding *finding = findings->pdata[i];
        count += finding->kind == kind && (!target || finding->target == target);
    }
    return count;
}
