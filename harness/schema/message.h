// What an ArgumentReader is asked for. A port gives every integer in 32 bits, whatever its kind.
#pragma once

#include "slicefuzz/observation.h"

enum {
    ARGUMENT_TEXT = 's',
    ARGUMENT_REAL = 'f',
    ARGUMENT_INT = 'd',
    ARGUMENT_UNSIGNED = 'u',
    ARGUMENT_LONG = 'l', // as wide as a pointer
    ARGUMENT_UNSIGNED_LONG = 'L',
    ARGUMENT_LONG_LONG = 'q',
    ARGUMENT_UNSIGNED_LONG_LONG = 'Q',
};

// Makes the case inconclusive, since a message has `what`, which cannot be recorded.
void message_refuse(Observation *seen, const char *what);
