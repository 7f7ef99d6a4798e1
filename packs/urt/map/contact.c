#include "packs/urt/map/contact.h"

#include "packs/urt/map/draw.h"

#define EPSILON 0.125F // a trace stops this far from a plane

// Most often an eighth, which may be 0 or 1.
static float draw_share(Random *random) {
    return random_one_in(random, 4) ? draw_fraction(random) : draw_whole(random, 0, 8) / 8;
}

static float capsule_radius(Vector half) {
    return MIN(half[0], half[2]);
}

// From the mover's part that is furthest behind a plane to its centre.
static inline Vector standoff(const Mover *mover, Vector normal) {
    Vector signs = vector_signs(normal);
    if (!mover->is_capsule)
        return signs * mover->half;
    float radius = capsule_radius(mover->half);
    return normal * (radius / vector_dot(normal, normal)) +
           (Vector){0, 0, signs[2] * (mover->half[2] - radius)};
}

static Contact on_face(const Edge *edge, Vector point, const Mover *mover, Random *random) {
    Vector inward = edge->middle - point, normal = edge->normal;
    return (Contact){point + inward * draw_share(random) + standoff(mover, normal),
                     normal / vector_dot(normal, normal),
                     (edge->to - edge->from) * 0x1p-6F + inward * (draw_share(random) * 0x1p-5F)};
}

// The mover touches both planes. A move then enters both at once, enters one just as it leaves the
// other, or enters one while it keeps its distance from the other.
static Contact on_both_planes(const Edge *edge, Vector point, const Mover *mover, Random *random) {
    Vector normal = edge->normal, beside = edge->beside;
    float own = vector_dot(normal, normal), other = vector_dot(beside, beside);
    float shared = vector_dot(normal, beside), determinant = own * other - shared * shared;
    if (!(determinant > 0x1p-12F))
        return on_face(edge, point, mover, random);
    // Each of these opens one gap by a unit, and leaves the other.
    Vector first = (normal * other - beside * shared) / determinant;
    Vector second = (beside * own - normal * shared) / determinant;
    static const float pace[] = {1, 1, 1, -1, -1, 0, 0, 0.5F};
    float second_gap = vector_dot(standoff(mover, beside), beside);
    if (random_one_in(random, 2))
        second_gap += draw_close_gap(random);
    return (Contact){point + first * vector_dot(standoff(mover, normal), normal) +
                         second * second_gap,
                     first + second * DRAW_FROM(random, pace), (edge->to - edge->from) * 0x1p-6F};
}

// Where bounds and axial bevels decide: the mover's box has the point at a corner, an edge or
// a face.
static Contact on_corner(const Edge *edge, Vector point, const Mover *mover, Random *random) {
    Vector signs = vector_signs(point - edge->middle + edge->normal), aside = {0};
    for (uint32_t left = random_below(random, 3), axis = random_below(random, 3); left; left--) {
        axis = (axis + 1) % 3;
        signs[axis] = 0;
        aside[axis] = 1;
    }
    return (Contact){point + signs * mover->half, signs, aside};
}

// Where an edge of the mover's box crosses the edge: on a plane that holds both.
static Contact on_bevel(const Edge *edge, Vector point, const Mover *mover, Random *random) {
    Vector axis = vector_on_axis(random_below(random, 3), 1);
    Vector normal = vector_unit(vector_cross(edge->to - edge->from, axis));
    if (!(vector_dot(normal, normal) > 0))
        return on_corner(edge, point, mover, random);
    if (vector_dot(normal, edge->beside) < 0)
        normal = -normal;
    return (Contact){point + standoff(mover, normal) +
                         axis * mover->half * (2 * draw_share(random) - 1),
                     normal, axis};
}

Contact contact_at_edge(const Edge *edge, const Mover *mover, Random *random) {
    uint32_t choice = random_below(random, 11);
    if (choice < 2)
        return on_corner(edge, edge->from, mover, random);
    Vector point = vector_between(edge->from, edge->to, draw_share(random));
    return choice < 3   ? on_corner(edge, point, mover, random)
           : choice < 5 ? on_bevel(edge, point, mover, random)
           : choice < 8 ? on_face(edge, point, mover, random)
                        : on_both_planes(edge, point, mover, random);
}

static Vector draw_across(Vector normal, Random *random) {
    return vector_cross(normal, vector_on_axis(random_below(random, 3), 1));
}

Contact contact_at_capsule(const sf_box *bounds, const Mover *mover, Random *random) {
    Vector mins = vector_of(bounds->mins), maxs = vector_of(bounds->maxs);
    Vector normal = draw_direction(random);
    Mover still = {(maxs - mins) / 2, true};
    Vector at = (mins + maxs) / 2 + standoff(&still, normal) + standoff(mover, normal);
    if (normal[2] == 0) { // on the cylinder, up to its ends or those of the box around it
        float rise = still.half[2] + mover->half[2];
        if (random_one_in(random, 2))
            rise -= capsule_radius(still.half) + capsule_radius(mover->half);
        at[2] += rise * draw_whole(random, -2, 2) / 2;
    }
    return (Contact){at, normal, draw_across(normal, random)};
}

Contact contact_at_node(const IbspPlane *plane, Vector near, const Mover *mover, Random *random) {
    enum { OBLIQUE_REACH = 2048 }; // the engine's, for any box
    Vector normal = vector_of(plane->normal), out = normal / vector_dot(normal, normal);
    bool is_axial = normal[0] == 1 || normal[1] == 1 || normal[2] == 1;
    float reach = is_axial                          ? vector_dot(normal, mover->half)
                  : vector_length(mover->half) == 0 ? 0
                                                    : OBLIQUE_REACH;
    float side = draw_sign(random), height = vector_dot(normal, near) - plane->distance;
    return (Contact){near + out * (side * reach - height), out * side, draw_across(normal, random)};
}

float draw_close_gap(Random *random) {
    // The tree, patches' bounds and capsules have margins of a unit.
    static const float eighths[] = {0, 0, 0, 0, 1, 1, 1, 0.5F, -0.5F, -1, 2, -2, 4, 8, 8, 9, -8};
    return DRAW_FROM(random, eighths) * EPSILON;
}

static float draw_length(Random *random) {
    static const float scales[] = {1, 2, 4, 4, 8, 8, 16, 16, 16, 32, 32, 64, 64, 128, 256, 2048};
    return DRAW_FROM(random, scales) * (1 + draw_share(random));
}

// The gap at each end is a close one times `close`, plus a length times `far`.
typedef struct {
    float start_close, start_far, end_close, end_far;
    float slide; // a length along the surface, to either side of the contact
} MoveKind;

// clang-format off
static const MoveKind move_kinds[] = {
    {0, 1, 0, -1}, {0, 1, 0, -1}, {0, 1, 0, -1}, {0, 1, 0, -1},    // through
    {0, 1, 1, 0}, {0, 1, 1, 0}, {0, 1, 1, 0},                      // up to it
    {1, 0, 0, -1}, {1, 0, 0, -1},                                  // in from close by
    {1, 0, 0, 1},                                                  // away
    {1, 0, 1, 0},                                                  // a very short way
    {1, 0, 1, 0, 1}, {1, 0, 1, 0, 1},                              // grazing or parallel
    {0, -0.25F, 0, 1}, {0, -0.25F, 1, 0}, {0, -0.125F, 0, -0.25F}, // from inside
};
// clang-format on

Move draw_move(const Contact *contact, Random *random) {
    const MoveKind *kind = &DRAW_FROM(random, move_kinds);
    float start_gap = draw_close_gap(random), length = draw_length(random);
    float end_gap = random_one_in(random, 4) ? start_gap : draw_close_gap(random);
    start_gap = start_gap * kind->start_close + length * kind->start_far;
    end_gap = end_gap * kind->end_close + draw_length(random) * kind->end_far;
    static const float slants[] = {0, 0, 0, 0, 1, -1, 0.25F, -4};
    Vector way = contact->out + contact->aside * DRAW_FROM(random, slants);
    Vector slide = contact->aside * (length * kind->slide);
    return (Move){contact->at + way * start_gap - slide, contact->at + way * end_gap + slide};
}
