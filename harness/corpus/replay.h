// Checks stored cases against the sides, and against their recorded answers.
#pragma once

#include "harness/triage/finding.h"

typedef enum {
    RESULT_AGREE,
    RESULT_KNOWN,
    RESULT_DIVERGE,
    RESULT_INCONCLUSIVE,
    RESULT_SKIPPED,
    RESULT_COUNT
} Result;

const char *result_name(Result result);

typedef struct {
    Result result;
    char *signature; // of a divergence, known or not
    char *message;   // the difference, the cause, or the reason; NULL for agreement
} Replayed;

void replayed_clear(Replayed *replayed);

// Afterwards the pair holds this case's observations, unless it was skipped.
Replayed replay_case(Pair *pair, const Document *document);

// One result (Replayed) for each document, in their order.
GArray *replay_documents(const Sides *sides, GPtrArray *documents);
