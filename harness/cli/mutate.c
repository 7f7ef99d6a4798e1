#include "harness/cli/evidence.h"
#include "harness/corpus/answer.h"
#include "harness/corpus/corpus.h"
#include "harness/evidence/mutation.h"
#include "slicefuzz/terminal.h"

#include <math.h>

static char **functions, **kinds;

static const GOptionEntry own_options[] = {
    {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &functions,
     "Change only this function; may be repeated", "FUNCTION"},
    {"kind", 0, 0, G_OPTION_ARG_STRING_ARRAY, &kinds,
     "Make only this kind of change, such as negate; may be repeated", "KIND"},
    {0},
};

static bool save_killers(const char *out, Original *recorder, GPtrArray *killers, GError **error) {
    g_autoptr(Corpus) corpus = corpus_open(out, error);
    while (corpus && killers->len) {
        Document *killer = killers->pdata[0];
        if (!answer_record(recorder, killer, error))
            return false;
        corpus_add(corpus, g_ptr_array_steal_index(killers, 0), killer->name);
    }
    return corpus && corpus_write(corpus, error);
}

static json_t *measure(Evidence *evidence, Coverage *coverage, GError **error) {
    const Options *options = evidence->options;
    const Original *original = coverage->original;
    g_autoptr(GPtrArray) killers = documents_new();
    g_autoptr(Subject) recorder =
        options->out ? answer_source_open(original->target, original->binary, error) : NULL;
    // With no cases yet, this only finds out early whether they could be saved.
    if (options->out && !(recorder && save_killers(options->out, recorder, killers, error)))
        return NULL;
    Mutation mutation = {coverage,
                         evidence->documents,
                         options->jobs,
                         options->seconds,
                         options->seed,
                         killers,
                         evidence->sides.reference,
                         (const char *const *)functions,
                         (const char *const *)kinds};
    g_autoptr(json_t) entry = mutation_run(&mutation, error);
    if (!entry || !recorder)
        return g_steal_pointer(&entry);
    json_object_set_new(entry, "added", json_integer(killers->len));
    return save_killers(options->out, recorder, killers, error) ? g_steal_pointer(&entry) : NULL;
}

static void print_details(const Evidence *evidence, json_t *entry) {
    (void)evidence;
    if (evidence_count(entry, "killed") < evidence_count(entry, "mutants") ||
        evidence_count(entry, "wrong_excuses"))
        sf_terminal_print(stdout, "\n%s\n", sf_json_text_of(entry, "target"));
    evidence_print_by_reason(json_object_get(entry, "equivalent"), "what", "equivalent", NULL);
    evidence_print_by_reason(json_object_get(entry, "killed_by_fuzzing"), "what", NULL,
                             "KILLED ONLY BY FUZZING");
    evidence_print_by_reason(json_object_get(entry, "survivors"), "what", NULL, "SURVIVED");
    evidence_print_by_reason(json_object_get(entry, "undecided"), "what", NULL,
                             "UNDECIDED, AS THE PROCESS DIED");
    evidence_print_wrong_excuses(entry);
}

static void print_summary(json_t *entry) {
    const char *const columns[] = {"mutants",           "proved",   "unproved", "killed",
                                   "killed_by_fuzzing", "survivors"};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        sf_terminal_print(stdout, " %10lld", evidence_count(entry, columns[i]));
    // Rounded down, so that 100% means all.
    sf_terminal_print(stdout, " %6.1f%%",
                      floor(json_number_value(json_object_get(entry, "score")) * 10) / 10);
    if (evidence_count(entry, "undecided"))
        sf_terminal_print(stdout, "  %lld undecided", evidence_count(entry, "undecided"));
    if (evidence_count(entry, "added"))
        sf_terminal_print(stdout, "  %lld cases added", evidence_count(entry, "added"));
    sf_terminal_print(stdout, "\n");
}

static ExitStatus command_mutate(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Evidence) evidence = {0};
    if (!evidence_open(&evidence, options, &error))
        return sf_cli_fail(error);
    if (evidence.sides.archive)
        return sf_cli_fail_with("%s: `mutate` takes one of its members, such as %s",
                                evidence.sides.archive->name,
                                sides_member_name(&evidence.sides, 0));
    if (!evidence_read_corpus(&evidence, &error) || !evidence_measure(&evidence, measure, &error))
        return sf_cli_fail(error);
    evidence.footnote = g_strdup_printf(
        "The scores leave out the mutants taken as equivalent: %lld proved, and %lld on the "
        "unproved reasons in " EXCUSES_FILE ".\n",
        evidence_total(&evidence, "proved"), evidence_total(&evidence, "unproved"));
    evidence_print(&evidence, print_details,
                   "    mutants     proved   unproved  by corpus by fuzzing   survived"
                   "   score",
                   print_summary);
    return evidence_total(&evidence, "wrong_excuses") ? EXIT_DIVERGE
           : evidence_total(&evidence, "undecided")   ? EXIT_INCONCLUSIVE
                                                      : scope_status(&evidence.scope, EXIT_AGREE);
}

const Command mutate_command = {
    .name = "mutate",
    .arguments = "[TARGET...]",
    .summary = "Score a corpus by the changes to the original that it notices.",
    .example = "slicefuzz mutate --out corpus",
    .shared_options = "pack image assets corpus time jobs seed out json",
    .own_options = own_options,
    .run = command_mutate,
};
