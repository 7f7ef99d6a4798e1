// SPDX-License-Identifier: MIT
#include "local.h"

enum { STATE_THAT_WARNS = 1 };

static void warn_of_third_area(const sf_console *console, int32_t number, const sf_link *link) {
    const sf_argument arguments[] = {{.integer = number},
                                     {.real = link->absmin[0]},
                                     {.real = link->absmin[1]},
                                     {.real = link->absmin[2]}};
    console->print(console->context, SF_DEVELOPER, "Object %i touching 3 areas at %f %f %f\n",
                   arguments);
}

// The first area keeps its slot, and the second slot holds the latest other one. Returns whether
// that displaced an area.
static bool note_area(sf_link *link, int32_t area) {
    if (area == ABSENT)
        return false;
    if (link->area == ABSENT || link->area == area) {
        link->area = area;
        return false;
    }
    bool displaces_another = link->area2 != ABSENT && link->area2 != area;
    link->area2 = area;
    return displaces_another;
}

// Returns whether the slots filled up, even if that took the last leaf. Duplicates stay.
static bool append_clusters(const sf_leaf_services *services, const int32_t *leafs, int32_t count,
                            sf_link *link) {
    for (int32_t i = 0; i < count; i++) {
        int32_t cluster = services->leaf_cluster(services->context, leafs[i]);
        if (cluster == ABSENT)
            continue;
        link->clusters[link->cluster_count++] = cluster;
        if (link->cluster_count == SF_MAX_LINK_CLUSTERS)
            return true;
    }
    return false;
}

bool link_to_leafs(const sf_console *console, const sf_leaf_services *services,
                   int32_t server_state, int32_t number, sf_link *link) {
    for (int axis = 0; axis < 3; axis++) {
        link->absmin[axis] -= 1;
        link->absmax[axis] += 1;
    }
    link->area = link->area2 = ABSENT;
    link->cluster_count = link->last_cluster = 0;

    int32_t leafs[SF_MAX_LINK_LEAFS], last_leaf;
    int32_t count = services->box_leafs(services->context, link->absmin, link->absmax, leafs,
                                        SF_MAX_LINK_LEAFS, &last_leaf);
    if (count == 0)
        return false;
    for (int32_t i = 0; i < count; i++)
        if (note_area(link, services->leaf_area(services->context, leafs[i])) &&
            server_state == STATE_THAT_WARNS)
            warn_of_third_area(console, number, link);
    if (append_clusters(services, leafs, count, link) || count < 0)
        link->last_cluster = services->leaf_cluster(services->context, last_leaf);
    link->link_count = (int32_t)((uint32_t)link->link_count + 1);
    link->linked = 1;
    return true;
}

void slicefuzz_leaf_metadata(const sf_console *console, const sf_leaf_services *services,
                             int32_t server_state, const sf_box_entity *entity, sf_link *link) {
    link->solid = 0;
    for (int axis = 0; axis < 3; axis++) {
        link->absmin[axis] = entity->origin[axis] + entity->mins[axis];
        link->absmax[axis] = entity->origin[axis] + entity->maxs[axis];
    }
    if (link_to_leafs(console, services, server_state, entity->number, link))
        link->sector = 0;
}
