// SPDX-License-Identifier: MIT
// The loaded map, and the queries that only look something up in it.
#include "map.h"

#include <stdio.h>
#include <string.h>

enum { MODEL_HANDLES = 256 };
enum { HUNK_LIMIT = 64 << 20, HUNK_BLOCK_OVERHEAD = 64, HUNK_HIGH = 0 };

Map map;

void undefined(const char *what) {
    char reason[128];
    snprintf(reason, sizeof reason, "the original %s", what);
    sf_decline(reason);
    Com_Error(SF_ERROR_DROP, "%s", reason);
}

void *hunk_allocate(int32_t size) {
    static int64_t used; // by all loads, as nothing is given back
    used += (int64_t)size + HUNK_BLOCK_OVERHEAD;
    if (size < 0 || used > HUNK_LIMIT)
        undefined("asks its hunk for a negative size, or for more than 64 MiB");
    return Hunk_Alloc(size, HUNK_HIGH);
}

int32_t CM_NumClusters(void) {
    return map.cluster_count;
}

int32_t CM_NumInlineModels(void) {
    return map.model_count;
}

const char *CM_EntityString(void) {
    return map.entities;
}

int32_t CM_InlineModel(int32_t number) {
    if (number < 0 || number >= map.model_count)
        Com_Error(SF_ERROR_DROP, "CM_InlineModel: bad number");
    return number;
}

const Model *model_of(int32_t handle) {
    if (handle >= 0 && handle < map.model_count)
        return &map.models[handle];
    if (handle == SF_BOX_MODEL)
        return NULL;
    if (handle >= 0 && handle < MODEL_HANDLES)
        Com_Error(SF_ERROR_DROP, "CM_ClipHandleToModel: bad handle %i < %i < %i", map.model_count,
                  handle, MODEL_HANDLES);
    Com_Error(SF_ERROR_DROP, "CM_ClipHandleToModel: bad handle %i",
              handle < 0 ? handle : wrapped((int64_t)handle + MODEL_HANDLES));
}

void CM_ModelBounds(int32_t model, float *mins, float *maxs) {
    const Model *found = model_of(model);
    const sf_box *bounds = found ? &found->bounds : temporary_model_bounds();
    memcpy(mins, bounds->mins, sizeof bounds->mins);
    memcpy(maxs, bounds->maxs, sizeof bounds->maxs);
}

int32_t CM_LeafArea(int32_t leaf) {
    if (leaf < 0 || leaf >= map.leaf_count)
        Com_Error(SF_ERROR_DROP, "CM_LeafArea: bad number");
    return map.leafs[leaf].area;
}

int32_t CM_LeafCluster(int32_t leaf) {
    if (leaf < 0 || leaf >= map.leaf_count)
        Com_Error(SF_ERROR_DROP, "CM_LeafCluster: bad number");
    return map.leafs[leaf].cluster;
}
