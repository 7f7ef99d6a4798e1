// The game's files that the user has given. Each may be NULL.
#pragma once

#include "harness/asset/bsp.h"
#include "harness/qvm/qvm.h"

typedef struct {
    Bsp *map;  // --map
    Qvm *game; // --qvm
} Assets;
