#include "harness/cli/evidence.h"
#include "harness/report/coverage_page.h"
#include "harness/report/page.h"
#include "slicefuzz/terminal.h"

static json_t *measure(Evidence *evidence, Coverage *coverage, GError **error) {
    const Sides *sides = &evidence->sides;
    const Target *target = coverage->original->target;
    g_autoptr(GPtrArray) groups = sides_group_documents(sides, target, evidence->documents);
    coverage_add_all(coverage, groups->pdata[0]);
    for (unsigned i = 1; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        if (!group->len)
            continue;
        g_autoptr(Coverage) more = coverage_open(target, sides_member(sides, i)->binary, error);
        if (!more)
            return NULL;
        coverage_add_all(more, group);
        coverage_merge(coverage, more);
    }
    json_t *entry = coverage_to_json(coverage);
    if (evidence->options->html)
        json_object_set_new(entry, "listing", coverage_listing(coverage));
    return entry;
}

static bool write_page(const Evidence *evidence, GError **error) {
    GString *page = page_new("coverage");
    page_add(page, "<p>Image: <code>%s</code><br>Cases: <code>%s</code></p>\n",
             evidence->sides.binary->image->path, sf_json_text_of(evidence->report, "corpus"));
    coverage_add_to_page(page, json_object_get(evidence->report, "targets"));
    return page_write(page, evidence->options->report, error);
}

static void print_details(const Evidence *evidence, json_t *entry) {
    (void)evidence;
    json_t *not_reached = json_object_get(entry, "not_reached");
    if (json_array_size(not_reached) || evidence_count(entry, "wrong_excuses"))
        sf_terminal_print(stdout, "\n%s\n", sf_json_text_of(entry, "target"));
    evidence_print_by_reason(not_reached, "direction", "unreachable", "NOT REACHED");
    evidence_print_wrong_excuses(entry);
}

static void print_summary(json_t *entry) {
    sf_terminal_print(stdout, " %6lld", evidence_count(entry, "cases"));
    const char *const parts[] = {"instructions", "directions"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const json_t *tally = json_object_get(entry, parts[i]);
        sf_terminal_print(stdout, "  %6lld of %-5lld %11lld %6lld",
                          evidence_count(tally, "reached"), evidence_count(tally, "total"),
                          evidence_count(tally, "excused"), evidence_count(tally, "missed"));
    }
    if (evidence_count(entry, "skipped_cases"))
        sf_terminal_print(stdout, "  (%lld more cases need a data file that was not given)",
                          evidence_count(entry, "skipped_cases"));
    sf_terminal_print(stdout, "\n");
}

static ExitStatus command_coverage(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Evidence) evidence = {0};
    if (!evidence_open(&evidence, options, &error) || !evidence_read_corpus(&evidence, &error) ||
        !cli_check_assets(&evidence.sides, NULL, evidence.documents, &error) ||
        !evidence_measure(&evidence, measure, &error) ||
        (options->html && !write_page(&evidence, &error)))
        return sf_cli_fail(error);
    evidence_print(&evidence, print_details,
                   "  cases     instructions unreachable missed"
                   "       directions unreachable missed",
                   print_summary);
    return evidence_total(&evidence, "wrong_excuses") ? EXIT_DIVERGE
                                                      : scope_status(&evidence.scope, EXIT_AGREE);
}

const Command coverage_command = {
    .name = "coverage",
    .arguments = "[TARGET...]",
    .summary = "Show what of the original a corpus or campaign reaches.",
    .example = "slicefuzz coverage --corpus night --html coverage.html",
    .shared_options = "pack image assets corpus html json",
    .run = command_coverage,
};
