#include "harness/report/matrix_table.h"
#include "harness/schema/target_table.h"
#include "slicefuzz/terminal.h"

// With more targets than this, each has a row, and each group a column.
enum { MOST_TARGET_COLUMNS = 24 };

typedef struct {
    const char *status, *mark, *style;
    Colour colour;
} Look;

static const Look *look_of(const char *status) {
    static const Look looks[] = {{"agree", ".", "good", COLOUR_GREEN},
                                 {"known", "k", "warn", COLOUR_YELLOW},
                                 {"diverge", "X", "bad", COLOUR_RED},
                                 {"inconclusive", "?", "bad", COLOUR_RED},
                                 {"n/a", "-", "dim", COLOUR_NONE}};
    const Look *look = looks;
    while (look + 1 < looks + G_N_ELEMENTS(looks) && strcmp(look->status, status) != 0)
        look++;
    return look;
}

static char *joined(const json_t *object, const char *key) {
    GString *text = g_string_new(NULL);
    size_t index;
    json_t *value;
    json_array_foreach (json_object_get(object, key), index, value) {
        g_string_append(text, index ? ", " : "");
        if (json_is_string(value))
            g_string_append(text, json_string_value(value));
        else
            g_string_append_printf(text, "%lld", json_integer_value(value));
    }
    return g_string_free(text, false);
}

static bool has_target_columns(void) {
    return target_count() <= MOST_TARGET_COLUMNS;
}

static const Look *look_at(const json_t *group, const char *target) {
    return look_of(sf_json_text_of(json_object_get(group, "targets"), target));
}

static void print_mark(const Look *look, int width) {
    sf_terminal_colour(stdout, look->colour);
    sf_terminal_print(stdout, "%*s ", width, look->mark);
    sf_terminal_colour(stdout, COLOUR_NONE);
}

// Only those that were asked for.
static void print_target_rows(const json_t *groups) {
    int width = target_name_width(0) + 1,
        digits = snprintf(NULL, 0, "%zu", json_array_size(groups));
    sf_terminal_print(stdout, "%*s ", width, "group");
    for (size_t i = 0; i < json_array_size(groups); i++)
        sf_terminal_print(stdout, "%*zu ", digits, i + 1);
    const char *name;
    json_t *status;
    json_object_foreach (json_object_get(json_array_get(groups, 0), "targets"), name, status) {
        sf_terminal_print(stdout, "\n%-*s ", width, name);
        for (size_t i = 0; i < json_array_size(groups); i++)
            print_mark(look_at(json_array_get(groups, i), name), digits);
    }
    sf_terminal_print(stdout, "\n\ngroup builds\n");
}

static void print_target_headings(void) {
    g_autoptr(GString) rails = g_string_new(NULL);
    for (const Target *const *target = pack->targets; *target; target++) {
        sf_terminal_print(stdout, "%-14s%s%s\n", target[1] ? "" : "group builds", rails->str,
                          (*target)->name);
        g_string_append(rails, "| ");
    }
}

static void print_group(const json_t *group, size_t number) {
    const json_t *images = json_object_get(group, "images");
    sf_terminal_print(stdout, "%5zu %6zu  ", number, json_array_size(images));
    for (const Target *const *target = pack->targets; has_target_columns() && *target; target++)
        print_mark(look_at(group, (*target)->name), 1);
    g_autofree char *kinds = joined(group, "kinds");
    g_autofree char *first = g_path_get_basename(json_string_value(json_array_get(images, 0)));
    sf_terminal_print(stdout, " %s: %s%s\n", kinds, first,
                      json_array_size(images) > 1 ? ", ..." : "");
}

void table_print(const json_t *table) {
    if (has_target_columns())
        print_target_headings();
    else
        print_target_rows(json_object_get(table, "groups"));
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(table, "groups"), index, row)
        print_group(row, index + 1);
    json_array_foreach (json_object_get(table, "damaged"), index, row)
        sf_terminal_print(stdout, "%5s %6d  %s\n", "bad", 1, sf_json_text_of(row, "error"));
    sf_terminal_print(
        stdout,
        "\n. agrees   k known difference   X diverges   ? inconclusive   - not applicable\n\n");
    json_array_foreach (json_object_get(table, "differences"), index, row) {
        g_autofree char *groups = joined(row, "groups");
        sf_terminal_print(stdout, "%s %s, %lld builds (groups %s)\n    %s\n",
                          sf_json_text_of(row, "status"), sf_json_text_of(row, "signature"),
                          json_integer_value(json_object_get(row, "builds")), groups,
                          sf_json_text_of(row, "text"));
    }
}

static void add_cell(GString *page, const Look *look) {
    page_add(page, "<td class='%s'>%s", look->style, look->status);
}

static void add_group(GString *page, const json_t *group, size_t number) {
    const json_t *images = json_object_get(group, "images");
    g_autofree char *kinds = joined(group, "kinds");
    page_add(page, "<tr><td class=number>%zu<td><details><summary>%zu %s</summary>", number,
             json_array_size(images), kinds);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(images); i++)
        g_ptr_array_add(paths, (char *)json_string_value(json_array_get(images, i)));
    page_add_lines(page, paths, "\n");
    page_add(page, "</details>");
    for (const Target *const *target = pack->targets; has_target_columns() && *target; target++)
        add_cell(page, look_at(group, (*target)->name));
}

static void add_target_rows(GString *page, const json_t *groups) {
    page_add(page, "</table><table><tr><th>target");
    for (size_t i = 0; i < json_array_size(groups); i++)
        page_add(page, "<th>group %zu", i + 1);
    const char *name;
    json_t *status;
    json_object_foreach (json_object_get(json_array_get(groups, 0), "targets"), name, status) {
        page_add(page, "<tr><td>%s", name);
        for (size_t i = 0; i < json_array_size(groups); i++)
            add_cell(page, look_at(json_array_get(groups, i), name));
    }
}

bool table_write_page(const json_t *table, ReportFile *file, GError **error) {
    GString *page = page_new("matrix");
    page_add(page,
             "<h2>Builds that behave alike</h2><div class=wide><table><tr><th>group<th>builds");
    size_t index, columns = 0;
    for (; has_target_columns() && pack->targets[columns]; columns++)
        page_add(page, "<th>%s", pack->targets[columns]->name);
    json_t *row;
    json_array_foreach (json_object_get(table, "groups"), index, row)
        add_group(page, row, index + 1);
    json_array_foreach (json_object_get(table, "damaged"), index, row)
        page_add(page, "<tr><td class=bad>bad<td colspan=%zu>%s", columns + 1,
                 sf_json_text_of(row, "error"));
    if (!has_target_columns())
        add_target_rows(page, json_object_get(table, "groups"));
    page_add(page, "</table></div><h2>Differences</"
                   "h2><table><tr><th>signature<th>status<th>builds<th>groups<th>what\n");
    json_array_foreach (json_object_get(table, "differences"), index, row) {
        g_autofree char *groups = joined(row, "groups");
        const Look *look = look_of(sf_json_text_of(row, "status"));
        page_add(page, "<tr><td>%s<td class='%s'>%s<td class=number>%lld<td>%s<td>%s\n",
                 sf_json_text_of(row, "signature"), look->style, look->status,
                 json_integer_value(json_object_get(row, "builds")), groups,
                 sf_json_text_of(row, "text"));
    }
    page_add(page, "</table>\n");
    return page_write(page, file, error);
}
