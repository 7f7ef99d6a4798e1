#include "harness/cli/scope.h"

Scope scope_new_strict(const Sides *sides) {
    return (Scope){sides, true, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL)};
}

Scope scope_new(const Options *options, const Sides *sides) {
    Scope scope = scope_new_strict(sides);
    scope.is_strict = options->sides.image || options->sides.port || options->sides.versus;
    return scope;
}

void scope_clear(Scope *scope) {
    g_clear_pointer(&scope->asked, g_hash_table_unref);
    g_clear_pointer(&scope->ran, g_hash_table_unref);
    g_clear_pointer(&scope->missing, g_hash_table_unref);
}

void scope_add(Scope *scope, const Target *target, bool ran) {
    g_hash_table_add(scope->asked, (void *)target);
    if (ran)
        g_hash_table_add(scope->ran, (void *)target);
}

void scope_add_absent(Scope *scope, const Target *target) {
    scope_add(scope, target, false);
    if (scope->is_strict && sides_owe(scope->sides, target))
        g_hash_table_add(scope->missing, (void *)target);
}

static bool is_incomplete(const Scope *scope, const Target *target) {
    return g_hash_table_contains(scope->missing, target) ||
           tally_has_skipped_all(scope->sides->tally, target);
}

static unsigned count_damaged(const Scope *scope) {
    return scope->sides->archive ? scope->sides->archive->damaged->len : 0;
}

ExitStatus scope_status(const Scope *scope, ExitStatus status) {
    if (status == EXIT_AGREE && count_damaged(scope))
        return EXIT_INCONCLUSIVE;
    for (const Target *const *target = pack->targets; *target && status == EXIT_AGREE; target++)
        if (is_incomplete(scope, *target))
            return EXIT_INCONCLUSIVE;
    return status;
}

void scope_print_exceptions(const Scope *scope) {
    tally_print(stdout, scope->sides->tally, scope->sides->accept);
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
    unsigned asked = g_hash_table_size(scope->asked);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u of %u target%s ran on %s", g_hash_table_size(scope->ran), asked,
                    asked == 1 ? "" : "s", binary);
    tally_summarize(text, scope->sides->tally, scope->sides->accept);
    const char *separator = "; incomplete: ";
    if (count_damaged(scope)) {
        g_string_append_printf(text, "%s%u damaged in --%s", separator, count_damaged(scope),
                               pack->asset_kinds[scope->sides->archive->kind].option);
        separator = ", ";
    }
    for (const Target *const *target = pack->targets; *target; target++)
        if (is_incomplete(scope, *target)) {
            g_string_append_printf(text, "%s%s", separator, (*target)->name);
            separator = ", ";
        }
    return g_string_free(text, false);
}

void scope_add_to_json(const Scope *scope, json_t *report) {
    g_autofree char *binary = describe_images(scope);
    json_t *missing = json_array();
    for (const Target *const *target = pack->targets; *target; target++)
        if (is_incomplete(scope, *target))
            json_array_append_new(missing, json_string((*target)->name));
    tally_add_to_json(report, scope->sides->tally, scope->sides->accept);
    json_object_update_new(report,
                           json_pack("{si si so so}", "targets_ran", g_hash_table_size(scope->ran),
                                     "targets_asked", g_hash_table_size(scope->asked), "incomplete",
                                     missing, "engine", sf_json_text(binary)));
}
