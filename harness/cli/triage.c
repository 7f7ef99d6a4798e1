#include "harness/campaign/campaign.h"
#include "harness/cli/scope.h"
#include "harness/finding/artifact.h"
#include "harness/finding/print.h"
#include "harness/finding/quota.h"
#include "harness/finding/repeats.h"
#include "harness/report/triage_page.h"
#include "harness/run/describe.h"
#include "slicefuzz/file.h"
#include "slicefuzz/terminal.h"

static char *raw_target;

static const GOptionEntry own_options[] = {
    {"target", 0, 0, G_OPTION_ARG_FILENAME, &raw_target, "The target of a fuzzer's raw input",
     "NAME"},
    {0},
};

typedef struct {
    const Options *options;
    const char *path;
    GPtrArray *findings; // of SavedFinding
    unsigned agreeing, inconclusive;
    unsigned alike; // cases that diverge as earlier ones did, and were not shrunk
    Sides *sides;
    Scope *scope; // of no target, if the findings are shown as stored
} Triage;

static bool read_cases(const Triage *triage, GPtrArray *documents, GError **error) {
    const Options *options = triage->options;
    const char *path = triage->path;
    const Target *target = raw_target ? target_named(raw_target, error) : artifact_target(path);
    if (raw_target && !target)
        return false;
    g_autoptr(GError) problem = NULL;
    bool is_read = documents_read(documents, path, &problem);
    if (is_read && (documents->len || campaign_exists(path)))
        return true;
    bool meant_as_json = document_is_file_name(path) ||
                         !g_file_test(path, is_read ? G_FILE_TEST_EXISTS : G_FILE_TEST_IS_REGULAR);
    if (problem && (meant_as_json || documents->len))
        return sf_error_set(error, "%s", problem->message);
    if (!target)
        return sf_error_set(
            error, "%s: it holds no JSON case; for a fuzzer's raw input, give --target", path);
    return artifacts_read(documents, path, target, options->sides.floats, error) &&
           (documents->len || sf_error_set(error, "%s: it holds no case", path));
}

// A stored finding is shown as it is: running it would load whatever library the file names.
static bool take_stored(Triage *triage, GPtrArray *documents) {
    const Options *options = triage->options;
    if (options->sides.image || options->sides.port || options->sides.versus ||
        sides_choice_asset(&options->sides) || options->sides.cpu == CPU_NATIVE)
        return false;
    for (unsigned i = 0; i < documents->len; i++)
        if (!document_signature(documents->pdata[i]))
            return false;
    for (unsigned i = 0; i < documents->len; i++)
        saved_findings_add_document(triage->findings, documents->pdata[i]);
    return true;
}

static void diagnose_case(Triage *triage, Pair *pair, const Document *document, Quota *quota,
                          GPtrArray *distinct) {
    g_autofree char *reason = pair_lacks(pair, document);
    scope_add(triage->scope, pair->target, !reason);
    Verdict verdict = reason ? VERDICT_INCONCLUSIVE : pair_run_document(pair, document);
    if (!reason)
        pair_count(pair, verdict);
    triage->agreeing += verdict == VERDICT_AGREE;
    GPtrArray *findings = verdict == VERDICT_DIVERGE ? quota_diagnose(quota, pair, &reason) : NULL;
    triage->alike += verdict == VERDICT_DIVERGE && !findings;
    if (findings)
        findings_merge(distinct, findings);
    if ((verdict != VERDICT_INCONCLUSIVE && !reason) || triage->inconclusive++)
        return;
    if (!reason)
        reason = describe_inconclusive(pair);
    sf_terminal_print(stderr, "%s: inconclusive: %s\n", document->place, reason);
}

static bool follow_case(const Triage *triage, Pair **pair, const Document *document,
                        GError **error) {
    if (pair_follow(pair, pair_open_for_documents, triage->sides, document, error))
        return true;
    g_prefix_error(error,
                   "%s: %s does not apply: ", document->place ? document->place : triage->path,
                   document->target->name);
    return false;
}

static bool diagnose_target(Triage *triage, const Target *target, const GPtrArray *documents,
                            const char *directory, GError **error) {
    g_autoptr(Pair) pair = NULL;
    g_autoptr(GPtrArray) distinct = findings_new();
    g_autoptr(Quota) quota = quota_new();
    g_autoptr(GPtrArray) groups = sides_group_documents(triage->sides, target, documents);
    for (unsigned member = 0; member < groups->len; member++) {
        const GPtrArray *group = groups->pdata[member];
        if (group->len && !follow_case(triage, &pair, group->pdata[0], error))
            return false;
        for (unsigned i = 0; i < group->len; i++)
            diagnose_case(triage, pair, group->pdata[i], quota, distinct);
    }
    for (unsigned i = 0; i < distinct->len; i++) {
        const Finding *finding = distinct->pdata[i];
        g_autofree char *path = follow_case(triage, &pair, finding->document, error)
                                    ? finding_save(finding, pair, directory, NULL, error)
                                    : NULL;
        if (!path || !saved_findings_read(triage->findings, path, error))
            return false;
    }
    return true;
}

static char *fresh_directory(const Options *options, GError **error) {
    if (!options->out) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        return g_date_time_format(now, "crashes/triage-%Y%m%d-%H%M%S-%f");
    }
    g_autoptr(GPtrArray) present = sf_file_list(options->out, NULL);
    if (!present || !present->len)
        return g_strdup(options->out);
    sf_error_set(error, "%s: it is not empty; --out takes a new directory", options->out);
    return NULL;
}

static bool diagnose_all(Triage *triage, GPtrArray *documents, GError **error) {
    if (!documents->len)
        return sf_error_set(error,
                            "%s: it holds no finding to run on these sides; `fuzz` looks for some",
                            triage->path);
    Sides *sides = triage->sides;
    g_autofree char *directory = fresh_directory(triage->options, error);
    if (!directory || !sides_open(&triage->options->sides, true, true, sides, error) ||
        !cli_check_port(sides, error) || !cli_check_assets(sides, NULL, documents, error))
        return false;
    sides_print(triage->options->json ? stderr : stdout, sides);
    for (const Target *const *target = pack->targets; *target; target++)
        if (!diagnose_target(triage, *target, documents, directory, error))
            return false;
    return true;
}

static bool write_page(const Triage *triage, const Campaign *campaign, GError **error) {
    g_autoptr(GString) page = page_new("triage");
    page_add(page, "<p><code>%s</code></p>\n", triage->path);
    if (campaign)
        page_add(page, "<p>%llu cases in %.0f seconds on <code>%s</code></p>\n",
                 (unsigned long long)campaign_total(campaign).executions,
                 campaign_seconds(campaign), campaign->image.path);
    if (triage->inconclusive)
        page_add(page, "<p class=warn>%u cases were inconclusive.</p>\n", triage->inconclusive);
    triage_page_add_findings(page, triage->findings);
    if (campaign && !triage_page_add_progress(page, triage->path, error))
        return false;
    return page_write(g_steal_pointer(&page), triage->options->report, error);
}

static ExitStatus report(const Triage *triage) {
    g_autoptr(json_t) lists =
        json_pack("{s[] s[] si si si}", "findings", "known", "agreeing", triage->agreeing,
                  "inconclusive", triage->inconclusive, "alike", triage->alike);
    size_t of_emulator = saved_findings_count(triage->findings, NULL, FINDING_EMULATOR);
    for (unsigned i = 0; i < triage->findings->len; i++) {
        const SavedFinding *finding = triage->findings->pdata[i];
        json_array_append_new(json_object_get(lists, finding->known ? "known" : "findings"),
                              saved_finding_to_json(finding, true));
        if (!triage->options->json) {
            finding_print(stdout, finding, true);
            sf_terminal_print(stdout, "\n");
        }
    }
    size_t fresh = json_array_size(json_object_get(lists, "findings"));
    bool has_run = g_hash_table_size(triage->scope->asked);
    g_autofree char *extent =
        has_run ? scope_describe(triage->scope) : g_strdup("shown as stored, so no target ran");
    if (has_run)
        scope_add_to_json(triage->scope, lists);
    if (has_run && !triage->options->json)
        scope_print_exceptions(triage->scope);
    if (triage->alike && !triage->options->json)
        sf_terminal_print(stdout, "not shrunk, since they diverge as earlier ones did: %u case%s\n",
                          triage->alike, triage->alike == 1 ? "" : "s");
    if (triage->options->json)
        sf_cli_print_json(lists);
    else
        sf_terminal_print(
            stdout, "findings: %zu new, %zu known; other cases: %u agree, %u inconclusive; %s\n",
            fresh, triage->findings->len - fresh, triage->agreeing, triage->inconclusive, extent);
    return fresh > of_emulator                   ? EXIT_DIVERGE
           : triage->inconclusive || of_emulator ? EXIT_INCONCLUSIVE
           : has_run                             ? scope_status(triage->scope, EXIT_AGREE)
                                                 : EXIT_AGREE;
}

static ExitStatus command_triage(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) findings = saved_findings_new();
    g_auto(Sides) sides = {0};
    g_auto(Scope) scope = scope_new(options, &sides);
    Triage triage = {options, options->arguments[0], findings, .sides = &sides, .scope = &scope};
    g_autoptr(Campaign) campaign =
        campaign_exists(triage.path) ? campaign_read(triage.path, &error) : NULL;
    g_autoptr(GPtrArray) documents = documents_new();
    if (error || !read_cases(&triage, documents, &error))
        return sf_cli_fail(error);
    bool is_stored = take_stored(&triage, documents);
    if (is_stored && options->sides.accept)
        return sf_cli_fail_with(
            "%s: --accept needs its findings to run again; give --port or --image", triage.path);
    if (is_stored)
        triage.inconclusive = campaign ? campaign_total(campaign).inconclusive : 0;
    else if (!diagnose_all(&triage, documents, &error))
        return sf_cli_fail(error);
    g_autoptr(GPtrArray) distinct = findings_without_repeats(findings);
    triage.findings = distinct;
    ExitStatus status = report(&triage);
    return options->html && !write_page(&triage, campaign, &error) ? sf_cli_fail(error) : status;
}

const Command triage_command = {
    .name = "triage",
    .arguments = "PATH",
    .summary = "Minimize, group and explain a campaign, a case or a fuzzer's raw input.",
    .example = "slicefuzz triage night --html night.html",
    .shared_options = SIDES_OPTIONS " out html",
    .own_options = own_options,
    .run = command_triage,
};
