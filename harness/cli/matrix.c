#include "emu/file.h"
#include "harness/cli/options.h"
#include "harness/matrix/survey.h"
#include "harness/matrix/table.h"
#include "harness/system/parallel.h"
#include "harness/system/paths.h"

enum { EFFORT = 3000000, MAX_DEPTH = 8 };

typedef struct {
    GPtrArray *paths;
    Sides sides;
    Survey survey;
} Matrix;

static bool find_files(const char *directory, int depth, GPtrArray *paths, GError **error) {
    g_autoptr(GPtrArray) entries = file_list(directory, error);
    if (!entries)
        return false;
    if (depth > MAX_DEPTH)
        return error_set(error, "%s: more than %d directories deep", directory, MAX_DEPTH);
    for (unsigned i = 0; i < entries->len; i++) {
        if (!g_file_test(entries->pdata[i], G_FILE_TEST_IS_DIR))
            g_ptr_array_add(paths, g_strdup(entries->pdata[i]));
        else if (!find_files(entries->pdata[i], depth + 1, paths, error))
            return false;
    }
    return true;
}

static json_t *survey_file(size_t index, void *context) {
    Matrix *matrix = context;
    const char *path = matrix->paths->pdata[index];
    g_autoptr(GError) error = NULL;
    g_autoptr(Engine) engine = matrix->sides.engine = engine_open(path, &error);
    if (!engine)
        return json_pack("{so so}", "path", json_text(path), "error", json_text(error->message));
    return json_pack("{so ss ss so}", "path", json_text(path), "kind", image_kind(engine->image),
                     "sha256", engine->image->sha256, "targets",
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
                json_pack("{so so}", "path", json_text(path), "error", json_text(message)));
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

static ExitStatus status_of(const json_t *table, const char *directory) {
    if (has_status(table, "diverge"))
        return EXIT_DIVERGE;
    if (has_status(table, "inconclusive"))
        return EXIT_INCONCLUSIVE;
    if (!has_status(table, "agree") && !has_status(table, "known"))
        return cli_fail_with("%s: no target applies to any file in it", directory);
    size_t damaged = json_array_size(json_object_get(table, "damaged"));
    return damaged ? cli_fail_with("%s: %zu of its files could not be judged", directory, damaged)
                   : EXIT_AGREE;
}

ExitStatus command_matrix(const Options *options) {
    const char *directory = options->arguments[0];
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) corpus = documents_new();
    g_autofree char *recorded = paths_installed(PATH_CORPUS);
    g_auto(Sides) sides = {0};
    if (!find_files(directory, 0, paths, &error) || !documents_read(corpus, recorded, &error) ||
        !cli_open_sides(options, false, true, &sides, &error))
        return cli_fail(error);
    Matrix matrix = {paths, sides, {corpus, options->seed, EFFORT}};
    g_autoptr(json_t) images = survey_all(&matrix, options->jobs);
    g_autoptr(json_t) table = table_build(images);
    if (options->json)
        cli_print_json(table);
    else
        table_print(table);
    if (options->html && !table_write_page(table, options->html, &error))
        return cli_fail(error);
    return status_of(table, directory);
}
