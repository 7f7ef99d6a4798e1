#include "packs/urt/map/shapes.h"

sf_box draw_map_box(Random *random) {
    Vector centre = draw_whole_vector(random, 8) * 8, half = (draw_whole_vector(random, 3) + 4) * 8;
    if (random_one_in(random, 8))
        half[random_below(random, 3)] = draw_whole(random, 0, 2) / 2;
    if (random_one_in(random, 8))
        centre += draw_direction(random);
    sf_box box;
    vector_store(box.mins, centre - half);
    vector_store(box.maxs, centre + half);
    return box;
}

// A plane at an edge or corner, from just touching it to halving the box.
static IbspPlane draw_cut(Random *random, const sf_box *box, bool is_deep) {
    Vector mins = vector_of(box->mins), maxs = vector_of(box->maxs);
    Vector normal = draw_direction(random);
    if (random_one_in(random, 4)) // not of length 1, but all that is done with it is exact
        normal = vector_signs(normal) * (random_one_in(random, 2) ? 1.0F : 0.5F);
    float reach = vector_dot(normal, vector_signs(normal) * (maxs - mins) / 2);
    IbspPlane plane = {.distance = vector_dot(normal, (mins + maxs) / 2) +
                                   reach * draw_whole(random, is_deep ? 0 : 4, 8) / 8};
    vector_store(plane.normal, normal);
    return plane;
}

void draw_brush_shape(Random *random, PlanBrush *brush) {
    static const uint32_t most_planes[] = {0, 1, 3, 3, 9, PLAN_MAX_BRUSH_PLANES};
    brush->box = draw_map_box(random);
    brush->planes.count = random_below(random, DRAW_FROM(random, most_planes) + 1);
    for (uint32_t i = 0; i < brush->planes.count; i++)
        brush->planes.items[i] = i && random_one_in(random, 8) // which ties with every move
                                     ? brush->planes.items[random_below(random, i)]
                                     : draw_cut(random, &brush->box, i == 0);
}

void shift_brush(Random *random, PlanBrush *brush) {
    Vector mins = vector_of(brush->box.mins), maxs = vector_of(brush->box.maxs);
    Vector shift = (maxs - mins) * vector_on_axis(random_below(random, 3), 1) *
                   (draw_whole(random, -2, 2) / 2);
    if (random_one_in(random, 4))
        shift += draw_whole_vector(random, 1) / 8;
    vector_store(brush->box.mins, mins + shift);
    vector_store(brush->box.maxs, maxs + shift);
    for (uint32_t i = 0; i < brush->planes.count; i++)
        brush->planes.items[i].distance +=
            vector_dot(vector_of(brush->planes.items[i].normal), shift);
}

float draw_tolerance(Random *random) {
    static const float tolerances[] = {0, 0, 0.1F, 0.1F, 0.05F, 0.11F, 0.2F, 0.5F, 0.02F, 0.005F};
    float tolerance = DRAW_FROM(random, tolerances) * draw_sign(random);
    return random_one_in(random, 4) ? tolerance * 2 * draw_fraction(random) : tolerance;
}
