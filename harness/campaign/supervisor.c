#include "harness/campaign/supervisor.h"

#include "harness/campaign/answers.h"
#include "harness/campaign/display.h"
#include "harness/campaign/journal.h"

#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    TICK_MILLISECONDS = 10,
    LONGEST_TICK_SECONDS = 2, // a longer one means that the machine or the job was suspended
    GRACE_SECONDS = 2,        // for a case to finish after an interruption
};

typedef struct {
    Supervisor *supervisor;
    Schedule schedule;
    Turn *turns; // one for each job
    unsigned turn_count;
    Journal journal;
    Display display;
    sigset_t signals;
    int64_t clock; // milliseconds
    GError *error; // the first
} Loop;

void supervisor_init(Supervisor *supervisor) {
    supervisor->shares = g_array_new(false, true, sizeof(Share));
    supervisor->answered = g_ptr_array_new();
}

bool supervisor_add_target(Supervisor *supervisor, const Target *target, GError **error) {
    const Sides *sides = supervisor->sides;
    if (sides->is_stand_in && sides->port != sides->reference && port_covers(sides->port, target))
        g_ptr_array_add(supervisor->answered, (void *)target);
    g_autoptr(Pair) pair = pair_open(target, supervisor->sides, error);
    if (!pair)
        return false;
    Share share = {target, .branches = g_array_ref(pair->original->machine->edges.branches),
                   .reached = g_malloc0(STATUS_MAX_COUNTERS)};
    g_array_append_val(supervisor->shares, share);
    return true;
}

bool supervisor_open(Supervisor *supervisor, const char *directory, GError **error) {
    g_autoptr(Campaign) model = campaign_new(directory, supervisor->sides);
    Campaign *campaign = supervisor->campaign = campaign_claim(directory, model, error);
    if (!campaign)
        return false;
    if (campaign->seconds_left <= 0 || fabs(campaign->seconds_asked - supervisor->seconds) > 1e-3)
        campaign->seconds_asked = campaign->seconds_left = supervisor->seconds;
    supervisor->findings = saved_findings_new();
    return saved_findings_update(supervisor->findings, directory, error);
}

void supervisor_clear(Supervisor *supervisor) {
    for (unsigned i = 0; i < supervisor->shares->len; i++) {
        Share *share = &g_array_index(supervisor->shares, Share, i);
        g_array_unref(share->branches);
        g_free(share->reached);
        g_free(share->doubt);
        g_clear_pointer(&share->fatal, g_bytes_unref);
    }
    g_array_unref(supervisor->shares);
    g_ptr_array_unref(supervisor->answered);
    g_clear_pointer(&supervisor->campaign, campaign_free);
    g_clear_pointer(&supervisor->findings, g_ptr_array_unref);
}

// Where a further error may go: only the first is kept.
static GError **next_error(Loop *loop) {
    return loop->error ? NULL : &loop->error;
}

static bool must_stop(const Loop *loop) {
    const Supervisor *supervisor = loop->supervisor;
    return loop->error || supervisor->interrupted ||
           (supervisor->stop_at_first &&
            saved_findings_count(supervisor->findings, NULL, FINDING_UNKNOWN));
}

static void start_turn(Loop *loop, Turn *turn) {
    const Supervisor *supervisor = loop->supervisor;
    const Campaign *campaign = supervisor->campaign;
    Plan plan = schedule_next(&loop->schedule, campaign->seconds_left);
    Status *status = plan.share ? status_new(plan.share->target, supervisor->sides,
                                             campaign->directory, next_error(loop))
                                : NULL;
    if (!status)
        return;
    // A stream of its own for each run and turn, even with one --seed. To libFuzzer, 0 is none.
    Random random = {supervisor->seed + ((uint64_t)campaign->runs->len << 48) +
                     ((uint64_t)loop->turn_count++ << 32)};
    status->orders.seed = 1 + random_below(&random, INT32_MAX - 1);
    status->orders.run_corpus = plan.is_first && supervisor->use_corpus;
    turn_start(turn, plan, status, next_error(loop));
}

static void update_findings(Loop *loop) {
    GPtrArray *findings = loop->supervisor->findings;
    unsigned before = findings->len;
    saved_findings_update(findings, loop->supervisor->campaign->directory, next_error(loop));
    for (unsigned i = before; i < findings->len; i++)
        display_finding(&loop->display, findings->pdata[i]);
}

static void advance_turn(Loop *loop, Turn *turn, double seconds) {
    const Status *status = turn->launch.status;
    Totals *totals = &loop->journal.run->totals[target_index(turn->plan.share->target)];
    if (must_stop(loop))
        turn_cut_short(turn, GRACE_SECONDS);
    else if (loop->supervisor->campaign->seconds_left <= 0 && !status->orders.rerun &&
             !turn->plan.is_first)
        turn_cut_short(turn, INFINITY);
    bool ended = turn_advance(turn, seconds, totals);
    bool has_saved = turn->saves != status->saves;
    turn->saves = status->saves;
    // afl-fuzz hears Ctrl-C too, so its end is then no death.
    turn->abandoned |= loop->supervisor->interrupted;
    if (ended)
        turn_finish(turn, loop->supervisor->sides, totals, next_error(loop));
    if (ended || has_saved)
        update_findings(loop);
}

// Returns the seconds that have passed.
static double wait_for_tick(Loop *loop) {
    int signal = sigtimedwait(&loop->signals, NULL,
                              &(struct timespec){.tv_nsec = TICK_MILLISECONDS * 1000000L});
    loop->supervisor->interrupted |= signal > 0 && signal != SIGCHLD;
    int64_t before = loop->clock;
    loop->clock = g_get_monotonic_time() / 1000;
    return MIN((loop->clock - before) / 1000.0, LONGEST_TICK_SECONDS);
}

// The processes that workers leave behind when they end come to this one.
static void reap_orphans(const Loop *loop) {
    for (siginfo_t child = {0};
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid;
         child.si_pid = 0) {
        for (unsigned i = 0; i < loop->schedule.jobs; i++)
            if (loop->turns[i].launch.pid == child.si_pid)
                return;
        waitpid(child.si_pid, NULL, 0);
    }
}

// Returns whether any worker runs.
static bool fill_slots(Loop *loop) {
    bool busy = false;
    for (Turn *turn = loop->turns; turn < loop->turns + loop->schedule.jobs; turn++) {
        if (!turn->plan.share && !must_stop(loop))
            start_turn(loop, turn);
        busy |= turn->plan.share != NULL;
    }
    return busy;
}

static void check_answers(Loop *loop) {
    Supervisor *supervisor = loop->supervisor;
    g_autofree char *directory =
        g_build_filename(supervisor->campaign->directory, CAMPAIGN_FINDINGS, NULL);
    for (unsigned i = 0; i < supervisor->answered->len && !must_stop(loop); i++) {
        answers_check(supervisor->sides, supervisor->answered->pdata[i], directory,
                      &supervisor->answers, &loop->error);
        update_findings(loop);
    }
}

static void run_turns(Loop *loop) {
    loop->clock = g_get_monotonic_time() / 1000;
    while (loop->schedule.count && fill_slots(loop)) {
        double seconds = wait_for_tick(loop);
        for (unsigned i = 0; i < loop->schedule.jobs; i++)
            if (loop->turns[i].plan.share)
                advance_turn(loop, &loop->turns[i], seconds);
        reap_orphans(loop);
        journal_advance(&loop->journal, seconds, next_error(loop));
        display_update(&loop->display, loop->journal.run);
    }
}

// They stay blocked, so that a second Ctrl-C cannot cut off the summary.
static void take_signals(sigset_t *signals) {
    sigemptyset(signals);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGCHLD);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as under nohup
        sigaddset(signals, SIGHUP);
    sigprocmask(SIG_BLOCK, signals, NULL);
    (void)signal(SIGCHLD, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool supervisor_run(Supervisor *supervisor, GError **error) {
    g_autofree Turn *turns = g_new0(Turn, supervisor->jobs);
    Loop loop = {supervisor,
                 {(Share *)supervisor->shares->data, supervisor->shares->len, supervisor->jobs,
                  supervisor->fuzzers},
                 turns,
                 .display = {supervisor}};
    take_signals(&loop.signals);
    if (journal_open(&loop.journal, supervisor->campaign, &loop.error)) {
        for (unsigned i = 0; i < loop.schedule.count; i++) {
            const Share *share = &loop.schedule.shares[i];
            edges_count(share->branches, share->reached,
                        &loop.journal.run->totals[target_index(share->target)]);
        }
        check_answers(&loop);
        run_turns(&loop);
        display_erase(&loop.display);
        if (!must_stop(&loop))
            supervisor->campaign->seconds_left = 0;
    }
    journal_close(&loop.journal, next_error(&loop));
    if (loop.error)
        g_propagate_error(error, loop.error);
    return !loop.error;
}
