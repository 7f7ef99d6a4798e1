// The game's files that the user has given. Each may be NULL.
#pragma once

#include "packs/urt/asset/bsp.h"
#include "packs/urt/qvm/qvm.h"

typedef struct {
    Bsp *map;  // --map
    Qvm *game; // --qvm
} Assets;
