#include "harness/campaign/turn.h"

#include "harness/finding/death.h"
#include "harness/finding/saved.h"

enum {
    STUCK_SECONDS = 120, // in one case, its diagnosis included
    AFL_EXIT_SECONDS = 5,
    MOST_DEATHS = 3,
};

bool turn_start(Turn *turn, TurnPlan plan, Status *status, GError **error) {
    TargetState *state = plan.state;
    *turn = (Turn){TURN_RUNNING, plan, {status, plan.fuzzer}, .grace = STUCK_SECONDS};
    if (state->reasons)
        reasons_merge(&status->reasons, state->reasons);
    status->orders.isolate_port = state->isolate_port || state->stays_isolated;
    g_strlcpy(status->deaths, state->port_deaths, sizeof status->deaths);
    if (state->fatal) {
        status->orders.rerun = true;
        status->current_size = g_bytes_get_size(state->fatal);
        if (status->current_size)
            memcpy(status->current, g_bytes_get_data(state->fatal, NULL), status->current_size);
        g_clear_pointer(&state->fatal, g_bytes_unref);
    }
    if (launch_start(&turn->launch, error))
        return true;
    launch_clear(&turn->launch);
    turn->state = TURN_NONE;
    return false;
}

void turn_cut_short(Turn *turn, double seconds) {
    turn->launch.status->stop = turn->cut_short = true;
    if (turn->state != TURN_SIGNALLED)
        turn->grace = MIN(turn->grace, seconds);
}

size_t edges_counter_count(const GArray *branches) {
    return MIN(EDGES_UNCOUNTED + 2 * branches->len, STATUS_MAX_COUNTERS);
}

void edges_count(const GArray *branches, const uint8_t *reached, Totals *totals) {
    totals->edges = totals->edge_total = 0;
    for (unsigned i = 0; i < MIN(branches->len, (STATUS_MAX_COUNTERS - EDGES_UNCOUNTED) / 2); i++) {
        const uint8_t *ways = reached + EDGES_UNCOUNTED + 2 * i;
        bool conditional = g_array_index(branches, Branch, i).conditional;
        totals->edge_total += 1 + conditional;
        totals->edges += conditional ? !!ways[0] + !!ways[1] : ways[0] || ways[1];
    }
}

static Reasons *reasons_of(TargetState *state) {
    return state->reasons = state->reasons ? state->reasons : g_new0(Reasons, 1);
}

static void collect(Turn *turn, double seconds, Totals *totals) {
    const Status *status = turn->launch.status;
    TargetState *state = turn->plan.state;
    Totals now = {.executions = status->executions,
                  .divergences = status->divergences,
                  .inconclusive = status->inconclusive};
    uint64_t cases = now.executions - turn->counted.executions;
    totals_add(totals, &(Totals){cases, turn->plan.fuzzer == FUZZER_AFL ? cases : 0,
                                 now.divergences - turn->counted.divergences,
                                 now.inconclusive - turn->counted.inconclusive,
                                 .milliseconds = (uint64_t)(seconds * 1000 + 0.5)});
    turn->counted = now;
    state->ran |= cases > 0;
    turn->plan.member->executions += cases;
    turn->silent = cases ? 0 : turn->silent + seconds;
    turn->fuzzed += status->mutating ? seconds : 0;

    uint64_t edges = totals->edges;
    for (size_t i = 0; i < edges_counter_count(state->branches); i++)
        state->reached[i] |= status->reached[i];
    edges_count(state->branches, state->reached, totals);
    turn->gained |= totals->edges > edges;
    if (status->reasons.count)
        reasons_merge(reasons_of(state), &status->reasons);
}

static void signal_fuzzer(Turn *turn, bool ended) {
    turn->abandoned = turn->cut_short && turn->launch.status->state == WORKER_RUNNING && !ended;
    turn->state = TURN_SIGNALLED;
    turn->grace = AFL_EXIT_SECONDS;
    launch_end(&turn->launch, false);
}

bool turn_advance(Turn *turn, double seconds, Totals *totals) {
    Status *status = turn->launch.status;
    bool ended = launch_has_ended(&turn->launch);
    collect(turn, seconds, totals);
    bool is_over = status->state != WORKER_RUNNING || turn->silent > STUCK_SECONDS;
    switch (turn->state) {
    case TURN_RUNNING:
        if (is_over) {
            signal_fuzzer(turn, ended);
        } else if (status->stop || turn->fuzzed >= turn->plan.seconds) {
            status->stop = true;
            turn->state = TURN_STOPPING;
        }
        break;
    case TURN_STOPPING:
        turn->grace -= seconds;
        if (is_over || turn->grace <= 0)
            signal_fuzzer(turn, ended);
        break;
    case TURN_SIGNALLED:
        turn->grace -= seconds;
        if (turn->grace <= 0)
            launch_end(&turn->launch, true);
        break;
    case TURN_NONE:
        break;
    }
    return ended;
}

// A user's port may have killed it: then the case runs again. Unless that death is on record now,
// the port gets a process of its own.
static bool note_death(const Turn *turn, bool is_on_record, GError **error) {
    const Status *status = turn->launch.status;
    TargetState *state = turn->plan.state;
    if (status->in_case || (status->orders.rerun && !status->executions)) {
        state->fatal =
            g_bytes_new(status->current, MIN(status->current_size, state->target->case_size));
        state->fatal_member = turn->plan.member;
    }
    if (*status->orders.port && !status->orders.isolate_port &&
        status->executions + status->in_case) {
        state->isolate_port |= !is_on_record;
        state->stays_isolated |= status->history.in_port;
        return true;
    }
    if (++state->deaths < MOST_DEATHS)
        return true;
    g_autofree char *words = launch_last_words(&turn->launch);
    return sf_error_set(error, "the %s worker of %s keeps dying; the end of its log:\n%s",
                        turn->plan.fuzzer == FUZZER_AFL ? "AFL++" : "libFuzzer",
                        state->target->name, words);
}

// The death of a worker that has run a user's port is never forgotten, even if the next one lives.
static bool report_death(const Turn *turn, Totals *totals, bool *is_on_record, GError **error) {
    Status *status = turn->launch.status;
    TargetState *state = turn->plan.state;
    History *history = &status->history;
    // An isolated port's deaths are the worker's own to report.
    if (!history->count || status->orders.isolate_port || (turn->abandoned && !history->outcome))
        return true;
    g_autoptr(Pair) pair = pair_open(state->target, turn->plan.member->sides, error);
    if (!pair)
        return false;
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = death_diagnose(pair, history, &reason);
    totals->inconclusive += reason != NULL;
    if (reason)
        reasons_add(reasons_of(state), reason);
    // One that needs earlier cases must not keep a plainer one of its kind from being saved.
    const Finding *found =
        history->outcome ? death_find(findings, pair, history->outcome, history->detail) : NULL;
    *is_on_record = found && found->cases_before < 0 &&
                    !death_is_among(status->deaths, history->detail) &&
                    death_add_kind(state->port_deaths, sizeof state->port_deaths, history->detail);
    g_autofree char *directory =
        g_build_filename(status->orders.directory, CAMPAIGN_FINDINGS, NULL);
    return findings_save(findings, pair, directory, error);
}

// Once an isolated worker has put one on record, the next can survive that in process.
static void learn_deaths(TargetState *state, const Status *status) {
    g_autofree char *text = g_strndup(status->deaths, sizeof status->deaths);
    g_auto(GStrv) kinds = g_strsplit(text, "\n", -1);
    for (char **kind = kinds; *kind && **kind; kind++)
        if (death_add_kind(state->port_deaths, sizeof state->port_deaths, *kind) &&
            status->has_new_death)
            state->isolate_port = false;
}

bool turn_finish(Turn *turn, Totals *totals, GError **error) {
    const Status *status = turn->launch.status;
    TargetState *state = turn->plan.state;
    totals_add(totals, &(Totals){.afl_unstable_edges = launch_unstable_edges(&turn->launch)});
    MemberState *member = turn->plan.member;
    tally_merge(member->sides->tally, &status->tally);
    bool goes_on = true;
    learn_deaths(state, status);
    if (status->state == WORKER_FAILED) {
        goes_on =
            sf_error_set(error, "%s: %.*s", state->target->name, STATUS_TEXT_BYTES, status->error);
    } else if (status->state == WORKER_STOPPED) {
        member->tried |= turn->plan.is_first && status->mutating;
        state->deaths = status->mutating ? 0 : state->deaths;
    } else {
        bool is_on_record = false;
        goes_on = report_death(turn, totals, &is_on_record, error) &&
                  (turn->abandoned || note_death(turn, is_on_record, error));
    }
    state->gaining = turn->gained;
    member->trying &= !turn->plan.is_first;
    launch_clear(&turn->launch);
    turn->state = TURN_NONE;
    return goes_on;
}
