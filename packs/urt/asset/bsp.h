// The collision tree of a map (IBSP version 46), as the engine's loader leaves it.
#pragma once

#include "slicefuzz/error.h"

#include <stdint.h>

enum {
    BSP_MAX_BYTES = 256 << 20,
    BSP_MAX_PLANES = 1 << 20,
    BSP_MAX_NODES = 131072,
    BSP_MAX_LEAFS = 131072, // Cluster and area numbers are below it too.
    BSP_MAX_DEPTH = 1024,   // Nodes on the way to a leaf.
};

typedef struct {
    float normal[3], dist;
    uint8_t type;      // The first axis on which the normal is 1 or NaN, else 3.
    uint8_t sign_bits; // A bit for each axis on which the normal is negative or NaN.
} BspPlane;

typedef struct {
    int32_t plane;
    int32_t children[2]; // Front and back: a node, or -1 - leaf.
} BspNode;

typedef struct {
    int32_t cluster, area; // -1 for none.
} BspLeaf;

// Node 0 is the root. Every index is in range and no node has two parents, so a query meets each
// node at most once. The rest of the file is not checked, but each lump lies within it.
typedef struct {
    char *name;   // FILE or PAK.pk3:MEMBER.
    char *sha256; // Of the .bsp file, in hex.
    GBytes *file;
    BspPlane *planes;
    BspNode *nodes;
    BspLeaf *leafs;
    int32_t plane_count, node_count, leaf_count, model_count;
    int32_t cluster_count, area_count; // One more than the highest number in a leaf.
    int32_t depth;
    float mins[3], maxs[3]; // Model 0's, widened by one unit.
    void *derived;          // What its user has worked out from it, and keeps with it.
    GDestroyNotify free_derived;
} Bsp;

// If `source` is PAK.pk3, adds the source of each map in it.
bool bsp_list(const char *source, GPtrArray *maps, GError **error);

// Reads FILE.bsp, PAK.pk3 or PAK.pk3:NAME.
Bsp *bsp_open(const char *source, GError **error);
Bsp *bsp_parse(GBytes *file, const char *name, GError **error);
void bsp_close(Bsp *bsp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bsp, bsp_close)
