#include "harness/cli/options.h"
#include "harness/corpus/replay.h"
#include "slicefuzz/terminal.h"

static void print_text(const Pair *pair, const Replayed *replayed, const Observed *observed) {
    cli_print_sides(stdout, pair->sides);
    terminal_print(stdout, "%s", observed->text->str);
    terminal_colour(stdout, replayed->result == RESULT_AGREE     ? COLOUR_GREEN
                            : replayed->result == RESULT_DIVERGE ? COLOUR_RED
                                                                 : COLOUR_YELLOW);
    terminal_print(stdout, "\n%s", result_name(replayed->result));
    terminal_colour(stdout, COLOUR_NONE);
    if (replayed->signature)
        terminal_print(stdout, " (%s)", replayed->signature);
    terminal_print(stdout, "%s%s\n", replayed->message ? ": " : "",
                   replayed->message ? replayed->message : "");
}

static void print_json(const Pair *pair, const Replayed *replayed, const Observed *observed) {
    g_autoptr(json_t) report = json_pack(
        "{ss ss ss* so* sO}", "target", pair->target->name, "verdict",
        result_name(replayed->result), "signature", replayed->signature, "message",
        replayed->message ? json_text(replayed->message) : NULL, "observations", observed->json);
    sides_describe(report, pair->sides);
    cli_print_json(report);
}

ExitStatus command_run(const Options *options) {
    const char *path = options->arguments[0];
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) documents = documents_new();
    if (!documents_read(documents, path, &error))
        return cli_fail(error);
    if (documents->len != 1)
        return cli_fail_with("%s: it holds %u cases; `run` takes one, and `replay` many", path,
                             documents->len);
    const Document *document = documents->pdata[0];
    g_auto(Sides) sides;
    if (!cli_open_sides(options, true, true, &sides, &error) ||
        !cli_check_assets(&sides, NULL, documents, &error))
        return cli_fail(error);
    g_autoptr(Pair) pair = pair_open_for_documents(document->target, &sides, &error);
    if (!pair)
        return cli_fail_with("%s: %s does not apply: %s", sides.engine->image->path,
                             document->target->name, error->message);
    g_autoptr(json_t) json = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    Observed observed = {json, text};
    Replayed replayed = replay_case(pair, document, &observed);
    static const ExitStatus statuses[] = {EXIT_AGREE, EXIT_AGREE, EXIT_DIVERGE, EXIT_INCONCLUSIVE,
                                          EXIT_BAD_INPUT};
    if (replayed.result == RESULT_SKIPPED)
        cli_fail_with("%s: %s", path, replayed.message);
    else
        (options->json ? print_json : print_text)(pair, &replayed, &observed);
    replayed_clear(&replayed);
    return statuses[replayed.result];
}
