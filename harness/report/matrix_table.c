#include "harness/report/matrix_table.h"
#include "harness/schema/document.h"
#include "slicefuzz/terminal.h"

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

static void print_group(const json_t *group, size_t number) {
    const json_t *images = json_object_get(group, "images");
    sf_terminal_print(stdout, "%5zu %6zu  ", number, json_array_size(images));
    for (const Target *const *target = pack->targets; *target; target++) {
        const Look *look =
            look_of(sf_json_text_of(json_object_get(group, "targets"), (*target)->name));
        sf_terminal_colour(stdout, look->colour);
        sf_terminal_print(stdout, "%s ", look->mark);
        sf_terminal_colour(stdout, COLOUR_NONE);
    }
    g_autofree char *kinds = joined(group, "kinds");
    g_autofree char *first = g_path_get_basename(json_string_value(json_array_get(images, 0)));
    sf_terminal_print(stdout, " %s: %s%s\n", kinds, first,
                      json_array_size(images) > 1 ? ", ..." : "");
}

void table_print(const json_t *table) {
    g_autoptr(GString) rails = g_string_new(NULL);
    for (const Target *const *target = pack->targets; *target; target++) {
        sf_terminal_print(stdout, "%-14s%s%s\n", target[1] ? "" : "group builds", rails->str,
                          (*target)->name);
        g_string_append(rails, "| ");
    }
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

static void add_group(GString *page, const json_t *group, size_t number) {
    const json_t *images = json_object_get(group, "images");
    g_autofree char *kinds = joined(group, "kinds");
    page_add(page, "<tr><td class=number>%zu<td><details><summary>%zu %s</summary>", number,
             json_array_size(images), kinds);
    page_add_lines(page, images, "\n");
    page_add(page, "</details>");
    for (const Target *const *target = pack->targets; *target; target++) {
        const Look *look =
            look_of(sf_json_text_of(json_object_get(group, "targets"), (*target)->name));
        page_add(page, "<td class='%s'>%s", look->style, look->status);
    }
}

bool table_write_page(const json_t *table, ReportFile *file, GError **error) {
    GString *page = page_new("matrix");
    page_add(page,
             "<h2>Builds that behave alike</h2><div class=wide><table><tr><th>group<th>builds");
    size_t index, columns = 0;
    for (; pack->targets[columns]; columns++)
        page_add(page, "<th>%s", pack->targets[columns]->name);
    json_t *row;
    json_array_foreach (json_object_get(table, "groups"), index, row)
        add_group(page, row, index + 1);
    json_array_foreach (json_object_get(table, "damaged"), index, row)
        page_add(page, "<tr><td class=bad>bad<td colspan=%zu>%s", columns + 1,
                 sf_json_text_of(row, "error"));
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
