// Checks stored cases against the sides, and against their recorded answers.
#pragma once

#include "harness/finding/finding.h"

typedef enum {
    RESULT_AGREE,
    RESULT_KNOWN,
    RESULT_DIVERGE,
    RESULT_INCONCLUSIVE,
    RESULT_SKIPPED,  // this and those after it were not compared
    RESULT_DECLINED, // by the port
    RESULT_EXCLUDED, // by a limit of the accept file
    RESULT_COUNT
} Result;

const char *result_name(Result result);

typedef struct {
    Result result;
    char *signature; // of a divergence, known or not
    char *message;   // the difference, the cause, or the reason; NULL for agreement
    bool is_owed;    // it was skipped, and that leaves the result incomplete
    bool is_alone;   // the original ran, with no port or answer to compare it with
} Replayed;

void replayed_clear(Replayed *replayed);

// `observed` (optional) gets the two observations, as JSON by the names of their sides, and as
// text.
typedef struct {
    json_t *json;
    GString *text;
} Observed;
Replayed replay_case(Pair *pair, const Document *document, Observed *observed);

// One result (Replayed) for each document, in their order.
GArray *replay_documents(const Sides *sides, GPtrArray *documents);
