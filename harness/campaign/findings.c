#include "harness/campaign/findings.h"

#include "slicefuzz/file.h"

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
            !saved_findings_read(findings, path, error))
            return false;
    }
    return paths;
}
