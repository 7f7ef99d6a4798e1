#include "slicefuzz/file.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool fail_with_errno(GError **error, const char *path) {
    return sf_error_set(error, "%s: %s", path, g_strerror(errno));
}

static bool is_readable_size(const char *path, size_t limit, GError **error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_with_errno(error, path);
    if (!S_ISREG(status.st_mode))
        return sf_error_set(error, "%s: not a regular file", path);
    if ((size_t)status.st_size > limit)
        return sf_error_set(error, "%s: larger than the limit of %zu MiB", path, limit >> 20);
    return true;
}

GBytes *sf_file_read(const char *path, size_t limit, GError **error) {
    char *bytes;
    size_t size;
    if (!is_readable_size(path, limit, error) || !g_file_get_contents(path, &bytes, &size, error))
        return NULL;
    return g_bytes_new_take(bytes, size);
}

bool sf_file_replace(const char *path, const char *text, size_t size, GError **error) {
    g_autofree char *real = realpath(path, NULL);
    return g_file_set_contents_full(real ? real : path, text, size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, error);
}

bool sf_file_make_directory(const char *path, GError **error) {
    return g_mkdir_with_parents(path, 0777) == 0 || fail_with_errno(error, path);
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *list(const char *directory, bool with_hidden, GError **error) {
    g_autoptr(GDir) entries = g_dir_open(directory, 0, error);
    if (!entries)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        if (with_hidden || name[0] != '.')
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

GPtrArray *sf_file_list(const char *directory, GError **error) {
    return list(directory, false, error);
}

GPtrArray *sf_file_list_all(const char *directory, GError **error) {
    return list(directory, true, error);
}

int sf_file_in_memory(const char *name) {
    int descriptor = memfd_create(name, MFD_CLOEXEC);
    if (descriptor < 0)
        g_error("cannot make a file in memory: %s", g_strerror(errno));
    return descriptor;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    (void)remove(path);
    return 0;
}

void sf_file_remove_tree(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
