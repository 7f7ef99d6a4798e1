#include "harness/run/cause.h"

#include "harness/run/experiment.h"
#include "harness/run/nearby.h"

enum {
    NEARBY_CASES = 32,
    NEARBY_CASES_AT_FIRST = 4,
    NEARBY_CASES_PER_HALVING = 3,
    LONGEST_MOVE = 1024, // in units in the last place
    CLOSE_CASES = 32,
    CLOSE_CASES_PER_DOUBLING = 8,
    CLOSE_CASES_FOR_A_FAULT = 8,
};

// `before` is what the sides did with the case in hand, to nearest.
static void try_modes(Experiment *experiment, Tolerance *tolerance,
                      const Observation *const before[2]) {
    for (Rounding mode = ROUND_DOWN; mode < ROUNDING_MODES; mode++) {
        const Observation *seen[2];
        if (!experiment_run(experiment, mode, seen)) {
            tolerance_add_undefined_mode(tolerance);
            continue;
        }
        for (int side = 0; side < 2; side++)
            if (experiment_can_run(experiment, side))
                tolerance_add_variation(tolerance, side, before[side], seen[side], false);
    }
}

static bool is_settled(Tolerance *tolerance) {
    Unsettled unsettled = tolerance_unsettled(tolerance);
    return !unsettled.lacks_grounds && !unsettled.is_in_doubt;
}

// `seen` is what the sides have just done with some other case or asset, to nearest.
static void try_modes_of(Experiment *experiment, Tolerance *tolerance,
                         const Observation *const seen[2]) {
    g_autofree Observation *left = observation_duplicate(seen[0]);
    g_autofree Observation *right = observation_duplicate(seen[1]);
    try_modes(experiment, tolerance, (const Observation *[]){left, right});
}

static void try_replicas(Experiment *experiment, Tolerance *tolerance) {
    Pair *pair = experiment->pair;
    if (!pair->target->has_nearby_assets || !experiment->reference || is_settled(tolerance) ||
        !target_asset_use(pair->target, pair->input, &pair->sides->assets))
        return;
    const Observation *before[] = {
        experiment_run_port(experiment, experiment->reference, ROUND_TO_NEAREST),
        tolerance_observation(tolerance, 1)};
    Experiment replicas = *experiment;
    while (!is_settled(tolerance) && experiment_take_replicas(&replicas)) {
        const Observation *seen[2];
        if (!experiment_run(&replicas, ROUND_TO_NEAREST, seen))
            continue;
        for (int side = 0; side < 2; side++)
            if (experiment_can_run(&replicas, side))
                tolerance_add_variation(tolerance, side, before[side], seen[side], true);
        if (tolerance_unsettled(tolerance).lacks_grounds)
            try_modes_of(&replicas, tolerance, seen);
    }
}

// Three modes are a small sample, in which errors can cancel. Cases that differ only in their last
// bits add to it. What stays in several of those is a fault, and then the rest does not matter.
static void try_close_cases(Experiment *experiment, Tolerance *tolerance, Nearby *nearby) {
    const Pair *pair = experiment->pair;
    // Short computations of integers seldom need them, and each step of shrinking would pay.
    if (!pair->target->effort && !(pair->symptoms & pair->comparator.of_floats))
        return;
    Random random = {0};
    for (unsigned i = 0; i < CLOSE_CASES && experiment_has_time(experiment); i++) {
        Unsettled unsettled = tolerance_unsettled(tolerance);
        if (!unsettled.lacks_grounds ||
            (i >= CLOSE_CASES_FOR_A_FAULT && unsettled.stays_without_grounds) ||
            !nearby_move_inexact(nearby, &random, 1U << (i / CLOSE_CASES_PER_DOUBLING)))
            return;
        const Observation *seen[2];
        if (experiment_run(experiment, ROUND_TO_NEAREST, seen)) {
            tolerance_add_nearby(tolerance, seen[0], seen[1]);
            try_modes_of(experiment, tolerance, seen);
        }
        nearby_restore(nearby);
    }
}

// The longest moves settle most, so they come first.
static void try_nearby_cases(Experiment *experiment, Tolerance *tolerance, Nearby *nearby,
                             unsigned count) {
    Random random = {count};
    for (unsigned i = 0;
         i < count && experiment_has_time(experiment) &&
         tolerance_unsettled(tolerance).is_in_doubt &&
         nearby_move_all(nearby, &random, LONGEST_MOVE >> (i / NEARBY_CASES_PER_HALVING));
         i++) {
        const Observation *seen[2];
        if (experiment_run(experiment, ROUND_TO_NEAREST, seen))
            tolerance_add_nearby(tolerance, seen[0], seen[1]);
        nearby_restore(nearby);
    }
}

// For the case in hand, of which those are the observations.
static Tolerance *measure_rounding(Experiment *experiment, Nearby *nearby, const Observation *left,
                                   const Observation *right) {
    Tolerance *tolerance =
        tolerance_new(&experiment->pair->comparator, left, right, nearby_scale(nearby));
    try_modes(experiment, tolerance,
              (const Observation *[]){tolerance_observation(tolerance, 0),
                                      tolerance_observation(tolerance, 1)});
    try_nearby_cases(experiment, tolerance, nearby, NEARBY_CASES_AT_FIRST);
    try_replicas(experiment, tolerance);
    try_close_cases(experiment, tolerance, nearby);
    try_nearby_cases(experiment, tolerance, nearby, NEARBY_CASES);
    return tolerance;
}

// Those of `symptoms` that the case in hand shows too, and not from rounding. Without a left side
// to run, those in which the right one has not changed.
static Symptoms still_shown(Experiment *experiment, const Tolerance *first, Symptoms symptoms) {
    const Pair *pair = experiment->pair;
    const Observation *seen[2];
    if (!experiment_run(experiment, ROUND_TO_NEAREST, seen))
        return 0;
    bool has_left = experiment_can_run(experiment, 0);
    Symptoms shown;
    compare(&pair->comparator, has_left ? seen[0] : tolerance_observation(first, 1), seen[1],
            &shown);
    if (!has_left)
        return symptoms & ~shown;
    if (!(symptoms & shown))
        return 0;
    g_auto(Nearby) nearby = nearby_new(pair->target, pair->input);
    g_autoptr(Tolerance) tolerance = measure_rounding(experiment, &nearby, seen[0], seen[1]);
    return symptoms & tolerance_rest(tolerance, &(bool){0});
}

// Those of `symptoms` that are not from NaN alone: some number in its place shows them too.
static Symptoms without_nans(Experiment *experiment, Nearby *nearby, const Tolerance *first,
                             Symptoms symptoms) {
    static const double numbers[] = {1, -1000, 100000};
    Symptoms kept = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers) && kept != symptoms; i++) {
        kept |= nearby_replace_nans(nearby, &experiment->pair->sides->assets, numbers[i])
                    ? still_shown(experiment, first, symptoms)
                    : symptoms;
        nearby_restore(nearby);
    }
    return kept;
}

// A side that keeps state varies by itself, and then the experiment shows nothing.
static bool comes_again(Experiment *experiment, const Tolerance *tolerance) {
    Pair *pair = experiment->pair;
    const Observation *seen[2];
    bool is_same = experiment_run(experiment, ROUND_TO_NEAREST, seen);
    for (int side = 0; side < 2; side++) {
        const Observation *first = tolerance_observation(tolerance, side);
        is_same = is_same && compare_verdict(&pair->comparator, first, seen[side]) == VERDICT_AGREE;
        sf_observation_copy(side ? pair->right : pair->left, first);
    }
    return is_same;
}

static Verdict keep_gravest(Pair *pair, const Symptoms by_cause[CAUSE_COUNT]) {
    pair->symptoms = 0;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        uint64_t accepted = pair->rules && by_cause[cause] ? pair->rules->causes[cause] : 0;
        pair->excused |= accepted;
        if (by_cause[cause] && !accepted && !pair->symptoms) {
            pair->symptoms = by_cause[cause];
            pair->cause = cause;
        }
    }
    return pair->symptoms ? VERDICT_DIVERGE : VERDICT_AGREE;
}

static void run_experiment(Pair *pair, Nearby *nearby, Symptoms by_cause[CAUSE_COUNT]) {
    Experiment experiment;
    experiment_begin(&experiment, pair);
    g_autoptr(Tolerance) tolerance = measure_rounding(&experiment, nearby, pair->left, pair->right);
    bool has_rounding;
    Symptoms rest = tolerance_rest(tolerance, &has_rounding);
    Symptoms logic = without_nans(&experiment, nearby, tolerance, rest);
    if (comes_again(&experiment, tolerance)) {
        by_cause[CAUSE_LOGIC] = logic;
        by_cause[CAUSE_NAN] = rest & ~logic;
        by_cause[CAUSE_ROUNDING] = has_rounding ? pair->symptoms : 0;
        pair->tolerance = rest ? g_steal_pointer(&tolerance) : NULL;
    }
    experiment_end(&experiment);
}

Verdict cause_find(Pair *pair) {
    if (pair->symptoms & symptom_bit(SYMPTOM_OUTCOME) || pair->right == pair->recorded)
        return VERDICT_DIVERGE;
    g_auto(Nearby) nearby = nearby_new(pair->target, pair->input);
    Symptoms by_cause[CAUSE_COUNT] = {[CAUSE_LOGIC] = pair->symptoms};
    if (nearby.floats->len || pair->symptoms & pair->comparator.of_floats ||
        pair->target->replace_made_nans)
        run_experiment(pair, &nearby, by_cause);
    return keep_gravest(pair, by_cause);
}
