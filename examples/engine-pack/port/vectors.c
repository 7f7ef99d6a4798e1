// The order of each sum and product is the x86-64 Linux server's, and so is what a NaN does to each
// comparison: that build has fast-math.
#include "../pack.h"

#include <math.h>
#include <stdint.h>

short ShortSwap(short number) {
    return __builtin_bswap16(number);
}

int Q_rand(int *seed) {
    return *seed = *seed * 69069U + 1;
}

float Q_rsqrt(float number) {
    union {
        float value;
        int32_t bits;
    } guess = {number};
    guess.bits = 0x5f3759dfU - (guess.bits >> 1);
    return (1.5F - guess.value * guess.value * 0.5F * number) * guess.value;
}

// Rounds towards zero, to one of 65,536 steps of a turn.
float AngleMod(float degrees) {
    double steps = degrees * (65536 / 360.0);
    return fabs(steps) < 0x1p31 ? (uint16_t)(int32_t)steps * (360.0 / 65536) : 0;
}

float VectorNormalize(vec3_t vector) {
    float length = sqrtf(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
    if (length > 0)
        for (int axis = 0; axis < 3; axis++)
            vector[axis] *= 1 / length;
    return length;
}

void VectorRotate(const vec3_t vector, const vec3_t matrix[3], vec3_t rotated) {
    for (int axis = 0; axis < 3; axis++) {
        const float *row = matrix[axis];
        rotated[axis] = vector[1] * row[1] + vector[2] * row[2] + vector[0] * row[0];
    }
}

void ClearBounds(vec3_t mins, vec3_t maxs) {
    for (int axis = 0; axis < 3; axis++) {
        mins[axis] = 99999;
        maxs[axis] = -99999;
    }
}

void AddPointToBounds(const vec3_t point, vec3_t mins, vec3_t maxs) {
    for (int axis = 0; axis < 3; axis++) {
        if (!(point[axis] >= mins[axis]))
            mins[axis] = point[axis];
        if (point[axis] > maxs[axis])
            maxs[axis] = point[axis];
    }
}

void SetPlaneSignbits(plane_t *plane) {
    plane->sign_bits = 0;
    for (int axis = 0; axis < 3; axis++)
        plane->sign_bits |= (plane->normal[axis] < 0) << axis;
}
