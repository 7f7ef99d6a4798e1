// slicefuzz fuzz
#include "harness/campaign/display.h"
#include "harness/cli/scope.h"
#include "harness/finding/finding.h"
#include "harness/finding/repeats.h"
#include "slicefuzz/terminal.h"

#include <errno.h>
#include <sys/stat.h>

enum { DEFAULT_SECONDS = 20 };

typedef struct {
    const Options *options;
    Supervisor *supervisor;
    json_t *skipped; // why each target does not apply
    Scope *scope;
} Session;

static bool choose_fuzzers(const Options *options, Fuzzers *fuzzers, GError **error) {
    *fuzzers = options->fuzzers ? options->fuzzers : FUZZER_BOTH;
    g_autoptr(GError) missing = NULL;
    if (*fuzzers == FUZZER_LIBFUZZER || launch_has_afl(&missing))
        return true;
    if (options->fuzzers)
        return sf_error_set(error, "%s; install AFL++, or use --engine libfuzzer",
                            missing->message);
    sf_terminal_print(stderr, "%s, so libFuzzer runs alone\n", missing->message);
    *fuzzers = FUZZER_LIBFUZZER;
    return true;
}

static bool add_targets(const Session *session, GError **error) {
    g_autoptr(GPtrArray) chosen = cli_targets(session->options, error);
    if (!chosen)
        return false;
    Supervisor *supervisor = session->supervisor;
    const char *image = supervisor->sides->binary->image->path;
    g_autoptr(GPtrArray) fuzzed = g_ptr_array_new();
    for (unsigned i = 0; i < chosen->len; i++) {
        const Target *target = chosen->pdata[i];
        g_autoptr(GError) reason = NULL;
        if (supervisor_add_target(supervisor, target, &reason)) {
            g_ptr_array_add(fuzzed, (void *)target);
            continue;
        }
        bool has_answers = g_ptr_array_find(supervisor->answered, target, NULL);
        if (session->options->arguments[0] && (!has_answers || target->is_build_specific))
            return sf_error_set(error, "%s: %s does not apply: %s", image, target->name,
                                reason->message);
        sf_terminal_print(stderr, "%s does not apply: %s\n", target->name, reason->message);
        json_object_set_new(session->skipped, target->name, sf_json_text(reason->message));
        scope_add_absent(session->scope, target);
    }
    if (!fuzzed->len && !(supervisor->answered->len && session->scope->missing))
        return sf_error_set(error, "%s: no target applies", image);
    return cli_check_assets(supervisor->sides, fuzzed, NULL, error);
}

// Making it is what tells two runs of the same second apart.
static char *new_run_directory(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *base = g_date_time_format(now, "crashes/run-%Y%m%d-%H%M%S");
    mkdir("crashes", 0777);
    char *path = g_strdup(base);
    for (unsigned number = 2; mkdir(path, 0777) != 0 && errno == EEXIST; number++) {
        g_free(path);
        path = g_strdup_printf("%s-%u", base, number);
    }
    return path;
}

static void announce(const Supervisor *supervisor) {
    static const char *const names[] = {[FUZZER_LIBFUZZER] = "libFuzzer",
                                        [FUZZER_AFL] = "AFL++",
                                        [FUZZER_BOTH] = "libFuzzer and AFL++"};
    const Campaign *campaign = supervisor->campaign;
    sf_terminal_print(stderr, "%s %s for %s with %s, %u at a time, seed %lu\n",
                      campaign->runs->len ? "Going on in" : "Fuzzing into", campaign->directory,
                      display_duration(campaign->seconds_left).text, names[supervisor->fuzzers],
                      supervisor->jobs, supervisor->seed);
}

// What keeps the run from counting as agreement, a line each.
static GPtrArray *list_doubts(const Supervisor *supervisor) {
    GPtrArray *doubts = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; pack->targets[i]; i++) {
        const Share *share = NULL;
        for (unsigned j = 0; j < supervisor->shares->len; j++)
            if (g_array_index(supervisor->shares, Share, j).target == pack->targets[i])
                share = &g_array_index(supervisor->shares, Share, j);
        const char *name = pack->targets[i]->name;
        Totals totals = campaign_totals(supervisor->campaign, pack->targets[i]);
        if (totals.inconclusive)
            g_ptr_array_add(
                doubts,
                g_strdup_printf("%s: %lu cases were inconclusive: %s", name, totals.inconclusive,
                                share && share->doubt ? share->doubt : "in an earlier run"));
        if (share && share->fatal)
            g_ptr_array_add(doubts, g_strdup_printf("%s: a worker died in a case", name));
        else if (share && !share->tried)
            g_ptr_array_add(doubts,
                            g_strdup_printf("%s: stopped before its first turn ended", name));
        if (saved_findings_count(supervisor->findings, pack->targets[i], FINDING_EMULATOR))
            g_ptr_array_add(doubts, g_strdup_printf("%s: Unicorn and the host CPU disagree", name));
    }
    return doubts;
}

static int compare_findings(const void *left, const void *right) {
    const SavedFinding *first = *(SavedFinding *const *)left,
                       *second = *(SavedFinding *const *)right;
    return strcmp(first->path, second->path);
}

static json_t *distinct_findings(const Supervisor *supervisor, FindingKind kind) {
    g_autoptr(json_t) all = json_array();
    for (unsigned i = 0; i < supervisor->findings->len; i++) {
        const SavedFinding *finding = supervisor->findings->pdata[i];
        json_object_set_new(finding->saved, "path", sf_json_text(finding->path));
        if (finding->kind == kind)
            json_array_append(all, finding->saved);
    }
    return findings_without_repeats(all);
}

static json_t *findings_to_json(const Supervisor *supervisor, FindingKind kind) {
    g_autoptr(json_t) distinct = distinct_findings(supervisor, kind);
    json_t *array = json_array(), *saved;
    size_t index;
    json_array_foreach (distinct, index, saved) {
        const json_t *details = json_object_get(saved, "finding");
        json_array_append_new(array, json_pack("{ss ss ss ss sO}", "target",
                                               sf_json_text_of(saved, "target"), "signature",
                                               sf_json_text_of(details, "signature"), "summary",
                                               sf_json_text_of(details, "summary"), "case",
                                               sf_json_text_of(saved, "path"), "repeats",
                                               json_object_get(saved, "repeats")));
    }
    return array;
}

static const char *const verdict_names[] = {[EXIT_AGREE] = "agree",
                                            [EXIT_DIVERGE] = "diverge",
                                            [EXIT_BAD_INPUT] = "error",
                                            [EXIT_INCONCLUSIVE] = "inconclusive"};

static void print_json(const Session *session, const GPtrArray *doubts, ExitStatus verdict) {
    const Supervisor *supervisor = session->supervisor;
    const Campaign *campaign = supervisor->campaign;
    Totals all = campaign_totals(campaign, NULL);
    json_t *doubt_texts = json_array();
    for (unsigned i = 0; i < doubts->len; i++)
        json_array_append_new(doubt_texts, sf_json_text(doubts->pdata[i]));
    g_autoptr(json_t) report =
        json_pack("{ss sI sI sf sf sb sI so so so so so so sO}", "verdict", verdict_names[verdict],
                  "executions", all.executions, "inconclusive", all.inconclusive, "seconds",
                  campaign_seconds(campaign), "seconds_left", campaign->seconds_left, "interrupted",
                  supervisor->interrupted, "seed", supervisor->seed, "directory",
                  sf_json_text(campaign->directory), "findings",
                  findings_to_json(supervisor, FINDING_UNKNOWN), "known",
                  findings_to_json(supervisor, FINDING_KNOWN), "emulator",
                  findings_to_json(supervisor, FINDING_EMULATOR), "doubts", doubt_texts, "targets",
                  campaign_targets_to_json(campaign), "not_applicable", session->skipped);
    sides_describe(report, supervisor->sides);
    scope_add_to_json(session->scope, report);
    json_object_set_new(report, "recorded_answers", json_integer((json_int_t)supervisor->answers));
    sf_cli_print_json(report);
}

static void print_verdict(const Session *session, ExitStatus verdict) {
    const Supervisor *supervisor = session->supervisor;
    const Campaign *campaign = supervisor->campaign;
    if (supervisor->interrupted && campaign->seconds_left > 0)
        sf_terminal_print(stdout,
                          "Interrupted with %s left. The same command with that --out goes on.\n",
                          display_duration(campaign->seconds_left).text);
    if (session->scope->missing) {
        sf_terminal_print(
            stdout,
            "Some targets do not apply to this image. Name the others to ask for those alone");
        if (supervisor->sides->is_stand_in)
            sf_terminal_print(stdout, ", or get %s with %s", pack->model.release,
                              pack->model.getter);
        sf_terminal_print(stdout, ".\n");
    }
    if (supervisor->answers)
        sf_terminal_print(stdout, "The port was held to %lu answers recorded from %s.\n",
                          supervisor->answers, pack->model.release);
    sf_terminal_print(stdout, "The campaign is in %s\n", campaign->directory);
    g_autoptr(json_t) distinct = distinct_findings(supervisor, FINDING_UNKNOWN);
    unsigned unknown = json_array_size(distinct);
    sf_terminal_colour(stdout, verdict == EXIT_AGREE ? COLOUR_GREEN
                               : unknown             ? COLOUR_RED
                                                     : COLOUR_YELLOW);
    if (unknown)
        sf_terminal_print(stdout, "%u finding%s", unknown, unknown == 1 ? "" : "s");
    else if (verdict != EXIT_AGREE)
        sf_terminal_print(stdout, "No verdict");
    else
        sf_terminal_print(stdout, "No divergence%s",
                          supervisor->findings->len ? " but the known" : "");
    sf_terminal_colour(stdout, COLOUR_NONE);
    g_autofree char *extent = scope_describe(session->scope);
    sf_terminal_print(stdout, " after %s cases in %s; %s\n",
                      display_count(campaign_totals(campaign, NULL).executions).text,
                      display_duration(campaign_seconds(campaign)).text, extent);
}

static void print_text(const Session *session, const GPtrArray *doubts, ExitStatus verdict) {
    const Supervisor *supervisor = session->supervisor;
    sf_terminal_print(stdout, "\n");
    display_table(stdout, supervisor);
    sf_terminal_print(stdout, "\n");
    const FindingKind kinds[] = {FINDING_EMULATOR, FINDING_KNOWN, FINDING_UNKNOWN};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(json_t) distinct = distinct_findings(supervisor, kinds[i]);
        size_t index;
        json_t *saved;
        json_array_foreach (distinct, index, saved) {
            finding_print(stdout, saved, sf_json_text_of(saved, "path"), false);
            if (kinds[i] != FINDING_KNOWN || index + 1 == json_array_size(distinct))
                sf_terminal_print(stdout, "\n");
        }
    }
    bool stopped_at_first = supervisor->stop_at_first && verdict == EXIT_DIVERGE;
    for (unsigned i = 0; !stopped_at_first && i < doubts->len; i++)
        sf_terminal_print(stdout, "%s\n", (char *)doubts->pdata[i]);
    print_verdict(session, verdict);
}

static ExitStatus report(const Session *session, const GError *error) {
    const Supervisor *supervisor = session->supervisor;
    g_autoptr(GPtrArray) doubts = list_doubts(supervisor);
    for (unsigned i = 0; i < supervisor->shares->len; i++) {
        const Share *share = &g_array_index(supervisor->shares, Share, i);
        scope_add(session->scope, share->target, share->ran);
    }
    ExitStatus verdict = error         ? sf_cli_fail(error)
                         : doubts->len ? EXIT_INCONCLUSIVE
                                       : scope_status(session->scope, EXIT_AGREE);
    if (saved_findings_count(supervisor->findings, NULL, FINDING_UNKNOWN))
        verdict = EXIT_DIVERGE;
    g_ptr_array_sort(supervisor->findings, compare_findings);
    if (session->options->json)
        print_json(session, doubts, verdict);
    else
        print_text(session, doubts, verdict);
    return verdict;
}

static ExitStatus command_fuzz(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Sides) sides = {0};
    g_auto(Supervisor) supervisor = {
        .sides = &sides,
        .jobs = options->jobs,
        .seconds = options->seconds > 0 ? options->seconds : DEFAULT_SECONDS,
        .seed = options->seed ? options->seed : g_random_int_range(1, INT32_MAX),
        .stop_at_first = options->first,
        .use_corpus = !options->no_corpus,
    };
    g_autoptr(json_t) skipped = json_object();
    Scope scope = scope_new(options, &sides);
    Session session = {options, &supervisor, skipped, &scope};
    supervisor_init(&supervisor);
    if (!sides_open(&options->sides, true, true, &sides, &error) || !cli_check_port(&sides, &error))
        return sf_cli_fail(error);
    sides_print(options->json ? stderr : stdout, &sides);
    (void)fflush(stdout);
    if (!choose_fuzzers(options, &supervisor.fuzzers, &error) || !add_targets(&session, &error))
        return sf_cli_fail(error);
    g_autofree char *directory = options->out ? g_strdup(options->out) : new_run_directory();
    if (!supervisor_open(&supervisor, directory, &error))
        return sf_cli_fail(error);
    announce(&supervisor);
    supervisor_run(&supervisor, &error);
    return report(&session, error);
}

const Command fuzz_command = {
    .name = "fuzz",
    .arguments = "[TARGET...]",
    .summary = "Search for divergences with libFuzzer and AFL++.",
    .example = "slicefuzz fuzz --port libmyport.so --time 8h --out night",
    .shared_options = SIDES_OPTIONS " engine time jobs out first seed no-corpus",
    .run = command_fuzz,
};
