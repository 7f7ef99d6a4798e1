#include "harness/cli/scope.h"

Scope scope_new(const Options *options, const Sides *sides) {
    return (Scope){sides, options->sides.image || options->sides.port || options->sides.versus};
}

static uint64_t bit_of(const Target *target) {
    return UINT64_C(1) << target_index(target);
}

void scope_add(Scope *scope, const Target *target, bool ran) {
    scope->asked |= bit_of(target);
    scope->ran |= ran ? bit_of(target) : 0;
}

void scope_add_absent(Scope *scope, const Target *target) {
    scope->asked |= bit_of(target);
    if (scope->is_strict && sides_owe(scope->sides, target))
        scope->missing |= bit_of(target);
}

ExitStatus scope_status(const Scope *scope, ExitStatus status) {
    return status == EXIT_AGREE && scope->missing ? EXIT_INCONCLUSIVE : status;
}

static char *describe_images(const Scope *scope) {
    const Binary *binary = scope->sides->binary;
    if (scope->image_count)
        return g_strdup_printf("%zu image%s", scope->image_count,
                               scope->image_count > 1 ? "s" : "");
    const Model *model = &pack->model;
    if (!binary)
        return model->name
                   ? g_strdup_printf("the recorded answers of %s %s", model->name, model->release)
                   : g_strdup("the recorded answers");
    g_autofree char *name = g_path_get_basename(binary->image->path);
    g_autofree char *kind = binary_describe(binary, true);
    return scope->sides->is_stand_in
               ? g_strdup_printf("%s (%s, standing in for %s)", name, kind, model->release)
               : g_strdup_printf("%s (%s)", name, kind);
}

char *scope_describe(const Scope *scope) {
    g_autofree char *binary = describe_images(scope);
    int asked = __builtin_popcountll(scope->asked);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d of %d target%s ran on %s", __builtin_popcountll(scope->ran), asked,
                    asked == 1 ? "" : "s", binary);
    const char *separator = "; incomplete: ";
    for (const Target *const *target = pack->targets; *target; target++)
        if (scope->missing & bit_of(*target)) {
            g_string_append_printf(text, "%s%s", separator, (*target)->name);
            separator = ", ";
        }
    return g_string_free(text, false);
}

void scope_add_to_json(const Scope *scope, json_t *report) {
    g_autofree char *binary = describe_images(scope);
    json_t *missing = json_array();
    for (const Target *const *target = pack->targets; *target; target++)
        if (scope->missing & bit_of(*target))
            json_array_append_new(missing, json_string((*target)->name));
    json_object_update_new(report, json_pack("{si si so so}", "targets_ran",
                                             __builtin_popcountll(scope->ran), "targets_asked",
                                             __builtin_popcountll(scope->asked), "incomplete",
                                             missing, "engine", sf_json_text(binary)));
}
