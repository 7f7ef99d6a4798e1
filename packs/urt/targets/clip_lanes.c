// The steps between candidates in SV_ClipMoveToEntities, started from supplied registers.
#include "packs/urt/sides.h"

enum { ENTITY = EVENT_FIRST_OWN, LANE };
enum { PARAMETER_ENTITY };

SERVICE(uintptr_t, lanes_entity, int32_t number) {
    observe_word(service_seen, ENTITY, number);
    return service_parameters[PARAMETER_ENTITY];
}

#ifndef GUEST
#include "packs/urt/engine/lanes.h"
#include "packs/urt/targets/entity.h"

typedef struct {
    sf_lane_step step;
    sf_lane_state state;
} Case;

#define SMALL HINTS(0, 1, 2, 3, 4, 1023, 1024)
#define OFFSET .min = -0x10000000, .max = 0x10000000, HINTS(0, 4, 8, 4092)

static const Field fields[] = {
    {SCALAR(Case, step, RECORD),
     .members = FIELDS({SCALAR(sf_lane_step, start, INTEGER),
                        NAMES("after_query", "after_lookup", "count_gate", "after_lane_0",
                              "after_lane_1", "after_lane_2")},
                       {SCALAR(sf_lane_step, count, INTEGER), SMALL},
                       {SCALAR(sf_lane_step, status, INTEGER), HINTS(0, 0, 0, 1, 4, 0x100)},
                       {SCALAR(sf_lane_step, pass, INTEGER), ENTITY_NUMBER},
                       {SCALAR(sf_lane_step, owner, INTEGER), ENTITY_NUMBER})},
    {SCALAR(Case, state, RECORD),
     .members = FIELDS({SCALAR(sf_lane_state, counter, INTEGER), SMALL},
                       {SCALAR(sf_lane_state, pointer, INTEGER), OFFSET},
                       {SCALAR(sf_lane_state, second_pointer, INTEGER), OFFSET},
                       {SCALAR(sf_lane_state, related, INTEGER)})},
    {0},
};

static const EventType events[] = {
    {"entity", FIELDS({"number", FIELD_INTEGER}), "sentinels"},
    {"lane",
     FIELDS({"next", FIELD_INTEGER, NAMES("lane_0", "lane_1", "lane_2", "done")},
            {"counter", FIELD_INTEGER}, {"pointer", FIELD_INTEGER},
            {"second_pointer", FIELD_INTEGER}, {"related", FIELD_INTEGER, .concern = "sentinels"},
            {"broken_frame", FIELD_INTEGER}),
     .is_output = true},
    {0},
};

// `broken_frame` is 1 if a step damages what the lanes rely on but a port does not model.
static uint32_t *observe_lane(Observation *seen, const Case *c, int32_t next,
                              const sf_lane_state *state, bool broken_frame) {
    uint32_t *words = observe(seen, LANE, 6);
    words[0] = next;
    *put_words(words + 1, state, 4) = broken_frame;
    if (c->step.start == SF_AFTER_LANE_1)
        words[3] = 0; // its register has been taken for other work
    return words;
}

typedef struct {
    Lanes lanes;
    Record clip, entity, stack, frame; // the frame is the top of the stack
    uint64_t starts[SF_AFTER_LANE_2 + 1];
} State;

enum { RAX = 0, RSP = 4, ROOM_FOR_CALLS = 64 };

static bool prepare(Original *original, GError **error) {
    State *state = original->state = g_new(State, 1);
    const Lanes *lanes = &state->lanes;
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_SV_ClipMoveToEntities,
                        SITE_SV_GentityNum) ||
        !lanes_find(engine_of(original), &state->lanes, error))
        return false;
    Records *records = &original->records;
    state->clip = sf_records_add(records, "clip", layout_of(original)->clip.size, READ_ONLY);
    state->entity = sf_records_add(records, "entity", layout_of(original)->entity.size, READ_ONLY);
    state->stack = sf_records_add(records, "stack", ROOM_FOR_CALLS + lanes->frame.size, WRITABLE);
    state->frame = record_at(state->stack, ROOM_FOR_CALLS);
    memcpy(state->starts,
           (uint64_t[]){lanes->after_query, lanes->after_lookup, lanes->count_gate,
                        lanes->continuations[0], lanes->continuations[1], lanes->continuations[2]},
           sizeof state->starts);
    original->parameters[PARAMETER_ENTITY] = state->entity.address;
    original->stack_used = ROOM_FOR_CALLS;
    for (size_t i = 0; i < G_N_ELEMENTS(state->starts); i++)
        sf_original_add_slice(original, state->starts[i]);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        sf_original_add_stop(original, lanes->entries[lane]);
    sf_original_add_stop(original, lanes->cleanup);
    serve_site(original, SITE_SV_GentityNum, &lanes_entity_service);
    return true;
}

static void load_registers(const State *state, const Case *c, uint64_t list, uint64_t *registers) {
    const Lanes *lanes = &state->lanes;
    memset(registers, PATTERN_BYTE, sizeof(uint64_t[16]));
    registers[RAX] = state->entity.address;
    registers[RSP] = state->frame.address;
    registers[lanes->registers.clip] = state->clip.address;
    if (c->step.start != SF_AFTER_QUERY)
        registers[lanes->registers.count] = (uint32_t)c->step.count;
    if (c->step.start <= SF_COUNT_GATE)
        registers[lanes->registers.base] = list;
    registers[lanes->registers.counter] = (uint32_t)c->state.counter;
    registers[lanes->registers.pointer] = list + c->state.pointer;
    registers[lanes->registers.second_pointer] = list + c->state.second_pointer;
}

static bool is_frame_broken(const Original *original, const Case *c, int32_t next, uint64_t list) {
    const State *state = original->state;
    const Lanes *lanes = &state->lanes;
    const uint64_t *registers = original->mailbox->registers;
    bool enters_loop = c->step.start <= SF_COUNT_GATE && next != SF_LANES_DONE;
    uint64_t end =
        enters_loop ? state->clip.address + layout_of(original)->clip.end : PATTERN_POINTER;
    uint64_t pointer = registers[lanes->registers.pointer] - list;
    uint64_t second = registers[lanes->registers.second_pointer] - list;
    return record_take_pointer(state->frame, lanes->frame.end_pointer) != end ||
           registers[RSP] != state->frame.address ||
           registers[lanes->registers.clip] != state->clip.address ||
           (uint32_t)registers[lanes->registers.count] != (uint32_t)c->step.count ||
           (enters_loop && registers[lanes->registers.base] != list) ||
           (int64_t)pointer != (int32_t)pointer ||
           (c->step.start != SF_AFTER_LANE_1 && (int64_t)second != (int32_t)second);
}

static void run_original(Original *original, const void *input) {
    const Case *c = input;
    const Layout *layout = layout_of(original);
    const State *state = original->state;
    const Lanes *lanes = &state->lanes;
    record_put_word(state->clip, layout->clip.trace + offsetof(sf_trace, all_solid),
                    c->step.status);
    record_put_word(state->clip, layout->clip.pass, c->step.pass);
    record_put_word(state->entity, layout->entity.owner, c->step.owner);
    record_put_word(state->frame, lanes->frame.count, c->step.count);
    record_put_word(state->frame, lanes->frame.related, c->state.related);
    record_put_pointer(state->frame, lanes->frame.end_pointer, PATTERN_POINTER);
    uint64_t *registers = original->mailbox->registers;
    uint64_t list = state->frame.address + lanes->frame.candidates;
    load_registers(state, c, list, registers);

    uint64_t stop = sf_original_resume(original, state->starts[c->step.start]);

    record_accept(state->stack, 0, ROOM_FOR_CALLS);
    int32_t next = 0;
    while (next < LANE_COUNT && lanes->entries[next] != stop)
        next++;
    sf_lane_state after = {(int32_t)registers[lanes->registers.counter],
                           (int32_t)(registers[lanes->registers.pointer] - list),
                           (int32_t)(registers[lanes->registers.second_pointer] - list)};
    uint32_t *words =
        observe_lane(original->seen, c, next, &after, is_frame_broken(original, c, next, list));
    original_note(original, words + 1, place_of_register(lanes->registers.counter), 1);
    original_note(original, words + 2, place_of_register(lanes->registers.pointer), 1);
    original_note(original, words + 3, place_of_register(lanes->registers.second_pointer), 1);
    original_take(original, words + 4, state->frame, lanes->frame.related, 1);
}

typedef struct {
    Observation *seen;
    const sf_entity *entity;
} Lookup;

static const sf_entity *port_entity(void *context, int32_t number) {
    Lookup *lookup = context;
    observe_word(lookup->seen, ENTITY, number);
    return lookup->entity;
}

static void run_port(PortSide *side, const void *input) {
    const Case *c = input;
    const sf_entity entity = {.owner = c->step.owner};
    Lookup lookup = {side->seen, PORT_INPUT(side, entity)};
    const sf_clip_services services = {&lookup, .entity = port_entity};
    sf_lane_state *state = sf_port_output(side, "state", sizeof *state);
    *state = c->state;
    int32_t next =
        PORT_FUNCTION(side, slicefuzz_clip_lanes)(PORT_INPUT(side, services), &c->step, state);
    observe_lane(side->seen, c, next, state, false);
}

const Target clip_lanes_target = {
    .name = "clip-lanes",
    .summary = "SV_ClipMoveToEntities from inside: entry, sentinels and the three continuations",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "scheduling",
    .is_build_specific = true,
    .sweep = "step.count=-1..8,1024 step.status=0,1,0x100 step.pass=-1,0,1,1023 "
             "step.owner=-1,0,1,1023 state.counter=-1..8,1023 state.pointer=0,4,4092 "
             "state.second_pointer=0,8 state.related=-1,5",
    .prepare = prepare,
    .run_original = run_original,
    .port_function = "slicefuzz_clip_lanes",
    .run_port = run_port,
};

#endif
