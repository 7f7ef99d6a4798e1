#include "harness/base/walk.h"

#include "slicefuzz/file.h"
#include "slicefuzz/terminal.h"

#include <sys/stat.h>

typedef struct {
    bool (*is_unit)(const char *directory);
    GHashTable *visited;
    GPtrArray *paths;
} Walk;

static bool visit(const Walk *walk, const char *path, int depth, GError **error) {
    struct stat status;
    bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_directory && depth && strrchr(path, '/')[1] == '.') {
        sf_terminal_print(stderr, "%s: not read, as it is a hidden directory\n", path);
        return true;
    }
    if (is_directory &&
        !g_hash_table_add(walk->visited, g_strdup_printf("%lu %lu", status.st_dev, status.st_ino)))
        return true;
    if (is_directory ? walk->is_unit && walk->is_unit(path) : depth > 0) {
        g_ptr_array_add(walk->paths, g_strdup(path));
        return true;
    }
    if (depth > WALK_MAX_DEPTH)
        return sf_error_set(error, "%s: more than %d directories deep", path, WALK_MAX_DEPTH);
    g_autoptr(GPtrArray) entries = sf_file_list_all(path, error);
    for (unsigned i = 0; entries && i < entries->len; i++)
        if (!visit(walk, entries->pdata[i], depth + 1, error))
            return false;
    return entries != NULL;
}

GPtrArray *walk_directory(const char *directory, bool (*is_unit)(const char *directory),
                          GError **error) {
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    return visit(&(Walk){is_unit, visited, paths}, directory, 0, error) ? g_steal_pointer(&paths)
                                                                        : NULL;
}
