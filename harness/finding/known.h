// Differences between builds that have been explained, from the pack's known findings.
#pragma once

#include "harness/run/pair.h"

// The cause of an entry that lists the signature for the code of the pair's original, and that the
// packed case fits; or NULL.
const char *known_cause(const char *signature, GBytes *input, Pair *pair);

// After a run of a costly target or a large case that diverged: the cause, if the port has no part
// in it and each symptom is known as the case stands, with no shrinking. Before cause_find(), that
// takes entries which hold for any cause; or for rounding, if the case is too heavy for the
// experiment.
const char *known_as_found(Pair *pair);

// Whether the port has no part in the last run's divergence, and the list has each of its symptoms
// for this case and cause. Only a diagnosis makes it known.
bool known_fits_all(Pair *pair);
