// BoxOnPlaneSide, for any type and sign bits.
#include "packs/urt/targets/tree.h"

typedef struct {
    sf_box box;
    sf_plane plane;
} Case;

enum { SIDES = EVENT_FIRST_OWN };

static const Field fields[] = {
    {SCALAR(Case, box, RECORD), .members = box_fields},
    {SCALAR(Case, plane, RECORD), .members = plane_fields},
    {0},
};

// Builds differ in the two kinds of plane for different reasons, so each has its own signature.
static const EventType events[] = {
    {"axial", FIELDS({"sides", FIELD_INTEGER}), "axial", .is_output = true},
    {"oblique", FIELDS({"sides", FIELD_INTEGER}), "oblique", .is_output = true},
    {0},
};

static uint32_t *observe_sides(Observation *seen, const Case *c) {
    return observe(seen, SIDES + (c->plane.type > 2), 1);
}

static void aim(void *input, Mutator *mutator) {
    Case *c = input;
    uint32_t choice = random_below(&mutator->random, 16);
    if (choice < 3) {
        memset(c->plane.normal, 0, sizeof c->plane.normal);
        c->plane.normal[choice] = 1;
    }
    if (choice < 6)
        aim_usual_plane(&c->plane);
    aim_plane_at_box(mutator, &c->plane, &c->box);
}

typedef struct {
    Record mins, maxs, plane;
} State;

static bool prepare(Original *original, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_BoxOnPlaneSide))
        return false;
    Records *records = &original->records;
    State *state = original->state = g_new(State, 1);
    *state = (State){sf_records_add(records, "mins", sizeof(float[3]), READ_ONLY),
                     sf_records_add(records, "maxs", sizeof(float[3]), READ_ONLY),
                     sf_records_add(records, "plane", layout_of(original)->plane.size, READ_ONLY)};
    original->stack_used = 128;
    sf_original_add_slice(original, original_site(original, SITE_BoxOnPlaneSide));
    return true;
}

static void run_original(Original *original, const void *input) {
    const Case *c = input;
    const State *state = original->state;
    record_put(state->mins, 0, c->box.mins, sizeof c->box.mins);
    record_put(state->maxs, 0, c->box.maxs, sizeof c->box.maxs);
    fields_put(state->plane, layout_of(original), FIELD_SET(plane, sf_plane), &c->plane);
    if (ORIGINAL_CALL(original, original_site(original, SITE_BoxOnPlaneSide), state->mins.address,
                      state->maxs.address, state->plane.address))
        original_take_result(original, observe_sides(original->seen, c));
}

static void run_port(PortSide *side, const void *input) {
    const Case *c = input;
    uint32_t sides = PORT_FUNCTION(side, slicefuzz_box_on_plane)(&c->box, &c->plane);
    if (side->seen->outcome == OUTCOME_RETURNED)
        *observe_sides(side->seen, c) = sides;
}

const Target box_on_plane_target = {
    .name = "box-on-plane",
    .summary = "BoxOnPlaneSide: every plane type and sign bits, aimed at ties",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "oblique",
    .aim = aim,
    .sweep = "box.mins=-1,0 box.maxs=0,1 plane.normal=-1,0,0.5 plane.distance=-1,-0.5,0,0.5,1 "
             "plane.type=0..4 plane.sign_bits=0..8",
    .prepare = prepare,
    .run_original = run_original,
    .port_function = "slicefuzz_box_on_plane",
    .run_port = run_port,
};
