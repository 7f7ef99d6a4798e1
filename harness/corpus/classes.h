// Sorts the values of a case and of its answer into classes that ports tend to treat alike: by
// their width, sign, precision, length and kinds of character.
#pragma once

#include "harness/schema/targets.h"

// A set of keys, each of a field and a class of its values.
GHashTable *classes_of(const Target *target, GBytes *packed, const Observation *seen);
