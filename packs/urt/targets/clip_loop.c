// All of SV_ClipMoveToEntities, with the area query, entities, hulls and traces supplied.
#include "packs/urt/sides.h"

typedef struct {
    sf_entity entity;
    int32_t hull;
    sf_trace trace;
} Obstacle;

typedef struct {
    sf_move move;
    sf_trace result;
    int32_t negative_count; // unless 0, the query returns it in place of the list's length
    LIST(int32_t, SF_MAX_ENTITIES) candidates;
    LIST(Obstacle, SF_MAX_ENTITIES) obstacles; // entity number n is obstacle n modulo their count
} Case;

enum { AREA_ENTITIES = EVENT_FIRST_OWN, ENTITY, INLINE_MODEL, BOX_MODEL, TRACE, RESULT };
enum { LATEST_OBSTACLE }; // hulls and traces are those of the entity that was looked up last
enum { PARAMETER_ENTITIES, PARAMETER_ENTITY_SIZE, PARAMETER_SECTORS };
enum { TRACE_WORDS = sizeof(sf_trace) / 4, REQUEST_WORDS = sizeof(sf_trace_request) / 4 };

static inline const Obstacle *latest(const Case *c, const Observation *seen) {
    return &c->obstacles.items[seen->progress[LATEST_OBSTACLE]];
}

// `misuse` is 0 unless the recursive query was begun below the root or with a list in use.
static inline int32_t query_area(const Case *c, Observation *seen, const float *mins,
                                 const float *maxs, int32_t *numbers, int32_t capacity,
                                 uint32_t misuse) {
    uint32_t *rest = put_words(put_words(observe(seen, AREA_ENTITIES, 8), mins, 3), maxs, 3);
    rest[0] = capacity;
    rest[1] = misuse;
    int32_t count =
        (int32_t)c->candidates.count < capacity ? (int32_t)c->candidates.count : capacity;
    if (count > 0)
        put_words((uint32_t *)numbers, c->candidates.items, count);
    return c->negative_count ? c->negative_count : count;
}

SERVICE(int32_t, clip_area_entities, const float *mins, const float *maxs, int32_t *numbers,
        int32_t capacity) {
    return query_area(service_case, service_seen, mins, maxs, numbers, capacity, 0);
}

// For builds that inline the function above. The query holds its three pointers, then the count and
// the capacity.
SERVICE(void, clip_area_entities_recursive, uintptr_t sector, uint8_t *query) {
    size_t pointer = service_pointer_size;
    int32_t *count = (int32_t *)(query + 3 * pointer), capacity = count[1];
    uint32_t misuse = *count | (sector != service_parameters[PARAMETER_SECTORS]);
    *count = query_area(service_case, service_seen, service_follow(query),
                        service_follow(query + pointer), service_follow(query + 2 * pointer),
                        capacity, misuse);
}

// Returns the entity's obstacle.
static inline uint32_t look_up(const Case *c, Observation *seen, int32_t number) {
    observe_word(seen, ENTITY, number);
    return seen->progress[LATEST_OBSTACLE] = (uint32_t)number % c->obstacles.count;
}

SERVICE(uintptr_t, clip_entity, int32_t number) {
    return service_parameters[PARAMETER_ENTITIES] +
           look_up(service_case, service_seen, number) * service_parameters[PARAMETER_ENTITY_SIZE];
}

SERVICE(int32_t, clip_inline_model, int32_t model) {
    observe_word(service_seen, INLINE_MODEL, model);
    return latest(service_case, service_seen)->hull;
}

SERVICE(int32_t, clip_box_model, const float *mins, const float *maxs, int32_t capsule) {
    *put_words(put_words(observe(service_seen, BOX_MODEL, 7), mins, 3), maxs, 3) = capsule;
    return latest(service_case, service_seen)->hull;
}

// Returns room for the request.
static inline uint32_t *answer_trace(const Case *c, Observation *seen, sf_trace *result) {
    put_words((uint32_t *)result, &latest(c, seen)->trace, TRACE_WORDS);
    return observe(seen, TRACE, REQUEST_WORDS);
}

SERVICE(void, clip_trace, sf_trace *result, const float *start, const float *end, const float *mins,
        const float *maxs, int32_t hull, int32_t mask, const float *origin, const float *angles,
        int32_t capsule) {
    uint32_t *words = answer_trace(service_case, service_seen, result);
    words = put_words(put_words(words, start, 3), end, 3);
    words = put_words(put_words(words, mins, 3), maxs, 3);
    words = put_words(put_words(words, origin, 3), angles, 3);
    words[0] = hull, words[1] = mask, words[2] = capsule;
}

#ifndef GUEST
#include "packs/urt/targets/entity.h"

static const Field trace_fields[] = {
    {SCALAR(sf_trace, all_solid, INTEGER), .rarely_set = true, HINTS(1, 1, 0x100)},
    {SCALAR(sf_trace, start_solid, INTEGER), HINTS(0, 0, 0, 1, 0x100)},
    {SCALAR(sf_trace, fraction, FLOAT)},
    {ARRAY(sf_trace, end, FLOAT)},
    {ARRAY(sf_trace, plane_normal, FLOAT)},
    {SCALAR(sf_trace, plane_distance, FLOAT)},
    {SCALAR(sf_trace, plane_kind, WORD)},
    {SCALAR(sf_trace, surface_flags, WORD)},
    {SCALAR(sf_trace, contents, WORD)},
    {SCALAR(sf_trace, entity, INTEGER)},
    {0},
};

static const Field fields[] = {
    {SCALAR(Case, move, RECORD),
     .members =
         FIELDS({ARRAY(sf_move, box_mins, FLOAT)}, {ARRAY(sf_move, box_maxs, FLOAT)},
                {ARRAY(sf_move, mins, FLOAT)}, {ARRAY(sf_move, maxs, FLOAT)},
                {ARRAY(sf_move, start, FLOAT)}, {ARRAY(sf_move, end, FLOAT)},
                {SCALAR(sf_move, pass, INTEGER), ENTITY_NUMBER},
                {SCALAR(sf_move, mask, WORD), CONTENTS}, {SCALAR(sf_move, capsule, INTEGER)})},
    {SCALAR(Case, result, RECORD), .members = trace_fields},
    {SCALAR(Case, negative_count, INTEGER), .min = INT32_MIN, .max = 0, .rarely_set = true,
     HINTS(-1)},
    {LIST_OF(Case, candidates, INTEGER), ENTITY_NUMBER},
    {LIST_OF(Case, obstacles, RECORD), .least = 1,
     .members = FIELDS({SCALAR(Obstacle, entity, RECORD), .members = entity_fields},
                       {SCALAR(Obstacle, hull, INTEGER)},
                       {SCALAR(Obstacle, trace, RECORD), .members = trace_fields})},
    {0},
};

// An argument cannot change what is supplied, so a wrong one is a concern of its own.
#define VECTOR(name, about)                                                                        \
    { name, FIELD_FLOAT, .repeat = 3, .concern = (about) }

static const EventType events[] = {
    {"area_entities", FIELDS(VECTOR("mins", "query box"), VECTOR("maxs", "query box"),
                             {"capacity", FIELD_INTEGER}, {"misuse", FIELD_INTEGER})},
    {"entity", FIELDS({"number", FIELD_INTEGER})},
    {"inline_model", FIELDS({"model", FIELD_INTEGER, .concern = "model"})},
    {"box_model", FIELDS(VECTOR("mins", "box"), VECTOR("maxs", "box"),
                         {"capsule", FIELD_INTEGER, .concern = "box shape"})},
    {"trace",
     FIELDS(VECTOR("start", "path"), VECTOR("end", "path"), VECTOR("mins", "size"),
            VECTOR("maxs", "size"), VECTOR("origin", "origin"), VECTOR("angles", "angles"),
            {"hull", FIELD_INTEGER, .concern = "hull"}, {"mask", FIELD_WORD, .concern = "mask"},
            {"capsule", FIELD_INTEGER, .concern = "shape"})},
    // As one field, since a trace that is wrongly taken or left can show in any of its words.
    {"result", FIELDS({"trace", FIELD_RECORD, .members = trace_fields}), .is_output = true},
    {0},
};

typedef struct {
    Record clip, entities;
} State;

static bool prepare(Original *original, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_SV_ClipMoveToEntities,
                        SITE_SV_AreaEntities_r, SITE_SV_GentityNum, SITE_CM_InlineModel,
                        SITE_CM_TempBoxModel, SITE_CM_TransformedBoxTrace, SITE_sv_worldSectors))
        return false;
    const Layout *layout = layout_of(original);
    State *state = original->state = g_new(State, 1);
    *state = (State){
        sf_records_add(&original->records, "clip", layout->clip.size, WRITABLE),
        sf_records_add(&original->records, "entities",
                       (size_t)SF_MAX_ENTITIES * layout->entity.size, READ_ONLY),
    };
    const uint64_t move = GUEST_CASE + offsetof(Case, move);
    record_put_pointer(state->clip, layout->clip.mins, move + offsetof(sf_move, mins));
    record_put_pointer(state->clip, layout->clip.maxs, move + offsetof(sf_move, maxs));
    record_put_pointer(state->clip, layout->clip.start, move + offsetof(sf_move, start));
    original->parameters[PARAMETER_ENTITIES] = state->entities.address;
    original->parameters[PARAMETER_ENTITY_SIZE] = layout->entity.size;
    original->parameters[PARAMETER_SECTORS] = original_site(original, SITE_sv_worldSectors);
    original->stack_used += sizeof(int32_t[SF_MAX_ENTITIES]);
    sf_original_add_slice(original, original_site(original, SITE_SV_ClipMoveToEntities));
    serve_site(original, SITE_SV_AreaEntities, &clip_area_entities_service);
    serve_site(original, SITE_SV_AreaEntities_r, &clip_area_entities_recursive_service);
    serve_site(original, SITE_SV_GentityNum, &clip_entity_service);
    serve_site(original, SITE_CM_InlineModel, &clip_inline_model_service);
    serve_site(original, SITE_CM_TempBoxModel, &clip_box_model_service);
    serve_site(original, SITE_CM_TransformedBoxTrace, &clip_trace_service);
    return true;
}

static void run_original(Original *original, const void *input) {
    const Case *c = input;
    const Layout *layout = layout_of(original);
    const State *state = original->state;
    Record clip = state->clip, entities = state->entities;
    fields_put(clip, layout, FIELD_SET(clip, sf_move), &c->move);
    record_put(clip, layout->clip.trace, &c->result, sizeof c->result);
    for (size_t i = 0; i < c->obstacles.count; i++)
        entity_put(record_at(entities, i * layout->entity.size), layout,
                   &c->obstacles.items[i].entity);
    ORIGINAL_CALL(original, original_site(original, SITE_SV_ClipMoveToEntities), clip.address);
    original_take(original, observe(original->seen, RESULT, TRACE_WORDS), clip, layout->clip.trace,
                  TRACE_WORDS);
}

// The port interface has these two in other shapes than the engine.

static const sf_entity *port_entity(void *context, int32_t number) {
    const Case *c = service_case;
    return &c->obstacles.items[look_up(c, service_seen, number)].entity;
}

static void port_trace(void *context, const sf_trace_request *request, sf_trace *result) {
    put_words(answer_trace(service_case, service_seen, result), request, REQUEST_WORDS);
}

static void run_port(PortSide *side, const void *input) {
    const Case *c = input;
    ServiceContext context = port_service_context(side);
    const sf_clip_services services = {&context,          clip_area_entities, port_entity,
                                       clip_inline_model, clip_box_model,     port_trace};
    sf_trace *result = sf_port_output(side, "result", sizeof *result);
    *result = c->result;
    PORT_FUNCTION(side, slicefuzz_clip_loop)(PORT_INPUT(side, services), &c->move, result);
    put_words(observe(side->seen, RESULT, TRACE_WORDS), result, TRACE_WORDS);
}

const Target clip_loop_target = {
    .name = "clip-loop",
    .summary = "SV_ClipMoveToEntities: visit order, exclusions, stops and the merged trace",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "visits",
    .sweep = "move.pass=0,1023 move.mask=1 result.fraction=1 candidates=0..4 candidates[]=0,1 "
             "obstacles=2 obstacles.entity.number=index obstacles.entity.owner=0,1,1023 "
             "obstacles.entity.contents=1,2 obstacles.entity.brush_model=0,1 obstacles.hull=index "
             "obstacles.trace.all_solid=0,1 obstacles.trace.start_solid=0,1 "
             "obstacles.trace.fraction=0.25,0.5,1",
    .prepare = prepare,
    .run_original = run_original,
    .port_function = "slicefuzz_clip_loop",
    .run_port = run_port,
};

#endif
