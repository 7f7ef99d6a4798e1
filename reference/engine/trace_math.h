// SPDX-License-Identifier: MIT
// The sums and comparisons that traces share, each in the executable's order.
#pragma once

#include "map.h"
#include "vector.h"

#pragma GCC visibility push(hidden)

// How far short of a surface a trace stops. It is a double wherever the executable uses it.
#define CLIP_MARGIN 0.125

// As minss: `b` if the two are equal or either is NaN.
static inline float lesser(float a, float b) {
    return a < b ? a : b;
}

// The executable's test of equality holds for NaN too.
static inline bool differ(float a, float b) {
    return islessgreater(a, b);
}

static inline bool points_differ(const float a[3], const float b[3]) {
    return differ(a[0], b[0]) || differ(a[1], b[1]) || differ(a[2], b[2]);
}

// As dot(), with x added last.
static inline float dot_yzx(const float a[3], const float b[3]) {
    return a[1] * b[1] + a[2] * b[2] + a[0] * b[0];
}

// How far the point is in front of the plane, where the distance is taken off the first product.
static inline float height_over(const sf_plane *plane, const float point[3]) {
    const float *normal = plane->normal;
    return normal[0] * point[0] - plane->distance + normal[1] * point[1] + normal[2] * point[2];
}

static inline void point_between(const float from[3], const float to[3], float fraction,
                                 float point[3]) {
    for (int axis = 0; axis < 3; axis++)
        point[axis] = (to[axis] - from[axis]) * fraction + from[axis];
}

// Whether the first box comes within the margin of the second. NaN fails only the first test.
static inline bool comes_near(const float mins[3], const float maxs[3], const sf_box *box) {
    for (int axis = 0; axis < 3; axis++)
        if (!(maxs[axis] >= box->mins[axis] - CLIP_MARGIN) ||
            mins[axis] > box->maxs[axis] + CLIP_MARGIN)
            return false;
    return true;
}

// A model's forward, left and up, in the world.
typedef struct {
    float axes[3][3];
} Rotation;

// Returns false, and leaves `rotation` unset, if the model is not turned. A box never is.
bool rotation_of_model(int32_t handle, const float angles[3], Rotation *rotation);
void rotate_to_model(const Rotation *rotation, float vector[3]);
void rotate_to_world(const Rotation *rotation, float vector[3]);

#pragma GCC visibility pop
