// Sequences of SV_LinkEntity, SV_UnlinkEntity and SV_AreaEntities, after SV_ClearWorld.
#include "packs/urt/targets/world.h"

#include "packs/urt/targets/link.h"

#include <math.h>

// An origin plus a size, padded, is then small enough for a plane test to be exact.
enum { EXACT_REACH = 340 };

static const Field step_fields[] = {
    {SCALAR(WorldStep, kind, INTEGER), NAMES("link", "move", "unlink", "query", "clear"),
     HINTS(STEP_LINK, STEP_LINK, STEP_LINK, STEP_MOVE, STEP_QUERY)},
    {SCALAR(WorldStep, entity, INTEGER), .max = SF_MAX_ENTITIES - 1, HINTS(0, 1, 2, 3)},
    {SCALAR(WorldStep, contents, WORD), HINTS(0, 1, 1, 0x2000000, ~0x2000001)},
    {SCALAR(WorldStep, brush_model, INTEGER), HINTS(0, 0, 0, 0, 1)},
    {SCALAR(WorldStep, box, RECORD), .members = box_fields},
    {ARRAY(WorldStep, origin, FLOAT)},
    {ARRAY(WorldStep, angles, FLOAT)},
    {SCALAR(WorldStep, capacity, INTEGER), HINTS(1024, 1024, 0, 1, 2, -1)},
    {0},
};

static const Field fields[] = {
    {SCALAR(WorldCase, tree, RECORD), .members = tree_fields},
    {SCALAR(WorldCase, bounds, RECORD), .members = box_fields},
    {SCALAR(WorldCase, state, INTEGER), HINTS(1, 1, 0, 2)},
    {SCALAR(WorldCase, link_count, INTEGER)},
    {SCALAR(WorldCase, last_entity, INTEGER), .max = SF_MAX_ENTITIES - 1, HINTS(3, 7, 15)},
    {LIST_OF(WorldCase, steps, RECORD), .members = step_fields},
    {SCALAR(WorldCase, ending, INTEGER), HINTS(ENDING_NONE),
     NAMES("none", "link", "unlink", "link-null", "unlink-null")},
    {SCALAR(WorldCase, ending_number, INTEGER), HINTS(-1, 1023, 1024)},
    LOOP_FIELD(WorldCase),
    TREE_SLABS_FIELD,
    {0},
};

static const Field sector_fields[] = {{"axis", FIELD_INTEGER},
                                      {"distance", FIELD_RESULT},
                                      {"children", FIELD_INTEGER, .repeat = 2},
                                      {0}};

static const Field list_fields[] = {
    {"sector", FIELD_INTEGER}, {"entities", FIELD_INTEGER, ANY_COUNT}, {0}};

static const EventType events[] = {
    {"world",
     FIELDS({"sector_count", FIELD_INTEGER},
            {"sectors", FIELD_RECORD, .repeat = SF_SECTORS, .members = sector_fields}),
     "sectors", .is_output = true},
    {"entity", FIELDS({"number", FIELD_INTEGER}, LINK_FIELDS, {"check_count", FIELD_INTEGER}),
     "placement", .is_output = true},
    {"lists", FIELDS({"sectors", FIELD_RECORD, ANY_COUNT, .members = list_fields}), "placement",
     .is_output = true},
    {"query", FIELDS({"entities", FIELD_INTEGER, ANY_COUNT}, {"count", FIELD_INTEGER}), "query",
     .is_output = true},
    {"cut", FIELDS({"before_step", FIELD_INTEGER}), "placement", .is_output = true},
    {0},
};

static bool fold_entity(const WorldCase *c, int32_t *number) {
    if (*number <= c->last_entity || *number >= SF_MAX_ENTITIES)
        return false;
    *number %= c->last_entity + 1;
    return true;
}

static const char *constrain(void *input) {
    WorldCase *c = input;
    bool folded = fold_entity(c, &c->ending_number);
    for (uint32_t i = 0; i < c->steps.count; i++)
        folded |= fold_entity(c, &c->steps.items[i].entity);
    const char *rule = tree_constrain(input), *loop_rule = loop_constrain(&c->loop);
    return folded ? "no entity may be above last_entity" : rule ? rule : loop_rule;
}

static bool keep_within_reach(float *value) {
    if (fabsf(*value) <= EXACT_REACH)
        return false;
    *value = fmodf(*value, EXACT_REACH);
    return true;
}

// A square root is seldom on the grid, but that of a box along one axis always is.
static bool keep_radius_exact(WorldStep *step) {
    if (!step->brush_model || (!step->angles[0] && !step->angles[1] && !step->angles[2]))
        return false;
    double square = 0;
    for (int axis = 0; axis < 3; axis++)
        square += pow(fmaxf(fabsf(step->box.mins[axis]), fabsf(step->box.maxs[axis])), 2);
    double radius = sqrt(square);
    if (radius <= EXACT_REACH && fmod(radius, 0.25) == 0)
        return false;
    for (int axis = 1; axis < 3; axis++)
        step->box.mins[axis] = step->box.maxs[axis] = 0;
    return true;
}

static bool keep_exact(void *input) {
    WorldCase *c = input;
    bool changed = false;
    for (WorldStep *step = c->steps.items; step < c->steps.items + c->steps.count; step++) {
        if (step->kind > STEP_MOVE)
            continue;
        for (int axis = 0; axis < 3; axis++) {
            changed |= keep_within_reach(&step->origin[axis]);
            changed |= keep_within_reach(&step->box.mins[axis]);
            changed |= keep_within_reach(&step->box.maxs[axis]);
        }
        changed |= keep_radius_exact(step);
    }
    return changed;
}

sf_box world_bounds(const WorldCase *c, const Assets *assets) {
    const Bsp *map = tree_map(&c->tree, assets);
    return map ? tree_map_bounds(map) : c->bounds;
}

static sf_entity entity_of(int32_t number, const WorldStep *step, const WorldStep *shape) {
    sf_entity entity = {number, .contents = shape->contents, shape->brush_model};
    memcpy(entity.mins, shape->box.mins, sizeof entity.mins);
    memcpy(entity.maxs, shape->box.maxs, sizeof entity.maxs);
    memcpy(entity.angles, shape->angles, sizeof entity.angles);
    memcpy(entity.origin, step->origin, sizeof entity.origin);
    return entity;
}

static void play_ending(const WorldCase *c, WorldCaller *call, void *context) {
    const sf_entity entity = {c->ending_number};
    bool links = c->ending == ENDING_LINK || c->ending == ENDING_LINK_NULL;
    call(context, &(sf_world_call){links ? SF_WORLD_LINK : SF_WORLD_UNLINK,
                                   .entity = c->ending >= ENDING_LINK_NULL ? NULL : &entity});
}

void world_play(const WorldCase *c, Observation *seen, WorldCaller *call, void *context) {
    static const int32_t operations[] = {SF_WORLD_LINK, SF_WORLD_LINK, SF_WORLD_UNLINK,
                                         SF_WORLD_QUERY, SF_WORLD_CLEAR};
    uint16_t shapes[SF_MAX_ENTITIES]; // 1 + the step that last linked each entity
    memset(shapes, 0, (c->last_entity + 1) * sizeof *shapes);
    call(context, &(sf_world_call){SF_WORLD_CLEAR});
    uint32_t total = loop_total(&c->loop, c->steps.count);
    for (uint32_t i = 0; i < total && seen->outcome == OUTCOME_RETURNED; i++) {
        if (!loop_has_room(seen)) {
            observe_word(seen, WORLD_CUT, i);
            return;
        }
        LoopStep taken = loop_step(&c->loop, c->steps.count, i);
        const WorldStep *step = &c->steps.items[taken.index];
        int32_t number = taken.thing ? (step->entity + (int32_t)taken.thing) % (c->last_entity + 1)
                                     : step->entity;
        uint16_t *shape = &shapes[number];
        if (step->kind == STEP_LINK || (step->kind == STEP_MOVE && !*shape))
            *shape = taken.index + 1;
        sf_entity entity = entity_of(number, step, *shape ? &c->steps.items[*shape - 1] : step);
        call(context, &(sf_world_call){operations[step->kind], step->capacity, step->box,
                                       step->kind < STEP_QUERY ? &entity : NULL});
    }
    if (c->ending != ENDING_NONE && seen->outcome == OUTCOME_RETURNED)
        play_ending(c, call, context);
}

const Target world_target = {
    .name = "world",
    .summary = "SV_LinkEntity, SV_UnlinkEntity and SV_AreaEntities: sequences, with real callees",
    .fields = fields,
    .case_size = sizeof(WorldCase),
    .events = events,
    .concern = "areas",
    .constrain = constrain,
    .keep_exact = keep_exact,
    .aim = world_aim,
    .thin = world_thin,
    .enlarge = world_enlarge,
    .bind = tree_bind,
    .lacks = tree_lacks,
    .sweep =
        "tree.nodes.back.area=1 tree.nodes.back.cluster=1 bounds.mins=-64 bounds.maxs=64 state=1 "
        "last_entity=1 steps=0..3 steps.kind=link,unlink,query steps.entity=0,1 steps.contents=1 "
        "steps.box.mins=-8 steps.box.maxs=8 steps.origin=0,40 steps.capacity=1 ending=none",
    .prepare = world_prepare,
    .run_original = world_run_original,
    .port_function = "slicefuzz_world",
    .run_port = world_run_port,
};
