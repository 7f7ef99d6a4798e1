#include "harness/finding/finding.h"
#include "slicefuzz/terminal.h"

static void print_lines(FILE *out, const char *heading, const json_t *lines) {
    size_t index;
    json_t *line;
    sf_terminal_print(out, "%s", heading);
    json_array_foreach (lines, index, line)
        sf_terminal_print(out, "    %s\n", json_string_value(line));
}

static void print_aligned(FILE *out, const json_t *details) {
    const json_t *sides = json_object_get(details, "sides");
    size_t index;
    json_t *row;
    sf_terminal_print(out, "  observations:\n");
    json_array_foreach (json_object_get(details, "aligned"), index, row) {
        bool alike = json_equal(json_array_get(row, 0), json_array_get(row, 1));
        const char *mark = json_is_true(json_array_get(row, 2)) ? "=>" : "  ";
        for (int side = 0; side < 2 - alike; side++) {
            const char *event = json_string_value(json_array_get(row, side));
            sf_terminal_print(out, "    %s %-9s  %s\n", mark,
                              alike ? "both" : json_string_value(json_array_get(sides, side)),
                              event ? event : "nothing");
        }
    }
}

static void print_in_full(FILE *out, const json_t *details) {
    if (json_array_size(json_object_get(details, "differences")) > 1)
        print_lines(out, "  all differences:\n", json_object_get(details, "differences"));
    g_autofree char *text = json_to_text(json_object_get(details, "essentials"), true);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    sf_terminal_print(out, "  minimal case, without the fields that are 0:\n");
    for (char **line = lines; *line; line++)
        sf_terminal_print(out, "    %s\n", *line);
    print_aligned(out, details);
    size_t index;
    json_t *instruction;
    json_array_foreach (json_object_get(details, "instructions"), index, instruction) {
        g_autofree char *heading = g_strdup_printf(
            "  the %s's instruction at %s (%s) %s:\n", sf_json_text_of(instruction, "side"),
            sf_json_text_of(instruction, "address"), sf_json_text_of(instruction, "symbol"),
            sf_json_text_of(instruction, "role"));
        print_lines(out, heading, json_object_get(instruction, "disassembly"));
    }
    if (!index)
        sf_terminal_print(out, "  no instruction of the original made that write or request\n");
    sf_terminal_print(out, "  image sha256: %s\n",
                      sf_json_text_of(json_object_get(details, "image"), "sha256"));
    sf_terminal_print(out, "  reproduce: %s\n", sf_json_text_of(details, "command"));
}

void finding_print(FILE *out, const json_t *saved, const char *path, bool in_full) {
    const json_t *details = json_object_get(saved, "finding");
    const char *known = sf_json_text_of(details, "known");
    sf_terminal_colour(out, *known ? COLOUR_YELLOW : COLOUR_RED);
    sf_terminal_print(out, "%s %s", *known ? "known" : "DIVERGES",
                      sf_json_text_of(details, "signature"));
    sf_terminal_colour(out, COLOUR_NONE);
    if (*known && !in_full) {
        sf_terminal_print(out, ": %s\n", known);
        return;
    }
    sf_terminal_print(out, "\n  %s\n", sf_json_text_of(details, "summary"));
    if (*known)
        sf_terminal_print(out, "  cause: %s\n", known);
    sf_terminal_print(out, "  case: %s\n", path);
    size_t index;
    json_t *repeat;
    json_array_foreach (json_object_get(saved, "repeats"), index, repeat)
        sf_terminal_print(out, "  probably the cause of %s too: %s\n",
                          sf_json_text_of(repeat, "signature"), sf_json_text_of(repeat, "case"));
    if (in_full)
        print_in_full(out, details);
}
