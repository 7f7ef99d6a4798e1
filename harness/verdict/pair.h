// Two sides of one target, and the case that both get.
#pragma once

#include "harness/side/original.h"
#include "harness/side/port.h"
#include "harness/verdict/compare.h"

#include <jansson.h>

// What the user chose to compare. All of it outlives the pairs.
typedef struct {
    Engine *engine; // NULL: the left side is a recorded answer, which the caller loads
    Engine *versus; // in the port's place, if set; it always runs on Unicorn
    Port *port;     // the user's, or the same as `reference`
    Port *reference;
    Cpu cpu;
    FloatMode floats;
    Assets assets;
} Sides;

// Adds "image", and "versus" or "port", to a JSON object.
void sides_describe(json_t *object, const Sides *sides);

typedef struct {
    const Target *target;
    const Sides *sides;
    void *input; // write the case here
    Observation *left, *right;
    const char *names[2];  // "original" or "recorded", and "reference", "port" or "versus"
    Observation *recorded; // room for a recorded answer, once it is needed
    Comparator comparator;
    Symptoms symptoms; // of the last run
    Original *original, *versus;
    Original *emulated;         // beside an original on the host CPU, once a finding needs checking
    char *code_hash;            // of the original's slices, once it is needed
    PortSide *port, *reference; // `reference` only beside a user's port
} Pair;

// The error says why the target does not apply to these sides. Only one pair at a time can be open
// on the host CPU.
Pair *pair_open(const Target *target, const Sides *sides, GError **error);
void pair_close(Pair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pair, pair_close)

Verdict pair_run(Pair *pair);

// After pair_run(): whether the right side did as the reference does.
bool pair_port_matches_reference(Pair *pair);
Symptoms pair_port_faults(Pair *pair); // how the port differs from the reference

// Names the original's code for this target, wherever it lies in the image.
const char *pair_code_hash(Pair *pair);

// Values (uint32_t) that either side's code compares with, for the mutator.
GArray *pair_constants(const Pair *pair);
