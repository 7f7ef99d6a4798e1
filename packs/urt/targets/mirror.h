// The event for a game's copy of a cvar.
#pragma once

#include "packs/urt/sides.h"

enum { MIRROR_WORDS = sizeof(sf_mirror) / 4 };

#define MIRROR_EVENT                                                                               \
    {                                                                                              \
        "mirror",                                                                                  \
            FIELDS({"handle", FIELD_INTEGER}, {"modification_count", FIELD_INTEGER},               \
                   {"value", FIELD_FLOAT}, {"integer", FIELD_INTEGER},                             \
                   {"string", FIELD_BYTES, .size = SF_MIRROR_STRING_SIZE}),                        \
            .is_output = true                                                                      \
    }
