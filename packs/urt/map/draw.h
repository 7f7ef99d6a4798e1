// Random numbers for aiming. Most have few bits, so that sums of them are exact and ties survive.
#pragma once

#include "packs/urt/map/vector.h"
#include "slicefuzz/mutator.h"

#define DRAW_FROM(random, array) ((array)[random_below(random, G_N_ELEMENTS(array))])

static inline float draw_sign(Random *random) {
    return (float)random_below(random, 2) * 2 - 1;
}

// From `low` to `high`, both included.
static inline float draw_whole(Random *random, int32_t low, int32_t high) {
    return (float)(low + (int32_t)random_below(random, high - low + 1));
}

// From 0 to 1, with all of a float's bits.
static inline float draw_fraction(Random *random) {
    return (float)random_word(random) * 0x1p-32F;
}

// Each part is whole, and at most `most` from zero.
static inline Vector draw_whole_vector(Random *random, int32_t most) {
    Vector vector = {0};
    for (int axis = 0; axis < 3; axis++)
        vector[axis] = draw_whole(random, -most, most);
    return vector;
}

// Of length 1: along an axis, between two or three, or any.
static inline Vector draw_direction(Random *random) {
    if (random_one_in(random, 8))
        return vector_on_axis(random_below(random, 3), draw_sign(random));
    Vector direction = draw_whole_vector(random, random_one_in(random, 2) ? 1 : 100);
    return vector_dot(direction, direction) > 0 ? vector_unit(direction) : (Vector){0, 0, 1};
}

// The float that is `steps` further from zero.
static inline float float_beyond(float value, int32_t steps) {
    if (value == 0 || !isfinite(value))
        return (float)steps * 0x1p-20F + value;
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits += steps;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

// Brings each of a record's floats within what --floats allows.
void fit_floats(const Mutator *mutator, const Field *fields, void *record);
