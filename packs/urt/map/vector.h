// Points and directions, with the compiler's arithmetic on all their parts at once.
#pragma once

#include "slicefuzz_port.h"

#include <math.h>

typedef float Vector __attribute__((vector_size(4 * sizeof(float)))); // the last part is unused

static inline Vector vector_of(const float parts[3]) {
    return (Vector){parts[0], parts[1], parts[2]};
}

static inline void vector_store(float parts[3], Vector vector) {
    for (int axis = 0; axis < 3; axis++)
        parts[axis] = vector[axis];
}

static inline Vector vector_on_axis(unsigned axis, float length) {
    static const Vector axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    return axes[axis % 3] * length + 0.0F; // which leaves no negative zero
}

static inline float vector_dot(Vector a, Vector b) {
    Vector products = a * b;
    return products[0] + products[1] + products[2];
}

static inline Vector vector_cross(Vector a, Vector b) {
    return (Vector){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                    a[0] * b[1] - a[1] * b[0]};
}

static inline float vector_length(Vector vector) {
    return sqrtf(vector_dot(vector, vector));
}

// One without a length stays as it is.
static inline Vector vector_unit(Vector vector) {
    float length = vector_length(vector);
    return length > 0 ? vector / length : vector;
}

static inline Vector vector_between(Vector from, Vector to, float fraction) {
    return from + (to - from) * fraction;
}

static inline Vector vector_along(const Vector axes[3], Vector parts) {
    return axes[0] * parts[0] + axes[1] * parts[1] + axes[2] * parts[2];
}

// That of its longest part.
static inline unsigned vector_main_axis(Vector vector) {
    unsigned axis = fabsf(vector[1]) > fabsf(vector[0]);
    return fabsf(vector[2]) > fabsf(vector[axis]) ? 2 : axis;
}

// -1, 0 or 1 for each part.
static inline Vector vector_signs(Vector vector) {
    return __builtin_convertvector((vector < 0) - (vector > 0), Vector);
}

static inline sf_box empty_box(void) {
    return (sf_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline void box_add_point(sf_box *box, Vector point) {
    for (int axis = 0; axis < 3; axis++) {
        box->mins[axis] = point[axis] < box->mins[axis] ? point[axis] : box->mins[axis];
        box->maxs[axis] = point[axis] > box->maxs[axis] ? point[axis] : box->maxs[axis];
    }
}
