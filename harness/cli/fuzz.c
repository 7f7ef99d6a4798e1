// slicefuzz fuzz
#include "harness/campaign/display.h"
#include "harness/cli/fuzz_members.h"
#include "harness/cli/fuzz_recheck.h"
#include "harness/cli/scope.h"
#include "harness/corpus/corpus.h"
#include "harness/finding/print.h"
#include "harness/finding/repeats.h"
#include "slicefuzz/terminal.h"

#include <errno.h>
#include <sys/stat.h>

enum { DEFAULT_SECONDS = 20 };

static gboolean stop_at_first, no_corpus;
static char **seed_paths;

static const GOptionEntry own_options[] = {
    {"first", 0, 0, G_OPTION_ARG_NONE, &stop_at_first,
     "Stop at the first finding that is not known"},
    {"no-corpus", 0, 0, G_OPTION_ARG_NONE, &no_corpus, "Leave out the recorded corpus"},
    {"corpus", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &seed_paths,
     "Also start from these cases, this corpus or this campaign", "PATH"},
    {0},
};

typedef struct {
    const Options *options;
    Supervisor *supervisor;
    json_t *skipped; // why each target does not apply
    Scope *scope;
} FuzzRun;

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

static bool add_targets(const FuzzRun *run, GError **error) {
    g_autoptr(GPtrArray) chosen = cli_targets(run->options, error);
    if (!chosen)
        return false;
    Supervisor *supervisor = run->supervisor;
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
        if (run->options->arguments[0] && (!has_answers || target->is_build_specific))
            return sf_error_set(error, "%s: %s does not apply: %s", image, target->name,
                                reason->message);
        sf_terminal_print(stderr, "%s does not apply: %s\n", target->name, reason->message);
        json_object_set_new(run->skipped, target->name, sf_json_text(reason->message));
        scope_add_absent(run->scope, target);
    }
    if (!fuzzed->len && !(supervisor->answered->len && g_hash_table_size(run->scope->missing)))
        return sf_error_set(error, "%s: no target applies", image);
    return cli_check_assets(supervisor->sides, fuzzed, NULL, error);
}

// Fails if none of the cases is of a target that is fuzzed.
static bool read_seeds(Supervisor *supervisor, GPtrArray *seeds, GError **error) {
    if (!cli_read_cases(seeds, seed_paths, corpus_read_queues, error))
        return false;
    g_autoptr(GHashTable) fuzzed = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < supervisor->states->len; i++)
        g_hash_table_add(fuzzed, (void *)g_array_index(supervisor->states, TargetState, i).target);
    unsigned others = 0;
    for (unsigned i = 0; i < seeds->len; i++)
        others += !g_hash_table_contains(fuzzed, ((const Document *)seeds->pdata[i])->target);
    if (others == seeds->len)
        return sf_error_set(error, "%s: no case of it is of a target that this run fuzzes",
                            seed_paths[0]);
    if (others)
        sf_terminal_print(
            stderr, "--corpus: %u of its %u cases are of targets that this run does not fuzz\n",
            others, seeds->len);
    supervisor->seeds = seeds;
    return true;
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

static void list_inconclusive(GPtrArray *caveats, const char *name, uint64_t count,
                              const Reasons *reasons) {
    g_ptr_array_add(caveats, g_strdup_printf("%s: %lu %s inconclusive: %s", name, count,
                                             count == 1 ? "case was" : "cases were",
                                             reasons ? reasons->texts[0] : "in an earlier run"));
    for (unsigned i = 1; reasons && i < reasons->count; i++)
        g_ptr_array_add(caveats,
                        g_strdup_printf("%s: another reason: %s", name, reasons->texts[i]));
}

// What keeps the run from counting as agreement, in words.
static GPtrArray *list_caveats(const Supervisor *supervisor) {
    GPtrArray *caveats = g_ptr_array_new_with_free_func(g_free);
    g_autofree Totals *totals = campaign_target_totals(supervisor->campaign);
    g_autofree const TargetState **states = g_new0(const TargetState *, target_count());
    for (unsigned i = 0; i < supervisor->states->len; i++) {
        const TargetState *state = &g_array_index(supervisor->states, TargetState, i);
        states[state->index] = state;
    }
    for (unsigned i = 0; pack->targets[i]; i++) {
        const TargetState *state = states[i];
        const char *name = pack->targets[i]->name;
        if (totals[i].inconclusive)
            list_inconclusive(caveats, name, totals[i].inconclusive, state ? state->reasons : NULL);
        if (state && state->fatal)
            g_ptr_array_add(caveats, g_strdup_printf("%s: a worker died in a case", name));
        else if (state && schedule_count_tried(state) < state->member_count)
            g_ptr_array_add(
                caveats,
                g_strdup_printf("%s: stopped before its first turn%s ended", name,
                                state->member_count > 1 ? " on each member of the archive" : ""));
        if (saved_findings_count(supervisor->findings, pack->targets[i], FINDING_EMULATOR))
            g_ptr_array_add(caveats,
                            g_strdup_printf("%s: Unicorn and the host CPU disagree", name));
    }
    rechecked_add_caveats(supervisor->rechecked, supervisor->sides, caveats);
    if (supervisor->seeds_not_run)
        g_ptr_array_add(caveats,
                        g_strdup_printf("--corpus: %lu of its cases could not run, such as %s",
                                        supervisor->seeds_not_run, supervisor->seed_lack));
    return caveats;
}

static int compare_findings(const void *left, const void *right) {
    const SavedFinding *first = *(SavedFinding *const *)left,
                       *second = *(SavedFinding *const *)right;
    return strcmp(first->path, second->path);
}

static GPtrArray *distinct_findings(const Supervisor *supervisor, FindingKind kind) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (unsigned i = 0; i < supervisor->findings->len; i++)
        if (((const SavedFinding *)supervisor->findings->pdata[i])->kind == kind)
            g_ptr_array_add(all, supervisor->findings->pdata[i]);
    return findings_without_repeats(all);
}

static json_t *findings_to_json(const Supervisor *supervisor, FindingKind kind) {
    g_autoptr(GPtrArray) distinct = distinct_findings(supervisor, kind);
    json_t *array = json_array();
    for (unsigned i = 0; i < distinct->len; i++)
        json_array_append_new(array, saved_finding_to_json(distinct->pdata[i], false));
    return array;
}

static const char *const verdict_names[] = {[EXIT_AGREE] = "agree",
                                            [EXIT_DIVERGE] = "diverge",
                                            [EXIT_BAD_INPUT] = "error",
                                            [EXIT_INCONCLUSIVE] = "inconclusive"};

static void print_json(const FuzzRun *run, const GPtrArray *caveats, ExitStatus verdict) {
    const Supervisor *supervisor = run->supervisor;
    const Campaign *campaign = supervisor->campaign;
    Totals all = campaign_total(campaign);
    json_t *caveat_texts = json_array();
    for (unsigned i = 0; i < caveats->len; i++)
        json_array_append_new(caveat_texts, sf_json_text(caveats->pdata[i]));
    g_autoptr(json_t) report =
        json_pack("{ss sI sI sf sf sb sI so so so so so so sO}", "verdict", verdict_names[verdict],
                  "executions", all.executions, "inconclusive", all.inconclusive, "seconds",
                  campaign_seconds(campaign), "seconds_left", campaign->seconds_left, "interrupted",
                  supervisor->interrupted, "seed", supervisor->seed, "directory",
                  sf_json_text(campaign->directory), "findings",
                  findings_to_json(supervisor, FINDING_UNKNOWN), "known",
                  findings_to_json(supervisor, FINDING_KNOWN), "emulator",
                  findings_to_json(supervisor, FINDING_EMULATOR), "doubts", caveat_texts, "targets",
                  campaign_targets_to_json(campaign), "not_applicable", run->skipped);
    sides_describe(report, supervisor->sides);
    if (supervisor->sides->archive)
        json_object_set_new(report, "executions_by_member", members_to_json(supervisor));
    scope_add_to_json(run->scope, report);
    rechecked_add_to_json(supervisor->rechecked, report);
    json_object_update_new(report, json_pack("{sI sI sI}", "recorded_answers", supervisor->answers,
                                             "corpus_cases", supervisor->seeds_run,
                                             "other_builds_executions",
                                             campaign_executions_of_other_builds(campaign)));
    sf_cli_print_json(report);
}

static void print_verdict(const FuzzRun *run, ExitStatus verdict) {
    const Supervisor *supervisor = run->supervisor;
    const Campaign *campaign = supervisor->campaign;
    if (supervisor->interrupted && campaign->seconds_left > 0)
        sf_terminal_print(stdout,
                          "Interrupted with %s left. The same command with that --out goes on.\n",
                          display_duration(campaign->seconds_left).text);
    if (g_hash_table_size(run->scope->missing)) {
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
    if (supervisor->seeds)
        sf_terminal_print(stdout, "%lu of the %u cases of --corpus ran.\n", supervisor->seeds_run,
                          supervisor->seeds->len);
    members_print(supervisor);
    uint64_t of_other_builds = campaign_executions_of_other_builds(campaign);
    if (of_other_builds)
        sf_terminal_print(
            stdout,
            "The figures leave out %s cases of other builds of the port, or accept files.\n",
            display_count(of_other_builds).text);
    sf_terminal_print(stdout, "The campaign is in %s\n", campaign->directory);
    g_autoptr(GPtrArray) distinct = distinct_findings(supervisor, FINDING_UNKNOWN);
    unsigned unknown = distinct->len;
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
    g_autofree char *extent = scope_describe(run->scope);
    sf_terminal_print(stdout, " after %s cases in %s; %s\n",
                      display_count(campaign_total(campaign).executions).text,
                      display_duration(campaign_seconds(campaign)).text, extent);
}

static void print_text(const FuzzRun *run, const GPtrArray *caveats, ExitStatus verdict) {
    const Supervisor *supervisor = run->supervisor;
    sf_terminal_print(stdout, "\n");
    display_table(stdout, supervisor);
    sf_terminal_print(stdout, "\n");
    const FindingKind kinds[] = {FINDING_EMULATOR, FINDING_KNOWN, FINDING_UNKNOWN};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(GPtrArray) distinct = distinct_findings(supervisor, kinds[i]);
        for (unsigned j = 0; j < distinct->len; j++) {
            finding_print(stdout, distinct->pdata[j], false);
            if (kinds[i] != FINDING_KNOWN || j + 1 == distinct->len)
                sf_terminal_print(stdout, "\n");
        }
    }
    rechecked_print(supervisor->rechecked);
    bool stopped_at_first = supervisor->stop_at_first && verdict == EXIT_DIVERGE;
    for (unsigned i = 0; !stopped_at_first && i < caveats->len; i++)
        sf_terminal_print(stdout, "%s\n", (char *)caveats->pdata[i]);
    scope_print_exceptions(run->scope);
    print_verdict(run, verdict);
}

static ExitStatus report(const FuzzRun *run, const GError *error) {
    const Supervisor *supervisor = run->supervisor;
    g_autoptr(GPtrArray) caveats = list_caveats(supervisor);
    for (unsigned i = 0; i < supervisor->states->len; i++) {
        const TargetState *state = &g_array_index(supervisor->states, TargetState, i);
        scope_add(run->scope, state->target, state->ran);
    }
    ExitStatus verdict = error          ? sf_cli_fail(error)
                         : caveats->len ? EXIT_INCONCLUSIVE
                                        : scope_status(run->scope, EXIT_AGREE);
    if (saved_findings_count(supervisor->findings, NULL, FINDING_UNKNOWN))
        verdict = EXIT_DIVERGE;
    g_ptr_array_sort(supervisor->findings, compare_findings);
    if (run->options->json)
        print_json(run, caveats, verdict);
    else
        print_text(run, caveats, verdict);
    return verdict;
}

static ExitStatus command_fuzz(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Sides) sides = {0};
    g_autoptr(GPtrArray) seeds = documents_new();
    g_auto(Supervisor) supervisor = {
        .sides = &sides,
        .jobs = options->jobs,
        .seconds = options->seconds > 0 ? options->seconds : DEFAULT_SECONDS,
        .seed = options->seed ? options->seed : g_random_int_range(1, INT32_MAX),
        .stop_at_first = stop_at_first,
        .use_corpus = !no_corpus,
    };
    g_autoptr(json_t) skipped = json_object();
    g_auto(Scope) scope = scope_new(options, &sides);
    FuzzRun run = {options, &supervisor, skipped, &scope};
    supervisor_init(&supervisor);
    if (!sides_open(&options->sides, true, true, &sides, &error) || !cli_check_port(&sides, &error))
        return sf_cli_fail(error);
    if (options->sides.port && !(supervisor.port_copy = port_copy_read(sides.port, &error)))
        return sf_cli_fail(error);
    sides_print(options->json ? stderr : stdout, &sides);
    (void)fflush(stdout);
    if (!choose_fuzzers(options, &supervisor.fuzzers, &error) || !add_targets(&run, &error) ||
        (seed_paths && !read_seeds(&supervisor, seeds, &error)))
        return sf_cli_fail(error);
    g_autofree char *directory = options->out ? g_strdup(options->out) : new_run_directory();
    if (!supervisor_open(&supervisor, directory, &error))
        return sf_cli_fail(error);
    announce(&supervisor);
    supervisor_run(&supervisor, &error);
    return report(&run, error);
}

const Command fuzz_command = {
    .name = "fuzz",
    .arguments = "[TARGET...]",
    .summary = "Search for divergences with libFuzzer and AFL++.",
    .example = "slicefuzz fuzz --port libmyport.so --time 8h --out night",
    .shared_options = SIDES_OPTIONS " engine time jobs out seed",
    .own_options = own_options,
    .run = command_fuzz,
};
