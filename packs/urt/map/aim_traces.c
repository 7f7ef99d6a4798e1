// Traces that go where the engine's answer changes. Chance alone almost never does.
#include "packs/urt/map/aim.h"
#include "packs/urt/map/contact.h"
#include "packs/urt/map/draw.h"

static const sf_box player = {{-15, -15, -24}, {15, 15, 32}};

static void draw_box(Random *random, sf_box *box) {
    uint32_t choice = random_below(random, 8);
    if (choice < 2) {
        *box = player;
        return;
    }
    Vector half = {8, 8, 8}, centre = {0};
    half +=
        choice == 2 ? (Vector){1, 1, 1} * draw_whole(random, -7, 8) : draw_whole_vector(random, 8);
    if (choice == 3)
        half *= draw_fraction(random) * 4;
    if (choice == 4) // flat, or a line
        half *= vector_on_axis(random_below(random, 3), 1) + (Vector){0, 0, 1};
    if (random_one_in(random, 2))
        centre = draw_whole_vector(random, 16);
    vector_store(box->mins, centre - half);
    vector_store(box->maxs, centre + half);
}

static Mover draw_mover(Random *random, TraceQuery *query) {
    uint32_t choice = random_below(random, 32);
    if (choice < 3) {
        query->call = QUERY_CONTENTS;
        return (Mover){0};
    }
    if (choice >= 12)
        draw_box(random, &query->box);
    else if (choice == 3) // a point, but not at the start
        for (int axis = 0; axis < 3; axis++)
            query->box.mins[axis] = query->box.maxs[axis] = draw_whole(random, -4, 4);
    if (choice == 4 || choice == 12) {
        query->null_box = choice == 4 ? NULL_BOTH : NULL_MINS + (int32_t)random_below(random, 2);
        memset(query->null_box == NULL_MINS ? query->box.mins : query->box.maxs, 0,
               sizeof query->box.mins);
    }
    query->capsule = random_one_in(random, 4);
    return (Mover){(vector_of(query->box.maxs) - vector_of(query->box.mins)) / 2, query->capsule};
}

static int32_t draw_mask(Random *random, int32_t contents) {
    enum { SOLID = 1, PLAYER_CLIP = 0x10000, BODY = 0x2000000 };
    const int32_t masks[] = {-1,
                             -1,
                             -1,
                             -1,
                             -1,
                             -1,
                             contents,
                             contents,
                             contents,
                             contents,
                             contents,
                             contents,
                             contents & -(uint32_t)contents,
                             ~contents,
                             SOLID,
                             SOLID | PLAYER_CLIP | BODY};
    return DRAW_FROM(random, masks);
}

static Contact aim_at_solid(const Scene *scene, const Solid *solid, const Edge *edge,
                            const Mover *mover, Random *random) {
    Edge of_bounds;
    if (!edge || random_one_in(random, 16)) {
        of_bounds = draw_box_edge(&solid->bounds, random);
        edge = &of_bounds;
    }
    // A real tree is deep, and most of its planes are those of brushes anyway.
    if (solid->model || !random_one_in(random, scene->file ? 6 : 32))
        return contact_at_edge(edge, mover, random);
    Vector near = random_one_in(random, 2) ? edge->middle : edge->from;
    IbspPlane plane = scene_draw_plane_above(scene, near, random);
    return contact_at_node(&plane, near, mover, random);
}

// The capsule's handle is an error, which ends the case, unless a model has that number. That
// model's bounds, which the engine widens by a unit, are then the capsule's.
static Contact aim_at_obstacle(const Scene *scene, TraceQuery *query, Mover *mover,
                               Random *random) {
    draw_box(random, &query->obstacle);
    query->mask = draw_mask(random, 0x2000000);
    IbspModel model;
    if (!geometry_record(&scene->geometry, LUMP_MODELS, SF_CAPSULE_MODEL, &model) ||
        random_one_in(random, 8)) {
        query->against = AGAINST_BOX;
        Edge edge = draw_box_edge(&query->obstacle, random);
        return contact_at_edge(&edge, mover, random);
    }
    query->against = AGAINST_CAPSULE;
    query->capsule = mover->is_capsule = !random_one_in(random, 4);
    vector_store(query->obstacle.mins, vector_of(model.mins) - 1);
    vector_store(query->obstacle.maxs, vector_of(model.maxs) + 1);
    return contact_at_capsule(&query->obstacle, mover, random);
}

static float draw_angle(Random *random) {
    static const float angles[] = {0, 0, 0, 90, 180, -90, 45, 360};
    return random_one_in(random, 4) ? draw_fraction(random) * 360 : DRAW_FROM(random, angles);
}

// Places the model, and takes the move from its axes to the world's.
static void transform(Random *random, TraceQuery *query, Move *move) {
    query->call = query->call == QUERY_TRACE ? QUERY_TRANSFORMED_TRACE : QUERY_TRANSFORMED_CONTENTS;
    if (random_one_in(random, 2)) {
        for (int axis = 0; axis < 3; axis++)
            query->angles[axis] = draw_angle(random);
        if (query->against != AGAINST_BOX) { // which ignores them
            Vector axes[3];
            geometry_axes(query->angles, axes);
            *move = (Move){vector_along(axes, move->start), vector_along(axes, move->end)};
        }
    }
    Vector origin = draw_whole_vector(random, 64);
    if (random_one_in(random, 4))
        origin *= draw_fraction(random);
    vector_store(query->origin, origin);
    *move = (Move){move->start + origin, move->end + origin};
}

static void set_move(Random *random, TraceQuery *query, Move move, Vector out, bool rests) {
    Vector centre = (vector_of(query->box.mins) + vector_of(query->box.maxs)) / 2;
    vector_store(query->start, move.start - centre);
    vector_store(query->end, move.end - centre);
    if (random_one_in(random, 4)) { // one float to either side
        float *end = rests || random_one_in(random, 2) ? query->start : query->end;
        end += vector_main_axis(out);
        *end = float_beyond(*end, (int32_t)draw_sign(random));
    }
    if (rests)
        memcpy(query->end, query->start, sizeof query->end);
}

// What the next query is aimed at. It is drawn early, since a real map's edges are seldom in the
// cache.
typedef struct {
    const Solid *solid;
    const Edge *edge;
} Goal;

static Goal draw_goal(Scene *scene, const Solid *solid, Random *random) {
    if (!solid || random_one_in(random, scene->file ? 2 : 8))
        solid = scene_draw_solid(scene, random);
    if (!solid || !solid->edge_count)
        return (Goal){solid};
    const Edge *edge = &solid->edges[random_below(random, solid->edge_count)];
    __builtin_prefetch(&edge->from);
    __builtin_prefetch(&edge->beside);
    return (Goal){solid, edge};
}

static void aim_trace(const Scene *scene, Goal goal, TraceQuery *query, Random *random) {
    *query = (TraceQuery){0};
    Mover mover = draw_mover(random, query);
    bool has_capsule = scene->geometry.counts[LUMP_MODELS] > SF_CAPSULE_MODEL;
    Contact contact;
    if (!goal.solid || random_one_in(random, !scene->file ? 32 : has_capsule ? 2 : 12)) {
        contact = aim_at_obstacle(scene, query, &mover, random);
    } else {
        query->model = goal.solid->model;
        query->mask = draw_mask(random, goal.solid->contents);
        contact = aim_at_solid(scene, goal.solid, goal.edge, &mover, random);
    }
    Move move = draw_move(&contact, random);
    bool rests = query->call == QUERY_CONTENTS || random_one_in(random, 6);
    if (rests && !random_one_in(random, 4))
        move.start = contact.at + contact.out * draw_close_gap(random);
    if (random_one_in(random, query->model || query->against != AGAINST_MODEL ? 2 : 16))
        transform(random, query, &move);
    set_move(random, query, move, contact.out, rests);
}

void aim_traces(Mutator *mutator, const MapPlan *plan, TraceQuery *queries, uint32_t count) {
    if (!count)
        return;
    g_autoptr(Scene) scene = scene_open(mutator, plan);
    Random *random = &mutator->random;
    Goal next = draw_goal(scene, NULL, random);
    for (TraceQuery *query = queries; query < queries + count; query++) {
        Goal goal = next;
        next = draw_goal(scene, goal.solid, random);
        aim_trace(scene, goal, query, random);
        // Only these two, and a capsule's bounds, rest on the map's numbers.
        if (mutator->floats == FLOATS_EXACT || query->against == AGAINST_CAPSULE ||
            !isfinite(vector_dot(vector_of(query->start), vector_of(query->end))))
            fit_floats(mutator, trace_query_fields, query);
    }
}
