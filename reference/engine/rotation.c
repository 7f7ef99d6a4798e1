// SPDX-License-Identifier: MIT
// Between the world's axes and those of a turned model.
#include "trace_math.h"

#include <string.h>

typedef struct {
    float sin, cos;
} Angle;

static Angle angle_from_degrees(float degrees) {
    // Volatile, lest the compiler join the calls into sincosf(), which the executable does not use.
    volatile float radians = (float)(degrees * 0.017453292519943295);
    return (Angle){sinf(radians), cosf(radians)};
}

bool rotation_of_model(int32_t handle, const float angles[3], Rotation *rotation) {
    if (handle == SF_BOX_MODEL || !points_differ(angles, (const float[3]){0}))
        return false;
    Angle pitch = angle_from_degrees(angles[0]);
    Angle yaw = angle_from_degrees(angles[1]);
    Angle roll = angle_from_degrees(angles[2]);
    // Left is worked out as right and then negated, which decides the sign of a zero.
    float right_lean = pitch.sin * -roll.sin, up_lean = pitch.sin * roll.cos;
    *rotation = (Rotation){{
        {pitch.cos * yaw.cos, pitch.cos * yaw.sin, -pitch.sin},
        {-(right_lean * yaw.cos + yaw.sin * roll.cos), -(right_lean * yaw.sin - yaw.cos * roll.cos),
         roll.sin * pitch.cos},
        {up_lean * yaw.cos + yaw.sin * roll.sin, up_lean * yaw.sin - yaw.cos * roll.sin,
         roll.cos * pitch.cos},
    }};
    return true;
}

void rotate_to_model(const Rotation *rotation, float vector[3]) {
    float turned[3];
    for (int axis = 0; axis < 3; axis++)
        turned[axis] = dot(rotation->axes[axis], vector);
    memcpy(vector, turned, sizeof turned);
}

void rotate_to_world(const Rotation *rotation, float vector[3]) {
    Rotation inverse;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            inverse.axes[row][column] = rotation->axes[column][row];
    rotate_to_model(&inverse, vector);
}
