#include "packs/urt/asset/pk3.h"

#include "slicefuzz/file.h"

#include <zip.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

enum { LISTED_CANDIDATES = 6 };
enum { MOST_MIB_AT_ONCE = 2048 }; // of all members, which are in memory together

// Only the members that fit best are candidates.
typedef enum { FIT_NONE, FIT_KIND, FIT_LAST_PART, FIT_PATH, FIT_EXACT } Fit;

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

// As the engine sees a path: without letter case, and with either slash.
static char *engine_path(const char *path) {
    return g_strdelimit(g_ascii_strdown(path, -1), "\\", '/');
}

static bool is_called(const char *path, const char *wanted, const char *extension) {
    return g_str_has_prefix(path, wanted) && strcmp(path + strlen(wanted), extension) == 0;
}

// Both names are as the engine sees them.
static Fit fit_of(const char *member, const char *wanted, const char *extension) {
    if (wanted && strcmp(member, wanted) == 0)
        return FIT_EXACT;
    if (!has_extension(member, extension))
        return FIT_NONE;
    if (!wanted)
        return FIT_KIND;
    if (is_called(member, wanted, extension))
        return FIT_PATH;
    const char *slash = strrchr(member, '/');
    return slash && (strcmp(slash + 1, wanted) == 0 || is_called(slash + 1, wanted, extension))
               ? FIT_LAST_PART
               : FIT_KIND;
}

static const char *member_name(zip_t *archive, zip_uint64_t index) {
    const char *name = zip_get_name(archive, index, ZIP_FL_ENC_RAW);
    return name ? name : "";
}

// Of the members that have one path, the engine takes the last.
static void add_candidate(GArray *candidates, GHashTable *places, const char *path,
                          zip_uint64_t index) {
    gpointer place = NULL;
    if (g_hash_table_lookup_extended(places, path, NULL, &place)) {
        g_array_index(candidates, zip_uint64_t, GPOINTER_TO_UINT(place)) = index;
        return;
    }
    g_hash_table_insert(places, g_strdup(path), GUINT_TO_POINTER(candidates->len));
    g_array_append_val(candidates, index);
}

// Fills `candidates` with the indices of the members that fit best, and says how well they do.
static Fit find_candidates(zip_t *archive, const char *wanted, const char *extension,
                           GArray *candidates) {
    g_autofree char *wanted_path = wanted ? engine_path(wanted) : NULL;
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Fit best = FIT_KIND;
    zip_uint64_t count = zip_get_num_entries(archive, 0);
    for (zip_uint64_t index = 0; index < count; index++) {
        g_autofree char *path = engine_path(member_name(archive, index));
        // The name that is shown for a member must open it again.
        g_autofree char *shown = g_strescape(member_name(archive, index), NULL);
        Fit fit = g_strcmp0(shown, wanted) == 0 ? FIT_EXACT : fit_of(path, wanted_path, extension);
        if (fit > best) {
            best = fit;
            g_array_set_size(candidates, 0);
            g_hash_table_remove_all(places);
        }
        if (fit == best)
            add_candidate(candidates, places, path, index);
    }
    return best;
}

static char *list_candidates(zip_t *archive, const GArray *candidates) {
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(candidates->len, LISTED_CANDIDATES); i++) {
        const char *name = member_name(archive, g_array_index(candidates, zip_uint64_t, i));
        g_autofree char *escaped = g_strescape(name, NULL);
        g_string_append_printf(list, "%s%s", i ? ", " : "", escaped);
    }
    if (candidates->len > LISTED_CANDIDATES)
        g_string_append_printf(list, " and %u more", candidates->len - LISTED_CANDIDATES);
    return g_string_free(list, false);
}

static bool choose_member(zip_t *archive, const char *path, const char *wanted,
                          const AssetFormat *kind, zip_uint64_t *index, GError **error) {
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof *index);
    Fit fit = find_candidates(archive, wanted ? wanted : kind->default_member, kind->extension,
                              candidates);
    if (candidates->len == 0)
        return sf_error_set(error, "%s: holds no %s file", path, kind->extension);
    g_autofree char *list = list_candidates(archive, candidates);
    if (wanted && fit == FIT_KIND)
        return sf_error_set(error, "%s: has no member \"%s\"; it holds %s", path, wanted, list);
    if (candidates->len > 1)
        return sf_error_set(error, "%s: %u members fit; name one after a colon: %s", path,
                            candidates->len, list);
    *index = g_array_index(candidates, zip_uint64_t, 0);
    return true;
}

static bool inflate_member(zip_t *archive, zip_uint64_t index, const char *name, char *bytes,
                           size_t size, GError **error) {
    g_autoptr(zip_file_t) file = zip_fopen_index(archive, index, 0);
    if (!file)
        return sf_error_set(error, "%s: %s", name, zip_strerror(archive));
    // Only a read that reaches the end makes libzip check the CRC.
    char extra;
    if (zip_fread(file, bytes, size) == (zip_int64_t)size && zip_fread(file, &extra, 1) == 0)
        return true;
    bool has_cause = zip_error_code_zip(zip_file_get_error(file)) != ZIP_ER_OK;
    return sf_error_set(error, "%s: damaged member: %s", name,
                        has_cause ? zip_file_strerror(file) : "its size is not the stated one");
}

static GBytes *read_member(zip_t *archive, zip_uint64_t index, const char *name, size_t limit,
                           GError **error) {
    zip_stat_t status;
    if (zip_stat_index(archive, index, 0, &status) != 0) {
        sf_error_set(error, "%s: %s", name, zip_strerror(archive));
        return NULL;
    }
    if (status.size > limit) {
        sf_error_set(error, "%s: larger than the limit of %zu MiB", name, limit >> 20);
        return NULL;
    }
    g_autofree char *bytes = g_malloc0(status.size + 1);
    if (!inflate_member(archive, index, name, bytes, status.size, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), status.size);
}

static zip_t *open_archive(const char *path, GError **error) {
    int code;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        sf_error_set(error, "%s: cannot be read as a pk3: %s", path, zip_error_strerror(&cause));
        zip_error_fini(&cause);
    }
    return archive;
}

// The colon that ends the longest existing path in `source`, unless all of it is one.
static const char *find_separator(const char *source) {
    if (g_file_test(source, G_FILE_TEST_EXISTS))
        return NULL;
    for (size_t length = strlen(source); length-- > 0;) {
        if (source[length] != ':')
            continue;
        g_autofree char *path = g_strndup(source, length);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return source + length;
    }
    return NULL;
}

// The archive's path, or NULL if `source` is a plain file. `*wanted` gets NAME, or NULL.
static char *split_source(const char *source, const char **wanted) {
    const char *colon = find_separator(source);
    *wanted = colon && colon[1] ? colon + 1 : NULL;
    if (colon)
        return g_strndup(source, colon - source);
    return has_extension(source, ".pk3") && g_file_test(source, G_FILE_TEST_IS_REGULAR)
               ? g_strdup(source)
               : NULL;
}

static char *source_of(zip_t *archive, const char *path, zip_uint64_t index) {
    g_autofree char *member = g_strescape(member_name(archive, index), NULL);
    return g_strconcat(path, ":", member, NULL);
}

bool pk3_list(const char *source, const AssetFormat *kind, GPtrArray *members, GError **error) {
    const char *wanted;
    g_autofree char *path = split_source(source, &wanted);
    if (!path || wanted)
        return true;
    g_autoptr(zip_t) archive = open_archive(path, error);
    if (!archive)
        return false;
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(zip_uint64_t));
    find_candidates(archive, kind->default_member, kind->extension, candidates);
    uint64_t total = 0;
    for (unsigned i = 0; i < candidates->len; i++) {
        zip_uint64_t index = g_array_index(candidates, zip_uint64_t, i);
        zip_stat_t status;
        if (zip_stat_index(archive, index, 0, &status) == 0 && status.size <= kind->limit)
            total += status.size;
        g_ptr_array_add(members, source_of(archive, path, index));
    }
    return total <= (uint64_t)MOST_MIB_AT_ONCE << 20 ||
           sf_error_set(error, "%s: its %s files have more than %d MiB; name one after a colon",
                        path, kind->extension, MOST_MIB_AT_ONCE);
}

GBytes *pk3_read(const char *source, const AssetFormat *kind, char **name, GError **error) {
    const char *wanted;
    g_autofree char *path = split_source(source, &wanted);
    if (!path) {
        *name = g_strdup(source);
        return sf_file_read(source, kind->limit, error);
    }
    g_autoptr(zip_t) archive = open_archive(path, error);
    zip_uint64_t index = 0;
    if (!archive || !choose_member(archive, path, wanted, kind, &index, error))
        return NULL;
    *name = source_of(archive, path, index);
    return read_member(archive, index, *name, kind->limit, error);
}
