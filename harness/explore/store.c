#include "harness/explore/store.h"

#include "harness/finding/saved.h"
#include "slicefuzz/file.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CASE_FILE_SIZE = 16 << 20 };

bool store_finding(const char *directory, const Finding *finding, Pair *pair, GError **error) {
    g_autofree char *folder = g_build_filename(directory, CAMPAIGN_FINDINGS, NULL);
    g_autofree char *path = finding_save(finding, pair, folder, NULL, NULL);
    if (path)
        return true;
    g_autofree char *reserve = g_build_filename(directory, STORE_RESERVE, NULL);
    unlink(reserve);
    path = finding_save(finding, pair, folder, NULL, error);
    g_prefix_error(error, "cannot save the finding %s: ", finding->signature);
    return path != NULL;
}

char *queue_path(const char *directory, const Target *target) {
    static const char *const taken[] = {CAMPAIGN_FINDINGS, CAMPAIGN_WORK, STORE_RESERVE, NULL};
    return g_strconcat(directory, g_str_has_suffix(directory, "/") ? "" : "/", target->name,
                       g_strv_contains(taken, target->name) ? ".target" : "", "/queue", NULL);
}

// Written in place, so that the fuzzers meet no temporary file. A part of a case is a case too.
bool queue_add(const char *queue, const void *bytes, size_t size, GError **error) {
    g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes, size);
    g_autofree char *path = g_build_filename(queue, name, NULL);
    struct stat file;
    return (stat(path, &file) == 0 && (size_t)file.st_size == size) ||
           g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

GPtrArray *queue_read(const char *directory, const Target *target, GError **error) {
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree char *queue = queue_path(directory, target);
    if (!g_file_test(queue, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&cases);
    g_autoptr(GPtrArray) paths = sf_file_list(queue, error);
    if (!paths)
        return NULL;
    for (unsigned i = 0; i < paths->len; i++) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(GBytes) bytes = sf_file_read(paths->pdata[i], MAX_CASE_FILE_SIZE, &failure);
        // A running libFuzzer removes a case when it has found a shorter one.
        if (!bytes && g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        if (bytes && g_bytes_get_size(bytes))
            g_ptr_array_add(cases, g_steal_pointer(&bytes));
    }
    return g_steal_pointer(&cases);
}
