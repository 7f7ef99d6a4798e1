// Changes the floats of a case, and puts them back.
#pragma once

#include "harness/schema/targets.h"

typedef struct {
    const Target *target;
    void *input;
    GArray *floats; // of Spot: those that are not 0
    GBytes *own;    // the case as it was, once it has been changed
} Nearby;

Nearby nearby_new(const Target *target, void *input);
void nearby_clear(Nearby *nearby);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Nearby, nearby_clear)

// The size of its largest float, and at least 1. It is 0 if a product of a few could overflow or
// underflow.
double nearby_scale(const Nearby *nearby);

// Each returns whether it had a float to change. Call nearby_restore() after it in any event.

// By up to `most` units in the last place of the float or of 1.
bool nearby_move_all(Nearby *nearby, Random *random, uint32_t most);
// Only those that use their last bits, and so have likely been rounded already. A tie between
// round numbers stays a tie.
bool nearby_move_inexact(Nearby *nearby, Random *random, uint32_t most);
// Infinities count, since fast-math assumes them away too, and they soon give a NaN.
bool nearby_replace_nans(Nearby *nearby, const Assets *assets, double number);

void nearby_restore(Nearby *nearby);
