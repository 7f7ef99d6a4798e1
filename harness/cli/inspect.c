#include "harness/cli/options.h"
#include "harness/run/listing.h"
#include "harness/schema/document.h"
#include "slicefuzz/terminal.h"

// A pack that does not describe its sites has one for each target: where that starts.
static void add_site(const Original *original, json_t *sites) {
    uint64_t entry = g_array_index(original->entries, uint64_t, 0);
    g_autofree char *place = listing_address(original, entry);
    g_autofree char *symbol = listing_symbol(original, entry);
    json_object_set_new(sites, original->target->name,
                        json_pack("{ss so}", "address", place, "note", sf_json_text(symbol)));
}

static json_t *describe_target(const Binary *binary, const Target *target, json_t *sites) {
    g_autoptr(GError) error = NULL;
    void *input = pages_allocate(target->case_size);
    Original *original = original_open(target, binary, CPU_UNICORN, input, NULL, &error);
    g_autofree char *hash = original ? listing_hash(original) : NULL;
    json_t *support =
        original ? json_pack("{sb ss}", "supported", true, "code", hash)
                 : json_pack("{sb so}", "supported", false, "reason", sf_json_text(error->message));
    if (original && original->entries->len && !pack->describe)
        add_site(original, sites);
    g_clear_pointer(&original, original_close);
    pages_free(input, target->case_size);
    return support;
}

static json_t *describe_binary(const Binary *binary) {
    json_t *support = json_object(), *sites = json_object();
    if (pack->describe)
        pack->describe(binary, sites);
    for (const Target *const *target = pack->targets; *target; target++)
        json_object_set_new(support, (*target)->name, describe_target(binary, *target, sites));
    return json_pack("{so ss ss* ss so so}", "path", sf_json_text(binary->image->path), "kind",
                     sf_image_kind(binary->image), "family", binary->family, "sha256",
                     binary->image->sha256, "sites", sites, "targets", support);
}

static void print_description(json_t *image) {
    const char *family = sf_json_text_of(image, "family");
    sf_terminal_print(stdout, "%s\n  %s%s%s\n  sha256 %s\nsites:\n", sf_json_text_of(image, "path"),
                      family, *family ? ", " : "", sf_json_text_of(image, "kind"),
                      sf_json_text_of(image, "sha256"));
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(image, "sites"), name, value) {
        const char *address = sf_json_text_of(value, "address");
        sf_terminal_print(stdout, "  %-24s %-12s %s\n", name, *address ? address : "not found",
                          sf_json_text_of(value, "note"));
    }
    sf_terminal_print(stdout, "targets:\n");
    json_object_foreach (json_object_get(image, "targets"), name, value) {
        if (json_is_true(json_object_get(value, "supported")))
            sf_terminal_print(stdout, "  %-*s supported, code %.12s\n", cli_name_width(), name,
                              sf_json_text_of(value, "code"));
        else
            sf_terminal_print(stdout, "  %-*s not applicable: %s\n", cli_name_width(), name,
                              sf_json_text_of(value, "reason"));
    }
}

static ExitStatus command_inspect(const Options *options) {
    ExitStatus status = EXIT_AGREE;
    g_autoptr(json_t) images = json_array();
    g_autoptr(GError) failure = NULL;
    g_auto(Assets) assets = {0};
    if (!assets_open(options->sides.assets, &assets, &failure))
        return sf_cli_fail(failure);
    for (char **path = options->arguments; *path; path++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Binary) binary = sf_binary_open(*path, &error);
        if (!binary) {
            status = sf_cli_fail(error);
            continue;
        }
        binary->assets = assets;
        json_t *image = describe_binary(binary);
        json_array_append_new(images, image);
        if (!options->json)
            print_description(image);
    }
    if (options->json)
        sf_cli_print_json(images);
    return status;
}

const Command inspect_command = {
    .name = "inspect",
    .arguments = "IMAGE...",
    .summary = "Show an image's identity, sites and supported targets.",
    .example = "slicefuzz inspect server.x86_64",
    .shared_options = "pack assets json",
    .run = command_inspect,
};
