#include "harness/pack/cache.h"

#include "harness/base/child.h"
#include "harness/base/paths.h"
#include "harness/pack/limits.h"
#include "slicefuzz/file.h"

#include <sys/stat.h>

// Hashing the library would take longer than all the rest of a start.
static void add_build(GChecksum *hash, const char *part) {
    g_autofree char *path = paths_installed(part);
    struct stat file = {0};
    (void)stat(path, &file);
    g_autofree char *text =
        g_strdup_printf("%s %s %ld %ld %ld", SLICEFUZZ_VERSION, path, file.st_size,
                        file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    g_checksum_update(hash, (const guchar *)text, -1);
}

char *cache_path(const char *suffix, GError **error, ...) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    add_build(hash, "lib/slicefuzz/libslicefuzz.so");
    add_build(hash, "lib/slicefuzz/pack-reader");
    va_list texts;
    va_start(texts, error);
    for (const char *text; (text = va_arg(texts, const char *));)
        g_checksum_update(hash, (const guchar *)text, (gssize)strlen(text) + 1);
    va_end(texts);
    g_autofree char *directory =
        g_build_filename(g_get_user_cache_dir(), "slicefuzz", "packs", NULL);
    if (sf_file_make_directory(directory, error))
        return g_strconcat(directory, "/", g_checksum_get_string(hash), suffix, NULL);
    g_prefix_error(error, "a pack is built under XDG_CACHE_HOME: ");
    return NULL;
}

static char *hash_file(const char *path) {
    g_autoptr(GBytes) bytes = sf_file_read(path, PACK_MAX_FILE_BYTES, NULL);
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}

bool cache_is_current(const json_t *files) {
    const char *escaped;
    const json_t *expected;
    json_object_foreach ((json_t *)files, escaped, expected) {
        g_autofree char *path = g_strcompress(escaped);
        g_autofree char *hash = hash_file(path);
        if (!hash || g_strcmp0(hash, json_string_value(expected)) != 0)
            return false;
    }
    return json_object_size(files);
}

bool cache_note_file(json_t *files, const char *path) {
    g_autofree char *escaped = g_strescape(path, NULL);
    g_autofree char *hash = hash_file(path);
    return hash && json_object_set_new(files, escaped, json_string(hash)) == 0;
}

char *cache_run_tool(char *const *argv, GError **error) {
    g_autofree char *output = NULL, *complaints = NULL;
    g_autoptr(GError) failure = NULL;
    if (child_run(argv, &output, &complaints, &failure))
        return g_steal_pointer(&output);
    sf_error_set(error, "%s",
                 complaints && *complaints ? g_strchomp(complaints) : failure->message);
    return NULL;
}
