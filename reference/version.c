// SPDX-License-Identifier: MIT
#include "slicefuzz_port.h"

uint32_t slicefuzz_port_version(void) {
    return SLICEFUZZ_PORT_VERSION;
}
