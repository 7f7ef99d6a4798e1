// Gives the slower ways to make a case their shares of a worker's time: substitution of the
// operands of comparisons, and large cases of each magnitude. Plain mutation has the rest.
#pragma once

#include "harness/explore/executor.h"
#include "harness/explore/loop.h"
#include "harness/run/operands.h"

enum { STAGE_COMPARISONS = MUTATOR_MAGNITUDES, STAGE_COUNT };

typedef struct {
    Generator *generator;
    const Executor *executor;
    int64_t due[STAGE_COUNT]; // when each will have had no more than its share
    Comparisons *comparisons;
    OperandTracer *tracer;
    int64_t tracer_due; // likewise; to open it costs as much as the pair did
} Stages;

// `opening` is how long the executor's pair took to open, in microseconds.
void stages_init(Stages *stages, Generator *generator, const Executor *executor, int64_t opening);

// As explore(), for a guided exploration; or else a stage that is due runs cases from its seed.
void stages_run(Stages *stages, const Exploration *exploration);
