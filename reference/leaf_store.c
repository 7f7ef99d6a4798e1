// SPDX-License-Identifier: MIT
#include "local.h"

void slicefuzz_leaf_store(const sf_leaf *leafs, sf_leaf_list *list, int32_t *window,
                          int32_t window_start, int32_t child) {
    int32_t leaf = ~child;
    if (leafs[leaf].cluster != ABSENT)
        list->last_leaf = leaf; // even when the list is full
    if (list->count < list->capacity)
        window[(uint32_t)list->count++ - (uint32_t)window_start] = leaf;
    else
        list->overflowed = 1;
}
