#include "harness/run/experiment.h"

enum { MOST_REPLICAS = 8, MOST_EFFORT = 100000000, SPEED_OF_A_PORT = 16 };

const Observation *experiment_run_port(Experiment *experiment, PortSide *port, Rounding mode) {
    port->rounding = mode;
    port->is_experiment = true;
    port_side_run(port);
    port->rounding = ROUND_TO_NEAREST;
    port->is_experiment = false;
    pair_add_effort(experiment->pair, port->seen);
    experiment->port_runs++;
    return port->seen;
}

static const Observation *run_original(const Experiment *experiment, Original *original,
                                       Rounding mode) {
    if (mode != ROUND_TO_NEAREST)
        machine_set_rounding(original->machine, mode);
    sf_original_run(original);
    if (mode != ROUND_TO_NEAREST)
        machine_set_rounding(original->machine, ROUND_TO_NEAREST);
    pair_add_effort(experiment->pair, original->seen);
    return original->seen;
}

static bool reference_agrees_with_left(Experiment *experiment) {
    const Pair *pair = experiment->pair;
    return pair->reference && !pair->spares_port &&
           compare_verdict(&pair->comparator, pair->left,
                           experiment_run_port(experiment, pair->reference, ROUND_TO_NEAREST)) ==
               VERDICT_AGREE;
}

static Span counters_of(const Original *original, const PortSide *port) {
    const Edges *edges = original ? &original->machine->edges : NULL;
    return edges  ? (Span){edges->counters, edges->size}
           : port ? (Span){port->port->counters, port->port->counter_count}
                  : (Span){0};
}

static PortSide *reference_of(const Pair *pair) {
    if (pair->screen)
        return pair->screen;
    return sides_have_users_port(pair->sides) ? pair->reference : pair->port;
}

void experiment_begin(Experiment *experiment, Pair *pair) {
    *experiment = (Experiment){pair, .reference = reference_of(pair),
                               .last_effort = pair->effort + MOST_EFFORT,
                               .blocks = pair->original ? pair->original->spent : 0};
    for (int side = 0; side < 2; side++) {
        Original *original = pair_original(pair, side);
        if (original && !side && reference_agrees_with_left(experiment))
            original = NULL;
        experiment->originals[side] = original;
        PortSide *port = experiment->ports[side] = original                     ? NULL
                                                   : side && !pair->spares_port ? pair->port
                                                                                : pair->reference;
        Span counters = experiment->counters[side] = counters_of(original, port);
        experiment->kept_counters[side] = g_malloc(counters.size);
        port_memory_copy(experiment->kept_counters[side], counters.start, counters.size);
    }
}

void experiment_end(Experiment *experiment) {
    // A heavy case is slow on a port too. That limits shrinking, but must not cut this short.
    experiment->pair->effort += experiment->port_runs * experiment->blocks / SPEED_OF_A_PORT;
    for (int side = 0; side < 2; side++) {
        Span counters = experiment->counters[side];
        port_memory_copy(counters.start, experiment->kept_counters[side], counters.size);
        g_free(experiment->kept_counters[side]);
    }
}

bool experiment_can_run(const Experiment *experiment, int side) {
    return experiment->originals[side] || experiment->ports[side];
}

bool experiment_run(Experiment *experiment, Rounding mode, const Observation *seen[2]) {
    const Pair *pair = experiment->pair;
    PortSide *screen = pair->target->has_undefined_cases ? experiment->reference : NULL;
    if (screen && experiment_run_port(experiment, screen, mode)->outcome == OUTCOME_DECLINED)
        return false;
    for (int side = 0; side < 2; side++) {
        Original *original = experiment->originals[side];
        PortSide *port = experiment->ports[side];
        seen[side] = original         ? run_original(experiment, original, mode)
                     : !port          ? (side ? pair->right : pair->left)
                     : port == screen ? screen->seen
                                      : experiment_run_port(experiment, port, mode);
    }
    return true;
}

// A library is never unloaded, so all sides of a port share its copies.
static PortSide *replica_after(PortSide *side) {
    Port *port = side->port;
    if (side->replica || side->nearby_seed == MOST_REPLICAS ||
        !(port->copy || (port->copy = port_open_copy(port))))
        return side->replica;
    PortSide *replica = side->replica =
        port_side_open(side->target, port->copy, side->peer, side->writable_input, NULL);
    if (replica) {
        replica->assets = side->assets;
        replica->nearby_seed = side->nearby_seed + 1;
    }
    return replica;
}

bool experiment_take_replicas(Experiment *experiment) {
    PortSide *reference = replica_after(experiment->reference), *right = experiment->ports[1];
    right = right ? replica_after(right) : NULL;
    *experiment = (Experiment){experiment->pair, .reference = reference,
                               .ports = {right == reference ? NULL : reference, right}};
    return reference;
}
