// A finding's picture for server-trace: the step's trace, against the world and each entity.
#include "packs/urt/map/picture.h"
#include "packs/urt/targets/server_trace.h"

// NULL in a loop's later passes, where the list does not say where the entities are.
static const ServerStep *nth_query(const ServerTraceCase *c, uint32_t index) {
    const Loop *loop = &c->game.loop;
    for (uint32_t i = 0; i < loop_total(loop, c->steps.count); i++) {
        LoopStep step = loop_step(loop, c->steps.count, i);
        if (c->steps.items[step.index].kind != SERVER_CHANGE && index-- == 0)
            return step.is_repeat ? NULL : &c->steps.items[step.index];
    }
    return NULL;
}

// Against the world.
static TraceQuery query_of_step(const ServerStep *step) {
    const ServerMove *move = &step->trace;
    bool is_trace = step->kind == SERVER_TRACE;
    TraceQuery query = {is_trace ? QUERY_TRANSFORMED_TRACE : QUERY_TRANSFORMED_CONTENTS,
                        .box = move->box, .null_box = move->null_box, .mask = move->mask,
                        .capsule = move->capsule};
    memcpy(query.start, is_trace ? move->start : step->contents.point, sizeof query.start);
    memcpy(query.end, move->end, sizeof query.end);
    return query;
}

static const GameEntity *entity_in(const GameCase *c, int32_t slot) {
    for (uint32_t i = c->entities.count; i-- > 0;) {
        const GameEntity *entity = &c->entities.items[i];
        if (slot >= entity->slot && slot <= entity->slot + entity->copies)
            return entity;
    }
    return NULL;
}

static const float *origin_before(const ServerTraceCase *c, const ServerStep *step, int32_t slot) {
    const GameCase *game = &c->game;
    while (step != c->steps.items) {
        const GameChange *change = &(--step)->change;
        if (step->kind == SERVER_CHANGE && change->action <= CHANGE_DRIFT &&
            game->entities.items[change->entity % game->entities.count].slot == slot)
            return change->origin;
    }
    return entity_in(game, slot)->origin;
}

static Body body_in(const ServerTraceCase *c, const ServerStep *step, int32_t slot,
                    const Geometry *geometry) {
    const GameEntity *entity = entity_in(&c->game, slot);
    TraceQuery query = query_of_step(step);
    memcpy(query.origin, origin_before(c, step, slot), sizeof query.origin);
    if (entity->brush_model) {
        query.model = entity->model;
        memcpy(query.angles, entity->angles, sizeof query.angles);
    } else {
        query.against = entity->flags & SF_FLAG_CAPSULE ? AGAINST_CAPSULE : AGAINST_BOX;
    }
    query.obstacle = entity->box;
    return body_of_query(geometry, &query, slot + entity->misnumbered);
}

void server_trace_draw(Picture *picture, const Divergence *divergence, uint32_t first_event) {
    const ServerTraceCase *c = divergence->input;
    TraceScene scene = {0};
    const ServerStep *step = nth_query(c, picture_find_query(divergence, first_event, &scene));
    if (!step)
        return;
    g_autoptr(GByteArray) file = map_damaged_file(divergence->input, divergence->assets, NULL);
    Geometry geometry = geometry_of(file->data, file->len);
    TraceQuery query = query_of_step(step);
    g_autofree Body *bodies = g_new(Body, 1 + SF_MAX_ENTITIES);
    bodies[scene.body_count++] = body_of_query(&geometry, &query, NOT_AN_ENTITY);
    for (int32_t slot = 0; slot < SF_MAX_ENTITIES; slot++)
        if (entity_in(&c->game, slot))
            bodies[scene.body_count++] = body_in(c, step, slot, &geometry);
    scene.query = &query;
    scene.bodies = bodies;
    trace_scene_draw(picture, &scene);
}
