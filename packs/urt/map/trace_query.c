#include "packs/urt/map/trace_query.h"

#include "packs/urt/map/side.h"
#include "packs/urt/targets/tree.h"

const Field trace_query_fields[] = {
    {SCALAR(TraceQuery, call, INTEGER),
     NAMES("trace", "transformed-trace", "contents", "transformed-contents"),
     HINTS(QUERY_TRACE, QUERY_TRACE, QUERY_TRANSFORMED_TRACE)},
    {ARRAY(TraceQuery, start, FLOAT)},
    {ARRAY(TraceQuery, end, FLOAT)},
    {SCALAR(TraceQuery, box, RECORD), .members = box_fields},
    {SCALAR(TraceQuery, null_box, INTEGER), NAMES("neither", "mins", "maxs", "both"),
     HINTS(NULL_NEITHER)},
    {SCALAR(TraceQuery, mask, WORD), HINTS(-1, -1, 1, 2, 0x2000000, 0)},
    {SCALAR(TraceQuery, capsule, INTEGER), HINTS(0, 0, 1, 0x100)},
    {SCALAR(TraceQuery, against, INTEGER), NAMES("model", "box", "capsule"), HINTS(AGAINST_MODEL)},
    {SCALAR(TraceQuery, model, INTEGER), .rarely_set = true,
     HINTS(0, 0, 1, 1, 2, -1, SF_CAPSULE_MODEL, SF_BOX_MODEL, SF_BOX_MODEL + 1)},
    {SCALAR(TraceQuery, obstacle, RECORD), .members = box_fields},
    {ARRAY(TraceQuery, origin, FLOAT)},
    {ARRAY(TraceQuery, angles, FLOAT)},
    {0},
};

const Field trace_result_fields[] = {
    {"all_solid", FIELD_INTEGER},
    {"start_solid", FIELD_INTEGER},
    {"fraction", FIELD_RESULT},
    {"end", FIELD_RESULT, .repeat = 3},
    {"plane_normal", FIELD_RESULT, .repeat = 3},
    {"plane_distance", FIELD_RESULT},
    {"plane_kind", FIELD_WORD},
    {"surface_flags", FIELD_WORD},
    {"contents", FIELD_WORD},
    {"entity", FIELD_INTEGER},
    {0},
};

static bool make_obstacle(MapSide *side, const TraceQuery *query, uint32_t capsule) {
    return MAP_CALL(side, CM_TempBoxModel, map_side_address(side, query->obstacle.mins),
                    map_side_address(side, query->obstacle.maxs), capsule);
}

// A temporary model is made for each query that can meet one, so that none rests on an earlier
// case's. A capsule has only bounds of its own, and the planes of the last box.
static bool choose_model(MapSide *side, const TraceQuery *query, uint32_t *model) {
    *model = query->model;
    if (G_LIKELY(query->against == AGAINST_MODEL && query->model != SF_BOX_MODEL &&
                 query->model != SF_CAPSULE_MODEL))
        return true;
    if (!make_obstacle(side, query, false) ||
        (query->against == AGAINST_CAPSULE && !make_obstacle(side, query, true)))
        return false;
    *model = query->against == AGAINST_MODEL ? *model : (uint32_t)side->result;
    return true;
}

static bool trace(MapSide *side, const TraceQuery *query, uint32_t model, Record result) {
    uint64_t start = map_side_address(side, query->start), end = map_side_address(side, query->end);
    uint64_t mins = query->null_box & NULL_MINS ? 0 : map_side_address(side, query->box.mins);
    uint64_t maxs = query->null_box & NULL_MAXS ? 0 : map_side_address(side, query->box.maxs);
    record_fill(result, 0, PATTERN_BYTE, sizeof(sf_trace));
    return query->call == QUERY_TRACE
               ? MAP_CALL(side, CM_BoxTrace, result.address, start, end, mins, maxs, model,
                          (uint32_t)query->mask, (uint32_t)query->capsule)
               : MAP_CALL(side, CM_TransformedBoxTrace, result.address, start, end, mins, maxs,
                          model, (uint32_t)query->mask, map_side_address(side, query->origin),
                          map_side_address(side, query->angles), (uint32_t)query->capsule);
}

static bool test_contents(MapSide *side, const TraceQuery *query, uint32_t model) {
    uint64_t point = map_side_address(side, query->start);
    return query->call == QUERY_CONTENTS ? MAP_CALL(side, CM_PointContents, point, model)
                                         : MAP_CALL(side, CM_TransformedPointContents, point, model,
                                                    map_side_address(side, query->origin),
                                                    map_side_address(side, query->angles));
}

void trace_queries_run(MapSide *side, const TraceQuery *queries, uint32_t count, const Loop *loop,
                       Record result, uint32_t first_event) {
    enum { WORDS = sizeof(sf_trace) / 4 };
    uint32_t model, total = loop_total(loop, count);
    for (uint32_t i = 0; i < total && loop_has_room(side->seen); i++) {
        const TraceQuery *query = &queries[loop_step(loop, count, i).index];
        bool is_trace = query_is_trace(query);
        if (!choose_model(side, query, &model) ||
            !(is_trace ? trace(side, query, model, result) : test_contents(side, query, model)))
            break;
        if (is_trace)
            map_side_take(side, observe(side->seen, first_event, WORDS), result, 0, WORDS);
        else
            map_side_take_result(side, observe(side->seen, first_event + 1, 1));
    }
    record_accept(result, 0, sizeof(sf_trace)); // a trace that ends in an error has no result
}
