// The cases of `fuzz --corpus`.
#pragma once

#include "harness/campaign/supervisor.h"

// Runs the target's, saves their findings, and adds to its queue those that the fuzzers can use.
bool seeds_run(Supervisor *supervisor, TargetState *state, Totals *totals, GError **error);
