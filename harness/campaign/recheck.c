#include "harness/campaign/recheck.h"

#include "harness/run/archive.h"
#include "harness/run/describe.h"

#include <errno.h>
#include <unistd.h>

// A stored case, and what it has just done.
typedef struct {
    const SavedFinding *saved;
    Rechecked *result;
    Document *document; // NULL if it cannot be read
    bool is_recorded;   // it is held to its answer
    Verdict verdict;    // inconclusive if it did not run
    bool is_accepted;
    GPtrArray *findings; // that it shows
} Trial;

typedef struct {
    const Recheck *recheck;
    const Target *target;
    char *folder;          // of the findings
    Pair *live, *recorded; // each is opened when a case needs it
    GArray *trials;        // the findings come before the regression cases
} TargetRecheck;

const char *recheck_state_name(RecheckState state) {
    static const char *const names[] = {[RECHECK_FIXED] = "fixed",
                                        [RECHECK_ACCEPTED] = "accepted",
                                        [RECHECK_STILL_THERE] = "still there",
                                        [RECHECK_CHANGED] = "changed",
                                        [RECHECK_RETURNED] = "returned",
                                        [RECHECK_UNCHECKED] = "unchecked"};
    return names[state];
}

static void rechecked_free(void *pointer) {
    Rechecked *result = pointer;
    g_free(result->signature);
    g_free(result->path);
    g_free(result->reason);
    g_ptr_array_unref(result->now);
    g_free(result);
}

GPtrArray *rechecked_new(void) {
    return g_ptr_array_new_with_free_func(rechecked_free);
}

static void trial_clear(void *pointer) {
    Trial *trial = pointer;
    g_clear_pointer(&trial->result, rechecked_free);
    document_free(trial->document);
    g_ptr_array_unref(trial->findings);
}

static Trial *trial_at(const TargetRecheck *run, unsigned index) {
    return &g_array_index(run->trials, Trial, index);
}

static void add_trials(TargetRecheck *run, const GPtrArray *stored, bool are_regression_cases) {
    for (unsigned i = 0; i < stored->len; i++) {
        const SavedFinding *saved = stored->pdata[i];
        if (saved->target != run->target)
            continue;
        Rechecked *result = g_new(Rechecked, 1);
        *result = (Rechecked){saved->target,
                              saved->kind,
                              are_regression_cases,
                              .signature = g_strdup(saved->signature),
                              .path = g_strdup(saved->path),
                              .now = g_ptr_array_new_with_free_func(g_free)};
        Trial trial = {saved, result, .verdict = VERDICT_INCONCLUSIVE, .findings = findings_new()};
        g_array_append_val(run->trials, trial);
    }
}

// It lasts until a trial on another member of an archive asks for one.
static Pair *pair_for(TargetRecheck *run, const Trial *trial, GError **error) {
    Pair **pair = trial->is_recorded ? &run->recorded : &run->live;
    pair_follow(pair, trial->is_recorded ? pair_open_recorded : pair_open, run->recheck->sides,
                trial->document, error);
    return *pair;
}

static bool prepare_trial(TargetRecheck *run, Trial *trial, GError **error) {
    const Sides *sides = run->recheck->sides;
    g_autoptr(GPtrArray) documents = documents_new();
    if (!documents_read_file(documents, trial->saved->path, error))
        return false;
    trial->document = g_ptr_array_steal_index(documents, 0);
    if (trial->saved->kind == FINDING_EMULATOR && sides->cpu != CPU_NATIVE)
        return sf_error_set(error, "it shows only with --cpu native");
    if (g_str_equal(trial->saved->sides[0], "reference") && !sides->is_stand_in)
        return sf_error_set(error, "it shows only without --image");
    trial->is_recorded = trial->document->answer && g_str_equal(trial->saved->sides[0], "recorded");
    return true;
}

// With a list of earlier cases, even an empty one, a port starts afresh, as it does under `run`.
static Verdict run_afresh(Pair *pair, const Document *document) {
    g_autoptr(GArray) none = repeats_new();
    Document afresh = *document;
    afresh.earlier = document->earlier ? document->earlier : none;
    Verdict verdict = pair_run_document(pair, &afresh);
    pair->document = document;
    return verdict;
}

// Whether the last run, which has agreed, would show the finding's symptom without the accept file.
static bool is_excused(const Pair *pair, const char *signature) {
    Pair plain = *pair;
    comparator_init(&plain.comparator, pair->target);
    compare(&plain.comparator, pair->left, pair->right, &plain.symptoms);
    plain.cause = CAUSE_LOGIC;
    g_autofree char *stored = signature_without_cause(signature);
    for (Symptoms left = plain.symptoms; left; left &= left - 1) {
        g_autofree char *own = describe_signature(&plain, symptoms_first(left));
        if (g_str_equal(own, stored))
            return true;
    }
    return false;
}

static void run_trial(TargetRecheck *run, Trial *trial) {
    Rechecked *result = trial->result;
    g_autoptr(GError) error = NULL;
    Pair *pair = prepare_trial(run, trial, &error) ? pair_for(run, trial, &error) : NULL;
    result->reason = pair ? pair_lacks(pair, trial->document) : g_strdup(error->message);
    if (!pair || result->reason)
        return;
    trial->verdict = run_afresh(pair, trial->document);
    trial->is_accepted = trial->verdict == VERDICT_SKIPPED ||
                         (trial->verdict == VERDICT_AGREE && is_excused(pair, result->signature));
    if (trial->verdict == VERDICT_INCONCLUSIVE)
        result->reason = describe_inconclusive(pair);
    if (trial->verdict == VERDICT_DIVERGE)
        findings_merge(trial->findings, findings_diagnose(pair, &result->reason));
    for (unsigned i = 0; i < trial->findings->len; i++)
        g_ptr_array_add(result->now, g_strdup(((Finding *)trial->findings->pdata[i])->signature));
}

// The trial's finding that belongs in the file `path`, or NULL.
static const Finding *finding_for(const TargetRecheck *run, const Trial *trial, const char *path) {
    for (unsigned i = 0; i < trial->findings->len; i++) {
        g_autofree char *own = finding_path(trial->findings->pdata[i], run->folder);
        if (g_str_equal(own, path))
            return trial->findings->pdata[i];
    }
    return NULL;
}

// The trial that shows a stored finding's signature: its own, or else any other, or NULL.
static const Trial *witness_of(const TargetRecheck *run, const Trial *trial) {
    const char *path = trial->saved->path;
    if (finding_for(run, trial, path))
        return trial;
    for (unsigned i = 0; i < run->trials->len; i++)
        if (finding_for(run, trial_at(run, i), path))
            return trial_at(run, i);
    return NULL;
}

static bool shows_new_finding(const TargetRecheck *run, const Trial *trial) {
    for (unsigned i = 0; i < trial->findings->len; i++) {
        g_autofree char *path = finding_path(trial->findings->pdata[i], run->folder);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

// A finding that does not say is older than any change of the campaign's port.
static bool is_of_this_port(const SavedFinding *saved, const Sides *sides) {
    return !*saved->port_sha256 || !sides->port ||
           g_str_equal(saved->port_sha256, sides->port->image->sha256);
}

// Why it proves nothing that a finding does not show, or NULL.
static const char *doubt_about(const SavedFinding *saved, const Sides *sides) {
    if (!is_of_this_port(saved, sides))
        return NULL;
    if (saved->is_elusive)
        return "it does not show every time, and the port is the same";
    if (saved->kind == FINDING_EMULATOR ||
        saved_finding_has_option(saved, "--cpu") != (sides->cpu == CPU_NATIVE))
        return "it may depend on --cpu, and the port is the same";
    return NULL;
}

// The one place that decides. It comes before any file is changed.
static RecheckState decide(const TargetRecheck *run, const Trial *trial) {
    Rechecked *result = trial->result;
    if (result->is_regression_case && trial->findings->len)
        return shows_new_finding(run, trial) ? RECHECK_RETURNED : RECHECK_STILL_THERE;
    if (!result->is_regression_case) {
        const Trial *witness = witness_of(run, trial);
        const char *doubt = doubt_about(trial->saved, run->recheck->sides);
        if (witness == trial || (witness && !doubt && !result->reason))
            return RECHECK_STILL_THERE;
        if (!result->reason)
            result->reason = g_strdup(doubt);
    }
    if (result->reason)
        return RECHECK_UNCHECKED;
    if (trial->findings->len)
        return RECHECK_CHANGED;
    if (trial->is_accepted)
        return RECHECK_ACCEPTED;
    if (trial->saved->is_elusive)
        result->reason = g_strdup("it did not show every time with the earlier port either");
    return RECHECK_FIXED;
}

// Rewrites a finding that is still there, since what the port does in it may have changed.
static bool refresh(TargetRecheck *run, const Trial *trial, GError **error) {
    const SavedFinding *saved = trial->saved;
    const Campaign *campaign = run->recheck->campaign;
    const Trial *witness = witness_of(run, trial);
    const Finding *finding = finding_for(run, witness, saved->path);
    bool is_same_case = !trial->document->earlier &&
                        g_bytes_equal(finding->document->input, trial->document->input);
    // Shrinking again may lead elsewhere each time, and one lucky run makes no finding reliable.
    if (witness == trial && is_of_this_port(saved, run->recheck->sides) &&
        (!is_same_case || saved->is_elusive))
        return campaign_copy_finding(campaign, saved, saved->path, error);
    g_autofree char *kept = is_same_case ? NULL : regression_case_add(campaign, saved, error);
    if (!is_same_case && !kept)
        return false;
    Pair *pair = pair_for(run, witness, error);
    return pair && finding_write(finding, pair, saved->path, error);
}

static bool retire(const TargetRecheck *run, const Trial *trial, GError **error) {
    char *kept = regression_case_add(run->recheck->campaign, trial->saved, error);
    if (!kept)
        return false;
    g_free(trial->result->path);
    trial->result->path = kept;
    return unlink(trial->saved->path) == 0 ||
           sf_error_set(error, "%s: %s", trial->saved->path, g_strerror(errno));
}

static bool refile(TargetRecheck *run, const Trial *trial, GError **error) {
    if (trial->findings->len) {
        Pair *pair = pair_for(run, trial, error);
        if (!pair || !findings_save(trial->findings, pair, run->folder, error))
            return false;
    }
    if (trial->result->is_regression_case || trial->result->state == RECHECK_UNCHECKED)
        return true;
    return trial->result->state == RECHECK_STILL_THERE ? refresh(run, trial, error)
                                                       : retire(run, trial, error);
}

static bool recheck_target(TargetRecheck *run, GError **error) {
    const Recheck *recheck = run->recheck;
    for (unsigned i = 0; i < run->trials->len; i++) {
        run_trial(run, trial_at(run, i));
        if (recheck->is_interrupted(recheck->context)) // the signal may have ended the port
            return true;
    }
    for (unsigned i = 0; i < run->trials->len; i++)
        trial_at(run, i)->result->state = decide(run, trial_at(run, i));
    for (unsigned i = 0; i < run->trials->len; i++) {
        if (!refile(run, trial_at(run, i), error))
            return false;
        g_ptr_array_add(recheck->results, g_steal_pointer(&trial_at(run, i)->result));
    }
    return true;
}

bool recheck_campaign(const Recheck *recheck, GError **error) {
    const char *directory = recheck->campaign->directory;
    g_autofree char *folder = g_build_filename(directory, CAMPAIGN_FINDINGS, NULL);
    g_autoptr(GPtrArray) findings = saved_findings_new(), regression_cases = saved_findings_new();
    bool goes_on = saved_findings_update(findings, directory, error) &&
                   regression_cases_read(regression_cases, directory, error);
    for (const Target *const *target = pack->targets;
         goes_on && *target && !recheck->is_interrupted(recheck->context); target++) {
        g_autoptr(GArray) trials = g_array_new(false, false, sizeof(Trial));
        g_array_set_clear_func(trials, trial_clear);
        TargetRecheck run = {recheck, *target, folder, .trials = trials};
        add_trials(&run, findings, false);
        add_trials(&run, regression_cases, true);
        goes_on = recheck_target(&run, error);
        g_clear_pointer(&run.live, pair_close);
        g_clear_pointer(&run.recorded, pair_close);
    }
    return goes_on;
}
