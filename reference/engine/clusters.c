// SPDX-License-Identifier: MIT
// Which clusters can see which.
#include "map.h"

// Where a cluster's row starts. A number that is no cluster's gets the first row.
static int64_t row_start(int32_t cluster) {
    if (cluster < 0 || cluster >= map.cluster_count)
        return 0;
    return wrapped((int64_t)cluster * map.row_size);
}

static const uint8_t *visibility_at(int64_t start, int64_t size) {
    if (start < 0 || start + size > map.visibility_size)
        undefined("runs off the map's visibility data");
    return map.visibility + start;
}

// Its caller reads a bit for each cluster.
const uint8_t *CM_ClusterPVS(int32_t cluster) {
    return visibility_at(row_start(cluster), ((int64_t)map.cluster_count + 7) / 8);
}

bool cluster_sees(int32_t cluster, int32_t other) {
    return *visibility_at(row_start(cluster) + (other >> 3), 1) >> (other & 7) & 1;
}

int32_t SV_inPVS(const float *point, const float *other_point) {
    int32_t leaf = CM_PointLeafnum(point), cluster = CM_LeafCluster(leaf);
    int32_t other_leaf = CM_PointLeafnum(other_point);
    return cluster_sees(cluster, CM_LeafCluster(other_leaf)) &&
           CM_AreasConnected(CM_LeafArea(leaf), CM_LeafArea(other_leaf));
}
