// What side_guest.c asks of the host. Its arguments are in the mailbox's values.
#pragma once

#include "slicefuzz/guest.h"

enum {
    HOST_HUNK_ALLOCATE = HOST_TARGET,
    HOST_ZONE_ALLOCATE,
    HOST_ZONE_FREE,
    HOST_READ_FILE, // the file's size comes back in values[1]
    HOST_FREE_FILE,
    HOST_GET_CVAR,
};
