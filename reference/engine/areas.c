// SPDX-License-Identifier: MIT
// Areas, and the portals that join them.
#include "map.h"

#include <string.h>

enum { NO_GROUP = 0, AREA_BITS_SIZE = 64 }; // the size of the buffer that a case brings

static int32_t *portals_between(int32_t area, int32_t other_area) {
    return &map.open_portals[area * map.area_count + other_area];
}

// Portals open both ways, so the executable's error for an area in two groups is never raised.
static void spread_group(int32_t area, int32_t group) {
    map.area_groups[area] = group;
    for (int32_t other = 0; other < map.area_count; other++)
        if (*portals_between(area, other) > 0 && map.area_groups[other] == NO_GROUP)
            spread_group(other, group);
}

void group_areas(void) {
    for (int32_t area = 0; area < map.area_count; area++)
        map.area_groups[area] = NO_GROUP;
    for (int32_t area = 0; area < map.area_count; area++)
        if (map.area_groups[area] == NO_GROUP)
            spread_group(area, area + 1);
}

void CM_AdjustAreaPortalState(int32_t area, int32_t other_area, int32_t open) {
    if (area < 0 || other_area < 0)
        return;
    if (area >= map.area_count || other_area >= map.area_count)
        Com_Error(SF_ERROR_DROP, "CM_ChangeAreaPortalState: bad area number");
    *portals_between(area, other_area) += open ? 1 : -1;
    *portals_between(other_area, area) += open ? 1 : -1;
    if (*portals_between(area, other_area) < 0)
        Com_Error(SF_ERROR_DROP, "CM_AdjustAreaPortalState: negative reference count");
    group_areas();
}

static bool ignores_areas(void) {
    if (!map.no_areas)
        undefined("reads cm_noAreas before any map has registered it");
    return map.no_areas->integer != 0;
}

int32_t CM_AreasConnected(int32_t area, int32_t other_area) {
    if (ignores_areas())
        return true;
    if (area < 0 || other_area < 0)
        return false;
    if (area >= map.area_count || other_area >= map.area_count)
        Com_Error(SF_ERROR_DROP, "area >= cm.numAreas");
    return map.area_groups[area] == map.area_groups[other_area];
}

// It adds to the bits that are there.
int32_t CM_WriteAreaBits(uint8_t *bits, int32_t area) {
    int32_t size = (map.area_count + 7) >> 3;
    if (size < 0 || size > AREA_BITS_SIZE)
        undefined("runs off the buffer for area bits");
    if (ignores_areas() || area == -1) {
        memset(bits, 0xff, size);
        return size;
    }
    int32_t group = map.area_groups[checked(area, map.area_count)];
    for (int32_t other = 0; other < map.area_count; other++)
        if (map.area_groups[other] == group)
            bits[other / 8] |= 1 << other % 8;
    return size;
}
