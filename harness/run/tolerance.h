// Which differences between two observations rounding can explain, by how each side's own
// observation varies with the rounding mode. docs/design.md gives the rules.
#pragma once

#include "harness/run/compare.h"

typedef struct Tolerance Tolerance;

// With no room for more events. Free it.
static inline Observation *observation_duplicate(const Observation *seen) {
    return g_memdup2(seen, offsetof(Observation, words) + seen->used * sizeof(uint32_t));
}

// It keeps copies of the two. `scale` is the size of the inputs, or 0 if they may overflow or
// underflow.
Tolerance *tolerance_new(const Comparator *comparator, const Observation *left,
                         const Observation *right, double scale);
void tolerance_free(Tolerance *tolerance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tolerance, tolerance_free)

const Observation *tolerance_observation(const Tolerance *tolerance, int side);

// How another mode, or another set-up, has changed a side's observation. `before` may be that of a
// nearby case or of the reference, and counts if it has the same events as the side's own.
void tolerance_add_variation(Tolerance *tolerance, int side, const Observation *before,
                             const Observation *after, bool is_from_set_up);

// The original has no defined answer in some mode, so all of the case hangs on rounding.
void tolerance_add_undefined_mode(Tolerance *tolerance);

// An explicit rounding to an integer varies with the mode too, but its result stays when the
// inputs move a little. So a large difference is in doubt until it has gone, or changed its size,
// in such a nearby case.
void tolerance_add_nearby(Tolerance *tolerance, const Observation *left, const Observation *right);

// Each says so of some difference.
typedef struct {
    bool lacks_grounds;         // no variation accounts for it
    bool stays_without_grounds; // nor has it gone in a nearby case
    bool is_in_doubt;
} Unsettled;

Unsettled tolerance_unsettled(Tolerance *tolerance);

// The symptoms that are not explained. `has_excused` gets whether any difference was.
Symptoms tolerance_rest(Tolerance *tolerance, bool *has_excused);

// To pass over what is explained, in these equals of its copies.
Leniency tolerance_leniency(Tolerance *tolerance, const Observation *left,
                            const Observation *right);
