#include "harness/campaign/schedule.h"

#include <math.h>

static const double first_seconds = 0.2, least_seconds = 0.1, most_seconds = 120;

// AFL++ is slower to start and to run, so beside libFuzzer it gets shorter turns.
enum { AFL_DISCOUNT = 2, GAINING_DISCOUNT = 4 };

static bool is_urgent(const TargetState *state) {
    return state->fatal || (!state->tried && !state->trying);
}

static TargetState *choose_target(const Schedule *schedule) {
    TargetState *best = schedule->states;
    for (TargetState *state = best; state < schedule->states + schedule->count; state++) {
        if (is_urgent(state))
            return state;
        if (state->charged < best->charged)
            best = state;
    }
    return best;
}

TurnPlan schedule_next(const Schedule *schedule, double seconds_left) {
    TargetState *state = choose_target(schedule);
    if (seconds_left < least_seconds && !is_urgent(state))
        return (TurnPlan){0};
    TurnPlan plan = {state, schedule->fuzzers, .is_first = !state->tried && !state->trying};
    if (plan.fuzzer == FUZZER_BOTH)
        plan.fuzzer = state->turns % 2 ? FUZZER_AFL : FUZZER_LIBFUZZER;

    // Turns double, so that every target is seen early and starting workers costs little later.
    double fair = seconds_left * schedule->jobs / schedule->count;
    plan.seconds = MIN(MIN(ldexp(first_seconds, state->turns), most_seconds), fair);
    if (plan.fuzzer == FUZZER_AFL && schedule->fuzzers == FUZZER_BOTH)
        plan.seconds /= AFL_DISCOUNT;
    plan.seconds = MAX(plan.seconds, least_seconds);

    state->turns++;
    state->trying |= plan.is_first;
    state->charged += state->gaining ? plan.seconds / GAINING_DISCOUNT : plan.seconds;
    return plan;
}
