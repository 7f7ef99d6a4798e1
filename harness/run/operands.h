// Learns what the original compares as it runs a case, on a traced machine of its own.
#pragma once

#include "harness/run/pair.h"
#include "harness/schema/comparisons.h"

typedef struct OperandTracer OperandTracer;

// NULL if Unicorn cannot run the pair's original.
OperandTracer *operand_tracer_open(const Pair *pair, Comparisons *comparisons);
void operand_tracer_close(OperandTracer *tracer);

// Adds the comparisons of the pair's case. A long run is cut short.
void operand_tracer_run(OperandTracer *tracer);
