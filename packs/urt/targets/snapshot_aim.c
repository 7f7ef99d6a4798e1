// Mutations that make entities span areas and more clusters than they have slots for, and that put
// clients at the edge of a portal's range.
#include "packs/urt/map/aim.h"
#include "packs/urt/map/draw.h"
#include "packs/urt/targets/snapshot.h"

#include <math.h>

enum { CROWD_ODDS = 256, CELL = 8, ROOM_DISTANCE = 64, LONGEST_CORRIDOR = 140 };

// Cells along x, each with the next cluster, and two rooms beside them in other areas. Few clusters
// see each other, so that it is often just one cell that shows an entity.
static void make_corridor(Mutator *mutator, MapPlan *plan) {
    Random *random = &mutator->random;
    int32_t cells = SF_MAX_LINK_CLUSTERS + (int32_t)random_below(random, 16);
    cells = random_one_in(random, 16) ? LONGEST_CORRIDOR : cells;
    // The engine meets the front first, so clusters rise along its list only if that is at the
    // start.
    float way = random_one_in(random, 2) ? 1 : -1;
    plan->splits.count = 0;
    for (int32_t room = 1; room <= 2; room++)
        plan->splits.items[plan->splits.count++] =
            (PlanSplit){.place = room - 1,
                        .axis = room,
                        .distance = ROOM_DISTANCE,
                        .front = {(int32_t)random_below(random, cells), room}};
    int32_t first = (int32_t)random_below(random, 3);
    if (way > 0) {
        plan->splits.items[plan->splits.count++] =
            (PlanSplit){.place = 2, .front = {first + 1}, {first}, .copies = cells, .step = CELL};
    } else {
        for (int32_t cell = 0; cell < cells && plan->splits.count < PLAN_MAX_SPLITS; cell++) {
            int32_t count = (int32_t)plan->splits.count++;
            plan->splits.items[count] = (PlanSplit){.place = count,
                                                    .distance = (float)((cells - cell) * CELL),
                                                    .front = {first + cell},
                                                    {first + cell + 1}};
        }
    }
    plan->visibility.count = 1 + random_below(random, 6);
    for (uint32_t i = 0; i < plan->visibility.count; i++) {
        plan->visibility.items[i] = 0;
        for (uint32_t bits = random_below(random, 3); bits > 0; bits--)
            plan->visibility.items[i] |= 1U << random_below(random, 32);
    }
}

// From one point to another, or along a corridor.
static void stretch(Mutator *mutator, const GameCase *c, GameEntity *entity) {
    Random *random = &mutator->random;
    float other[3];
    aim_point(mutator, &c->base.map, other);
    if (!map_of(&mutator->assets) && !random_one_in(random, 3)) {
        uint32_t cells = random_one_in(random, 16) ? LONGEST_CORRIDOR : 32;
        for (int axis = 1; axis < 3; axis++) {
            entity->origin[axis] = 0;
            other[axis] = random_one_in(random, 6) ? ROOM_DISTANCE : 0;
        }
        entity->origin[0] = (float)(CELL * random_below(random, 8)) - CELL / 2.0F;
        other[0] = entity->origin[0] + (float)(CELL * random_below(random, cells));
    }
    for (int axis = 0; axis < 3; axis++) {
        float way = other[axis] - entity->origin[axis];
        entity->box.mins[axis] = MIN(way, 0);
        entity->box.maxs[axis] = MAX(way, 0);
    }
}

static void add_entity(Mutator *mutator, GameCase *c) {
    GameEntity *entity = game_add_entity(mutator, c);
    aim_point(mutator, &c->base.map, entity->origin);
    if (random_one_in(&mutator->random, 2))
        stretch(mutator, c, entity);
}

static SnapshotStep *add_step(Mutator *mutator, SnapshotCase *c, SnapshotStepKind kind) {
    SnapshotStep *step = GAME_NEW_ITEM(mutator, c->steps);
    step->kind = kind;
    return step;
}

// Anywhere, or where an entity is.
static void aim_view(Mutator *mutator, GameCase *c, float point[3]) {
    if (c->entities.count && random_one_in(&mutator->random, 3))
        memcpy(point, game_pick_entity(mutator, c)->origin, sizeof(float[3]));
    else
        aim_point(mutator, &c->base.map, point);
}

static SnapshotLook *add_look(Mutator *mutator, SnapshotCase *c) {
    Random *random = &mutator->random;
    SnapshotLook *look = &add_step(mutator, c, SNAPSHOT_LOOK)->look;
    aim_view(mutator, &c->game, look->origin);
    look->client = (int32_t)random_below(random, random_one_in(random, 2) ? 2 : 32);
    if (random_one_in(random, 16))
        look->listed = SF_MAX_ENTITIES - (int32_t)random_below(random, 3);
    return look;
}

// It closes one that an earlier step has opened, or opens any.
static void add_portal_change(Mutator *mutator, SnapshotCase *c) {
    Random *random = &mutator->random;
    uint32_t areas = map_counts(&c->game.base.map, &mutator->assets).areas;
    const SnapshotStep *earlier = &c->steps.items[random_below(random, c->steps.count)];
    SnapshotPortal portal = {(int32_t)random_below(random, areas),
                             (int32_t)random_below(random, areas), true};
    if (c->steps.count && earlier->kind == SNAPSHOT_PORTAL && earlier->portal.open)
        portal = (SnapshotPortal){earlier->portal.other_area, earlier->portal.area, false};
    add_step(mutator, c, SNAPSHOT_PORTAL)->portal = portal;
}

static void aim_flags(Mutator *mutator, GameEntity *entity, const SnapshotLook *look) {
    static const int32_t flags[] = {SF_FLAG_NO_CLIENT,     SF_FLAG_CLIENT_MASK,
                                    SF_FLAG_BROADCAST,     SF_FLAG_PORTAL,
                                    SF_FLAG_SINGLE_CLIENT, SF_FLAG_NOT_SINGLE_CLIENT};
    Random *random = &mutator->random;
    entity->flags ^= flags[random_below(random, G_N_ELEMENTS(flags))];
    uint32_t bit = 1U << look->client;
    const uint32_t clients[] = {look->client, look->client + 1, bit, ~bit};
    entity->single_client = (int32_t)clients[random_below(random, G_N_ELEMENTS(clients))];
}

// The client stands in it, and `state_origin` is as far away as the range, but for rounding.
static void make_portal(Mutator *mutator, GameCase *c, GameEntity *entity, SnapshotLook *look) {
    Random *random = &mutator->random;
    entity->flags = SF_FLAG_PORTAL;
    aim_view(mutator, c, entity->portal_origin);
    memcpy(look->origin, entity->origin, sizeof look->origin);
    entity->portal_range = random_one_in(random, 3) ? 0 : 1 + (int32_t)random_below(random, 255);
    float left = (float)(entity->portal_range * entity->portal_range);
    for (uint32_t first = random_below(random, 3), i = 0; i < 3; i++) {
        uint32_t axis = (first + i) % 3;
        float part = i == 2 ? 1 : (float)random_below(random, 8) / 8, apart = sqrtf(left * part);
        left -= left * part;
        entity->state_origin[axis] = aim_near_float(mutator, look->origin[axis] + apart);
    }
}

static void add_something(Mutator *mutator, SnapshotCase *c) {
    GameCase *game = &c->game;
    uint32_t choice = random_below(&mutator->random, 16);
    if (choice < 4 || !game->entities.count)
        add_entity(mutator, game);
    else if (choice == 4)
        stretch(mutator, game, game_pick_entity(mutator, game));
    else if (choice < 7)
        add_portal_change(mutator, c);
    else if (choice == 7)
        game_aim_change(mutator, game, &add_step(mutator, c, SNAPSHOT_CHANGE)->change);
    else if (choice < 10)
        aim_flags(mutator, game_pick_entity(mutator, game), add_look(mutator, c));
    else if (choice < 12)
        make_portal(mutator, game, game_pick_entity(mutator, game), add_look(mutator, c));
    else
        add_look(mutator, c);
}

static void change_case(Mutator *mutator, SnapshotCase *c) {
    Random *random = &mutator->random;
    uint32_t choice = random_below(random, 12), additions = 1;
    if (c->game.entities.count && random_one_in(random, CROWD_ODDS)) {
        game_make_crowd(mutator, &c->game);
        c->steps.count = 0;
        add_look(mutator, c);
        return;
    }
    if (choice == 0)
        aim_map(mutator, &c->game.base.map);
    else if (choice == 1)
        make_corridor(mutator, &c->game.base.map);
    if (choice > 0 && choice < 4) { // a new game
        c->game.state = LAYOUT_STATE_GAME;
        c->game.entities.count = c->steps.count = 0;
        additions = 4 + random_below(random, 12);
    }
    while (additions--)
        add_something(mutator, c);
}

void snapshot_aim(void *input, Mutator *mutator) {
    change_case(mutator, input);
    fit_floats(mutator, mutator->target->fields, input);
}
