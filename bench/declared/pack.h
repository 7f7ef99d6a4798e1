// Three of the built-in targets again, declared: to measure what a declaration costs.
#pragma once

#include <slicefuzz/pack.h>

typedef struct {
    float normal[3], distance;
    unsigned char type, sign_bits;
} plane_t;

// As box-on-plane.
SF_TARGET int BoxOnPlaneSide(const float mins[3], const float maxs[3], const plane_t *plane);

typedef struct {
    int cluster, area;
    SF_PADDING(16);
} leaf_t;

typedef struct {
    SF_PADDING(SF_BY_WIDTH(0x80, 0x60));
    int leaf_count SF_RANGE(2, 2);
    const leaf_t *leafs SF_COUNT(2);
} map_t;

SF_GLOBAL SF_FOR(CM_LeafArea, store) extern const map_t cm;
SF_SUPPLIED SF_FOR(CM_LeafArea) _Noreturn void Com_Error(int level, const char *format, ...);

// As leaf-access.
SF_TARGET int CM_LeafArea(int leaf SF_HINTS(0, 1));

typedef struct {
    int count SF_RANGE(0, 2), capacity SF_HINTS(0, 1, 2, 128), overflowed;
    int *slots SF_COUNT(132) SF_OUT;
    SF_PADDING(24);
    int last_leaf;
} list_t;

void CM_StoreLeafs(list_t *list, int child SF_RANGE(-2, -1));

// As leaf-store.
SF_SEQUENCE(128) SF_STEPS(CM_StoreLeafs) void store(list_t *list);
