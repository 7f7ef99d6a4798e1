#include "harness/campaign/schedule.h"

#include <math.h>

static const double first_seconds = 0.2, least_seconds = 0.1, most_seconds = 120;

// AFL++ is slower to start and to run, so beside libFuzzer it gets shorter turns.
enum { AFL_DISCOUNT = 2, GAINING_DISCOUNT = 4 };

static bool is_new(const MemberState *member) {
    return !member->tried && !member->trying;
}

static MemberState *choose_member(const TargetState *state) {
    if (state->fatal)
        return state->fatal_member;
    MemberState *best = state->members;
    for (MemberState *member = best; member < state->members + state->member_count; member++) {
        if (is_new(member))
            return member;
        if (member->turns < best->turns)
            best = member;
    }
    return best;
}

// The members that are still due a turn as long as this one's.
static unsigned count_due(const TargetState *state, const MemberState *member) {
    unsigned count = 0;
    for (unsigned i = 0; i < state->member_count; i++)
        count += state->members[i].turns <= member->turns;
    return count;
}

unsigned schedule_count_tried(const TargetState *state) {
    unsigned count = 0;
    for (unsigned i = 0; i < state->member_count; i++)
        count += state->members[i].tried;
    return count;
}

static bool is_urgent(const TargetState *state) {
    return state->fatal || is_new(choose_member(state));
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
    MemberState *member = choose_member(state);
    TurnPlan plan = {state, member, schedule->fuzzers, .is_first = is_new(member)};
    if (plan.fuzzer == FUZZER_BOTH)
        plan.fuzzer = member->turns % 2 ? FUZZER_AFL : FUZZER_LIBFUZZER;

    // Turns double, so that every target is seen early and starting workers costs little later.
    double fair = seconds_left * schedule->jobs / schedule->count / count_due(state, member);
    plan.seconds = MIN(MIN(ldexp(first_seconds, member->turns), most_seconds), fair);
    if (plan.fuzzer == FUZZER_AFL && schedule->fuzzers == FUZZER_BOTH)
        plan.seconds /= AFL_DISCOUNT;
    plan.seconds = MAX(plan.seconds, least_seconds);

    member->turns++;
    member->trying |= plan.is_first;
    state->charged += state->gaining ? plan.seconds / GAINING_DISCOUNT : plan.seconds;
    return plan;
}
