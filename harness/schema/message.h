// printf-style calls as events.
#pragma once

#include "slicefuzz/observation.h"

// What an ArgumentReader is asked for. A port gives every integer in 32 bits, whatever its kind.
enum {
    ARGUMENT_TEXT = 's',
    ARGUMENT_ADDRESS = 'p',
    ARGUMENT_REAL = 'f',
    ARGUMENT_INT = 'd',
    ARGUMENT_UNSIGNED = 'u',
    ARGUMENT_LONG = 'l', // as wide as a pointer
    ARGUMENT_UNSIGNED_LONG = 'L',
    ARGUMENT_LONG_LONG = 'q',
    ARGUMENT_UNSIGNED_LONG_LONG = 'Q',
};

// Gives the arguments of a call, one for each of `kinds`.
typedef void ArgumentReader(void *context, const char *kinds, Argument *arguments);

// Records a message (`code` is its channel) or an error. Returns false for a null text.
bool observe_formatted(Observation *seen, uint32_t type, int32_t code, const char *source,
                       ArgumentReader *read, void *context);

// Makes the case inconclusive, since a message has `what`, which cannot be recorded.
void message_refuse(Observation *seen, const char *what);

// Likewise, if an argument of that kind and size holds an integer that does not fit 32 bits.
void message_check_width(Observation *seen, char kind, uint64_t word, size_t size);
