// Mutations that put a world's entities on planes, on sector borders and against queries.
#include "packs/urt/targets/world.h"

enum { PADDING = 1, CROWD_ODDS = 512, WIDE = 512, USUAL_NODES = 24, USUAL_STEPS = 12 };

static const sf_box wide_box = {{-WIDE, -WIDE, -WIDE}, {WIDE, WIDE, WIDE}};

// So that linking gives these bounds, but for rounding.
static void place_at(Mutator *mutator, WorldStep *step, const sf_box *box) {
    int padding = step->kind == STEP_QUERY ? 0 : PADDING;
    bool is_centred = padding && random_one_in(&mutator->random, 2);
    for (int axis = 0; axis < 3; axis++) {
        float origin = is_centred ? __builtin_floorf((box->mins[axis] + box->maxs[axis]) / 2) : 0;
        step->origin[axis] = aim_float(mutator, origin);
        step->box.mins[axis] = aim_float(mutator, box->mins[axis] + (float)padding - origin);
        step->box.maxs[axis] = aim_float(mutator, box->maxs[axis] - (float)padding - origin);
    }
}

// What a step covers, unless it is rotated.
static sf_box box_of(const WorldStep *step) {
    sf_box box = step->box;
    for (int axis = 0; axis < 3 && step->kind != STEP_QUERY; axis++) {
        box.mins[axis] = step->origin[axis] + box.mins[axis] - PADDING;
        box.maxs[axis] = step->origin[axis] + box.maxs[axis] + PADDING;
    }
    return box;
}

// Moves one face of a box to `at`.
static void touch(Mutator *mutator, sf_box *box, int axis, bool with_maxs, float at) {
    float size = __builtin_fabsf(box->maxs[axis] - box->mins[axis]);
    at = aim_near_float(mutator, at);
    box->mins[axis] = with_maxs ? at - size : at;
    box->maxs[axis] = with_maxs ? at : at + size;
}

static void aim_step(Mutator *mutator, WorldCase *c, WorldStep *step) {
    Random *random = &mutator->random;
    bool with_maxs = random_one_in(random, 2);
    sf_box box;
    aim_box_at_tree(mutator, &c->tree, &box);
    uint32_t choice = random_below(random, 4);
    if (choice == 0) { // sectors halve the world in x and y
        sf_box world = world_bounds(c, &mutator->assets);
        int axis = (int)random_below(random, 2);
        float part = (float)(1 + random_below(random, 3)) / 4;
        touch(mutator, &box, axis, with_maxs,
              world.mins[axis] + (world.maxs[axis] - world.mins[axis]) * part);
    } else if (choice == 1) {
        int axis = (int)random_below(random, 3);
        box = box_of(&c->steps.items[random_below(random, c->steps.count)]);
        touch(mutator, &box, axis, with_maxs, (with_maxs ? box.mins : box.maxs)[axis]);
    } else if (choice == 2 && random_one_in(random, 4)) {
        box = wide_box;
    }
    place_at(mutator, step, &box);
}

// The solid word's three sizes, at their limits.
static void aim_solid(Mutator *mutator, WorldStep *step) {
    static const float limits[] = {0, 1, 2, 254, 255, 256, 257, 0x1p31F};
    float *const sizes[] = {&step->box.maxs[0], &step->box.mins[2], &step->box.maxs[2]};
    float limit = limits[random_below(&mutator->random, G_N_ELEMENTS(limits))];
    uint32_t which = random_below(&mutator->random, G_N_ELEMENTS(sizes));
    *sizes[which] = aim_near_float(mutator, (float[]){limit, -limit, limit - 32}[which]);
    step->brush_model = 0;
    step->contents |= 1;
}

static void aim_rotation(Mutator *mutator, WorldStep *step) {
    uint32_t kept = random_below(&mutator->random, 4);
    for (uint32_t axis = 0; axis < 3; axis++)
        step->angles[axis] = axis == kept ? step->angles[axis] : 0;
    step->brush_model = 1;
}

// Links every entity, and then asks for them all.
static void make_crowd(Mutator *mutator, WorldCase *c) {
    c->last_entity = SF_MAX_ENTITIES - 1;
    c->tree.nodes.count = MIN(c->tree.nodes.count, USUAL_NODES);
    c->steps.count = SF_MAX_ENTITIES + 1;
    for (int32_t i = 0; i < SF_MAX_ENTITIES; i++) {
        sf_box box;
        aim_box_at_tree(mutator, &c->tree, &box);
        c->steps.items[i] = (WorldStep){STEP_LINK, i};
        place_at(mutator, &c->steps.items[i], &box);
    }
    c->steps.items[SF_MAX_ENTITIES] =
        (WorldStep){STEP_QUERY, .box = wide_box,
                    .capacity = SF_MAX_ENTITIES - (int32_t)random_below(&mutator->random, 2)};
}

void world_aim(void *input, Mutator *mutator) {
    WorldCase *c = input;
    Random *random = &mutator->random;
    WorldStep *step = &c->steps.items[random_below(random, c->steps.count)];
    uint32_t choice = random_below(random, 16);
    if (random_one_in(random, CROWD_ODDS)) {
        make_crowd(mutator, c);
    } else if (choice < 2 || !c->steps.count) {
        aim_tree(mutator, &c->tree);
    } else if (choice == 2) { // a usual game: few entities, in a world with room for them
        c->last_entity %= WORLD_FEW_ENTITIES;
        c->bounds = wide_box;
    } else if (choice == 3) {
        aim_rotation(mutator, step);
    } else if (choice < 6) {
        aim_solid(mutator, step);
    } else if (choice < 9 && c->steps.count <= 64) {
        for (uint32_t i = 0; i < c->steps.count; i++)
            aim_step(mutator, c, &c->steps.items[i]);
    } else {
        aim_step(mutator, c, step);
    }
}

static void add_slabs(Mutator *mutator, WorldCase *c) {
    c->tree.slabs = (int32_t)sf_mutator_draw_size(mutator, TREE_MAX_SLABS);
    WorldStep *step = &c->steps.items[random_below(&mutator->random, c->steps.count)];
    sf_box box = box_of(step);
    aim_box_at_slabs(mutator, &c->tree, &box);
    place_at(mutator, step, &box);
}

// The last steps then ask for the entities, and take one of them away or link it again.
static void add_loop(Mutator *mutator, WorldCase *c) {
    Random *random = &mutator->random;
    loop_draw(&c->loop, mutator, c->steps.count, SF_MAX_ENTITIES);
    WorldStep *first = &c->steps.items[c->loop.first];
    if (c->loop.cycle) {
        c->last_entity = MIN(c->last_entity + c->loop.cycle, SF_MAX_ENTITIES - 1);
        first->kind = random_one_in(random, 4) ? first->kind : STEP_LINK;
    }
    for (uint32_t more = random_below(random, 5); more-- && c->steps.count < WORLD_MAX_STEPS;) {
        WorldStep *step = &c->steps.items[c->steps.count++];
        *step = *first;
        step->kind =
            random_one_in(random, 2) ? STEP_QUERY : (int32_t)random_below(random, STEP_QUERY);
        step->box = step->kind != STEP_QUERY   ? step->box
                    : random_one_in(random, 2) ? box_of(first)
                                               : wide_box;
        step->capacity = random_one_in(random, 4) ? c->loop.cycle - 1 : SF_MAX_ENTITIES;
        if (random_one_in(random, 2))
            step->entity = (int32_t)random_below(random, c->last_entity + 1);
    }
}

void world_enlarge(void *input, Mutator *mutator) {
    WorldCase *c = input;
    if (!c->steps.count)
        return;
    bool is_widest = mutator->magnitude == MUTATOR_MAGNITUDES - 1;
    if (!map_of(&mutator->assets) && random_below(&mutator->random, 16) < (is_widest ? 15 : 4))
        add_slabs(mutator, c);
    else
        add_loop(mutator, c);
}

static uint32_t cost_of(uint32_t steps, uint32_t nodes) {
    return steps * (USUAL_NODES + nodes) + nodes;
}

// A case stays whole with odds that fall as its cost grows.
void world_thin(void *input, Random *random) {
    WorldCase *c = input;
    uint32_t *steps = &c->steps.count, *nodes = &c->tree.nodes.count;
    if (random_below(random, cost_of(*steps, *nodes)) < cost_of(USUAL_STEPS, USUAL_NODES) / 2)
        return;
    if (*nodes > 2 * USUAL_NODES)
        *nodes = 1 + random_below(random, 2 * USUAL_NODES);
    uint32_t kept = 1 + random_below(random, USUAL_STEPS);
    if (kept >= *steps)
        return;
    memmove(c->steps.items, c->steps.items + random_below(random, *steps - kept + 1),
            kept * sizeof(WorldStep));
    *steps = kept;
}
