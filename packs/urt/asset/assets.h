// The game's files that the user has given. Each may be NULL.
#pragma once

#include "packs/urt/asset/bsp.h"
#include "packs/urt/qvm/qvm.h"
#include "slicefuzz/target.h"

enum { ASSET_MAP, ASSET_GAME };

static inline Bsp *map_of(const Assets *assets) {
    return assets->of[ASSET_MAP].contents;
}

static inline Qvm *game_of(const Assets *assets) {
    return assets->of[ASSET_GAME].contents;
}
