#include "pack.h"

#include "slicefuzz_port.h"

#include <string.h>

int BoxOnPlaneSide(const float mins[3], const float maxs[3], const plane_t *plane) {
    sf_box box;
    sf_plane own = {
        .distance = plane->distance, .type = plane->type, .sign_bits = plane->sign_bits};
    memcpy(box.mins, mins, sizeof box.mins);
    memcpy(box.maxs, maxs, sizeof box.maxs);
    memcpy(own.normal, plane->normal, sizeof own.normal);
    return slicefuzz_box_on_plane(&box, &own);
}

int CM_LeafArea(int leaf) {
    if (leaf < 0 || leaf >= cm.leaf_count)
        Com_Error(SF_ERROR_DROP, "CM_LeafArea: bad number");
    return cm.leafs[leaf].area;
}

void CM_StoreLeafs(list_t *list, int child) {
    if (cm.leafs[~child].cluster != -1)
        list->last_leaf = ~child;
    if (list->count < list->capacity)
        list->slots[list->count++] = ~child;
    else
        list->overflowed = 1;
}
