// The world target in a port.
#include "packs/urt/targets/link.h"
#include "packs/urt/targets/slots.h"
#include "packs/urt/targets/world.h"

typedef struct {
    PortSide *side;
    int32_t entity_count;
    const sf_level *level;
    sf_world *world;
    int32_t *found;
    sf_link *links, *reported; // the port's, and each as its last event gave it
    int32_t *next;
} PortWorld;

static int32_t follow(void *context, int32_t sector, int32_t entity, const uint32_t *to) {
    (void)to;
    const PortWorld *run = context;
    int32_t next = entity == WORLD_NONE ? run->world->first[sector] : run->next[entity];
    return next >= WORLD_NONE && next < run->entity_count ? next : WORLD_BROKEN;
}

static void observe_entity(PortWorld *run, int32_t number) {
    uint32_t *to = observe(run->side->seen, WORLD_ENTITY, LINK_WORDS + 2);
    *to++ = number;
    *put_words(to, &run->links[number], LINK_WORDS) = run->world->check_count;
    run->reported[number] = run->links[number];
}

static void call_port(void *context, const sf_world_call *call) {
    PortWorld *run = context;
    PortSide *side = run->side;
    Observation *seen = side->seen;
    size_t inputs_used = side->inputs_used;
    sf_world_call given = *call;
    given.entity = call->entity ? PORT_INPUT(side, *call->entity) : NULL;
    int32_t count = PORT_FUNCTION(side, slicefuzz_world)(port_console(side), run->level, run->world,
                                                         PORT_INPUT(side, given), run->found);
    side->inputs_used = inputs_used;
    if (seen->outcome != OUTCOME_RETURNED)
        return;
    if (call->operation == SF_WORLD_QUERY) {
        uint32_t *event = sf_observe_begin(seen, WORLD_QUERY);
        slots_take_from_port(seen, run->found, run->entity_count);
        sf_observe_append_word(seen, count);
        sf_observe_end(seen, event);
        return;
    }
    if (call->operation == SF_WORLD_CLEAR) {
        uint32_t *to = observe(seen, WORLD_SECTORS, 1 + sizeof run->world->sectors / 4);
        *to++ = run->world->sector_count;
        put_words(to, run->world->sectors, sizeof run->world->sectors / 4);
    } else if (call->entity && (uint32_t)call->entity->number < (uint32_t)run->entity_count) {
        observe_entity(run, call->entity->number);
    } else {
        return;
    }
    world_observe_lists(seen, follow, run);
}

// A call may change no link but its own entity's.
static void check_links(const PortWorld *run) {
    const uint8_t *links = (const uint8_t *)run->links, *reported = (const uint8_t *)run->reported;
    if (memcmp(links, reported, run->entity_count * sizeof(sf_link)) == 0)
        return;
    int32_t offset = 0;
    while (links[offset] == reported[offset])
        offset++;
    sf_observe_stray_write(run->side->seen, "links", offset, links[offset]);
}

void world_run_port(PortSide *side, const void *input) {
    const WorldCase *c = input;
    size_t count = c->last_entity + 1;
    sf_level level = {.bounds = world_bounds(c, &side->assets), c->state};
    if (!tree_for_port(side, &c->tree, &level.tree))
        return;
    PortWorld run = {side,
                     (int32_t)count,
                     PORT_INPUT(side, level),
                     sf_port_output(side, "world", sizeof(sf_world)),
                     sf_port_output(side, "found", count * sizeof(int32_t)),
                     sf_port_output(side, "links", count * sizeof(sf_link)),
                     sf_port_output(side, "other memory", count * sizeof(sf_link)),
                     sf_port_output(side, "next", count * sizeof(int32_t))};
    for (size_t i = 0; i < count; i++) {
        run.links[i].link_count = run.reported[i].link_count = c->link_count;
        run.links[i].sector = run.reported[i].sector = WORLD_NONE;
    }
    run.world->check_count = 0;
    run.world->links = run.links;
    run.world->next = run.next;
    world_play(c, side->seen, call_port, &run);
    check_links(&run);
}
