// Runs a pair's sides again, on a changed case or in another rounding mode, and leaves their
// coverage as it was.
#pragma once

#include "harness/run/pair.h"

typedef struct {
    Pair *pair;
    // What runs on each side. The reference, which is much faster, takes the place of an original
    // with which it agrees. A recorded answer has neither, unless the reference can stand for it.
    Original *originals[2];
    PortSide *ports[2];
    PortSide *reference; // or NULL
    Span counters[2];
    void *kept_counters[2];
    int64_t last_effort;       // the pair's, after which no further cases are tried
    int64_t blocks, port_runs; // of the original on the case as it was given; and since
} Experiment;

// The caller puts the pair's observations back.
void experiment_begin(Experiment *experiment, Pair *pair);
void experiment_end(Experiment *experiment);

// A case may take a second to run. What is still in doubt by then counts as logic.
static inline bool experiment_has_time(const Experiment *experiment) {
    return experiment->pair->effort < experiment->last_effort;
}

bool experiment_can_run(const Experiment *experiment, int side);

// A side that cannot run stays as it was. Returns false, and spares both sides, if the original has
// no defined answer.
bool experiment_run(Experiment *experiment, Rounding mode, const Observation *seen[2]);

const Observation *experiment_run_port(Experiment *experiment, PortSide *port, Rounding mode);

// What set-up computes from an asset is computed once, so no run shows how exact it is. A replica
// is a copy of a port's side that is set up in another mode, with the last bits of the asset's
// floats moved. In a copy of an experiment that has a reference, this puts the next replicas in the
// sides' place, or returns false. The reference's stands for an original.
bool experiment_take_replicas(Experiment *experiment);
