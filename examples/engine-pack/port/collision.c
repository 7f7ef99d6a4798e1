// `cm` and the counter are left undefined, as are the supplied callees: slicefuzz provides them.
#include "../pack.h"

static float height_above(const plane_t *plane, const vec3_t point) {
    if (plane->axis < 3)
        return point[plane->axis] - plane->distance;
    const float *normal = plane->normal;
    return point[0] * normal[0] - plane->distance + point[1] * normal[1] + point[2] * normal[2];
}

int CM_PointLeafnum(const vec3_t point) {
    if (cm.node_count == 0)
        return 0;
    int child = 0;
    while (child >= 0) {
        const node_t *node = &cm.nodes[child];
        child = node->children[height_above(node->plane, point) >= 0 ? 0 : 1];
    }
    c_pointcontents += 1U; // wraps, as the original's does
    return ~child;
}

int CM_LeafArea(int leaf) {
    if (leaf < 0 || leaf >= cm.leaf_count)
        Com_Error(ERROR_DROP, "CM_LeafArea: bad number");
    return cm.leafs[leaf].area;
}

int enter_clip_loop(const clip_t *clip, int count, int *pass_owner) {
    int owner =
        clip->pass_entity == NO_ENTITY ? NO_ENTITY : SV_GentityNum(clip->pass_entity)->owner;
    *pass_owner = owner == NO_ENTITY ? -1 : owner;
    if (count <= 0 || clip->all_solid)
        return CLIP_NOTHING;
    return count % 2 ? CLIP_ODD_COUNT : CLIP_EVEN_COUNT;
}
