// What the commands share.
#include "harness/schema/codec.h"
#include "harness/cli/options.h"
#include "harness/base/paths.h"
#include "slicefuzz/terminal.h"

ExitStatus cli_fail(const GError *error) {
    return cli_fail_with("%s", error->message);
}

ExitStatus cli_fail_with(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    terminal_print(stderr, "slicefuzz: %s\n", message);
    return EXIT_BAD_INPUT;
}

void cli_print_json(const json_t *value) {
    g_autofree char *text = json_to_text(value, true);
    (void)fputs(text, stdout);
}

bool cli_read_cases(GPtrArray *documents, char **paths, QueueReader *read_queues, GError **error) {
    for (char **path = paths; *path; path++) {
        unsigned before = documents->len;
        if (!documents_read_with(documents, *path, read_queues, error))
            return false;
        if (documents->len == before)
            return error_set(error, "%s: it holds no case", *path);
    }
    return true;
}

GPtrArray *cli_targets_named(char **names, GError **error) {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        const Target *target = target_named(*name, error);
        if (!target)
            return NULL;
        if (!g_ptr_array_find(chosen, target, NULL))
            g_ptr_array_add(chosen, (void *)target);
    }
    for (const Target *const *target = targets; *target && !*names; target++)
        g_ptr_array_add(chosen, (void *)*target);
    return g_steal_pointer(&chosen);
}

static bool open_assets(const Options *options, Sides *sides, GError **error) {
    if (options->map && !(sides->assets.map = bsp_open(options->map, error)))
        return false;
    if (options->qvm && !(sides->assets.game = qvm_open(options->qvm, error)))
        return false;
    if (sides->engine)
        sides->engine->assets = sides->assets;
    if (sides->versus)
        sides->versus->assets = sides->assets;
    return true;
}

bool cli_open_sides(const Options *options, bool need_image, bool isolate, Sides *sides,
                    GError **error) {
    *sides = (Sides){.cpu = options->cpu, .floats = options->floats};
    need_image = need_image || options->versus || options->cpu == CPU_NATIVE;
    g_autofree char *image = options->image ? g_strdup(options->image)
                             : need_image   ? paths_default_image()
                                            : NULL;
    if (need_image && !image)
        return error_set(error, "no engine image: give --image FILE, run scripts/get-images, or "
                                "install Debian's ioquake3-server");
    if (image && !(sides->engine = engine_open(image, error)))
        return false;
    if (options->versus && !(sides->versus = engine_open(options->versus, error)))
        return false;
    sides->is_stand_in =
        image && !options->image && !options->versus && !image_is_modelled(sides->engine->image);
    if (!open_assets(options, sides, error))
        return false;
    g_autofree char *reference = paths_installed(PATH_REFERENCE);
    sides->reference = port_open(reference, false, error);
    if (sides->reference)
        sides->port = options->port ? port_open(options->port, isolate, error) : sides->reference;
    return sides->port != NULL;
}

void cli_close_sides(Sides *sides) {
    if (sides->port != sides->reference)
        g_clear_pointer(&sides->port, port_close);
    g_clear_pointer(&sides->reference, port_close);
    g_clear_pointer(&sides->engine, engine_close);
    g_clear_pointer(&sides->versus, engine_close);
    g_clear_pointer(&sides->assets.map, bsp_close);
    g_clear_pointer(&sides->assets.game, qvm_close);
}

bool cli_check_covered(const Sides *sides, const GPtrArray *named, GError **error) {
    for (unsigned i = 0; i < named->len; i++) {
        const Target *target = named->pdata[i];
        if (!port_covers(sides->port, target))
            return error_set(error, "%s: %s is not covered: the port does not export %s",
                             sides->port->path, target->name, target->port_function);
    }
    return true;
}

// With no `document`, of a new case. `lack` gets why a case cannot run, if it is the first.
static void add_use(AssetUse *uses, const Sides *sides, const Target *target,
                    const Document *document, char **lack) {
    if (!target->bind || !port_covers(sides->port, target))
        return;
    g_autofree void *input = g_malloc(target->case_size);
    if (document) {
        case_unpack(target, document->input, input);
    } else {
        case_decode(target, FLOATS_ALL, NULL, 0, input);
        target->bind(input, &sides->assets);
    }
    g_autofree char *why = *lack ? NULL : target->lacks(input, &sides->assets);
    if (why)
        *lack = g_strdup_printf("%s: %s", document ? document->place : target->name, why);
    AssetUse use = target_asset_use(target, input, &sides->assets);
    uses->map |= use.map;
    uses->game |= use.game;
}

bool cli_check_assets(const Sides *sides, const GPtrArray *fuzzed, const GPtrArray *documents,
                      GError **error) {
    const Assets *assets = &sides->assets;
    AssetUse uses = {!assets->map, !assets->game};
    g_autofree char *lack = NULL;
    for (unsigned i = 0; fuzzed && i < fuzzed->len; i++)
        add_use(&uses, sides, fuzzed->pdata[i], NULL, &lack);
    for (unsigned i = 0; documents && i < documents->len && !(uses.map && uses.game); i++) {
        const Document *document = documents->pdata[i];
        add_use(&uses, sides, document->target, document, &lack);
    }
    if (uses.map && uses.game)
        return true;
    return error_set(error, "%s: no case would run on this %s: %s",
                     uses.map ? assets->game->name : assets->map->name,
                     uses.map ? "--qvm" : "--map",
                     lack     ? lack
                     : fuzzed ? "no target that runs takes one"
                              : "none names it by its SHA-256");
}

static void print_engine(FILE *out, const char *label, const Engine *engine) {
    const Image *image = engine->image;
    terminal_print(out, "%-7s %s (%s %s, sha256 %.12s)\n", label, image->path,
                   engine->layout.family, image_kind(image), image->sha256);
}

void cli_print_sides(FILE *out, const Sides *sides) {
    if (sides->engine)
        print_engine(out, "image:", sides->engine);
    else
        terminal_print(out, "image:  none; the answers recorded from Urban Terror 4.3.2\n");
    if (sides->is_stand_in && sides->port != sides->reference)
        terminal_print(out, "        It stands in for 4.3.2, to which the port is held.\n");
    if (sides->versus)
        print_engine(out, "versus:", sides->versus);
    else
        terminal_print(out, "port:   %s\n",
                       sides->port == sides->reference ? "the reference" : sides->port->path);
    const Assets *assets = &sides->assets;
    if (assets->map)
        terminal_print(out, "map:    %s (sha256 %.12s)\n", assets->map->name, assets->map->sha256);
    if (assets->game)
        terminal_print(out, "game:   %s (sha256 %.12s)\n", assets->game->name,
                       assets->game->sha256);
}
