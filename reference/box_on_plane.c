// SPDX-License-Identifier: MIT
#include "local.h"

enum { AXIAL_TYPES = 3, SIGN_PATTERNS = 8 };
enum { FARTHEST, NEAREST }; // corners, along the normal

// The compiler ordered each of the sixteen sums its own way. This axis is added last.
static const uint8_t last_axis[SIGN_PATTERNS][2] = {{0, 0}, {0, 2}, {2, 1}, {2, 1},
                                                    {1, 2}, {1, 2}, {2, 0}, {0, 0}};

static float corner_distance(const sf_box *box, const sf_plane *plane, int corner) {
    if (plane->sign_bits >= SIGN_PATTERNS)
        return 0;
    float terms[3];
    for (int axis = 0; axis < 3; axis++) {
        bool takes_maxs = (plane->sign_bits >> axis & 1) == corner;
        terms[axis] = plane->normal[axis] * (takes_maxs ? box->maxs : box->mins)[axis];
    }
    int last = last_axis[plane->sign_bits][corner];
    return (terms[(last + 1) % 3] + terms[(last + 2) % 3]) + terms[last];
}

// Each test is written the way round that gives the engine's answer for NaN.
int32_t slicefuzz_box_on_plane(const sf_box *box, const sf_plane *plane) {
    if (plane->type < AXIAL_TYPES) {
        if (!(plane->distance > box->mins[plane->type]))
            return SF_FRONT;
        return plane->distance >= box->maxs[plane->type] ? SF_BACK : SF_FRONT | SF_BACK;
    }
    return (corner_distance(box, plane, FARTHEST) >= plane->distance ? SF_FRONT : 0) |
           (corner_distance(box, plane, NEAREST) >= plane->distance ? 0 : SF_BACK);
}
