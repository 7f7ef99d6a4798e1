// Settles a value on which several instructions bear, so that one faulty instruction cannot.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { VOTES_MAX_VALUES = 128 };

typedef struct {
    uint64_t values[VOTES_MAX_VALUES];
    unsigned counts[VOTES_MAX_VALUES];
    unsigned size;
    bool overflowed;
} Votes;

void votes_add(Votes *votes, uint64_t value);

// Whether one value has at least `quorum` votes, and more than any other.
bool votes_winner(const Votes *votes, unsigned quorum, uint64_t *winner);
