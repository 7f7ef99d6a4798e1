// The records of a map file (IBSP version 46), as they are stored.
#pragma once

#include <stdint.h>

#define IBSP_MAGIC "IBSP"
enum { IBSP_VERSION = 46 };

typedef enum {
    LUMP_ENTITIES,
    LUMP_SHADERS,
    LUMP_PLANES,
    LUMP_NODES,
    LUMP_LEAFS,
    LUMP_LEAF_SURFACES,
    LUMP_LEAF_BRUSHES,
    LUMP_MODELS,
    LUMP_BRUSHES,
    LUMP_SIDES,
    LUMP_VERTICES,
    LUMP_INDEXES,
    LUMP_FOGS,
    LUMP_SURFACES,
    LUMP_LIGHTMAPS,
    LUMP_LIGHT_GRID,
    LUMP_VISIBILITY,
    LUMP_COUNT
} Lump;

typedef struct {
    char magic[4];
    int32_t version;
    struct {
        uint32_t offset, size;
    } lumps[LUMP_COUNT];
} IbspHeader;

typedef struct {
    int32_t first, count;
} IbspRange;

typedef struct {
    char name[64];
    int32_t surface_flags, contents;
} IbspShader;

typedef struct {
    float normal[3], distance;
} IbspPlane;

typedef struct {
    int32_t plane, children[2]; // front and back: a node, or -1 - leaf
    int32_t bounds[6];
} IbspNode;

typedef struct {
    int32_t cluster, area;
    int32_t bounds[6];
    IbspRange surfaces, brushes; // of LUMP_LEAF_SURFACES and LUMP_LEAF_BRUSHES
} IbspLeaf;

typedef struct {
    float mins[3], maxs[3];
    IbspRange surfaces, brushes;
} IbspModel;

enum { AXIAL_SIDES = 6 }; // a brush's first: -x, +x, -y, +y, -z, +z

typedef struct {
    IbspRange sides;
    int32_t shader;
} IbspBrush;

typedef struct {
    int32_t plane, shader;
} IbspSide;

typedef struct {
    float point[3];
    uint32_t for_drawing[8];
} IbspVertex;

enum { SURFACE_BAD, SURFACE_PLANAR, SURFACE_PATCH, SURFACE_TRIANGLES, SURFACE_FLARE };
enum { IBSP_MAX_PATCH_SIDE = 129, IBSP_MAX_PATCH_POINTS = 1024 }; // that the engine loads

typedef struct {
    int32_t shader, fog, type;
    IbspRange vertices;
    uint32_t for_drawing[19];
    int32_t width, height; // of a patch, in control points
} IbspSurface;

// A row of bits for each cluster follows it.
typedef struct {
    int32_t cluster_count, row_size;
} IbspVisibility;

// Of a lump's records. It is 1 for those that have none, or that collision does not read.
static inline uint32_t lump_stride(Lump lump) {
    static const uint8_t strides[LUMP_COUNT] = {
        [LUMP_SHADERS] = sizeof(IbspShader),    [LUMP_PLANES] = sizeof(IbspPlane),
        [LUMP_NODES] = sizeof(IbspNode),        [LUMP_LEAFS] = sizeof(IbspLeaf),
        [LUMP_LEAF_SURFACES] = sizeof(int32_t), [LUMP_LEAF_BRUSHES] = sizeof(int32_t),
        [LUMP_MODELS] = sizeof(IbspModel),      [LUMP_BRUSHES] = sizeof(IbspBrush),
        [LUMP_SIDES] = sizeof(IbspSide),        [LUMP_VERTICES] = sizeof(IbspVertex),
        [LUMP_SURFACES] = sizeof(IbspSurface)};
    return strides[lump] ? strides[lump] : 1;
}
