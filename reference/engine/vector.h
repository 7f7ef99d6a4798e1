// SPDX-License-Identifier: MIT
// Vectors, with the executable's usual order of operations.
#pragma once

#include <math.h>

static inline float dot(const float a[3], const float b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void cross(const float a[3], const float b[3], float product[3]) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

// Returns the length that it had. If that is 0 or NaN, it becomes zeros.
static inline float normalize(float vector[3]) {
    float length = sqrtf(dot(vector, vector));
    for (int axis = 0; axis < 3; axis++)
        vector[axis] = length > 0 ? vector[axis] * (1 / length) : 0;
    return length;
}
