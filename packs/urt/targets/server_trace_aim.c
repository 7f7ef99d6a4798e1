// Mutations that put entities in the way of moves, in ties with each other, and at the very edge of
// a move's box.
#include "packs/urt/map/aim.h"
#include "packs/urt/map/draw.h"
#include "packs/urt/targets/server_trace.h"

#include <math.h>

enum { BODY = 0x2000000, CROWD_ODDS = 256, REACH = 96 };

static float within(Mutator *mutator, float low, float high) {
    return low + (high - low) * (float)random_below(&mutator->random, 17) / 16;
}

// None, or one of the case's entities.
static int32_t pick_number(Mutator *mutator, GameCase *c) {
    if (!c->entities.count || !random_one_in(&mutator->random, 3))
        return SF_NO_ENTITY;
    const GameEntity *entity = game_pick_entity(mutator, c);
    bool has_owner = entity->owner >= 0 && entity->owner < SF_MAX_ENTITIES;
    return has_owner && random_one_in(&mutator->random, 3) ? entity->owner : entity->slot;
}

// A capsule's handle is an error, which ends the case, unless the map has a model of that number.
static bool draw_is_capsule(Mutator *mutator, const GameCase *c) {
    bool has_model = map_counts(&c->base.map, &mutator->assets).models > SF_CAPSULE_MODEL;
    return random_one_in(&mutator->random, has_model ? 2 : 128);
}

static GameEntity *add_entity(Mutator *mutator, GameCase *c) {
    GameEntity *entity = game_add_entity(mutator, c);
    entity->contents = BODY | 1;
    entity->flags = draw_is_capsule(mutator, c) ? SF_FLAG_CAPSULE : 0;
    entity->owner = pick_number(mutator, c);
    return entity;
}

static ServerStep *add_step(Mutator *mutator, ServerTraceCase *c, ServerStepKind kind) {
    ServerStep *step = GAME_NEW_ITEM(mutator, c->steps);
    step->kind = kind;
    return step;
}

static ServerMove *add_move(Mutator *mutator, ServerTraceCase *c, const TraceQuery *query) {
    ServerMove *move = &add_step(mutator, c, SERVER_TRACE)->trace;
    *move = (ServerMove){.box = query->box,
                         query->null_box,
                         pick_number(mutator, &c->game),
                         query->mask,
                         query->capsule};
    memcpy(move->start, query->start, sizeof move->start);
    memcpy(move->end, query->end, sizeof move->end);
    return move;
}

static ServerPoint *add_point(Mutator *mutator, ServerTraceCase *c) {
    ServerPoint *at = &add_step(mutator, c, SERVER_CONTENTS)->contents;
    at->pass = pick_number(mutator, &c->game);
    return at;
}

// A query of box-trace's, with what it is aimed at as an entity.
static void add_aimed_query(Mutator *mutator, ServerTraceCase *c) {
    TraceQuery query;
    aim_traces(mutator, &c->game.base.map, &query, 1);
    if (query.against != AGAINST_MODEL || query.model) {
        GameEntity *entity = add_entity(mutator, &c->game);
        entity->brush_model = query.against == AGAINST_MODEL;
        entity->model = query.model;
        entity->flags = query.against == AGAINST_CAPSULE ? SF_FLAG_CAPSULE : 0;
        entity->box = query.obstacle;
        if (query.call == QUERY_TRANSFORMED_TRACE || query.call == QUERY_TRANSFORMED_CONTENTS) {
            memcpy(entity->origin, query.origin, sizeof entity->origin);
            memcpy(entity->angles, query.angles, sizeof entity->angles);
        }
        for (int axis = 0; axis < 3 && entity->brush_model; axis++) {
            float at = query.start[axis] - entity->origin[axis];
            entity->box.mins[axis] = at - REACH;
            entity->box.maxs[axis] = at + REACH;
        }
    }
    if (query.call <= QUERY_TRANSFORMED_TRACE)
        add_move(mutator, c, &query);
    else
        memcpy(add_point(mutator, c)->point, query.start, sizeof query.start);
}

// In the entity's box; or on a face, or on that of the padded box.
static void point_of(Mutator *mutator, const GameEntity *entity, float point[3]) {
    Random *random = &mutator->random;
    for (int axis = 0; axis < 3; axis++)
        point[axis] = within(mutator, entity->origin[axis] + entity->box.mins[axis],
                             entity->origin[axis] + entity->box.maxs[axis]);
    if (random_one_in(random, 2))
        return;
    uint32_t axis = random_below(random, 3);
    float padding = random_one_in(random, 2) ? GAME_BOX_PADDING : 0;
    point[axis] =
        aim_near_float(mutator, entity->origin[axis] + (random_one_in(random, 2)
                                                            ? entity->box.mins[axis] - padding
                                                            : entity->box.maxs[axis] + padding));
}

static ServerMove *add_move_at(Mutator *mutator, ServerTraceCase *c, const GameEntity *entity) {
    Random *random = &mutator->random;
    TraceQuery query = {.mask = random_one_in(random, 2) ? -1 : BODY,
                        .capsule = random_one_in(random, 4)};
    float through[3];
    point_of(mutator, entity, through);
    bool has_size = random_one_in(random, 2), starts_inside = random_one_in(random, 6);
    for (int axis = 0; axis < 3; axis++) {
        float way = random_one_in(random, 4) ? 0 : within(mutator, -REACH, REACH);
        query.start[axis] = through[axis] - (starts_inside ? 0 : way);
        query.end[axis] = through[axis] + way * within(mutator, 0, 1);
        query.box.mins[axis] = has_size ? within(mutator, -24, 0) : 0;
        query.box.maxs[axis] = has_size ? within(mutator, 0, 32) : 0;
    }
    return add_move(mutator, c, &query);
}

// A move meets both at the same fraction, so the order of the candidates decides. If it is longer
// on one side, it may be in another sector, and is no candidate for some moves.
static void add_twin(Mutator *mutator, GameCase *c) {
    Random *random = &mutator->random;
    GameEntity twin = *game_pick_entity(mutator, c), *entity = add_entity(mutator, c);
    twin.slot = entity->slot;
    twin.owner = entity->owner;
    twin.copies = twin.misnumbered = 0;
    *entity = twin;
    float *side = &entity->box.maxs[random_below(random, 3)];
    if (random_one_in(random, 2))
        *side = *side + (float)(4 << random_below(random, 8));
}

// The entity is linked where it just touches the move's box, or just does not, and then drifts into
// the move's way. So the trace shows that box.
static void add_edge_case(Mutator *mutator, ServerTraceCase *c) {
    Random *random = &mutator->random;
    GameEntity *entity = add_entity(mutator, &c->game);
    aim_point(mutator, &c->game.base.map, entity->origin);
    GameChange *drift = &add_step(mutator, c, SERVER_CHANGE)->change;
    *drift = (GameChange){CHANGE_DRIFT, (int32_t)(entity - c->game.entities.items)};
    memcpy(drift->origin, entity->origin, sizeof drift->origin);
    ServerMove *move = add_move_at(mutator, c, entity);
    uint32_t axis = random_below(random, 3);
    float *const sizes[] = {&move->start[axis], &move->end[axis], &move->box.mins[axis],
                            &move->box.maxs[axis]};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) // so that the order of a sum matters
        *sizes[i] = *sizes[i] + (float)random_below(random, 1000) / 1000;
    float start = move->start[axis], end = move->end[axis];
    bool is_above = random_one_in(random, 2);
    entity->origin[axis] = aim_near_float(
        mutator, is_above ? MAX(start, end) + move->box.maxs[axis] + 2 * GAME_BOX_PADDING
                          : MIN(start, end) + move->box.mins[axis] - 2 * GAME_BOX_PADDING);
    (is_above ? entity->box.mins : entity->box.maxs)[axis] = 0;
}

static void add_near_another(Mutator *mutator, GameCase *c) {
    float point[3];
    if (c->entities.count && !random_one_in(&mutator->random, 3))
        point_of(mutator, game_pick_entity(mutator, c), point);
    else
        aim_point(mutator, &c->base.map, point);
    memcpy(add_entity(mutator, c)->origin, point, sizeof point);
}

static void make_brush_model(Mutator *mutator, GameCase *c, GameEntity *entity) {
    Random *random = &mutator->random;
    entity->brush_model = 1;
    entity->model =
        (int32_t)random_below(random, map_counts(&c->base.map, &mutator->assets).models);
    for (int axis = 0; axis < 3; axis++)
        entity->angles[axis] = random_one_in(random, 2) ? 0 : within(mutator, -180, 180);
}

static void add_something(Mutator *mutator, ServerTraceCase *c) {
    GameCase *game = &c->game;
    uint32_t choice = random_below(&mutator->random, 16);
    if (choice < 3)
        add_aimed_query(mutator, c);
    else if (choice == 3)
        add_edge_case(mutator, c);
    else if (choice < 6 || !game->entities.count)
        add_near_another(mutator, game);
    else if (choice < 8)
        add_twin(mutator, game);
    else if (choice == 8)
        make_brush_model(mutator, game, game_pick_entity(mutator, game));
    else if (choice == 9)
        game_aim_change(mutator, game, &add_step(mutator, c, SERVER_CHANGE)->change);
    else if (choice < 12)
        point_of(mutator, game_pick_entity(mutator, game), add_point(mutator, c)->point);
    else
        add_move_at(mutator, c, game_pick_entity(mutator, game));
}

static void change_case(Mutator *mutator, ServerTraceCase *c) {
    Random *random = &mutator->random;
    uint32_t choice = random_below(random, 8), additions = 1;
    if (c->game.entities.count && random_one_in(random, CROWD_ODDS)) {
        game_make_crowd(mutator, &c->game);
        c->steps.count = 0;
        add_move_at(mutator, c, game_pick_entity(mutator, &c->game));
        point_of(mutator, game_pick_entity(mutator, &c->game), add_point(mutator, c)->point);
        return;
    }
    if (choice == 0) {
        aim_map(mutator, &c->game.base.map);
    } else if (choice < 3) { // a new game in the same map
        c->game.entities.count = c->steps.count = 0;
        additions = 4 + random_below(random, 12);
    }
    while (additions--)
        add_something(mutator, c);
}

void server_trace_aim(void *input, Mutator *mutator) {
    change_case(mutator, input);
    fit_floats(mutator, mutator->target->fields, input);
}
