// SPDX-License-Identifier: MIT
// Traces and contents, in the map and then among the linked entities.
#include "server.h"

#include <math.h>
#include <string.h>

enum { WORLD_ENTITY = SF_NO_ENTITY - 1 };

static const float zeros[3];

static int32_t area_entities(void *context, const float *mins, const float *maxs, int32_t *numbers,
                             int32_t capacity) {
    (void)context;
    return SV_AreaEntities(mins, maxs, numbers, capacity);
}

// The clip loop is done with an entity before it asks for the next, so `context` holds just one.
static const sf_entity *entity_at(void *context, int32_t number) {
    sf_entity *shape = context;
    *shape = shape_of(game_entity(number));
    return shape;
}

static int32_t inline_model(void *context, int32_t model) {
    (void)context;
    return CM_InlineModel(model);
}

static int32_t box_model(void *context, const float *mins, const float *maxs, int32_t capsule) {
    (void)context;
    return CM_TempBoxModel(mins, maxs, capsule);
}

static void trace_model(void *context, const sf_trace_request *request, sf_trace *result) {
    (void)context;
    CM_TransformedBoxTrace(result, request->start, request->end, request->mins, request->maxs,
                           request->hull, request->mask, request->origin, request->angles,
                           request->capsule);
}

// The executable pads the end before it adds the size, and the start after. With NaN, x counts as
// going forward, and y and z as going back.
static void surround(sf_move *move) {
    for (int axis = 0; axis < 3; axis++) {
        float start = move->start[axis], end = move->end[axis];
        float low = move->mins[axis], high = move->maxs[axis];
        bool goes_forward = axis == 0 ? !(start >= end) : end > start;
        move->box_mins[axis] = goes_forward ? (start + low) - 1 : (end - 1) + low;
        move->box_maxs[axis] = goes_forward ? (end + 1) + high : (start + high) + 1;
    }
}

// A fraction that is NaN counts as 1 for the entity, and then as 0.
void SV_Trace(sf_trace *result, const float *start, const float *mins, const float *maxs,
              const float *end, int32_t pass, int32_t mask, int32_t capsule) {
    sf_move move = {.pass = pass, .mask = mask, .capsule = capsule};
    memcpy(move.start, start, sizeof move.start);
    memcpy(move.end, end, sizeof move.end);
    memcpy(move.mins, mins ? mins : zeros, sizeof move.mins);
    memcpy(move.maxs, maxs ? maxs : zeros, sizeof move.maxs);
    CM_BoxTrace(result, move.start, move.end, move.mins, move.maxs, 0, mask, capsule);
    result->entity = islessgreater(result->fraction, 1) ? WORLD_ENTITY : SF_NO_ENTITY;
    if (!islessgreater(result->fraction, 0))
        return;
    surround(&move);
    sf_entity shape;
    const sf_clip_services services = {&shape,       area_entities, entity_at,
                                       inline_model, box_model,     trace_model};
    slicefuzz_clip_loop(&services, &move, result);
}

static int32_t contents_in(const sf_game_entity *entity, const float *point) {
    if (entity->brush_model)
        return CM_TransformedPointContents(point, CM_InlineModel(entity->model), entity->origin,
                                           entity->angles);
    bool is_capsule = entity->flags & SF_FLAG_CAPSULE;
    return CM_TransformedPointContents(
        point, CM_TempBoxModel(entity->mins, entity->maxs, is_capsule), entity->origin, zeros);
}

// Neither an entity's own contents nor its owner count here.
int32_t SV_PointContents(const float *point, int32_t pass) {
    int32_t contents = CM_PointContents(point, 0);
    int32_t numbers[SF_MAX_ENTITIES];
    int32_t count = SV_AreaEntities(point, point, numbers, SF_MAX_ENTITIES);
    for (int32_t i = 0; i < count; i++)
        if (numbers[i] != pass)
            contents |= contents_in(game_entity(numbers[i]), point);
    return contents;
}
