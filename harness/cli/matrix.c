#include "harness/evidence/matrix.h"
#include "harness/base/parallel.h"
#include "harness/base/walk.h"
#include "harness/cli/scope.h"
#include "harness/evidence/survey.h"
#include "harness/report/matrix_table.h"
#include "slicefuzz/terminal.h"

enum { EFFORT = 3000000 };

typedef struct {
    GPtrArray *paths;
    Sides sides;
    Survey survey;
} Matrix;

static json_t *survey_file(size_t index, void *context) {
    Matrix *matrix = context;
    const char *path = matrix->paths->pdata[index];
    g_autoptr(GError) error = NULL;
    g_autoptr(Binary) binary = matrix->sides.binary = sf_binary_open(path, &error);
    if (!binary)
        return json_pack("{so so}", "path", sf_json_text(path), "error",
                         sf_json_text(error->message));
    binary->assets = matrix->sides.assets;
    archive_share(&matrix->sides);
    return json_pack("{so ss ss so}", "path", sf_json_text(path), "kind",
                     sf_image_kind(binary->image), "sha256", binary->image->sha256, "targets",
                     survey_image(&matrix->survey, &matrix->sides));
}

static json_t *survey_all(Matrix *matrix, int jobs) {
    json_t *images = parallel_run((Tasks){matrix->paths->len, jobs, survey_file, matrix, "images"});
    for (unsigned i = 0; i < matrix->paths->len; i++) {
        const char *path = matrix->paths->pdata[i];
        g_autofree char *message = g_strconcat(path, ": the process that ran it died", NULL);
        if (json_is_null(json_array_get(images, i)))
            json_array_set_new(
                images, i,
                json_pack("{so so}", "path", sf_json_text(path), "error", sf_json_text(message)));
    }
    return images;
}

static bool has_status(const json_t *table, const char *status) {
    size_t index;
    json_t *group, *cell;
    const char *target;
    json_array_foreach (json_object_get(table, "groups"), index, group)
        json_object_foreach (json_object_get(group, "targets"), target, cell)
            if (strcmp(json_string_value(cell), status) == 0)
                return true;
    return false;
}

static Scope scope_of(const Matrix *matrix, const json_t *table) {
    Scope scope = scope_new_strict(&matrix->sides);
    scope.image_count = matrix->paths->len;
    size_t index;
    json_t *group, *cell;
    const char *name;
    json_array_foreach (json_object_get(table, "groups"), index, group)
        json_object_foreach (json_object_get(group, "targets"), name, cell)
            if (strcmp(json_string_value(cell), "n/a") == 0)
                scope_add_absent(&scope, pack->targets[target_index_named(name)]);
            else
                scope_add(&scope, pack->targets[target_index_named(name)], true);
    return scope;
}

static ExitStatus status_of(const json_t *table, const char *directory) {
    if (has_status(table, "diverge"))
        return EXIT_DIVERGE;
    if (has_status(table, "inconclusive"))
        return EXIT_INCONCLUSIVE;
    if (!has_status(table, "agree") && !has_status(table, "known"))
        return sf_cli_fail_with("%s: no target applies to any file in it", directory);
    size_t damaged = json_array_size(json_object_get(table, "damaged"));
    return damaged
               ? sf_cli_fail_with("%s: %zu of its files could not be judged", directory, damaged)
               : EXIT_AGREE;
}

static ExitStatus command_matrix(const Options *options) {
    const char *directory = options->arguments[0];
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) chosen = cli_targets_named(options->arguments + 1, &error);
    g_autoptr(GPtrArray) paths = chosen ? walk_directory(directory, NULL, &error) : NULL;
    if (paths && !paths->len)
        return sf_cli_fail_with("%s: it holds no file", directory);
    g_autoptr(GPtrArray) corpus = documents_new();
    g_autofree char *recorded = cli_recorded_corpus();
    g_auto(Sides) sides = {0};
    if (!paths || (recorded && !documents_read(corpus, recorded, &error)) ||
        !sides_open(&options->sides, false, true, &sides, &error) ||
        !cli_check_port(&sides, &error) ||
        (options->arguments[1] && !cli_check_covered(&sides, chosen, &error)) ||
        !cli_check_assets(&sides, chosen, NULL, &error))
        return sf_cli_fail(error);
    Matrix matrix = {paths, sides, {chosen, corpus, options->seed, EFFORT}};
    g_autoptr(json_t) images = survey_all(&matrix, options->jobs);
    g_autoptr(json_t) table = table_build(images);
    g_auto(Scope) scope = scope_of(&matrix, table);
    scope_add_to_json(&scope, table);
    if (options->json) {
        sf_cli_print_json(table);
    } else {
        g_autofree char *extent = scope_describe(&scope);
        table_print(table);
        scope_print_exceptions(&scope);
        sf_terminal_print(stdout, "%s\n", extent);
    }
    if (options->html && !table_write_page(table, options->report, &error))
        return sf_cli_fail(error);
    return scope_status(&scope, status_of(table, directory));
}

const Command matrix_command = {
    .name = "matrix",
    .arguments = "DIR [TARGET...]",
    .summary = "Run every target on every image in a directory, and group the images.",
    .example = "slicefuzz matrix ~/.cache/slicefuzz/images/all --html builds.html",
    .shared_options = "pack port accept assets floats json jobs seed html",
    .run = command_matrix,
};
