// Mutations that put boxes on planes. Chance alone almost never makes a tie.
#include "packs/urt/targets/tree.h"

#include <math.h>

enum { OBLIQUE = 3, GENERATED_EXTENT = 512 };

typedef union {
    float real;
    uint32_t word;
} Bits;

float aim_float(Mutator *mutator, float value) {
    return (Bits){.word = sf_field_fit(&box_fields[0], mutator->floats, (Bits){value}.word)}.real;
}

float aim_near_float(Mutator *mutator, float value) {
    if (random_one_in(&mutator->random, 3))
        value = nextafterf(value, random_one_in(&mutator->random, 2) ? INFINITY : -INFINITY);
    return aim_float(mutator, value);
}

static float between(Random *random, float low, float high) {
    return low + (high - low) * (float)random_word(random) / 0x1p32F;
}

void aim_usual_plane(sf_plane *plane) {
    plane->type = OBLIQUE;
    plane->sign_bits = 0;
    for (int axis = 2; axis >= 0; axis--) {
        plane->type = plane->normal[axis] == 1 ? axis : plane->type;
        plane->sign_bits |= (plane->normal[axis] < 0) << axis;
    }
}

// Of the corner that is farthest along the normal, or the nearest.
static float corner(const sf_plane *plane, const sf_box *box, bool nearest, int axis) {
    return ((plane->sign_bits >> axis & 1) == nearest ? box->maxs : box->mins)[axis];
}

// In any of the three orders, since a tie in one is often a miss in another.
static float corner_distance(Random *random, const sf_plane *plane, const sf_box *box,
                             bool nearest) {
    if (plane->type < OBLIQUE)
        return (nearest ? box->mins : box->maxs)[plane->type];
    float sum = 0;
    for (int first = (int)random_below(random, 3), i = first; i < first + 3; i++)
        sum += plane->normal[i % 3] * corner(plane, box, nearest, i % 3);
    return sum;
}

void aim_plane_at_box(Mutator *mutator, sf_plane *plane, const sf_box *box) {
    Random *random = &mutator->random;
    plane->distance =
        aim_near_float(mutator, corner_distance(random, plane, box, random_one_in(random, 2)));
}

static void aim_box_at_plane(Mutator *mutator, const sf_plane *plane, sf_box *box) {
    Random *random = &mutator->random;
    int axis = 0;
    for (int other = 1; other < 3; other++)
        axis = fabsf(plane->normal[other]) > fabsf(plane->normal[axis]) ? other : axis;
    axis = plane->type < OBLIQUE ? plane->type : axis;
    float gap = plane->distance - corner_distance(random, plane, box, random_one_in(random, 2));
    float shift = plane->type < OBLIQUE ? gap : gap / plane->normal[axis];
    if (!isfinite(shift))
        return;
    box->mins[axis] = aim_near_float(mutator, box->mins[axis] + shift);
    box->maxs[axis] = aim_near_float(mutator, box->maxs[axis] + shift);
}

static void draw_box(Mutator *mutator, const sf_box *within, sf_box *box) {
    Random *random = &mutator->random;
    float largest = (float)(2 << random_below(random, 11));
    bool is_whole = !random_one_in(random, 4);
    for (int axis = 0; axis < 3; axis++) {
        float middle = between(random, within->mins[axis], within->maxs[axis]);
        float reach = between(random, 0, largest), low = middle - reach, high = middle + reach;
        if (mutator->floats == FLOATS_EXACT) {
            low = fmaxf(low, -GENERATED_EXTENT);
            high = fminf(high, GENERATED_EXTENT);
        }
        box->mins[axis] = aim_float(mutator, is_whole ? floorf(low) : low);
        box->maxs[axis] = aim_float(mutator, is_whole ? floorf(high) : high);
    }
}

void aim_box_at_tree(Mutator *mutator, const Tree *tree, sf_box *box) {
    Random *random = &mutator->random;
    const Bsp *map = map_of(&mutator->assets);
    const float near = GENERATED_EXTENT >> random_below(random, 8);
    sf_box within =
        map ? tree_map_bounds(map) : (sf_box){{-near, -near, -near}, {near, near, near}};
    draw_box(mutator, &within, box);
    if (random_one_in(random, 4))
        return;
    sf_node nodes[TREE_MAX_NODES];
    if (!map)
        tree_build(tree, nodes);
    // One of the planes on the way down to a corner, which the box is likely still to meet.
    sf_plane chosen = {0};
    for (int32_t number = 0, met = 1; number >= 0; met++) {
        sf_node node = map ? tree_map_node(map, number) : nodes[number];
        if (random_one_in(random, met))
            chosen = node.plane;
        float distance = corner_distance(random, &node.plane, box, random_one_in(random, 2));
        number = node.children[distance < node.plane.distance];
    }
    aim_box_at_plane(mutator, &chosen, box);
}

void aim_box_at_slabs(Mutator *mutator, const Tree *tree, sf_box *box) {
    Random *random = &mutator->random;
    int32_t first = random_one_in(random, 2) ? 0 : (int32_t)random_below(random, tree->slabs);
    box->mins[0] = aim_near_float(mutator, tree_slab_start(tree, first));
    if (random_one_in(random, 2))
        box->maxs[0] = aim_near_float(
            mutator, tree_slab_start(tree, first + (int32_t)random_below(
                                                       random, 1U << random_below(random, 12))));
}

// Parallel planes, a unit apart: a long box meets every leaf, and a deep tree fills any list.
static void make_parallel(Random *random, Tree *tree) {
    int axis = (int)random_below(random, 3);
    bool descends = random_one_in(random, 2);
    for (int32_t i = 0; i < (int32_t)tree->nodes.count; i++) {
        Split *split = &tree->nodes.items[i];
        int32_t distance = i - (int32_t)tree->nodes.count / 2;
        split->place = descends ? i : 0;
        split->plane = (sf_plane){.distance = (float)(descends ? -distance : distance), axis};
        split->plane.normal[axis] = 1;
    }
}

// Then any box around the origin meets many leafs.
static void cross_at_origin(Tree *tree) {
    for (uint32_t i = 0; i < tree->nodes.count; i++)
        tree->nodes.items[i].plane.distance = 0;
}

// Few areas, so that they repeat, and any share of leafs without an area or a cluster.
static void relabel_leafs(Random *random, Tree *tree) {
    uint32_t area_odds = 1 + random_below(random, 4), lone_odds = 2U << random_below(random, 5);
    // In the second row, each would pass for -1 in a narrow or an inexact comparison.
    static const int32_t areas[][3] = {{0, 1, 2}, {-2, 0xff, 0xffff}};
    const int32_t *row = areas[random_one_in(random, 4)];
    for (int32_t i = 0; i < 2 * (int32_t)tree->nodes.count; i++) {
        Split *split = &tree->nodes.items[i / 2];
        *(i % 2 ? &split->back : &split->front) =
            (sf_leaf){random_one_in(random, lone_odds) ? -1 : i,
                      random_one_in(random, area_odds) ? row[random_below(random, 3)] : -1};
    }
}

void aim_tree(Mutator *mutator, Tree *tree) {
    Random *random = &mutator->random;
    uint32_t choice = random_below(random, 4);
    if (choice == 0)
        make_parallel(random, tree);
    if (choice == 1)
        cross_at_origin(tree);
    if (random_one_in(random, 2))
        relabel_leafs(random, tree);
    for (uint32_t i = 0; i < tree->nodes.count; i++)
        aim_usual_plane(&tree->nodes.items[i].plane);
}
