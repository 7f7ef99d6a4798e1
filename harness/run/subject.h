// An original on Unicorn with no port beside it, for work that looks at the original alone.
#pragma once

#include "harness/run/original.h"
#include "harness/schema/document.h"

// As sf_subject_open().
Original *subject_open_traced(const Target *target, const Binary *binary, const Tracer *tracer,
                              GError **error);

typedef Original Subject;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, sf_subject_close)

// Says which asset the case needs and the binary does not have, or returns NULL.
char *subject_lacks(Original *original, GBytes *packed);

// Runs a packed case, or the one in `input` if that is NULL. The edge counters then hold this case
// alone. Returns whether the observation can be recorded as an answer, which the target's audit
// must allow.
bool subject_run(Original *original, GBytes *packed);
bool subject_run_unaudited(Original *original); // on the case that it has

// Whether the case has a scale. Such a case is for a port's limits, and is slow to trace.
bool subject_is_large(Original *original, GBytes *packed);
