// SPDX-License-Identifier: MIT
#include "local.h"

#include <string.h>

int32_t related_from_owner(int32_t owner) {
    return owner == SF_NO_ENTITY ? ABSENT : owner;
}

int32_t related_from_pass(const sf_clip_services *services, int32_t pass) {
    if (pass == SF_NO_ENTITY)
        return ABSENT;
    return related_from_owner(services->entity(services->context, pass)->owner);
}

static bool is_excluded(const sf_move *move, int32_t related, int32_t number,
                        const sf_entity *entity) {
    if (move->pass != SF_NO_ENTITY &&
        (number == move->pass || entity->owner == move->pass || entity->owner == related))
        return true;
    return (move->mask & entity->contents) == 0;
}

static void trace_entity(const sf_clip_services *services, const sf_move *move,
                         const sf_entity *entity, sf_trace *trace) {
    sf_trace_request request = {.mask = move->mask, .capsule = move->capsule};
    memcpy(request.start, move->start, sizeof request.start);
    memcpy(request.end, move->end, sizeof request.end);
    memcpy(request.mins, move->mins, sizeof request.mins);
    memcpy(request.maxs, move->maxs, sizeof request.maxs);
    memcpy(request.origin, entity->origin, sizeof request.origin);
    if (entity->brush_model) {
        request.hull = services->inline_model(services->context, entity->model);
        memcpy(request.angles, entity->angles, sizeof request.angles);
    } else {
        request.hull = services->box_model(services->context, entity->mins, entity->maxs,
                                           (entity->flags & SF_FLAG_CAPSULE) != 0);
    }
    services->trace(services->context, &request, trace);
}

static void merge(sf_trace *result, const sf_trace *trace, int32_t number) {
    if (trace->all_solid)
        result->all_solid = 1;
    else if (trace->start_solid)
        result->start_solid = 1;
    // Not `<`: 4.3.2 also takes the new trace when either fraction is NaN.
    if (trace->fraction >= result->fraction)
        return;
    int32_t earlier_start_solid = result->start_solid;
    *result = *trace;
    result->entity = number;
    result->start_solid |= earlier_start_solid;
}

void slicefuzz_clip_loop(const sf_clip_services *services, const sf_move *move, sf_trace *result) {
    int32_t numbers[SF_MAX_ENTITIES];
    int32_t count = services->area_entities(services->context, move->box_mins, move->box_maxs,
                                            numbers, SF_MAX_ENTITIES);
    int32_t related = related_from_pass(services, move->pass);
    for (int32_t i = 0; i < count && !result->all_solid; i++) {
        const sf_entity *entity = services->entity(services->context, numbers[i]);
        if (is_excluded(move, related, numbers[i], entity))
            continue;
        sf_trace trace;
        trace_entity(services, move, entity, &trace);
        merge(result, &trace, entity->number);
    }
}
