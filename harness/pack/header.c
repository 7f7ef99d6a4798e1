#include "harness/pack/header.h"

#include "harness/base/paths.h"
#include "harness/pack/cache.h"
#include "harness/pack/keep.h"
#include "harness/pack/limits.h"
#include "slicefuzz/file.h"

static const char *const triples[PLATFORM_COUNT] = {
    [PLATFORM_LINUX64] = "x86_64-linux-gnu",         [PLATFORM_LINUX32] = "i686-linux-gnu",
    [PLATFORM_DARWIN64] = "x86_64-apple-darwin",     [PLATFORM_DARWIN32] = "i686-apple-darwin",
    [PLATFORM_WINDOWS64] = "x86_64-w64-windows-gnu", [PLATFORM_WINDOWS32] = "i686-w64-windows-gnu",
};

static json_t *run_reader(const char *path, Platform platform, GError **error) {
    g_autofree char *reader = paths_installed("lib/slicefuzz/pack-reader");
    g_autofree char *include = paths_installed("include");
    g_autofree char *output = cache_run_tool(
        (char *[]){reader, (char *)path, (char *)triples[platform], include, NULL}, error);
    json_t *model = output ? json_loads(output, 0, NULL) : NULL;
    if (output && !model)
        sf_error_set(error, "%s: the reader's answer is not JSON", path);
    return model;
}

// Errors name the file, so its path is part of the key.
static json_t *load_model(const char *path, Platform platform, GError **error) {
    g_autofree char *entry =
        cache_path(".json", error, "declarations", path, triples[platform], NULL);
    if (!entry)
        return NULL;
    json_t *model = json_load_file(entry, 0, NULL);
    if (!cache_is_current(json_object_get(model, "files"))) {
        json_decref(model);
        model = run_reader(path, platform, error);
        g_autofree char *text = model ? json_dumps(model, JSON_COMPACT) : NULL;
        if (text && !sf_file_replace(entry, text, strlen(text), error))
            g_clear_pointer(&model, json_decref);
    }
    return keep(model);
}

static bool read_for(Header *header, Platform platform, GError **error) {
    const json_t *model = header->of[platform] ? NULL : load_model(header->path, platform, error);
    if (model)
        header->of[platform] = declarations_read(model, platform, error);
    if (model && platform == PLATFORM_LINUX64) {
        g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
        declarations_add_to_hash(hash, json_object_get(model, "declarations"));
        header->sha256 = keep(g_strdup(g_checksum_get_string(hash)));
    }
    return header->of[platform];
}

Header *header_open(const char *path, GError **error) {
    g_autoptr(GBytes) text = sf_file_read(path, PACK_MAX_FILE_BYTES, error);
    if (!text)
        return NULL;
    if (g_bytes_get_size(text) && memchr(g_bytes_get_data(text, NULL), 0, g_bytes_get_size(text))) {
        sf_error_set(error, "%s: not a C header: it holds NUL bytes, as a program or UTF-16 does",
                     path);
        return NULL;
    }
    Header *header = KEEP_NEW(Header, 1);
    header->path = keep(g_canonicalize_filename(path, NULL));
    return read_for(header, PLATFORM_LINUX64, error) ? header : NULL;
}

const Declaration *header_declaration(Header *header, Platform platform, const Declaration *host,
                                      GError **error) {
    if (!read_for(header, platform, error)) {
        g_prefix_error(error, "for %s, ", triples[platform]);
        return NULL;
    }
    const Declaration *own = declaration_named(header->of[platform], host->name);
    if (!own || own->purposes != host->purposes || own->is_function != host->is_function) {
        shape_refuse(&host->value, error, "it is not declared so for %s", triples[platform]);
        return NULL;
    }
    bool is_alike = (host->purposes & DECLARES_STATE) ||
                    (shape_check_alike(&host->value, &own->value, error) &&
                     shape_check_alike(&host->parameters, &own->parameters, error));
    return is_alike ? own : NULL;
}
