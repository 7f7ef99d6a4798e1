#pragma once

#include "harness/run/pair.h"

// A section of an accept file for a symptom of the pair's last run, or NULL if none can be made.
// It leaves the others, which may be of another fault. Its reason is for the user to write.
char *offer_section(const Pair *pair, unsigned symptom);
