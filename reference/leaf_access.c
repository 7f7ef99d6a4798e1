// SPDX-License-Identifier: MIT
#include "local.h"

#include <stddef.h>

int32_t slicefuzz_leaf_access(const sf_console *console, const sf_leaf *leafs, int32_t leaf_count,
                              int32_t accessor, int32_t leaf) {
    bool wants_area = accessor == SF_LEAF_AREA;
    if (leaf >= 0 && leaf < leaf_count)
        return wants_area ? leafs[leaf].area : leafs[leaf].cluster;
    console->error(console->context, SF_ERROR_DROP,
                   wants_area ? "CM_LeafArea: bad number" : "CM_LeafCluster: bad number", NULL);
    return 0;
}
