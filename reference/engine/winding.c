// SPDX-License-Identifier: MIT
#include "winding.h"

#include "patch_plane.h"
#include "vector.h"

#include <string.h>

Winding winding_on_plane(const PatchPlane *plane) {
    const float *normal = plane->normal;
    bool is_level = fabsf(normal[2]) > fabsf(normal[0]) && fabsf(normal[2]) > fabsf(normal[1]);
    float up[3] = {is_level, 0, !is_level}, right[3];
    float along_normal = dot(up, normal);
    for (int axis = 0; axis < 3; axis++)
        up[axis] += normal[axis] * -along_normal;
    normalize(up);
    cross(up, normal, right);

    Winding winding = {.count = 4};
    for (int axis = 0; axis < 3; axis++) {
        float centre = normal[axis] * plane->distance;
        float width = right[axis] * WORLD_EXTENT, height = up[axis] * WORLD_EXTENT;
        winding.points[0][axis] = centre - width + height;
        winding.points[1][axis] = centre + width + height;
        winding.points[2][axis] = centre + width - height;
        winding.points[3][axis] = centre - width - height;
    }
    return winding;
}

typedef enum { BACK = -1, ON, FRONT } Side;

typedef struct {
    float height;
    Side side;
} Place;

// The sum is in the executable's order, and NaN is behind.
static Place place_of(const float point[3], const PatchPlane *plane) {
    const float *normal = plane->normal, thickness = 0.1F;
    float height =
        normal[0] * point[0] - plane->distance + normal[1] * point[1] + normal[2] * point[2];
    return (Place){height, height > thickness ? FRONT : height >= -thickness ? ON : BACK};
}

static float *new_point(Winding *winding, int32_t capacity) {
    if (winding->count == capacity)
        undefined("runs off a facet's polygon");
    return winding->points[winding->count++];
}

// On a plane across an axis, that coordinate is exact.
static void split_edge(const float from[3], const float to[3], float fraction,
                       const PatchPlane *plane, float point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (plane->normal[axis] == 1)
            point[axis] = plane->distance;
        else if (plane->normal[axis] == -1)
            point[axis] = -plane->distance;
        else
            point[axis] = from[axis] + (to[axis] - from[axis]) * fraction;
    }
}

void winding_cut(Winding *winding, const PatchPlane *plane) {
    const Winding whole = *winding;
    int32_t capacity = whole.count + WINDING_POINTS_PER_CUT;
    bool has_front = false;
    winding->count = 0;
    for (int32_t i = 0; i < whole.count; i++) {
        const float *from = whole.points[i], *to = whole.points[(i + 1) % whole.count];
        Place here = place_of(from, plane), next = place_of(to, plane);
        has_front |= here.side == FRONT;
        if (here.side != BACK)
            memcpy(new_point(winding, capacity), from, sizeof whole.points[i]);
        if (here.side * next.side < 0)
            split_edge(from, to, here.height / (here.height - next.height), plane,
                       new_point(winding, capacity));
    }
    if (!has_front)
        winding->count = 0;
}

sf_box winding_bounds(const Winding *winding) {
    sf_box bounds;
    for (int axis = 0; axis < 3; axis++) {
        float least = WORLD_EXTENT, most = -WORLD_EXTENT;
        for (int32_t i = 0; i < winding->count; i++) {
            float value = winding->points[i][axis];
            if (!(value >= least)) // a NaN is the least, until the next point
                least = value;
            if (value > most)
                most = value;
        }
        bounds.mins[axis] = least;
        bounds.maxs[axis] = most;
    }
    return bounds;
}
