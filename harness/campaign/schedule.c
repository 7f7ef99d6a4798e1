#include "harness/campaign/schedule.h"

#include <math.h>

static const double first_seconds = 0.2, least_seconds = 0.1, most_seconds = 120;

// AFL++ is slower to start and to run, so beside libFuzzer it gets shorter turns.
enum { AFL_DISCOUNT = 2, GAINING_DISCOUNT = 4 };

static bool is_urgent(const Share *share) {
    return share->fatal || (!share->tried && !share->trying);
}

static Share *choose_share(const Schedule *schedule) {
    Share *best = schedule->shares;
    for (Share *share = best; share < schedule->shares + schedule->count; share++) {
        if (is_urgent(share))
            return share;
        if (share->charged < best->charged)
            best = share;
    }
    return best;
}

Plan schedule_next(const Schedule *schedule, double seconds_left) {
    Share *share = choose_share(schedule);
    if (seconds_left < least_seconds && !is_urgent(share))
        return (Plan){0};
    Plan plan = {share, schedule->fuzzers, .is_first = !share->tried && !share->trying};
    if (plan.fuzzer == FUZZER_BOTH)
        plan.fuzzer = share->turns % 2 ? FUZZER_AFL : FUZZER_LIBFUZZER;

    // Turns double, so that every target is seen early and starting workers costs little later.
    double fair = seconds_left * schedule->jobs / schedule->count;
    plan.seconds = MIN(MIN(ldexp(first_seconds, share->turns), most_seconds), fair);
    if (plan.fuzzer == FUZZER_AFL && schedule->fuzzers == FUZZER_BOTH)
        plan.seconds /= AFL_DISCOUNT;
    plan.seconds = MAX(plan.seconds, least_seconds);

    share->turns++;
    share->trying |= plan.is_first;
    share->charged += share->gaining ? plan.seconds / GAINING_DISCOUNT : plan.seconds;
    return plan;
}
