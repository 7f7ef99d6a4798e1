// SPDX-License-Identifier: MIT
#include "local.h"

typedef struct {
    const sf_tree *tree;
    const sf_box *box;
    sf_leaf_list *list;
    int32_t *leafs;
} Walk;

// Front first. A box that is on neither side, as NaN can make it, goes down both.
static void walk_from(const Walk *walk, int32_t child) {
    while (child >= 0) {
        const sf_node *node = &walk->tree->nodes[child];
        int32_t sides = slicefuzz_box_on_plane(walk->box, &node->plane);
        if (sides != SF_FRONT && sides != SF_BACK)
            walk_from(walk, node->children[0]);
        child = node->children[sides != SF_FRONT];
    }
    slicefuzz_leaf_store(walk->tree->leafs, walk->list, walk->leafs, 0, child);
}

void slicefuzz_box_leafs(const sf_tree *tree, const sf_box *box, sf_leaf_list *list, int32_t *leafs,
                         int32_t *check_count) {
    *check_count = (int32_t)((uint32_t)*check_count + 1);
    list->count = list->overflowed = list->last_leaf = 0;
    walk_from(&(Walk){tree, box, list, leafs}, 0);
}
