#include "harness/pack/hooks.h"

#include "harness/base/paths.h"
#include "harness/pack/cache.h"
#include "harness/pack/limits.h"
#include "slicefuzz/file.h"

#include <dlfcn.h>

void *hooks_find(void *hooks, const char *kind, const char *name) {
    g_autofree char *symbol = g_strconcat("sf_", kind, "_", name, NULL);
    return hooks ? dlsym(hooks, symbol) : NULL;
}

static void write_members(GString *source, const Field *field) {
    static const char *const types[] = {[FIELD_INTEGER] = "int32_t",
                                        [FIELD_WORD] = "uint32_t",
                                        [FIELD_FLOAT] = "float",
                                        [FIELD_INT64] = "int64_t",
                                        [FIELD_FLOAT64] = "double"};
    g_string_append(source, "struct __attribute__((packed, aligned(4))) {\n");
    for (; field->name; field++) {
        if (field->capacity)
            g_string_append(source,
                            "struct __attribute__((packed, aligned(4))) { uint32_t count; ");
        if (field->type == FIELD_RECORD)
            write_members(source, field->members);
        else if (field->type == FIELD_TEXT)
            g_string_append_printf(source, "TEXT(%u)", field->longest);
        else
            g_string_append_printf(source, "%s%s",
                                   field->type == FIELD_INT64 && field->is_unsigned ? "u" : "",
                                   types[field->type]);
        if (field->capacity)
            g_string_append_printf(source, " items[%u]; }", field->capacity);
        g_string_append_printf(source, " %s", field->name);
        if (field->repeat)
            g_string_append_printf(source, "[%u]", field->repeat);
        g_string_append(source, ";\n");
    }
    g_string_append(source, "}");
}

// What hooks.c is compiled after: each target's case as a struct, and the hooks that there can be.
static char *write_prelude(const Header *header, const Target *const *targets) {
    GString *source = g_string_new("#include <slicefuzz/hooks.h>\n");
    for (; *targets; targets++) {
        const char *name = (*targets)->name;
        g_string_append(source, "typedef ");
        write_members(source, (*targets)->fields);
        g_string_append_printf(source,
                               " %s_case;\nconst char *sf_constrain_%s(%s_case *);\nvoid "
                               "sf_aim_%s(%s_case *, Mutator *);\n",
                               name, name, name, name, name);
    }
    const Declarations *all = header->of[PLATFORM_LINUX64];
    for (unsigned i = 0; i < all->count; i++)
        g_string_append_printf(source, "uint64_t sf_find_%s(const Image *);\n",
                               all->declarations[i].name);
    return g_string_free(source, false);
}

// The files of a rule that `clang -MD` has written, which escapes as a shell would but for "$$".
static json_t *list_dependencies(const char *path) {
    g_autofree char *rule = NULL;
    json_t *files = json_object();
    g_autoptr(GRegex) word = g_regex_new("(?:\\\\[ #]|\\S)+", G_REGEX_RAW, 0, NULL),
                      escape = g_regex_new("\\\\([ #])|\\$(\\$)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_file_get_contents(path, &rule, NULL, NULL);
    for (g_regex_match(word, rule ? rule : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *escaped = g_match_info_fetch(match, 0);
        g_autofree char *file = g_regex_replace(escape, escaped, -1, 0, "\\1\\2", 0, NULL);
        if (g_path_is_absolute(file))
            cache_note_file(files, file);
    }
    return files;
}

// A misspelt hook has no prototype, and would otherwise do nothing.
static GBytes *compile(const char *path, const char *prelude, json_t **files, GError **error) {
    g_autofree char *directory = g_dir_make_tmp("slicefuzz-hooks-XXXXXX", error);
    if (!directory)
        return NULL;
    g_autofree char *library = g_build_filename(directory, "hooks.so", NULL),
                    *rule = g_build_filename(directory, "rule", NULL);
    g_autofree char *include = paths_installed("include");
    g_auto(GStrv) libraries = g_strsplit(HOOKS_INCLUDE_OPTIONS, " ", 0);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(
        command, "clang", "-std=gnu11", "-O2", "-g", "-shared", "-fPIC", "-fno-strict-aliasing",
        "-Wl,-Bsymbolic", "-Werror=missing-prototypes", "-Werror=implicit-function-declaration",
        "-Wno-address-of-packed-member", "-fno-caret-diagnostics", "-I", include, "-include",
        prelude, "-MMD", "-MT", "hooks", "-MF", rule, path, "-o", library, NULL);
    g_strv_builder_addv(command, (const char **)libraries);
    g_auto(GStrv) argv = g_strv_builder_end(command);
    g_autofree char *output = cache_run_tool(argv, error);
    GBytes *bytes = output ? sf_file_read(library, IMAGE_MAX_FILE_SIZE, error) : NULL;
    *files = list_dependencies(rule);
    sf_file_remove_tree(directory);
    return bytes;
}

// Returns the files that went into it, each with its hash.
static json_t *build(const char *path, const char *prelude, const char *stem, GError **error) {
    g_autofree char *prelude_path = g_strconcat(stem, ".h", NULL),
                    *library = g_strconcat(stem, ".so", NULL),
                    *list = g_strconcat(stem, ".json", NULL);
    g_autoptr(json_t) stored = json_load_file(list, 0, NULL), files = NULL;
    if (cache_is_current(stored) && g_file_test(library, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&stored);
    g_autoptr(GBytes) bytes = sf_file_replace(prelude_path, prelude, strlen(prelude), error)
                                  ? compile(path, prelude_path, &files, error)
                                  : NULL;
    g_autofree char *text = bytes ? json_dumps(files, JSON_COMPACT) : NULL;
    return bytes &&
                   sf_file_replace(library, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                   error) &&
                   sf_file_replace(list, text, strlen(text), error)
               ? g_steal_pointer(&files)
               : NULL;
}

// A new slicefuzz, or a comment in the header, must not make it another pack.
static void add_own_files(GChecksum *identity, const char *source, const char *cache,
                          json_t *files) {
    g_autofree char *directory = g_path_get_dirname(source);
    const char *escaped;
    const json_t *hash;
    json_object_foreach (files, escaped, hash) {
        g_autofree char *path = g_strcompress(escaped);
        if (g_str_has_prefix(path, directory) && !g_str_has_prefix(path, cache) &&
            !strstr(path, "/include/slicefuzz/"))
            g_checksum_update(identity, (const guchar *)json_string_value(hash), -1);
    }
}

void *hooks_load(const char *path, const Header *header, const Target *const *targets,
                 GChecksum *identity, GError **error) {
    g_autoptr(GBytes) source = sf_file_read(path, PACK_MAX_FILE_BYTES, error);
    if (!source)
        return NULL;
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, source);

    g_autofree char *prelude = write_prelude(header, targets);
    g_autofree char *stem = cache_path("", error, "hooks", path, hash, prelude, NULL);
    g_autoptr(json_t) files = stem ? build(path, prelude, stem, error) : NULL;
    if (!files)
        return NULL;
    add_own_files(identity, path, stem, files);
    g_autofree char *library = g_strconcat(stem, ".so", NULL);
    // afl-fuzz loads this library privately, where the hooks would not find its functions.
    Dl_info own;
    dladdr((void *)sf_mutator_draw, &own);
    dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    void *hooks = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!hooks)
        sf_error_set(error, "%s: %s", path, dlerror());
    return hooks;
}
