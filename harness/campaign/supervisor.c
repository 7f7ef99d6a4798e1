#include "harness/campaign/supervisor.h"

#include "harness/campaign/answers.h"
#include "harness/campaign/display.h"
#include "harness/campaign/journal.h"
#include "harness/campaign/seeds.h"
#include "harness/run/archive.h"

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
} Supervision;

void supervisor_init(Supervisor *supervisor) {
    supervisor->states = g_array_new(false, true, sizeof(TargetState));
    supervisor->answered = g_ptr_array_new();
    supervisor->rechecked = rechecked_new();
}

bool supervisor_add_target(Supervisor *supervisor, const Target *target, GError **error) {
    const Sides *sides = supervisor->sides;
    if (sides->is_stand_in && sides->port != sides->reference && port_covers(sides->port, target))
        g_ptr_array_add(supervisor->answered, (void *)target);
    g_autoptr(Pair) pair = pair_open(target, supervisor->sides, error);
    if (!pair)
        return false;
    GArray *branches = pair->original->machine->edges.branches;
    TargetState state = {target, target_index_named(target->name),
                         .branches = g_array_ref(branches),
                         .reached = g_malloc0(edges_counter_count(branches))};
    state.member_count = sides_member_count(sides, target);
    state.members = g_new0(MemberState, state.member_count);
    for (unsigned i = 0; i < state.member_count; i++)
        state.members[i].sides = sides_member(sides, i);
    g_array_append_val(supervisor->states, state);
    return true;
}

bool supervisor_open(Supervisor *supervisor, const char *directory, GError **error) {
    g_autoptr(Campaign) model = campaign_new(
        directory, supervisor->sides, supervisor->port_copy ? supervisor->port_copy->build : NULL);
    Campaign *campaign = supervisor->campaign = campaign_claim(directory, model, error);
    if (!campaign || !campaign_adopt_build(campaign, model, error))
        return false;
    if (campaign->seconds_left <= 0 || fabs(campaign->seconds_asked - supervisor->seconds) > 1e-3)
        campaign->seconds_asked = campaign->seconds_left = supervisor->seconds;
    supervisor->findings = saved_findings_new();
    return saved_findings_update(supervisor->findings, directory, error);
}

void supervisor_clear(Supervisor *supervisor) {
    for (unsigned i = 0; i < supervisor->states->len; i++) {
        TargetState *state = &g_array_index(supervisor->states, TargetState, i);
        g_array_unref(state->branches);
        g_free(state->members);
        g_free(state->reached);
        g_free(state->reasons);
        g_clear_pointer(&state->fatal, g_bytes_unref);
    }
    g_array_unref(supervisor->states);
    g_ptr_array_unref(supervisor->answered);
    g_ptr_array_unref(supervisor->rechecked);
    g_free(supervisor->seed_lack);
    g_clear_pointer(&supervisor->port_copy, port_copy_free);
    g_clear_pointer(&supervisor->campaign, campaign_free);
    g_clear_pointer(&supervisor->findings, g_ptr_array_unref);
}

// Where a further error may go: only the first is kept.
static GError **next_error(Supervision *run) {
    return run->error ? NULL : &run->error;
}

static bool must_stop(const Supervision *run) {
    const Supervisor *supervisor = run->supervisor;
    return run->error || supervisor->interrupted ||
           (supervisor->stop_at_first &&
            saved_findings_count(supervisor->findings, NULL, FINDING_UNKNOWN));
}

static void start_turn(Supervision *run, Turn *turn) {
    const Supervisor *supervisor = run->supervisor;
    const Campaign *campaign = supervisor->campaign;
    TurnPlan plan = schedule_next(&run->schedule, campaign->seconds_left);
    Status *status = plan.state ? status_new(plan.state->target, plan.member->sides,
                                             campaign->directory, next_error(run))
                                : NULL;
    if (!status)
        return;
    // A stream of its own for each run and turn, even with one --seed. To libFuzzer, 0 is none.
    Random random = {supervisor->seed + ((uint64_t)campaign->runs->len << 48) +
                     ((uint64_t)run->turn_count++ << 32)};
    status->orders.seed = 1 + random_below(&random, INT32_MAX - 1);
    status->orders.run_corpus = plan.is_first && supervisor->use_corpus;
    if (supervisor->port_copy)
        g_strlcpy(status->orders.port_copy, supervisor->port_copy->path,
                  sizeof status->orders.port_copy);
    turn_start(turn, plan, status, next_error(run));
}

static void update_findings(Supervision *run) {
    GPtrArray *findings = run->supervisor->findings;
    unsigned before = findings->len;
    saved_findings_update(findings, run->supervisor->campaign->directory, next_error(run));
    for (unsigned i = before; i < findings->len; i++)
        display_finding(&run->display, findings->pdata[i]);
}

static void advance_turn(Supervision *run, Turn *turn, double seconds) {
    const Status *status = turn->launch.status;
    Totals *totals = &run->journal.run->totals[turn->plan.state->index];
    if (must_stop(run))
        turn_cut_short(turn, GRACE_SECONDS);
    else if (run->supervisor->campaign->seconds_left <= 0 && !status->orders.rerun &&
             !turn->plan.is_first)
        turn_cut_short(turn, INFINITY);
    bool ended = turn_advance(turn, seconds, totals);
    bool has_saved = turn->saves != status->saves;
    turn->saves = status->saves;
    // afl-fuzz hears Ctrl-C too, so its end is then no death.
    turn->abandoned |= run->supervisor->interrupted;
    if (ended)
        turn_finish(turn, totals, next_error(run));
    if (ended || has_saved)
        update_findings(run);
}

// Returns the seconds that have passed.
static double wait_for_tick(Supervision *run) {
    int signal = sigtimedwait(&run->signals, NULL,
                              &(struct timespec){.tv_nsec = TICK_MILLISECONDS * 1000000L});
    run->supervisor->interrupted |= signal > 0 && signal != SIGCHLD;
    int64_t before = run->clock;
    run->clock = g_get_monotonic_time() / 1000;
    return MIN((run->clock - before) / 1000.0, LONGEST_TICK_SECONDS);
}

// The processes that workers leave behind when they end come to this one.
static void reap_orphans(const Supervision *run) {
    for (siginfo_t child = {0};
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid;
         child.si_pid = 0) {
        for (unsigned i = 0; i < run->schedule.jobs; i++)
            if (run->turns[i].launch.pid == child.si_pid)
                return;
        waitpid(child.si_pid, NULL, 0);
    }
}

// Returns whether any worker runs.
static bool fill_slots(Supervision *run) {
    bool busy = false;
    for (Turn *turn = run->turns; turn < run->turns + run->schedule.jobs; turn++) {
        if (turn->state == TURN_NONE && !must_stop(run))
            start_turn(run, turn);
        busy |= turn->state != TURN_NONE;
    }
    return busy;
}

static void list_stop_signals(sigset_t *signals) {
    sigemptyset(signals);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as under nohup
        sigaddset(signals, SIGHUP);
}

bool supervisor_is_interrupted(Supervisor *supervisor) {
    sigset_t signals;
    list_stop_signals(&signals);
    return supervisor->interrupted |= sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0;
}

static bool is_interrupted(void *supervisor) {
    return supervisor_is_interrupted(supervisor);
}

static void recheck_findings(Supervision *run) {
    Supervisor *supervisor = run->supervisor;
    recheck_campaign(&(Recheck){supervisor->campaign, supervisor->sides, is_interrupted, supervisor,
                                supervisor->rechecked},
                     &run->error);
    g_ptr_array_set_size(supervisor->findings, 0);
    saved_findings_update(supervisor->findings, supervisor->campaign->directory, next_error(run));
}

static void run_seeds(Supervision *run) {
    for (unsigned i = 0; run->supervisor->seeds && i < run->schedule.count && !must_stop(run);
         i++) {
        TargetState *state = &run->schedule.states[i];
        Totals *totals = &run->journal.run->totals[state->index];
        int64_t start = g_get_monotonic_time();
        seeds_run(run->supervisor, state, totals, &run->error);
        int64_t milliseconds = (g_get_monotonic_time() - start) / 1000;
        totals->milliseconds += milliseconds;
        journal_advance(&run->journal, milliseconds / 1000.0, next_error(run));
        update_findings(run);
    }
}

static void check_answers(Supervision *run) {
    Supervisor *supervisor = run->supervisor;
    g_autofree char *directory =
        g_build_filename(supervisor->campaign->directory, CAMPAIGN_FINDINGS, NULL);
    for (unsigned i = 0; i < supervisor->answered->len && !must_stop(run); i++) {
        answers_check(supervisor->sides, supervisor->answered->pdata[i], directory,
                      &supervisor->answers, &run->error);
        update_findings(run);
    }
}

static void run_turns(Supervision *run) {
    run->clock = g_get_monotonic_time() / 1000;
    while (run->schedule.count && fill_slots(run)) {
        double seconds = wait_for_tick(run);
        for (unsigned i = 0; i < run->schedule.jobs; i++)
            if (run->turns[i].state != TURN_NONE)
                advance_turn(run, &run->turns[i], seconds);
        reap_orphans(run);
        journal_advance(&run->journal, seconds, next_error(run));
        display_update(&run->display, run->journal.run);
    }
}

// They stay blocked, so that a second Ctrl-C cannot cut off the summary.
static void take_signals(sigset_t *signals) {
    list_stop_signals(signals);
    sigaddset(signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, signals, NULL);
    (void)signal(SIGCHLD, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool supervisor_run(Supervisor *supervisor, GError **error) {
    g_autofree Turn *turns = g_new0(Turn, supervisor->jobs);
    Supervision run = {supervisor,
                       {(TargetState *)supervisor->states->data, supervisor->states->len,
                        supervisor->jobs, supervisor->fuzzers},
                       turns,
                       .display = {supervisor}};
    take_signals(&run.signals);
    if (journal_open(&run.journal, supervisor->campaign, &run.error) &&
        (!supervisor->port_copy ||
         port_copy_write(supervisor->port_copy, run.journal.work, &run.error))) {
        for (unsigned i = 0; i < run.schedule.count; i++) {
            const TargetState *state = &run.schedule.states[i];
            edges_count(state->branches, state->reached, &run.journal.run->totals[state->index]);
        }
        recheck_findings(&run);
        check_answers(&run);
        run_seeds(&run);
        run_turns(&run);
        display_erase(&run.display);
        if (!must_stop(&run))
            supervisor->campaign->seconds_left = 0;
    }
    journal_close(&run.journal, next_error(&run));
    if (run.error)
        g_propagate_error(error, run.error);
    return !run.error;
}
