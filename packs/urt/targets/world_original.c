// The world target in the engine's own tables.
#include "packs/urt/targets/entity.h"
#include "packs/urt/targets/link.h"
#include "packs/urt/targets/slots.h"
#include "packs/urt/targets/world.h"

typedef struct {
    const Layout *layout;
    GuestTrees trees;
    Record server, server_entities, sectors, sector_count;
    Record entities, bad_entity, model, mins, maxs, found;
    // The last case's entities are cleaned by the next, after the check for stray writes.
    bool is_used[SF_MAX_ENTITIES];
    uint16_t used[SF_MAX_ENTITIES];
    uint32_t used_count;
} State;

static Record game_entity(const State *state, int32_t number) {
    return record_at(state->entities, (size_t)number * state->layout->entity.size);
}

static Record server_entity(const State *state, int32_t number) {
    return record_at(state->server_entities, (size_t)number * state->layout->server_entity.size);
}

static void clean_entity(const State *state, int32_t number) {
    const Layout *layout = state->layout;
    Record server = server_entity(state, number);
    record_fill(game_entity(state, number), 0, PATTERN_BYTE, layout->entity.size);
    record_fill(server, 0, PATTERN_BYTE, layout->server_entity.size);
    record_put_pointer(server, layout->server_entity.sector, 0);
}

static Record add_global(Original *original, Site site, size_t size, Writability writability) {
    return sf_records_global(&original->records, engine_site_name(site),
                             original_site(original, site), size, writability);
}

static void add_records(Original *original, State *state) {
    const Layout *layout = layout_of(original);
    Records *records = &original->records;
    trees_prepare(&state->trees, original);
    state->server =
        add_global(original, SITE_sv, layout->sv.game_entity_size + sizeof(int32_t), READ_ONLY);
    state->server_entities = sf_records_global(
        records, "server entities", original_site(original, SITE_sv) + layout->sv.server_entities,
        (size_t)SF_MAX_ENTITIES * layout->server_entity.size, WRITABLE);
    state->sectors = add_global(original, SITE_sv_worldSectors,
                                (size_t)LAYOUT_SECTOR_ROOM * layout->sector.size, WRITABLE);
    state->sector_count = add_global(original, SITE_sv_numworldSectors, sizeof(int32_t), WRITABLE);
    state->found = sf_records_add(records, "found", sizeof(int32_t[SF_MAX_ENTITIES]), WRITABLE);
    state->entities = sf_records_add(records, "entities",
                                     (size_t)SF_MAX_ENTITIES * layout->entity.size, WRITABLE);
    state->bad_entity = sf_records_add(records, "bad entity", layout->entity.size, READ_ONLY);
    state->model = sf_records_add(records, "model", layout->model.size, READ_ONLY);
    state->mins = sf_records_add(records, "mins", sizeof(float[3]), READ_ONLY);
    state->maxs = sf_records_add(records, "maxs", sizeof(float[3]), READ_ONLY);
    sf_records_spare(records, game_entity(state, WORLD_FEW_ENTITIES).address,
                     game_entity(state, SF_MAX_ENTITIES).address);
    sf_records_spare(records, server_entity(state, WORLD_FEW_ENTITIES).address,
                     server_entity(state, SF_MAX_ENTITIES).address);
}

bool world_prepare(Original *original, GError **error) {
    static const Site slices[] = {SITE_SV_ClearWorld, SITE_SV_LinkEntity, SITE_SV_UnlinkEntity,
                                  SITE_SV_AreaEntities};
    if (!engine_require(engine_of(original), slices, G_N_ELEMENTS(slices), error) ||
        !engine_require_fit(engine_of(original), &(Site){SITE_SV_AreaEntities_r}, 1, error) ||
        !ENGINE_REQUIRE(engine_of(original), error, SITE_SV_SvEntityForGentity, SITE_CM_BoxLeafnums,
                        SITE_CM_StoreLeafs, SITE_CM_LeafArea, SITE_CM_LeafCluster, SITE_Com_Printf,
                        SITE_Com_DPrintf, SITE_Com_Error, SITE_sv, SITE_cm, SITE_sv_worldSectors,
                        SITE_sv_numworldSectors))
        return false;
    const Layout *layout = layout_of(original);
    State *state = original->state = g_new0(State, 1);
    state->layout = layout;
    add_records(original, state);
    record_put_pointer(state->server, layout->sv.game_entities, state->entities.address);
    record_put_word(state->server, layout->sv.game_entity_size, layout->entity.size);
    record_put_pointer(state->trees.cm, layout->cm.models, state->model.address);
    record_put_word(state->trees.cm, layout->cm.model_count, 1);
    for (int32_t number = 0; number < SF_MAX_ENTITIES; number++)
        clean_entity(state, number);
    original->stack_used = 2048;
    for (size_t i = 0; i < G_N_ELEMENTS(slices); i++)
        sf_original_add_slice(original, original_site(original, slices[i]));
    return true;
}

// Takes a pointer into a table, as a number.
static inline int32_t take_index(Record record, size_t offset, Record table, uint32_t stride,
                                 uint32_t count) {
    uint64_t pointer = record_take_pointer(record, offset), distance = pointer - table.address;
    if (!pointer)
        return WORLD_NONE;
    return distance < (uint64_t)stride * count && (uint32_t)distance % stride == 0
               ? (int32_t)((uint32_t)distance / stride)
               : WORLD_BROKEN;
}

static void take_sector(Original *original, uint32_t *to, Record record, size_t offset) {
    const State *state = original->state;
    original_note(original, to, record.address + offset, 1);
    *to = take_index(record, offset, state->sectors, state->layout->sector.size, SF_SECTORS);
}

static int32_t follow(void *context, int32_t sector, int32_t entity, const uint32_t *to) {
    Original *original = context;
    const State *state = original->state;
    const Layout *layout = state->layout;
    bool is_first = entity == WORLD_NONE;
    Record record = is_first ? state->sectors : server_entity(state, entity);
    size_t offset = is_first ? sector * layout->sector.size + layout->sector.entities
                             : layout->server_entity.next;
    int32_t next = take_index(record, offset, state->server_entities, layout->server_entity.size,
                              SF_MAX_ENTITIES);
    if (next != WORLD_NONE)
        original_note(original, to, record.address + offset, 1);
    return next;
}

static void call_clear(Original *original) {
    const Layout *layout = layout_of(original);
    const State *state = original->state;
    if (!ORIGINAL_CALL(original, original_site(original, SITE_SV_ClearWorld), 0))
        return;
    // What is not in the event must now be zero, or it shows as a stray write.
    memset(state->sectors.shadow, 0, (size_t)LAYOUT_SECTOR_ROOM * layout->sector.size);
    uint32_t *to = observe(original->seen, WORLD_SECTORS, 1 + sizeof(sf_sector[SF_SECTORS]) / 4);
    to = original_take(original, to, state->sector_count, 0, 1);
    for (size_t i = 0; i < SF_SECTORS; i++) {
        Record sector = record_at(state->sectors, i * layout->sector.size);
        fields_take(original, to, sector, layout, FIELD_SET(sector, sf_sector));
        to += offsetof(sf_sector, children) / 4;
        take_sector(original, to++, sector, layout->sector.children);
        take_sector(original, to++, sector, layout->sector.children + sector.pointer_size);
    }
    world_observe_lists(original->seen, follow, original);
}

static void call_query(Original *original, const sf_world_call *call) {
    const WorldCase *c = original->input;
    const State *state = original->state;
    record_put(state->mins, 0, call->box.mins, sizeof call->box.mins);
    record_put(state->maxs, 0, call->box.maxs, sizeof call->box.maxs);
    if (!ORIGINAL_CALL(original, original_site(original, SITE_SV_AreaEntities), state->mins.address,
                       state->maxs.address, state->found.address, (uint32_t)call->capacity))
        return;
    uint32_t *event = sf_observe_begin(original->seen, WORLD_QUERY);
    slots_take(original, state->found, c->last_entity + 1);
    original_take_result(original, original->seen->words + original->seen->used++);
    sf_observe_end(original->seen, event);
}

static void use_entity(Original *original, int32_t number) {
    const WorldCase *c = original->input;
    State *state = original->state;
    if (state->is_used[number])
        return;
    state->is_used[number] = true;
    state->used[state->used_count++] = number;
    record_put_word(game_entity(state, number), state->layout->entity.link_count, c->link_count);
}

static void call_with_entity(Original *original, uint64_t function, const sf_entity *entity) {
    const Layout *layout = layout_of(original);
    const State *state = original->state;
    if (!entity || (uint32_t)entity->number >= SF_MAX_ENTITIES) {
        if (entity)
            entity_put(state->bad_entity, layout, entity);
        ORIGINAL_CALL(original, function, entity ? state->bad_entity.address : 0);
        return;
    }
    Record game = game_entity(state, entity->number);
    Record server = server_entity(state, entity->number);
    use_entity(original, entity->number);
    entity_put(game, layout, entity);
    if (!ORIGINAL_CALL(original, function, game.address))
        return;
    uint32_t *to = observe(original->seen, WORLD_ENTITY, LINK_WORDS + 2);
    *to++ = entity->number;
    to = link_take(original, to, game, server);
    take_sector(original, to++, server, layout->server_entity.sector);
    original_take(original, to, state->trees.cm, layout->cm.check_count, 1);
    world_observe_lists(original->seen, follow, original);
}

static void call_engine(void *context, const sf_world_call *call) {
    Original *original = context;
    const WorldCase *c = original->input;
    Site site = call->operation == SF_WORLD_LINK ? SITE_SV_LinkEntity : SITE_SV_UnlinkEntity;
    if (call->operation == SF_WORLD_CLEAR)
        call_clear(original);
    else if (call->operation == SF_WORLD_QUERY)
        call_query(original, call);
    else
        call_with_entity(original, original_site(original, site), call->entity);
    // The budget grows with the case, by more than any one call needs.
    sf_original_extend_budget(
        original, BLOCKS_PER_ITEM *
                      (SF_MAX_ENTITIES + (int64_t)tree_reach(&c->tree, &original->binary->assets)));
}

void world_run_original(Original *original, const void *input) {
    const WorldCase *c = input;
    const Layout *layout = layout_of(original);
    State *state = original->state;
    if (!trees_put(&state->trees, original, &c->tree))
        return;
    while (state->used_count) {
        int32_t number = state->used[--state->used_count];
        state->is_used[number] = false;
        clean_entity(state, number);
    }
    sf_records_lend_spare(&original->records, c->last_entity >= WORLD_FEW_ENTITIES);
    sf_box bounds = world_bounds(c, &original->binary->assets);
    fields_put(state->model, layout, FIELD_SET(model, sf_box), &bounds);
    record_put_word(state->server, layout->sv.state, c->state);
    record_put_word(state->trees.cm, layout->cm.check_count, 0);
    record_put_word(state->sector_count, 0, PATTERN_WORD);
    record_fill(state->sectors, 0, PATTERN_BYTE, (size_t)LAYOUT_SECTOR_ROOM * layout->sector.size);
    world_play(c, original->seen, call_engine, original);
}
