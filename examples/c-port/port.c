// SPDX-License-Identifier: MIT
// A first port: the leaf-store target, with one mistake for slicefuzz to find.
#include <slicefuzz_port.h>

uint32_t slicefuzz_port_version(void) {
    return SLICEFUZZ_PORT_VERSION;
}

void slicefuzz_leaf_store(const sf_leaf *leafs, sf_leaf_list *list, int32_t *window,
                          int32_t window_start, int32_t child) {
    int32_t leaf = ~child;
    int has_room = list->count < list->capacity;
    if (has_room && leafs[leaf].cluster != -1)
        list->last_leaf = leaf;
    if (has_room)
        window[(uint32_t)list->count++ - (uint32_t)window_start] = leaf;
    else
        list->overflowed = 1;
}
