#include "harness/campaign/turn.h"

#include "harness/finding/death.h"

enum {
    STUCK_SECONDS = 120, // in one case, its diagnosis included
    AFL_EXIT_SECONDS = 5,
    MOST_DEATHS = 3,
};

bool turn_start(Turn *turn, Plan plan, Status *status, GError **error) {
    Share *share = plan.share;
    *turn = (Turn){plan, {status, plan.fuzzer}, .patience = STUCK_SECONDS};
    status->orders.isolate_port = share->isolate_port;
    status->hung = share->hung;
    g_strlcpy(status->crash, share->crash, sizeof status->crash);
    if (share->fatal) {
        status->orders.rerun = true;
        status->current_size = g_bytes_get_size(share->fatal);
        if (status->current_size)
            memcpy(status->current, g_bytes_get_data(share->fatal, NULL), status->current_size);
        g_clear_pointer(&share->fatal, g_bytes_unref);
    }
    if (launch_start(&turn->launch, error))
        return true;
    launch_clear(&turn->launch);
    turn->plan.share = NULL;
    return false;
}

void turn_cut_short(Turn *turn, double seconds) {
    turn->launch.status->stop = turn->cut_short = true;
    if (!turn->ending)
        turn->patience = MIN(turn->patience, seconds);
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

static void collect(Turn *turn, double seconds, Totals *totals) {
    const Status *status = turn->launch.status;
    Share *share = turn->plan.share;
    Totals now = {.executions = status->executions,
                  .divergences = status->divergences,
                  .inconclusive = status->inconclusive};
    uint64_t cases = now.executions - turn->counted.executions;
    totals_add(totals, &(Totals){cases, turn->plan.fuzzer == FUZZER_AFL ? cases : 0,
                                 now.divergences - turn->counted.divergences,
                                 now.inconclusive - turn->counted.inconclusive,
                                 .milliseconds = (uint64_t)(seconds * 1000 + 0.5)});
    turn->counted = now;
    share->ran |= cases > 0;
    turn->silent = cases ? 0 : turn->silent + seconds;
    turn->fuzzed += status->mutating ? seconds : 0;

    uint64_t edges = totals->edges;
    for (size_t i = 0; i < MIN(EDGES_UNCOUNTED + 2 * share->branches->len, STATUS_MAX_COUNTERS);
         i++)
        share->reached[i] |= status->reached[i];
    edges_count(share->branches, share->reached, totals);
    turn->gained |= totals->edges > edges;
    share->hung |= status->hung;
    if (now.inconclusive && !share->doubt)
        share->doubt = g_strndup(status->doubt, sizeof status->doubt);
}

bool turn_advance(Turn *turn, double seconds, Totals *totals) {
    Status *status = turn->launch.status;
    bool ended = launch_has_ended(&turn->launch);
    collect(turn, seconds, totals);
    if (turn->fuzzed >= turn->plan.seconds)
        status->stop = true;
    if (status->stop || turn->ending)
        turn->patience -= seconds;
    if (turn->ending && turn->patience <= 0) {
        launch_end(&turn->launch, true);
    } else if (!turn->ending && (status->state != WORKER_RUNNING || turn->patience <= 0 ||
                                 turn->silent > STUCK_SECONDS)) {
        turn->abandoned = turn->cut_short && status->state == WORKER_RUNNING && !ended;
        turn->ending = true;
        turn->patience = AFL_EXIT_SECONDS;
        launch_end(&turn->launch, false);
    }
    return ended;
}

// A user's port may have killed it: then the case runs again, with the port in a process of its
// own.
static bool note_death(const Turn *turn, GError **error) {
    const Status *status = turn->launch.status;
    Share *share = turn->plan.share;
    if (status->in_case || (status->orders.rerun && !status->executions))
        share->fatal =
            g_bytes_new(status->current, MIN(status->current_size, share->target->case_size));
    if (*status->orders.port && !status->orders.isolate_port &&
        status->executions + status->in_case)
        return share->isolate_port = true;
    if (++share->deaths < MOST_DEATHS)
        return true;
    g_autofree char *words = launch_last_words(&turn->launch);
    return sf_error_set(error, "the %s worker of %s keeps dying; the end of its log:\n%s",
                        turn->plan.fuzzer == FUZZER_AFL ? "AFL++" : "libFuzzer",
                        share->target->name, words);
}

// The death of a worker that has run a user's port is never forgotten, even if the next one lives.
static bool report_death(const Turn *turn, const Sides *sides, Totals *totals, GError **error) {
    Status *status = turn->launch.status;
    Share *share = turn->plan.share;
    History *history = &status->history;
    // An isolated port's deaths are the worker's own to report.
    if (!history->count || status->orders.isolate_port || (turn->abandoned && !history->outcome))
        return true;
    g_autoptr(Pair) pair = pair_open(share->target, sides, error);
    if (!pair)
        return false;
    g_autofree char *doubt = NULL;
    g_autoptr(GPtrArray) findings = death_diagnose(pair, history, &doubt);
    totals->inconclusive += doubt != NULL;
    if (!share->doubt)
        share->doubt = g_steal_pointer(&doubt);
    g_autofree char *directory =
        g_build_filename(status->orders.directory, CAMPAIGN_FINDINGS, NULL);
    return findings_save(findings, pair, directory, error);
}

bool turn_finish(Turn *turn, const Sides *sides, Totals *totals, GError **error) {
    const Status *status = turn->launch.status;
    Share *share = turn->plan.share;
    totals_add(totals, &(Totals){.afl_unstable_edges = launch_unstable_edges(&turn->launch)});
    bool goes_on = true;
    if (status->state == WORKER_FAILED) {
        goes_on =
            sf_error_set(error, "%s: %.*s", share->target->name, STATUS_TEXT_BYTES, status->error);
    } else if (status->state == WORKER_STOPPED) {
        share->tried |= turn->plan.is_first && status->mutating;
        share->deaths = status->mutating ? 0 : share->deaths;
        if (*status->crash && !*share->crash) {
            memcpy(share->crash, status->crash, sizeof share->crash - 1);
            share->isolate_port = false;
        }
    } else {
        goes_on = report_death(turn, sides, totals, error) &&
                  (turn->abandoned || note_death(turn, error));
    }
    share->gaining = turn->gained;
    share->trying &= !turn->plan.is_first;
    launch_clear(&turn->launch);
    turn->plan.share = NULL;
    return goes_on;
}
