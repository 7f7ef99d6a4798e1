// Two sides of one target, and the case that both get.
#pragma once

#include "harness/side/original.h"
#include "harness/side/port.h"
#include "harness/verdict/compare.h"

// What the user chose to compare. All of it outlives the pairs.
typedef struct {
    Engine *engine; // NULL: the left side is a recorded answer, which the caller loads
    Engine *versus; // in the port's place, if set; it always runs on Unicorn
    Port *port;     // the user's, or the same as `reference`
    Port *reference;
    Cpu cpu;
    FloatMode floats;
} Sides;

typedef struct {
    const Target *target;
    const Sides *sides;
    void *input; // write the case here
    Observation *left, *right;
    Comparator comparator;
    Original *original, *versus;
    PortSide *port, *reference; // `reference` only beside a user's port
} Pair;

// The error says why the target does not apply to these sides. Only one pair at a time can be open
// on the host CPU.
Pair *pair_open(const Target *target, const Sides *sides, GError **error);
void pair_close(Pair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pair, pair_close)

Verdict pair_run(Pair *pair);

// After pair_run(): what differed, and whether the right side did as the reference does.
Symptoms pair_symptoms(const Pair *pair);
bool pair_port_matches_reference(Pair *pair);

// "original", and "reference", "port" or "versus".
const char *pair_side_name(const Pair *pair, bool right);

// Values (uint32_t) that either side's code compares with, for the mutator.
GArray *pair_constants(const Pair *pair);
