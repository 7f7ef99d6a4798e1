#include "harness/explore/stages.h"

#include "harness/run/hang_policy.h"
#include "harness/run/sanitizer_coverage.h"
#include "harness/schema/enlarge.h"
#include "harness/schema/shrink.h"

// Each has one part in so many of the time. It first waits, since short cases find most things.
static const struct {
    unsigned share, first_milliseconds;
} plans[STAGE_COUNT] = {{25, 10}, {12, 20}, {20, 100}, {20, 300}, [STAGE_COMPARISONS] = {10, 50}};

enum { TRIES_OF_A_COMPARISON = 2, MOST_SUBSTITUTIONS = 256, SHARE_OF_TRACING = 30 };

void stages_init(Stages *stages, Generator *generator, const Executor *executor, int64_t opening) {
    *stages = (Stages){generator, executor, .comparisons = sanitizer_coverage_comparisons()};
    int64_t now = g_get_monotonic_time();
    stages->tracer_due = now + opening * SHARE_OF_TRACING;
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        stages->due[stage] =
            stage == STAGE_COMPARISONS || target_can_grow(generator->mutator.target, stage)
                ? now + plans[stage].first_milliseconds * 1000L
                : INT64_MAX;
}

// That can take far longer than the rest of the stage, and so has a share of its own.
static void trace_original(Stages *stages) {
    int64_t start = g_get_monotonic_time();
    if (start < stages->tracer_due)
        return;
    if (!stages->tracer)
        stages->tracer = operand_tracer_open(stages->executor->pair, stages->comparisons);
    if (stages->tracer)
        operand_tracer_run(stages->tracer);
    int64_t spent = g_get_monotonic_time() - start;
    stages->tracer_due = stages->tracer ? start + spent * SHARE_OF_TRACING : INT64_MAX;
    stages->due[STAGE_COMPARISONS] -= spent * plans[STAGE_COMPARISONS].share;
}

// Returns whether the cases made from this one are worth running. The port's run is a case like any
// other.
static bool record_comparisons(Stages *stages, const Exploration *exploration) {
    Comparisons *comparisons = stages->comparisons;
    comparisons_clear(comparisons);
    comparisons->is_recording = true;
    exploration->run(exploration->context);
    comparisons->is_recording = false;
    if (stages->executor->feedback == FEEDBACK_NEW || stages->executor->verdict != VERDICT_AGREE)
        return false;
    trace_original(stages);
    return true;
}

// A parent that was kept for its edges is a poor sample of values, so its mutations count too.
static void substitute_operands(Stages *stages, const Exploration *exploration) {
    Generator *generator = stages->generator;
    Random *random = &generator->mutator.random;
    if (random_one_in(random, 2))
        generator_fuzz(generator, NULL, 0);
    g_autoptr(GBytes) parent = g_bytes_new(generator->packed, *generator->size);
    if (!record_comparisons(stages, exploration))
        return;
    g_autoptr(GArray) spots = case_spots(generator->mutator.target, generator->input);
    uint32_t tries = MIN(stages->comparisons->count * TRIES_OF_A_COMPARISON, MOST_SUBSTITUTIONS);
    while (tries-- && stages->executor->feedback != FEEDBACK_NEW) {
        generator_load(generator, g_bytes_get_data(parent, NULL), g_bytes_get_size(parent));
        if (generator_substitute(generator, spots, comparisons_draw(stages->comparisons, random)))
            exploration->run(exploration->context);
    }
}

// Once a port is known to hang, a case has too little time for that.
static void run_large_case(Stages *stages, const Exploration *exploration, unsigned magnitude) {
    const PortSide *port = stages->executor->pair->port;
    if (port && port->hangs->is_on_record)
        return;
    generator_enlarge(stages->generator, magnitude);
    exploration->run(exploration->context);
}

static unsigned next_stage(const Stages *stages) {
    unsigned next = 0;
    for (unsigned stage = 1; stage < STAGE_COUNT; stage++)
        next = stages->due[stage] < stages->due[next] ? stage : next;
    return next;
}

void stages_run(Stages *stages, const Exploration *exploration) {
    int64_t start = g_get_monotonic_time();
    for (unsigned stage; stages->due[stage = next_stage(stages)] <= start;) {
        generator_load(stages->generator, exploration->seeds->bytes, exploration->seeds->size);
        if (stage == STAGE_COMPARISONS)
            substitute_operands(stages, exploration);
        else
            run_large_case(stages, exploration, stage);
        int64_t end = g_get_monotonic_time();
        stages->due[stage] += (end - start + 1) * plans[stage].share;
        start = end;
        if (stages->executor->feedback == FEEDBACK_NEW)
            return;
    }
    explore(stages->generator, exploration);
}
