#pragma once

#include "harness/finding/finding.h"

// A process has ended after running a user's port, whose history it has left. Returns that as a
// finding, whether or not it comes again. Sets `reason` if it ended outside the port's code, or if
// the original went wrong there too. The pair is new, and its port isolated.
GPtrArray *death_diagnose(Pair *pair, History *history, char **reason);

// The one of `findings` that has the signature of a death with that outcome and detail, or NULL.
const Finding *death_find(const GPtrArray *findings, const Pair *pair, Outcome outcome,
                          const char *detail);
