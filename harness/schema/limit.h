// Holds cases to the values or lengths of a term.
#pragma once

#include "harness/schema/term.h"

bool limit_allows(const Term *limit, const void *input);

// Replaces what it does not allow, and returns whether there was any. The target's own rules must
// be applied again afterwards.
bool limit_enforce(const Term *limit, FloatMode floats, void *input);
