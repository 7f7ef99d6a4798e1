// Both sides' events around a difference, side by side.
#pragma once

#include "harness/run/pair.h"

typedef struct {
    char *events[2]; // in words; NULL where a side has none
    bool is_difference;
} AlignedRow;

GArray *aligned_rows_new(void);

// Of the pair's last run.
GArray *align_observations(const Pair *pair, const Difference *difference);
