// Keeps a mutator from spending most of the time on cases that kill the port in a known way. It
// learns which changes lead to those, and makes them rare, but only for as long as such deaths have
// taken more than their share of the time.
#pragma once

#include "slicefuzz/random.h"

typedef struct Steering Steering;

// What a mutator can do to a field, or to a whole case.
typedef enum {
    CHANGE_VALUE,
    CHANGE_RECORD,
    CHANGE_INSERT,
    CHANGE_REMOVE,
    CHANGE_COPY,
    CHANGE_COLUMN,
    CHANGE_LENGTH,
    CHANGE_SPLICE,
    CHANGE_AIM,
    CHANGE_GENERATE,
} Change;

Steering *steering_new(void); // for g_free()

// Whether to make a change of `subject`, which is a field or a target. It then counts as a part of
// the next case. No change is refused every time.
bool steering_allows(Steering *steering, Random *random, const void *subject, Change change);

// That case has run. `wasted` is how long it took if it died, or else 0. Both are in microseconds.
void steering_learn(Steering *steering, int64_t wasted, int64_t clock);
