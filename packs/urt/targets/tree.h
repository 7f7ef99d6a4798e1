// The collision tree of a case: generated from a list of splits, or a map that the case names.
#pragma once

#include "packs/urt/asset/map_name.h"
#include "packs/urt/sides.h"

enum { TREE_MAX_NODES = 1024, TREE_MAX_LEAFS = 2 * TREE_MAX_NODES };

// With the slabs, the leafs come to the engine's limit.
enum { TREE_MAX_SLABS = 0x20000 - TREE_MAX_LEAFS };

// A node that takes the place of a leaf of the tree so far, so any list of them is a tree.
typedef struct {
    int32_t place; // which leaf, counted back: 0 is the front of the node before, and it wraps
    sf_plane plane;
    sf_leaf front, back; // of node n: leafs 2n and 2n + 1, unless later nodes take their places
} Split;

// The first member of a case.
typedef struct {
    MapName map; // or empty for the tree of `nodes`
    LIST(Split, TREE_MAX_NODES) nodes;
    // So many nodes and leafs come before those. They slice the space behind x = -1024, and `nodes`
    // has the rest. A case has this field among its last.
    int32_t slabs;
} Tree;

#define TREE_SLABS_FIELD                                                                           \
    { SCALAR(Tree, slabs, INTEGER), .max = TREE_MAX_SLABS, .is_scale = true }

extern const Field box_fields[], plane_fields[], tree_fields[];

// For a Target whose case starts with a Tree.
const char *tree_constrain(void *input);
void tree_bind(void *input, const Assets *assets);
char *tree_lacks(const void *input, const Assets *assets);

// The map that the case runs on, or NULL if it has none or names another.
const Bsp *tree_map(const Tree *tree, const Assets *assets);
sf_node tree_map_node(const Bsp *map, int32_t number);
sf_box tree_map_bounds(const Bsp *map);
void tree_build(const Tree *tree, sf_node *nodes); // without the slabs
float tree_slab_start(const Tree *tree, int32_t slab);

// The most leafs that one query can meet.
uint32_t tree_reach(const Tree *tree, const Assets *assets);

// ---- The sides ----

enum { BLOCKS_PER_ITEM = 32 }; // of the budget, for each node or entity that a call can meet

typedef struct {
    Record planes, nodes, leafs;
    uint32_t node_count, leaf_count;
} GuestTree;

typedef struct {
    Record cm;
    GuestTree generated, large, map;
    sf_node nodes[TREE_MAX_NODES];
    sf_leaf leafs[TREE_MAX_LEAFS];
} GuestTrees;

// Also gives the original a budget for one walk of a map, or of a tree with no slabs.
void trees_prepare(GuestTrees *trees, Original *original);

// Both end the case as inconclusive, and return false, if it names a map that is not there.
bool trees_put(GuestTrees *trees, Original *original, const Tree *tree);
bool tree_for_port(PortSide *side, const Tree *tree, sf_tree *view);

// ---- Aiming the mutator ----

float aim_float(Mutator *mutator, float value);      // as --floats allows
float aim_near_float(Mutator *mutator, float value); // likewise: it, or a neighbour

// Gives a plane the type and sign bits that go with its normal.
void aim_usual_plane(sf_plane *plane);
// Moves the plane to a corner of the box, or next to it.
void aim_plane_at_box(Mutator *mutator, sf_plane *plane, const sf_box *box);
// Reshapes a generated tree.
void aim_tree(Mutator *mutator, Tree *tree);
// Stretches a box over some of the tree's slabs, or moves it among them.
void aim_box_at_slabs(Mutator *mutator, const Tree *tree, sf_box *box);
// Picks a new box, which most often has a corner on one of the tree's planes.
void aim_box_at_tree(Mutator *mutator, const Tree *tree, sf_box *box);
