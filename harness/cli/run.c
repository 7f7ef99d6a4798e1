#include "harness/cli/options.h"
#include "harness/corpus/replay.h"
#include "slicefuzz/terminal.h"

static const char *verdict_of(const Replayed *replayed) {
    return replayed->is_alone ? "not compared" : result_name(replayed->result);
}

static void print_text(const Pair *pair, const Replayed *replayed, const Observed *observed) {
    sides_print(stdout, pair->sides);
    sf_terminal_print(stdout, "%s", observed->text->str);
    sf_terminal_print(stdout, "\n");
    tally_print(stdout, pair->tally, pair->sides->accept);
    sf_terminal_colour(stdout, replayed->result == RESULT_AGREE     ? COLOUR_GREEN
                               : replayed->result == RESULT_DIVERGE ? COLOUR_RED
                                                                    : COLOUR_YELLOW);
    sf_terminal_print(stdout, "%s", verdict_of(replayed));
    sf_terminal_colour(stdout, COLOUR_NONE);
    if (replayed->signature)
        sf_terminal_print(stdout, " (%s)", replayed->signature);
    sf_terminal_print(stdout, "%s%s\n", replayed->message ? ": " : "",
                      replayed->message ? replayed->message : "");
}

static void print_json(const Pair *pair, const Replayed *replayed, const Observed *observed) {
    g_autoptr(json_t) report = json_pack(
        "{ss ss ss* so* sO}", "target", pair->target->name, "verdict", verdict_of(replayed),
        "signature", replayed->signature, "message",
        replayed->message ? sf_json_text(replayed->message) : NULL, "observations", observed->json);
    sides_describe(report, pair->sides);
    tally_add_to_json(report, pair->tally, pair->sides->accept);
    sf_cli_print_json(report);
}

static ExitStatus command_run(const Options *options) {
    const char *path = options->arguments[0];
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) documents = documents_new();
    if (!documents_read(documents, path, &error))
        return sf_cli_fail(error);
    if (documents->len != 1)
        return sf_cli_fail_with("%s: it holds %u cases; `run` takes one, and `replay` many", path,
                                documents->len);
    const Document *document = documents->pdata[0];
    g_auto(Sides) sides;
    if (!sides_open(&options->sides, true, true, &sides, &error) ||
        !cli_check_assets(&sides, NULL, documents, &error))
        return sf_cli_fail(error);
    g_autoptr(Pair) pair =
        pair_open_for_documents(document->target, sides_for_document(&sides, document), &error);
    if (!pair)
        return sf_cli_fail_with("%s: %s does not apply: %s", sides.binary->image->path,
                                document->target->name, error->message);
    g_autoptr(json_t) json = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    Observed observed = {json, text};
    Replayed replayed = replay_case(pair, document, &observed);
    static const ExitStatus statuses[] = {EXIT_AGREE,        EXIT_AGREE,     EXIT_DIVERGE,
                                          EXIT_INCONCLUSIVE, EXIT_BAD_INPUT, EXIT_INCONCLUSIVE,
                                          EXIT_INCONCLUSIVE};
    ExitStatus status = replayed.is_alone ? EXIT_AGREE : statuses[replayed.result];
    if (status == EXIT_BAD_INPUT)
        sf_cli_fail_with("%s: %s", path, replayed.message);
    else
        (options->json ? print_json : print_text)(pair, &replayed, &observed);
    replayed_clear(&replayed);
    return status;
}

const Command run_command = {
    .name = "run",
    .arguments = "CASE",
    .summary = "Show both observations of one case.",
    .example = "slicefuzz run case.json --port libmyport.so",
    .shared_options = SIDES_OPTIONS,
    .run = command_run,
};
