#include "slicefuzz/code.h"
#include "harness/schema/document.h"
#include "harness/cli/options.h"
#include "packs/urt/engine/lanes.h"
#include "slicefuzz/terminal.h"

static json_t *address_text(const Engine *engine, uint64_t address) {
    return json_sprintf("0x%" G_GINT64_MODIFIER "x", address - engine->image->bias);
}

static json_t *describe_sites(const Engine *engine) {
    json_t *sites = json_object();
    for (Site site = 0; site < SITE_COUNT; site++)
        json_object_set_new(
            sites, engine_site_name(site),
            engine->sites[site]
                ? json_pack("{so ss}", "address", address_text(engine, engine->sites[site]), "note",
                            engine->found_by_symbol[site] ? "by symbol" : "by search")
                : json_pack("{sn so}", "address", "note", json_text(engine->missing[site])));
    Lanes lanes;
    if (!engine->sites[SITE_SV_ClipMoveToEntities] || !lanes_find(engine, &lanes, NULL))
        return sites;
    const struct {
        const char *name;
        uint64_t address;
    } inner[] = {
        {"after area query", lanes.after_query},
        {"pass lookup call", lanes.lookup_call},
        {"after pass lookup", lanes.after_lookup},
        {"count gate", lanes.count_gate},
        {"lane 0 entry", lanes.entries[0]},
        {"lane 1 entry", lanes.entries[1]},
        {"lane 2 entry", lanes.entries[2]},
        {"lane 0 continuation", lanes.continuations[0]},
        {"lane 1 continuation", lanes.continuations[1]},
        {"lane 2 continuation", lanes.continuations[2]},
        {"cleanup stop", lanes.cleanup},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(inner); i++)
        json_object_set_new(sites, inner[i].name,
                            json_pack("{so ss}", "address", address_text(engine, inner[i].address),
                                      "note", "by pattern, in SV_ClipMoveToEntities"));
    return sites;
}

static json_t *describe_target(const Engine *engine, const Target *target) {
    g_autoptr(GError) error = NULL;
    void *input = pages_allocate(target->case_size);
    Original *original = original_open(target, engine, CPU_UNICORN, input, NULL, &error);
    g_autofree char *hash = original ? code_hash(engine->image, original->instructions) : NULL;
    json_t *support =
        original ? json_pack("{sb ss}", "supported", true, "code", hash)
                 : json_pack("{sb so}", "supported", false, "reason", json_text(error->message));
    g_clear_pointer(&original, original_close);
    pages_free(input, target->case_size);
    return support;
}

static json_t *describe_engine(const Engine *engine) {
    json_t *support = json_object();
    for (const Target *const *target = targets; *target; target++)
        json_object_set_new(support, (*target)->name, describe_target(engine, *target));
    return json_pack("{so ss ss ss so so}", "path", json_text(engine->image->path), "kind",
                     image_kind(engine->image), "family", engine->layout.family, "sha256",
                     engine->image->sha256, "sites", describe_sites(engine), "targets", support);
}

static void print_description(json_t *image) {
    terminal_print(stdout, "%s\n  %s, %s\n  sha256 %s\nsites:\n", json_text_of(image, "path"),
                   json_text_of(image, "family"), json_text_of(image, "kind"),
                   json_text_of(image, "sha256"));
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(image, "sites"), name, value) {
        const char *address = json_text_of(value, "address");
        terminal_print(stdout, "  %-24s %-12s %s\n", name, *address ? address : "not found",
                       json_text_of(value, "note"));
    }
    terminal_print(stdout, "targets:\n");
    json_object_foreach (json_object_get(image, "targets"), name, value) {
        if (json_is_true(json_object_get(value, "supported")))
            terminal_print(stdout, "  %-14s supported, code %.12s\n", name,
                           json_text_of(value, "code"));
        else
            terminal_print(stdout, "  %-14s not applicable: %s\n", name,
                           json_text_of(value, "reason"));
    }
}

ExitStatus command_inspect(const Options *options) {
    ExitStatus status = EXIT_AGREE;
    g_autoptr(json_t) images = json_array();
    for (char **path = options->arguments; *path; path++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Engine) engine = engine_open(*path, &error);
        if (!engine) {
            status = cli_fail(error);
            continue;
        }
        json_t *image = describe_engine(engine);
        json_array_append_new(images, image);
        if (!options->json)
            print_description(image);
    }
    if (options->json)
        cli_print_json(images);
    return status;
}
