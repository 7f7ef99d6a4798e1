#include "packs/urt/map/picture.h"

static GPtrArray *list_query_events(const Observation *seen, uint32_t first_event) {
    GPtrArray *events = g_ptr_array_new();
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event))
        if (event_type(event) - first_event < TRACE_EVENT_COUNT)
            g_ptr_array_add(events, (void *)event);
    return events;
}

// Where the difference is no result, it is the query at which one side has given up, if any.
uint32_t picture_find_query(const Divergence *divergence, uint32_t first_event, TraceScene *scene) {
    g_autoptr(GPtrArray) left = list_query_events(divergence->seen[0], first_event);
    g_autoptr(GPtrArray) right = list_query_events(divergence->seen[1], first_event);
    unsigned index;
    if (!g_ptr_array_find(left, divergence->events[0], &index) &&
        !g_ptr_array_find(right, divergence->events[1], &index))
        index = left->len == right->len ? UINT32_MAX : MIN(left->len, right->len);
    scene->names = divergence->names;
    scene->results[0] = index < left->len ? (const uint32_t *)left->pdata[index] + 1 : NULL;
    scene->results[1] = index < right->len ? (const uint32_t *)right->pdata[index] + 1 : NULL;
    return index;
}

void picture_of_queries(Picture *picture, const Divergence *divergence, const MapDamage *damage,
                        const TraceQuery *queries, uint32_t count, const Loop *loop,
                        uint32_t first_event) {
    Body body;
    TraceScene scene = {.bodies = &body, .body_count = 1};
    uint32_t index =
        loop_step(loop, count, picture_find_query(divergence, first_event, &scene)).index;
    if (index >= count)
        return;
    g_autoptr(GByteArray) file = map_damaged_file(divergence->input, divergence->assets, damage);
    Geometry geometry = geometry_of(file->data, file->len);
    scene.query = &queries[index];
    body = body_of_query(&geometry, scene.query, NOT_AN_ENTITY);
    trace_scene_draw(picture, &scene);
}
