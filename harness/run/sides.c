#include "harness/run/sides.h"

#include "harness/base/paths.h"
#include "harness/run/archive.h"
#include "slicefuzz/terminal.h"

const char *sides_choice_asset(const SidesChoice *choice) {
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        if (choice->assets[kind])
            return pack->asset_kinds[kind].option;
    return NULL;
}

bool assets_open(char *const names[MAX_ASSET_KINDS], Assets *assets, GError **error) {
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        if (names[kind] && !pack->asset_kinds[kind].open(names[kind], &assets->of[kind], error))
            return false;
    return true;
}

void assets_close(Assets *assets) {
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        if (assets->of[kind].contents)
            pack->asset_kinds[kind].close(assets->of[kind].contents);
}

static bool open_binaries(const SidesChoice *choice, bool need_image, Sides *sides,
                          GError **error) {
    if (!need_image && !choice->image && !choice->versus && choice->cpu != CPU_NATIVE)
        return true;
    if (!(sides->binary = sf_binary_open(choice->image, error)) ||
        (choice->versus && !(sides->versus = sf_binary_open(choice->versus, error))))
        return false;
    sides->is_stand_in =
        !choice->image && !choice->versus && !image_is_modelled(sides->binary->image);
    sides->binary->peer = sides->versus;
    if (sides->versus)
        sides->versus->peer = sides->binary;
    return true;
}

// The path of its image stays that of the file that was loaded.
static Port *open_port(const SidesChoice *choice, bool isolate, GError **error) {
    if (!choice->port_copy)
        return port_open(choice->port, isolate, error);
    Port *port = port_open(choice->port_copy, isolate, error);
    if (!port) {
        g_prefix_error(error, "%s: the campaign's copy does not load: ", choice->port);
        return NULL;
    }
    g_free(port->path);
    port->path = g_canonicalize_filename(choice->port, NULL);
    return port;
}

bool sides_open(const SidesChoice *choice, bool need_image, bool isolate, Sides *sides,
                GError **error) {
    *sides = (Sides){
        .cpu = choice->cpu, .floats = choice->floats, .tally = pages_allocate(sizeof(Tally))};
    if (choice->accept && !(sides->accept = accept_open(choice->accept, choice->accepted, error)))
        return false;
    SidesChoice rest = *choice;
    if (!open_binaries(choice, need_image, sides, error) ||
        !archive_open(sides, rest.assets, error) ||
        !assets_open(rest.assets, &sides->assets, error))
        return false;
    if (sides->binary)
        sides->binary->assets = sides->assets;
    if (sides->versus)
        sides->versus->assets = sides->assets;
    g_autofree char *reference = paths_installed(pack->reference);
    if (reference && !(sides->reference = port_open(reference, false, error)))
        return false;
    sides->port = choice->port ? open_port(choice, isolate, error) : sides->reference;
    archive_share(sides);
    return sides->port || !choice->port;
}

void sides_close(Sides *sides) {
    if (sides_have_users_port(sides))
        g_clear_pointer(&sides->port, port_close);
    g_clear_pointer(&sides->reference, port_close);
    g_clear_pointer(&sides->binary, sf_binary_close);
    g_clear_pointer(&sides->versus, sf_binary_close);
    archive_close(sides);
    assets_close(&sides->assets);
    g_clear_pointer(&sides->accept, accept_close);
    pages_free(sides->tally, sizeof(Tally));
    *sides = (Sides){0};
}

bool image_is_modelled(const Image *image) {
    return pack->model.sha256s && g_strv_contains(pack->model.sha256s, image->sha256);
}

bool sides_cover(const Sides *sides, const Target *target) {
    return !sides->port || port_covers(sides->port, target);
}

bool sides_owe(const Sides *sides, const Target *target) {
    return !target->is_build_specific && sides_cover(sides, target);
}

static json_t *describe_image(const Image *image) {
    return json_pack("{so ss ss}", "path", sf_json_text(image->path), "kind", sf_image_kind(image),
                     "sha256", image->sha256);
}

static void describe_file(json_t *object, const char *key, const char *name, const char *sha256) {
    if (name)
        json_object_set_new(object, key,
                            json_pack("{so ss}", "path", sf_json_text(name), "sha256", sha256));
}

void sides_describe(json_t *object, const Sides *sides) {
    describe_file(object, "pack", pack_path, pack_sha256);
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++) {
        Asset asset = sides_given_asset(sides, kind);
        describe_file(object, pack->asset_kinds[kind].option, asset.name, asset.sha256);
    }
    if (sides->archive)
        archive_describe(json_object_get(object, pack->asset_kinds[sides->archive->kind].option),
                         sides->archive);
    json_object_set_new(object, "image",
                        sides->binary ? describe_image(sides->binary->image) : json_null());
    if (sides->is_stand_in)
        json_object_set_new(object, "stand_in", json_true());
    if (sides->versus)
        json_object_set_new(object, "versus", describe_image(sides->versus->image));
    else if (sides->port)
        json_object_set_new(
            object, "port",
            sf_json_text(sides_have_users_port(sides) ? sides->port->path : "reference"));
}

char *binary_describe(const Binary *binary, bool with_release) {
    const char *kind = sf_image_kind(binary->image);
    if (!binary->family)
        return g_strdup(kind);
    return with_release && image_is_modelled(binary->image)
               ? g_strjoin(" ", binary->family, pack->model.release, kind, NULL)
               : g_strjoin(" ", binary->family, kind, NULL);
}

static void print_binary(FILE *out, const char *label, const Binary *binary) {
    g_autofree char *kind = binary_describe(binary, false);
    sf_terminal_print(out, "%-7s %s (%s, sha256 %.12s)\n", label, binary->image->path, kind,
                      binary->image->sha256);
}

void sides_print(FILE *out, const Sides *sides) {
    const Model *model = &pack->model;
    if (pack_path)
        sf_terminal_print(out, "pack:   %s\n", pack_path);
    if (sides->binary)
        print_binary(out, "image:", sides->binary);
    else if (model->name)
        sf_terminal_print(out, "image:  none; the answers recorded from %s %s\n", model->name,
                          model->release);
    else
        sf_terminal_print(out, "image:  none; the recorded answers\n");
    if (sides->is_stand_in && sides_have_users_port(sides))
        sf_terminal_print(out, "        It stands in for %s, to which the port is held.\n",
                          model->release);
    if (sides->versus)
        print_binary(out, "versus:", sides->versus);
    else
        sf_terminal_print(out, "port:   %s\n",
                          sides_have_users_port(sides) ? sides->port->path
                          : sides->port                ? "the reference"
                                                       : "none");
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++) {
        const Asset *asset = &sides->assets.of[kind];
        g_autofree char *label = g_strconcat(pack->asset_kinds[kind].label, ":", NULL);
        if (sides->archive && sides->archive->kind == kind)
            sf_terminal_print(out, "%-7s %s (%u in turn)\n", label, sides->archive->name,
                              sides_member_count(sides, NULL));
        else if (asset->name)
            sf_terminal_print(out, "%-7s %s (sha256 %.12s)\n", label, asset->name, asset->sha256);
    }
}
