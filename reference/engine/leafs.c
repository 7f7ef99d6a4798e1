// SPDX-License-Identifier: MIT
// The leafs that hold a point or touch a box.
#include "map.h"

// Each node that two parents share can double a walk, until neither side would ever finish it.
enum { MAX_REPEATED_VISITS = 1 << 16 };

// A query takes the same way from a node each time, so a path that meets one twice has no end.
static const Node *node_at(int32_t number, int32_t depth) {
    const Node *node = &map.nodes[checked(number, map.node_count)];
    if (depth >= map.node_count)
        undefined("follows a cycle of nodes");
    return node;
}

static const sf_plane *plane_of(const Node *node) {
    return &map.planes[checked(node->plane, map.plane_count)];
}

static float height_above(const sf_plane *plane, const float *point) {
    if (plane->type < 3)
        return point[plane->type] - plane->distance;
    // The executable takes the distance from the first product.
    return point[0] * plane->normal[0] - plane->distance + point[1] * plane->normal[1] +
           point[2] * plane->normal[2];
}

int32_t CM_PointLeafnum(const float *point) {
    if (map.node_count == 0)
        return 0;
    int32_t child = 0;
    for (int32_t depth = 0; child >= 0; depth++) {
        const Node *node = node_at(child, depth);
        child = node->children[!(height_above(plane_of(node), point) >= 0)]; // NaN is behind
    }
    return -1 - child;
}

typedef struct {
    const sf_box *box;
    int32_t *leafs, count, capacity, last_leaf;
    int32_t visits_left;
} Walk;

// Front first. A box that is on neither side, as NaN can make it, goes down both.
static void walk_from(Walk *walk, int32_t child, int32_t depth) {
    while (child >= 0) {
        const Node *node = node_at(child, depth++);
        if (--walk->visits_left < 0)
            undefined("walks the same nodes too many times");
        int32_t sides = slicefuzz_box_on_plane(walk->box, plane_of(node));
        if (sides != SF_FRONT && sides != SF_BACK)
            walk_from(walk, node->children[0], depth);
        child = node->children[sides != SF_FRONT];
    }
    int32_t leaf = checked(-1 - child, map.leaf_count);
    if (map.leafs[leaf].cluster != -1)
        walk->last_leaf = leaf;
    if (walk->count < walk->capacity)
        walk->leafs[walk->count++] = leaf;
}

int32_t leafs_in_box(const sf_box *box, int32_t *leafs, int32_t capacity, int32_t *last_leaf) {
    Walk walk = {.box = box,
                 .leafs = leafs,
                 .capacity = capacity,
                 .visits_left = map.node_count + MAX_REPEATED_VISITS};
    walk_from(&walk, 0, 0);
    *last_leaf = walk.last_leaf;
    return walk.count;
}
