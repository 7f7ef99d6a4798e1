// Mutations that server-trace and snapshot share.
#include "packs/urt/map/aim.h"
#include "packs/urt/targets/game.h"

enum { USUAL_SLOTS = 32, USUAL_COPIES = 4 };
enum { ODDS_OF_PATCHES = 16, ODDS_OF_A_LONG_TABLE = 24, ODDS_OF_A_CROWD = 4 };

void *game_new_item(Mutator *mutator, uint32_t *count, void *items, uint32_t capacity,
                    size_t size) {
    uint32_t place = *count < capacity ? (*count)++ : random_below(&mutator->random, capacity);
    return memset((char *)items + place * size, 0, size);
}

static bool is_taken(const GameCase *c, const GameEntity *entity) {
    for (const GameEntity *e = c->entities.items; e < c->entities.items + c->entities.count; e++)
        if (e != entity && e->slot == entity->slot)
            return true;
    return false;
}

GameEntity *game_add_entity(Mutator *mutator, GameCase *c) {
    Random *random = &mutator->random;
    GameEntity *entity = GAME_NEW_ITEM(mutator, c->entities);
    entity->slot = (int32_t)random_below(random, 8);
    while (is_taken(c, entity))
        entity->slot++;
    for (int axis = 0; axis < 3; axis++) {
        entity->box.mins[axis] = -4 * (float)random_below(random, 8);
        entity->box.maxs[axis] = 4 * (float)(1 + random_below(random, 8));
    }
    return entity;
}

GameEntity *game_pick_entity(Mutator *mutator, GameCase *c) {
    return &c->entities.items[random_below(&mutator->random, c->entities.count)];
}

// To move to where it is puts an entity at the head of its sector's list.
void game_aim_change(Mutator *mutator, const GameCase *c, GameChange *change) {
    Random *random = &mutator->random;
    *change = (GameChange){(int32_t)random_below(random, CHANGE_CLEAR),
                           (int32_t)random_below(random, c->entities.count)};
    uint32_t other = random_one_in(random, 2) ? (uint32_t)change->entity
                                              : random_below(random, c->entities.count);
    if (c->entities.count && !random_one_in(random, 3))
        memcpy(change->origin, c->entities.items[other].origin, sizeof change->origin);
    else
        aim_point(mutator, &c->base.map, change->origin);
}

void game_make_crowd(Mutator *mutator, GameCase *c) {
    c->entities.count = 1 + random_below(&mutator->random, MIN(c->entities.count, 3));
    for (uint32_t i = 0; i < c->entities.count; i++) {
        GameEntity *entity = &c->entities.items[i];
        entity->slot = (int32_t)i;
        entity->copies = i + 1 == c->entities.count ? SF_MAX_ENTITIES - 1 : 0;
        entity->misnumbered = 0;
    }
}

// Copies of one entity, or boxes without contents around everything. The others come before or
// after them, both by their slots and in the order of linking.
static GameEntity *add_crowd(GameCase *c, Mutator *mutator) {
    Random *random = &mutator->random;
    int32_t count = (int32_t)sf_mutator_draw_size(mutator, SF_MAX_ENTITIES - 2 * USUAL_SLOTS);
    GameEntity crowd = *game_pick_entity(mutator, c);
    bool has_first_slots = random_one_in(random, 2);
    if (random_one_in(random, 3)) {
        float reach = aim_float(mutator, 512);
        crowd = (GameEntity){.box = {{-reach, -reach, -reach}, {reach, reach, reach}},
                             .owner = SF_NO_ENTITY};
    }
    crowd.slot = has_first_slots ? 0 : USUAL_SLOTS + USUAL_COPIES;
    crowd.copies = count - 1;
    crowd.misnumbered = 0;
    for (GameEntity *e = c->entities.items; e < c->entities.items + c->entities.count; e++)
        e->slot = e->slot % USUAL_SLOTS + (has_first_slots ? count : 0);
    GameEntity *last = GAME_NEW_ITEM(mutator, c->entities);
    GameEntity *place = random_one_in(random, 2) ? last : c->entities.items;
    *last = *place;
    *place = crowd;
    return place;
}

GameEntity *game_enlarge(GameCase *c, Mutator *mutator, uint32_t step_count,
                         const char *const *bulk) {
    uint32_t choice = random_below(&mutator->random, 4);
    if (choice < 2 && c->entities.count && mutator->magnitude < MUTATOR_MAGNITUDES - 1)
        return add_crowd(c, mutator);
    if (choice == 2)
        loop_draw(&c->loop, mutator, step_count, 0);
    else
        map_plan_enlarge(&c->base.map, mutator, bulk);
    return NULL;
}

void game_thin(void *input, Random *random) {
    GameCase *c = input;
    if (!random_one_in(random, ODDS_OF_PATCHES)) // they are most of the time that loading takes
        c->base.map.surfaces.count = 0;
    map_plan_thin(input, random);
    bool stays_long = random_one_in(random, ODDS_OF_A_LONG_TABLE);
    bool stays_crowded = stays_long && random_one_in(random, ODDS_OF_A_CROWD);
    for (GameEntity *e = c->entities.items; e < c->entities.items + c->entities.count; e++) {
        if (!stays_long) {
            e->slot %= USUAL_SLOTS;
            e->misnumbered %= USUAL_SLOTS;
        }
        if (!stays_crowded)
            e->copies %= USUAL_COPIES;
        else if (e->copies > USUAL_SLOTS && !random_one_in(random, ODDS_OF_A_CROWD))
            e->flags &= ~SF_FLAG_PORTAL; // each would look at all the others
    }
}
