// Differences between builds that have been explained, from crashes/known/.
#pragma once

#include "harness/verdict/pair.h"

// The cause, if the signature is listed for the code of the pair's original; or NULL.
// `input` is the minimal case, packed.
const char *known_cause(const char *signature, GBytes *input, Pair *pair);
