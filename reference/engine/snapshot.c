// SPDX-License-Identifier: MIT
// Which entities a client is told of.
#include "server.h"

enum { MASK_BITS = 32 };

// sv.snapshot_counter, as it was when each entity was last added.
static int32_t added_in[SF_MAX_ENTITIES];

typedef struct {
    int32_t area, cluster;
} View;

static bool is_meant_for(const sf_game_entity *entity, int32_t client) {
    if (entity->flags & SF_FLAG_NO_CLIENT)
        return false;
    if (entity->flags &
        (entity->single_client == client ? SF_FLAG_NOT_SINGLE_CLIENT : SF_FLAG_SINGLE_CLIENT))
        return false;
    if (!(entity->flags & SF_FLAG_CLIENT_MASK))
        return true;
    if (client >= MASK_BITS)
        Com_Error(SF_ERROR_DROP, "SVF_CLIENTMASK: clientNum > 32\n");
    // Of a negative number, the shift takes the low bits.
    return (uint32_t)entity->single_client >> (uint32_t)client % MASK_BITS & 1;
}

// Past its slots, an entity counts as seen unless the fallback cluster is the first that is seen
// from the last slot's on. So it does if none is.
static bool sees_cluster_of(const View *view, const sf_link *link) {
    for (int32_t i = 0; i < link->cluster_count; i++)
        if (cluster_sees(view->cluster, link->clusters[i]))
            return true;
    if (!link->cluster_count || !link->last_cluster)
        return false;
    int32_t cluster = link->clusters[link->cluster_count - 1];
    while (cluster <= link->last_cluster && !cluster_sees(view->cluster, cluster))
        cluster++;
    return cluster != link->last_cluster;
}

static bool sees(const View *view, const sf_link *link) {
    return (CM_AreasConnected(view->area, link->area) ||
            CM_AreasConnected(view->area, link->area2)) &&
           sees_cluster_of(view, link);
}

// A distance that is NaN is in range.
static bool is_in_range(const sf_game_entity *portal, const float *origin) {
    float range = (float)portal->portal_range, square = 0;
    for (int axis = 0; axis < 3; axis++) {
        float apart = portal->state_origin[axis] - origin[axis];
        square += apart * apart;
    }
    return !portal->portal_range || !(square > range * range);
}

static void add(sf_visible_entities *visible, int32_t number) {
    added_in[number] = sv.snapshot_counter;
    if (visible->count == SF_MAX_ENTITIES)
        return;
    if (visible->count < 0 || visible->count > SF_MAX_ENTITIES)
        undefined("runs off the list of visible entities");
    visible->numbers[visible->count++] = number;
}

static View look_from(const float *origin, sf_frame *frame) {
    int32_t leaf = CM_PointLeafnum(origin);
    int32_t area = CM_LeafArea(leaf);
    if (map.area_count > (int32_t)sizeof frame->area_bits * 8)
        undefined("runs off the frame's area bits");
    frame->area_byte_count = CM_WriteAreaBits(frame->area_bits, area);
    return (View){area, CM_LeafCluster(leaf)};
}

// A portal is added before it is looked through, so the recursion ends.
void SV_AddEntitiesVisibleFromPoint(const float *origin, sf_frame *frame,
                                    sf_visible_entities *visible, int32_t is_portal) {
    (void)is_portal;
    if (!sv.state)
        return;
    const View view = look_from(origin, frame);
    for (int32_t number = 0; number < game_table.count; number++) {
        sf_game_entity *entity = game_entity(number);
        if (!entity->linked)
            continue;
        if (entity->number != number) {
            Com_DPrintf("FIXING ENT->S.NUMBER!!!\n");
            entity->number = number;
        }
        if (!is_meant_for(entity, frame->client))
            continue;
        const sf_link *link = link_of(entity);
        bool is_broadcast = entity->flags & SF_FLAG_BROADCAST;
        if (added_in[number] == sv.snapshot_counter || !(is_broadcast || sees(&view, link)))
            continue;
        add(visible, number);
        if (!is_broadcast && entity->flags & SF_FLAG_PORTAL && is_in_range(entity, origin))
            SV_AddEntitiesVisibleFromPoint(entity->portal_origin, frame, visible, true);
    }
}
