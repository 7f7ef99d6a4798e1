// SPDX-License-Identifier: MIT
#include "../slicefuzz_engine.h"

uint32_t slicefuzz_engine_version(void) {
    return SLICEFUZZ_PORT_VERSION;
}
