#include "harness/finding/print.h"

#include "slicefuzz/terminal.h"

static void print_lines(FILE *out, const GPtrArray *lines) {
    for (unsigned i = 0; i < lines->len; i++)
        sf_terminal_print(out, "    %s\n", (const char *)lines->pdata[i]);
}

static void print_indented(FILE *out, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        sf_terminal_print(out, "    %s\n", *line);
}

static void print_aligned(FILE *out, const SavedFinding *finding) {
    sf_terminal_print(out, "  observations:\n");
    for (unsigned i = 0; i < finding->aligned->len; i++) {
        const AlignedRow *row = &g_array_index(finding->aligned, AlignedRow, i);
        bool alike = g_strcmp0(row->events[0], row->events[1]) == 0;
        for (int side = 0; side < 2 - alike; side++)
            sf_terminal_print(out, "    %s %-9s  %s\n", row->is_difference ? "=>" : "  ",
                              alike ? "both" : finding->sides[side],
                              row->events[side] ? row->events[side] : "nothing");
    }
}

static void print_in_full(FILE *out, const SavedFinding *finding) {
    if (finding->differences->len > 1) {
        sf_terminal_print(out, "  all differences:\n");
        print_lines(out, finding->differences);
    }
    sf_terminal_print(out, "  minimal case, without the fields that are 0:\n");
    print_indented(out, finding->essentials);
    print_aligned(out, finding);
    for (unsigned i = 0; i < finding->instructions->len; i++) {
        const BlamedInstruction *blamed =
            &g_array_index(finding->instructions, BlamedInstruction, i);
        sf_terminal_print(out, "  the %s's instruction at %s (%s) %s:\n", blamed->side,
                          blamed->address, blamed->symbol, blamed->role);
        print_lines(out, blamed->disassembly);
    }
    if (!finding->instructions->len)
        sf_terminal_print(out, "  no instruction of the original is known to be behind it\n");
    sf_terminal_print(out, "  image sha256: %s\n", finding->image_sha256);
    sf_terminal_print(out, "  reproduce: %s\n", finding->command);
    if (*finding->accept) {
        sf_terminal_print(
            out, "  if it is deliberate, add this to the file of --accept, with a reason:\n");
        print_indented(out, finding->accept);
    }
}

void finding_print(FILE *out, const SavedFinding *finding, bool in_full) {
    sf_terminal_colour(out, finding->known ? COLOUR_YELLOW : COLOUR_RED);
    sf_terminal_print(out, "%s %s", finding->known ? "known" : "DIVERGES", finding->signature);
    sf_terminal_colour(out, COLOUR_NONE);
    if (finding->known && !in_full) {
        sf_terminal_print(out, ": %s\n", finding->known);
        return;
    }
    sf_terminal_print(out, "\n  %s\n", finding->summary);
    if (finding->known)
        sf_terminal_print(out, "  cause: %s\n", finding->known);
    sf_terminal_print(out, "  case: %s\n", finding->path);
    for (unsigned i = 0; i < finding->repeats->len; i++) {
        const SavedFinding *repeat = finding->repeats->pdata[i];
        sf_terminal_print(out, "  the same difference shows as %s: %s\n", repeat->signature,
                          repeat->path);
    }
    if (in_full)
        print_in_full(out, finding);
}
