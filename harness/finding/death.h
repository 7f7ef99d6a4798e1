#pragma once

#include "harness/finding/finding.h"

// A process has ended after running a user's port, whose history it has left. Returns that as a
// finding, whether or not it comes again. Sets `reason` if it ended outside the port's code, or if
// the original went wrong there too. The pair is new, and its port isolated.
GPtrArray *death_diagnose(Pair *pair, History *history, char **reason);
