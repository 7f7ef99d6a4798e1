#include "harness/run/cause.h"

#include "harness/schema/codec.h"
#include "harness/schema/shrink.h"

#include <float.h>
#include <math.h>

enum { NEARBY_CASES = 32, NEARBY_CASES_PER_DOUBLING = 3 };

typedef struct {
    Pair *pair;
    // What runs on each side. A recorded answer has neither, unless the reference can stand for it.
    Original *originals[2];
    PortSide *ports[2];
    GArray *floats; // the case's (Spot)
    Span counters[2];
    void *kept_counters[2];
} Experiment;

static void experiment_begin(Experiment *experiment, Pair *pair) {
    *experiment = (Experiment){pair, .floats = case_spots(pair->target, pair->input)};
    GArray *floats = experiment->floats;
    for (unsigned i = floats->len; i--;) {
        const Spot *spot = &g_array_index(floats, Spot, i);
        if (spot->is_list || !field_is_real(spot->field) || field_real(spot->field, spot->at) == 0)
            g_array_remove_index_fast(floats, i);
    }
    for (int side = 0; side < 2; side++) {
        Original *original = experiment->originals[side] = pair_original(pair, side);
        PortSide *port = experiment->ports[side] = original                     ? NULL
                                                   : side && !pair->spares_port ? pair->port
                                                                                : pair->reference;
        const Edges *edges = original ? &original->machine->edges : NULL;
        Span counters = experiment->counters[side] =
            edges  ? (Span){edges->counters, edges->size}
            : port ? (Span){port->port->counters, port->port->counter_count}
                   : (Span){0};
        experiment->kept_counters[side] = g_malloc(counters.size);
        port_memory_copy(experiment->kept_counters[side], counters.start, counters.size);
    }
}

static void experiment_end(Experiment *experiment) {
    for (int side = 0; side < 2; side++) {
        Span counters = experiment->counters[side];
        port_memory_copy(counters.start, experiment->kept_counters[side], counters.size);
        g_free(experiment->kept_counters[side]);
    }
    g_array_unref(experiment->floats);
}

static const Observation *run_original(Original *original, Rounding mode) {
    if (mode != ROUND_TO_NEAREST)
        machine_set_rounding(original->machine, mode);
    sf_original_run(original);
    if (mode != ROUND_TO_NEAREST)
        machine_set_rounding(original->machine, ROUND_TO_NEAREST);
    return original->seen;
}

static const Observation *run_port(PortSide *port, Rounding mode) {
    port->rounding = mode;
    port->is_experiment = true;
    port_side_run(port);
    port->rounding = ROUND_TO_NEAREST;
    port->is_experiment = false;
    return port->seen;
}

static bool can_run(const Experiment *experiment, int side) {
    return experiment->originals[side] || experiment->ports[side];
}

// A side that cannot run stays as it was.
static const Observation *run(const Experiment *experiment, int side, Rounding mode) {
    Pair *pair = experiment->pair;
    const Observation *seen = !can_run(experiment, side) ? (side ? pair->right : pair->left)
                              : experiment->originals[side]
                                  ? run_original(experiment->originals[side], mode)
                                  : run_port(experiment->ports[side], mode);
    pair_add_effort(pair, seen);
    return seen;
}

static Spot *first_float(const Experiment *experiment) {
    return (Spot *)experiment->floats->data;
}

static Spot *floats_end(const Experiment *experiment) {
    return experiment->floats->len ? first_float(experiment) + experiment->floats->len
                                   : first_float(experiment);
}

static void set_float(const Spot *spot, double real) {
    if (field_is_wide(spot->field))
        real = field_fit_wide(spot->field, FLOATS_ALL, (Wide){.real = real}).real;
    field_set_real(spot->field, spot->at, real);
    if (!field_is_wide(spot->field))
        *(uint32_t *)spot->at = sf_field_fit(spot->field, FLOATS_ALL, *(uint32_t *)spot->at);
}

// The size of its largest float, and at least 1. It is 0 if a product of a few could overflow or
// underflow.
static double scale_of(const Experiment *experiment) {
    double scale = 1;
    for (const Spot *spot = first_float(experiment); spot != floats_end(experiment); spot++) {
        double size = fabs(field_real(spot->field, spot->at));
        if (size != 0 && !(size >= 0x1p-20 && size <= 0x1p20))
            return 0;
        scale = MAX(scale, size);
    }
    return scale;
}

// Each float moves by a few units in the last place of itself or of 1, and by more in later cases.
static void try_nearby_cases(const Experiment *experiment, Tolerance *tolerance) {
    Pair *pair = experiment->pair;
    g_autoptr(GBytes) own = case_pack(pair->target, pair->input);
    Random random = {0};
    bool is_in_doubt = experiment->floats->len;
    for (unsigned i = 0; i < NEARBY_CASES && is_in_doubt; i++) {
        uint32_t most = 1U << (i / NEARBY_CASES_PER_DOUBLING);
        for (const Spot *spot = first_float(experiment); spot != floats_end(experiment); spot++) {
            double units = (double)random_below(&random, 2 * most + 1) - most;
            double real = field_real(spot->field, spot->at);
            double moved = real + units * FLT_EPSILON * MAX(fabs(real), 1);
            if (isfinite((float)moved) &&
                (!spot->field->is_bounded ||
                 (spot->field->low.real <= moved && moved <= spot->field->high.real)))
                set_float(spot, moved);
        }
        case_constrain(pair->target, FLOATS_ALL, pair->input);
        const Observation *left = run(experiment, 0, ROUND_TO_NEAREST);
        is_in_doubt = tolerance_add_nearby(tolerance, left, run(experiment, 1, ROUND_TO_NEAREST));
        case_unpack(pair->target, own, pair->input);
    }
}

// For the case in hand, of which those are the observations.
static Tolerance *measure_rounding(const Experiment *experiment, const Observation *left,
                                   const Observation *right) {
    Tolerance *tolerance = tolerance_new(&experiment->pair->comparator, left, right);
    for (int side = 0; side < 2; side++)
        for (Rounding mode = ROUND_DOWN; mode < ROUNDING_MODES && can_run(experiment, side); mode++)
            tolerance_add_mode(tolerance, side, run(experiment, side, mode));
    if (tolerance_find_doubts(tolerance, scale_of(experiment)))
        try_nearby_cases(experiment, tolerance);
    return tolerance;
}

// Infinities count, since fast-math assumes them away too, and they soon give a NaN.
static bool replace_nans(const Experiment *experiment, double number) {
    bool has_any = false;
    for (const Spot *spot = first_float(experiment); spot != floats_end(experiment); spot++) {
        double real = field_real(spot->field, spot->at);
        if (!isfinite(real))
            set_float(spot, isnan(real) ? number : copysign(number, real));
        has_any |= !isfinite(real);
    }
    case_constrain(experiment->pair->target, FLOATS_ALL, experiment->pair->input);
    return has_any;
}

// Those of `symptoms` that the case in hand shows too, and not from rounding. Without a left side
// to run, those in which the right one has not changed.
static Symptoms still_shown(const Experiment *experiment, const Tolerance *first,
                            Symptoms symptoms) {
    const Observation *left = can_run(experiment, 0) ? run(experiment, 0, ROUND_TO_NEAREST)
                                                     : tolerance_observation(first, 1);
    const Observation *right = run(experiment, 1, ROUND_TO_NEAREST);
    Symptoms shown;
    compare(&experiment->pair->comparator, left, right, &shown);
    if (!can_run(experiment, 0))
        return symptoms & ~shown;
    g_autoptr(Tolerance) tolerance =
        symptoms & shown ? measure_rounding(experiment, left, right) : NULL;
    return tolerance ? symptoms & tolerance_rest(tolerance, &(bool){0}) : 0;
}

// Those of `symptoms` that are not from NaN alone: some number in its place shows them too.
static Symptoms without_nans(const Experiment *experiment, const Tolerance *first,
                             Symptoms symptoms) {
    static const double numbers[] = {1, -1000, 100000};
    Pair *pair = experiment->pair;
    g_autoptr(GBytes) own = case_pack(pair->target, pair->input);
    Symptoms kept = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers) && kept != symptoms; i++) {
        kept |= replace_nans(experiment, numbers[i]) ? still_shown(experiment, first, symptoms)
                                                     : symptoms;
        case_unpack(pair->target, own, pair->input);
    }
    return kept;
}

// A side that keeps state varies by itself, and then the experiment shows nothing.
static bool comes_again(const Experiment *experiment, const Tolerance *tolerance) {
    Pair *pair = experiment->pair;
    bool is_same = true;
    for (int side = 0; side < 2; side++) {
        const Observation *first = tolerance_observation(tolerance, side);
        is_same &= compare_verdict(&pair->comparator, first,
                                   run(experiment, side, ROUND_TO_NEAREST)) == VERDICT_AGREE;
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

Verdict cause_find(Pair *pair) {
    if (pair->symptoms & symptom_bit(SYMPTOM_OUTCOME) || pair->right == pair->recorded)
        return VERDICT_DIVERGE;
    Experiment experiment;
    experiment_begin(&experiment, pair);
    Symptoms by_cause[CAUSE_COUNT] = {[CAUSE_LOGIC] = pair->symptoms};
    if (experiment.floats->len || pair->symptoms & pair->comparator.of_floats) {
        g_autoptr(Tolerance) tolerance = measure_rounding(&experiment, pair->left, pair->right);
        bool has_rounding;
        Symptoms rest = tolerance_rest(tolerance, &has_rounding);
        Symptoms logic = without_nans(&experiment, tolerance, rest);
        if (comes_again(&experiment, tolerance)) {
            by_cause[CAUSE_LOGIC] = logic;
            by_cause[CAUSE_NAN] = rest & ~logic;
            by_cause[CAUSE_ROUNDING] = has_rounding ? pair->symptoms : 0;
            pair->tolerance = rest ? g_steal_pointer(&tolerance) : NULL;
        }
    }
    experiment_end(&experiment);
    return keep_gravest(pair, by_cause);
}
