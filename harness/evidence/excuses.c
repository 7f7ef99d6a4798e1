#include "harness/evidence/excuses.h"

#include "harness/base/paths.h"
#include "harness/evidence/mutant.h"
#include "harness/run/listing.h"
#include "slicefuzz/file.h"

enum { MAX_FILE_SIZE = 4 << 20, COLUMNS = 3 };

typedef struct {
    Excuses *excuses;
    const Original *original;
    const char *hash;
    bool has_format, has_section, applies;
} ExcusesReader;

const char *direction_name(Direction direction) {
    return direction == DIRECTION_TAKEN ? "taken" : "not-taken";
}

char *excuses_path(const char *corpus) {
    g_autofree char *recorded = paths_installed(pack->corpus);
    const char *directories[] = {corpus, recorded};
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *path =
            directories[i] ? g_build_filename(directories[i], EXCUSES_FILE, NULL) : NULL;
        if (path && g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static const char *known_subject(const char *word) {
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++)
        if (g_ascii_strcasecmp(word, direction_name(direction)) == 0)
            return direction_name(direction);
    for (MutantKind kind = 0; kind < MUTANT_KIND_COUNT; kind++)
        if (g_ascii_strcasecmp(word, mutant_kind_name(kind)) == 0)
            return mutant_kind_name(kind);
    return NULL;
}

static bool parse_offset(const char *text, const char **end, uint64_t *offset) {
    *offset = g_ascii_strtoull(text, (char **)end, 16);
    return g_ascii_isxdigit(*text) && *offset <= UINT32_MAX;
}

// Bytecode goes by instruction numbers: "120", or "120..135".
static bool read_numbers(ExcusesReader *reader, Excuse excuse, const char *place, GError **error) {
    g_auto(GStrv) ends = g_strsplit(place, "..", 2);
    if (!g_ascii_string_to_unsigned(ends[0], 10, 0, INT32_MAX, &excuse.first, NULL) ||
        !g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, excuse.first, INT32_MAX,
                                    &excuse.last, NULL))
        return sf_error_set(error, "\"%s\" is not a place like 120..135", place);
    if (reader->applies)
        g_array_append_val(reader->excuses->list, excuse);
    return true;
}

// "Function+0x10", or "+0x20..0x48" in the function named last. A function that has no name in this
// image has no excuses.
static bool read_places(ExcusesReader *reader, Excuse excuse, const char *text, GError **error) {
    g_auto(GStrv) places = g_strsplit(text, " ", 0);
    g_autofree char *function = NULL;
    for (char **place = places; *place; place++) {
        if (**place && reader->original->vm && !read_numbers(reader, excuse, *place, error))
            return false;
        if (!**place || reader->original->vm)
            continue;
        const char *at = strchr(*place, '+');
        if (at && at > *place) {
            g_free(function);
            function = g_strndup(*place, at - *place);
        }
        uint64_t first = 0;
        bool parsed = at && function && parse_offset(at + 1, &at, &first);
        uint64_t last = first;
        if (parsed && g_str_has_prefix(at, ".."))
            parsed = parse_offset(at + 2, &at, &last);
        if (!parsed || *at || last < first)
            return sf_error_set(error, "\"%s\" is not a place like Function+0x10..0x20", *place);
        const Symbol *symbol = sf_image_symbol(reader->original->binary->image, function);
        if (!symbol || !reader->applies)
            continue;
        excuse.first = symbol->address + first;
        excuse.last = symbol->address + last;
        g_array_append_val(reader->excuses->list, excuse);
    }
    return true;
}

static bool read_excuse(ExcusesReader *reader, char **columns, const char *source, GError **error) {
    if (!reader->has_section)
        return sf_error_set(error,
                            "expected a \"modelled\" or \"code\" line before the first excuse");
    Excuse excuse = {.reason = g_string_chunk_insert(reader->excuses->texts, columns[2]),
                     .source = g_string_chunk_insert(reader->excuses->texts, source)};
    g_auto(GStrv) subjects = g_strsplit(columns[0], " ", 0);
    for (char **subject = subjects; *subject; subject++) {
        if (**subject && !(excuse.what = known_subject(*subject)))
            return sf_error_set(error, "\"%s\" is neither a direction nor a kind of mutant",
                                *subject);
        if (**subject && !read_places(reader, excuse, columns[1], error))
            return false;
    }
    return true;
}

static bool read_section(ExcusesReader *reader, char **columns, bool is_modelled, GError **error) {
    const Target *target = target_named(columns[1], error);
    reader->has_section = true;
    reader->applies =
        target == reader->original->target && g_ascii_strcasecmp(columns[2], reader->hash) == 0;
    reader->excuses->is_modelled |= reader->applies && is_modelled;
    return target != NULL;
}

static bool read_line(ExcusesReader *reader, const char *line, const char *source, GError **error) {
    g_auto(GStrv) columns = g_strsplit(line, "\t", COLUMNS + 1);
    unsigned count = 0;
    while (columns[count] && *g_strstrip(columns[count]))
        count++;
    if (!reader->has_format) {
        reader->has_format =
            count == 2 && g_ascii_strcasecmp(columns[0], "format") == 0 &&
            g_ascii_string_to_unsigned(columns[1], 10, EXCUSES_FORMAT, EXCUSES_FORMAT, NULL, NULL);
        return reader->has_format ||
               sf_error_set(error, "expected \"format\", a tab and %d", EXCUSES_FORMAT);
    }
    if (count != COLUMNS)
        return sf_error_set(error, "expected %d columns, with tabs between them", COLUMNS);
    bool is_modelled = g_ascii_strcasecmp(columns[0], "modelled") == 0;
    return is_modelled || g_ascii_strcasecmp(columns[0], "code") == 0
               ? read_section(reader, columns, is_modelled, error)
               : read_excuse(reader, columns, source, error);
}

static bool read_lines(ExcusesReader *reader, const char *path, GBytes *file, GError **error) {
    size_t size;
    const char *bytes = g_bytes_get_data(file, &size);
    if (!size || !g_utf8_validate_len(bytes, size, NULL))
        return sf_error_set(error, "%s: %s", path, size ? "not text in UTF-8" : "it is empty");
    const char mark[] = "\xef\xbb\xbf";
    g_auto(GStrv) lines =
        g_strsplit(g_str_has_prefix(bytes, mark) ? bytes + strlen(mark) : bytes, "\n", 0);
    for (unsigned i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        g_autofree char *source = g_strdup_printf("%s:%u", path, i + 1);
        if (*line && *line != '#' && !read_line(reader, line, source, error)) {
            g_prefix_error(error, "%s: ", source);
            return false;
        }
    }
    return true;
}

Excuses *excuses_read(const char *path, const Original *original, GError **error) {
    g_autoptr(GBytes) file = path ? sf_file_read(path, MAX_FILE_SIZE, error) : NULL;
    if (path && !file)
        return NULL;
    g_autoptr(Excuses) excuses = g_new(Excuses, 1);
    *excuses = (Excuses){g_array_new(false, false, sizeof(Excuse)), false, g_string_chunk_new(256)};
    g_autofree char *hash = listing_hash(original);
    return !file || read_lines(&(ExcusesReader){excuses, original, hash}, path, file, error)
               ? g_steal_pointer(&excuses)
               : NULL;
}

void excuses_free(Excuses *excuses) {
    g_array_unref(excuses->list);
    g_string_chunk_free(excuses->texts);
    g_free(excuses);
}

const Excuse *excuses_find(const Excuses *excuses, const char *what, uint64_t address) {
    for (unsigned i = 0; i < excuses->list->len; i++) {
        const Excuse *excuse = &g_array_index(excuses->list, Excuse, i);
        if (excuse->first <= address && address <= excuse->last && strcmp(excuse->what, what) == 0)
            return excuse;
    }
    return NULL;
}
