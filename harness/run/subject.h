// An original on Unicorn with no port beside it, for work that looks at the original alone.
#pragma once

#include "harness/schema/document.h"
#include "slicefuzz/original.h"

// It owns its `input`. The error says why the target does not apply.
Original *subject_open(const Target *target, const Engine *engine, const Tracer *tracer,
                       GError **error);
void subject_close(Original *original);

typedef Original Subject;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_close)

// Says which map or game the case needs and the engine does not have, or returns NULL.
char *subject_lacks(Original *original, GBytes *packed);

// Runs a packed case, or the one in `input` if that is NULL. The edge counters then hold this case
// alone. Returns whether the observation can be recorded as an answer.
bool subject_run(Original *original, GBytes *packed);
