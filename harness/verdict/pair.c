#include "harness/verdict/pair.h"

#include "emu/code.h"
#include "harness/bench/baseline.h"
#include "harness/case/document.h"

static json_t *describe_image(const Image *image) {
    return json_pack("{so ss ss}", "path", json_text(image->path), "kind", image_kind(image),
                     "sha256", image->sha256);
}

static void describe_asset(json_t *object, const char *key, const char *name, const char *sha256) {
    json_object_set_new(object, key,
                        json_pack("{so ss}", "path", json_text(name), "sha256", sha256));
}

void sides_describe(json_t *object, const Sides *sides) {
    const Assets *assets = &sides->assets;
    if (assets->map)
        describe_asset(object, "map", assets->map->name, assets->map->sha256);
    if (assets->game)
        describe_asset(object, "qvm", assets->game->name, assets->game->sha256);
    json_object_set_new(object, "image",
                        sides->engine ? describe_image(sides->engine->image) : json_null());
    if (sides->versus)
        json_object_set_new(object, "versus", describe_image(sides->versus->image));
    else
        json_object_set_new(object, "port",
                            sides->port == sides->reference ? json_string("reference")
                                                            : json_text(sides->port->path));
}

static bool open_right_side(Pair *pair, GError **error) {
    const Sides *sides = pair->sides;
    if (sides->versus) {
        pair->versus =
            original_open(pair->target, sides->versus, CPU_UNICORN, pair->input, NULL, error);
        if (!pair->versus)
            g_prefix_error(error, "in the --versus image, ");
        pair->right = pair->versus ? pair->versus->seen : NULL;
    } else {
        pair->port = port_side_open(pair->target, sides->port, pair->input, error);
        pair->right = pair->port ? pair->port->seen : NULL;
    }
    if (pair->port && sides->port != sides->reference)
        pair->reference = port_side_open(pair->target, sides->reference, pair->input, NULL);
    if (pair->port)
        pair->port->assets = sides->assets;
    if (pair->reference)
        pair->reference->assets = sides->assets;
    return pair->right != NULL;
}

Pair *pair_open(const Target *target, const Sides *sides, GError **error) {
    g_autoptr(Pair) pair = g_new(Pair, 1);
    *pair = (Pair){target, sides, pages_allocate(target->case_size)};
    comparator_init(&pair->comparator, target);
    if (!open_right_side(pair, error))
        return NULL;
    if (sides->engine) {
        pair->original = original_open(target, sides->engine, sides->cpu, pair->input, NULL, error);
        if (!pair->original)
            return NULL;
    }
    if (pair->original && g_getenv(BASELINE_VARIABLE))
        baseline_attach(pair->original);
    pair->recorded = pair->original ? NULL : pages_allocate(sizeof(Observation));
    pair->left = pair->original ? pair->original->seen : pair->recorded;
    pair->names[0] = pair->original ? "original" : "recorded";
    pair->names[1] = pair->versus ? "versus" : pair->reference ? "port" : "reference";
    return g_steal_pointer(&pair);
}

void pair_close(Pair *pair) {
    pages_free(pair->recorded, sizeof(Observation));
    g_clear_pointer(&pair->original, original_close);
    g_clear_pointer(&pair->emulated, original_close);
    g_free(pair->code_hash);
    g_clear_pointer(&pair->versus, original_close);
    g_clear_pointer(&pair->port, port_side_close);
    g_clear_pointer(&pair->reference, port_side_close);
    pages_free(pair->input, pair->target->case_size);
    g_free(pair);
}

Verdict pair_run(Pair *pair) {
    if (pair->original)
        original_run(pair->original);
    if (pair->versus)
        original_run(pair->versus);
    else
        port_side_run(pair->port);
    return compare(&pair->comparator, pair->left, pair->right, &pair->symptoms);
}

Symptoms pair_port_faults(Pair *pair) {
    if (!pair->reference)
        return 0;
    port_side_run(pair->reference);
    Symptoms symptoms;
    Verdict verdict = compare(&pair->comparator, pair->reference->seen, pair->right, &symptoms);
    return verdict == VERDICT_INCONCLUSIVE ? symptom_bit(SYMPTOM_OUTCOME) : symptoms;
}

bool pair_port_matches_reference(Pair *pair) {
    return !pair->versus && !pair_port_faults(pair);
}

const char *pair_code_hash(Pair *pair) {
    if (!pair->code_hash)
        pair->code_hash = code_hash(pair->sides->engine->image, pair->original->instructions);
    return pair->code_hash;
}

// Rust's panics lead to formatting and backtraces, whose constants would swamp the port's own.
static GArray *rust_panic_functions(const Image *image) {
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < image->functions->len; i++) {
        const Symbol *function = &g_array_index(image->functions, Symbol, i);
        if (function->name && (strstr(function->name, "9panicking") ||
                               g_str_has_suffix(function->name, "rust_begin_unwind")))
            g_array_append_val(addresses, function->address);
    }
    return addresses;
}

static void add_port_constants(const Pair *pair, GArray *constants) {
    const Image *image = pair->port->port->image;
    const Symbol *function = image_symbol(image, pair->target->port_function);
    if (!function)
        return;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) panics = rust_panic_functions(image);
    g_array_append_val(entries, function->address);
    g_autoptr(GArray) instructions = code_reachable(image, (CodeRoots){entries, panics, panics});
    code_constants(image, instructions, constants);
}

GArray *pair_constants(const Pair *pair) {
    GArray *constants = g_array_new(false, false, sizeof(uint32_t));
    const Original *originals[] = {pair->original, pair->versus};
    for (size_t i = 0; i < G_N_ELEMENTS(originals); i++)
        if (originals[i])
            code_constants(originals[i]->engine->image, originals[i]->instructions, constants);
    if (pair->port)
        add_port_constants(pair, constants);
    return constants;
}
