// Which differences between two observations rounding can explain, by how each side's own
// observation varies with the rounding mode. docs/accepting.md gives the rules.
#pragma once

#include "harness/run/compare.h"

typedef struct Tolerance Tolerance;

// It keeps copies of the two.
Tolerance *tolerance_new(const Comparator *comparator, const Observation *left,
                         const Observation *right);
void tolerance_free(Tolerance *tolerance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tolerance, tolerance_free)

const Observation *tolerance_observation(const Tolerance *tolerance, int side);

// What a side did with the same case under another mode.
void tolerance_add_mode(Tolerance *tolerance, int side, const Observation *seen);

// An explicit rounding to an integer varies with the mode too, but its result stays when the
// inputs move a little. So a large difference is in doubt until it has gone, or changed its size,
// in such a nearby case. `scale` is the size of the inputs, or 0 if they may overflow or underflow,
// which stays as well. Each of the two returns whether any doubt is left.
bool tolerance_find_doubts(Tolerance *tolerance, double scale);
bool tolerance_add_nearby(Tolerance *tolerance, const Observation *left, const Observation *right);

// The symptoms that are not explained. `has_excused` gets whether any difference was.
Symptoms tolerance_rest(Tolerance *tolerance, bool *has_excused);

// To pass over what is explained, in these equals of its copies.
Leniency tolerance_leniency(Tolerance *tolerance, const Observation *left,
                            const Observation *right);
