#include "harness/run/hang_policy.h"

#include "harness/run/isolation.h"
#include "harness/schema/codec.h"
#include "harness/schema/scale.h"

// In microseconds.
enum {
    LEAST_FOR_FUZZING = 250,
    LEAST_FOR_GIVEN_CASES = 2000, // a new process is slow at first
    FOR_A_CONFIRMED_HANG = 50000,
    // What a port's hangs may have taken in all, for a case to get the full time still.
    BUDGET_FOR_FIRST_HANGS = 5 * G_USEC_PER_SEC,
    BUDGET_FOR_FURTHER_HANGS = 3 * G_USEC_PER_SEC / 2,
};

static const char cut_short[] = "cut short, since the port is known to hang";

typedef void Run(PortSide *side, const GArray *earlier);

HangPolicy *hang_policy_new(void) {
    HangPolicy *policy = g_new(HangPolicy, 1);
    *policy =
        (HangPolicy){.limit = time_limit_new(LEAST_FOR_GIVEN_CASES, PORT_HANG_MILLISECONDS * 1000)};
    return policy;
}

void hang_policy_hurry(PortSide *side) {
    side->hangs->is_on_record = true;
    if (!side->port->isolated)
        side->hangs->limit = time_limit_new(LEAST_FOR_FUZZING, side->hangs->limit.most);
}

unsigned hang_policy_microseconds(const PortSide *side) {
    enum { TIMES_FOR_A_LARGE_CASE = 20 };
    unsigned given = side->hangs->microseconds;
    return (given ? given : side->hang_milliseconds * 1000) *
           (G_UNLIKELY(case_is_large(side->target, side->input)) ? TIMES_FOR_A_LARGE_CASE : 1);
}

// Equal bytes are another case to another target.
static GBytes *name_case(const PortSide *side) {
    GByteArray *name = g_bytes_unref_to_array(case_pack(side->target, side->input));
    g_byte_array_append(name, (const uint8_t *)side->target->name, strlen(side->target->name));
    return g_byte_array_free_to_bytes(name);
}

static bool is_confirmed(const PortSide *side) {
    g_autoptr(GBytes) name = g_hash_table_size(side->port->hung_cases) ? name_case(side) : NULL;
    return name && g_hash_table_contains(side->port->hung_cases, name);
}

// Returns whether the case ran out of time. Set-up has a limit of its own.
static bool times_out(PortSide *side, const GArray *earlier, Run *run, unsigned microseconds) {
    side->hangs->microseconds = microseconds;
    run(side, earlier);
    side->hangs->microseconds = 0;
    const Observation *seen = side->seen;
    return seen->outcome == OUTCOME_BUDGET && g_str_has_prefix(seen->detail, HANG_DETAIL) &&
           !death_is_in_set_up(seen);
}

static bool ends_in_retry(PortSide *side, const GArray *earlier, Run *run) {
    TimeLimit *limit = &side->hangs->limit;
    int64_t start = g_get_monotonic_time();
    unsigned longer = time_limit_retry(limit, start);
    if (!longer)
        return false;
    for (size_t i = 0; i < side->port->counter_count; i++)
        side->port->counters[i] = 0;
    bool has_ended = !times_out(side, earlier, run, longer);
    time_limit_note_retry(limit, longer, has_ended ? g_get_monotonic_time() - start + 1 : 0);
    return has_ended;
}

static void run_briefly(PortSide *side, const GArray *earlier, Run *run) {
    const HangPolicy *policy = side->hangs;
    unsigned limit = policy->limit.now;
    if (policy->is_diagnosing)
        limit = CLAMP(4 * limit, LEAST_FOR_GIVEN_CASES, policy->limit.most);
    if (G_LIKELY(!times_out(side, earlier, run, limit)))
        return;
    if (!side->is_experiment && ends_in_retry(side, earlier, run))
        return;
    side->seen->outcome = OUTCOME_INCONCLUSIVE;
    g_strlcpy(side->seen->detail, cut_short, sizeof side->seen->detail);
}

static void run_in_full(PortSide *side, const GArray *earlier, Run *run) {
    int64_t start = g_get_monotonic_time();
    if (!times_out(side, earlier, run, 0))
        return;
    side->port->time_hung += g_get_monotonic_time() - start;
    side->hangs->is_on_record = true;
    g_hash_table_add(side->port->hung_cases, name_case(side));
}

static bool can_afford_full_time(const PortSide *side) {
    return side->port->time_hung <
           (side->hangs->is_on_record ? BUDGET_FOR_FURTHER_HANGS : BUDGET_FOR_FIRST_HANGS);
}

void hang_policy_run(PortSide *side, const GArray *earlier, Run *run) {
    HangPolicy *policy = side->hangs;
    if (side->is_experiment) { // it is no finding, so nothing needs confirming
        if (policy->is_on_record || policy->experiment_has_hung)
            run_briefly(side, earlier, run);
        else
            policy->experiment_has_hung = times_out(side, earlier, run, 0);
        return;
    }
    if (side->port->ends_process) { // a worker, whose supervisor confirms its first hang
        if (policy->is_on_record && side->hang_milliseconds >= PORT_HANG_MILLISECONDS)
            run_briefly(side, earlier, run);
        else
            run(side, earlier);
        return;
    }
    // Whoever shrinks a hang sets a short limit, and then runs the result with the full one.
    if (side->hang_milliseconds < PORT_HANG_MILLISECONDS) {
        policy->is_owed |= times_out(side, earlier, run, 0);
        return;
    }
    bool has_earlier = earlier && earlier->len, is_owed = policy->is_owed;
    policy->is_owed = false;
    if (!has_earlier && is_confirmed(side))
        times_out(side, earlier, run, FOR_A_CONFIRMED_HANG);
    else if (has_earlier || is_owed || can_afford_full_time(side))
        run_in_full(side, earlier, run);
    else
        run_briefly(side, earlier, run);
}

bool hang_was_cut_short(const Observation *seen) {
    return seen->outcome == OUTCOME_INCONCLUSIVE && g_str_equal(seen->detail, cut_short);
}
