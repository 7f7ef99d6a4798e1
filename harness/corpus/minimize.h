#pragma once

#include "harness/run/subject.h"

typedef struct {
    unsigned named, unnamed; // cases that are kept
    unsigned edges;          // that they reach
    unsigned unanswered;     // unnamed cases in which the original faults, which are left out
} Minimized;

// Leaves, with their answers, every named case and few, small others that reach the rest of the
// edges. A second call changes nothing. `documents` are all of the original's target.
bool corpus_minimize(Original *original, GPtrArray *documents, Minimized *result, GError **error);
