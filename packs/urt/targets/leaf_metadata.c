// SV_LinkEntity, with the leaf query and every area and cluster supplied.
#include "packs/urt/sides.h"

typedef struct {
    int32_t leaf, area, cluster;
} Leaf;

typedef struct {
    int32_t state;
    sf_box_entity entity;
    int32_t link_count;
    int32_t negative_count; // unless 0, the query returns it in place of the list's length
    int32_t last_leaf, last_cluster;
    LIST(Leaf, SF_MAX_LINK_LEAFS) leafs;
} Case;

enum { BOX_LEAFS = EVENT_FIRST_OWN, LEAF_AREA, LEAF_CLUSTER, LINK };
enum { AREAS_SERVED, CLUSTERS_SERVED };
enum { PARAMETER_SERVER_ENTITY };

SERVICE(uintptr_t, metadata_server_entity, uintptr_t entity) {
    (void)entity;
    return service_parameters[PARAMETER_SERVER_ENTITY];
}

SERVICE(int32_t, metadata_box_leafs, const float *mins, const float *maxs, int32_t *leafs,
        int32_t capacity, int32_t *last_leaf) {
    const Case *c = service_case;
    *put_words(put_words(observe(service_seen, BOX_LEAFS, 7), mins, 3), maxs, 3) = capacity;
    int32_t count = (int32_t)c->leafs.count < capacity ? (int32_t)c->leafs.count : capacity;
    for (int32_t i = 0; i < count; i++)
        leafs[i] = c->leafs.items[i].leaf;
    *last_leaf = c->last_leaf;
    return c->negative_count ? c->negative_count : count;
}

// The list's leafs are answered in order. Any other request is taken to be for the last leaf.
static inline const Leaf *next_leaf(const Case *c, Observation *seen, int place, int32_t leaf) {
    uint32_t index = seen->progress[place]++;
    return index < c->leafs.count && c->leafs.items[index].leaf == leaf ? &c->leafs.items[index]
                                                                        : 0;
}

SERVICE(int32_t, metadata_leaf_area, int32_t leaf) {
    observe_word(service_seen, LEAF_AREA, leaf);
    const Leaf *supplied = next_leaf(service_case, service_seen, AREAS_SERVED, leaf);
    return supplied ? supplied->area : -1;
}

SERVICE(int32_t, metadata_leaf_cluster, int32_t leaf) {
    const Case *c = service_case;
    observe_word(service_seen, LEAF_CLUSTER, leaf);
    const Leaf *supplied = next_leaf(c, service_seen, CLUSTERS_SERVED, leaf);
    return supplied ? supplied->cluster : c->last_cluster;
}

#ifndef GUEST
#include "packs/urt/targets/link.h"

static const Field fields[] = {
    {SCALAR(Case, state, INTEGER), HINTS(1, 1, 0, 2, 0x101, 0x10001)},
    {SCALAR(Case, entity, RECORD),
     .members = FIELDS({SCALAR(sf_box_entity, number, INTEGER), HINTS(SF_MAX_ENTITIES - 1)},
                       {ARRAY(sf_box_entity, origin, FLOAT)}, {ARRAY(sf_box_entity, mins, FLOAT)},
                       {ARRAY(sf_box_entity, maxs, FLOAT)})},
    {SCALAR(Case, link_count, INTEGER)},
    {SCALAR(Case, negative_count, INTEGER), .min = INT32_MIN, .max = 0, .rarely_set = true,
     HINTS(-1)},
    {SCALAR(Case, last_leaf, INTEGER), HINTS(1000)},
    {SCALAR(Case, last_cluster, INTEGER), HINTS(777, -1)},
    {LIST_OF(Case, leafs, RECORD), COUNTS(15, 16, 17, 18, 19, 20),
     .members =
         FIELDS({SCALAR(Leaf, leaf, INTEGER)}, {SCALAR(Leaf, area, INTEGER), HINTS(-1, 0, 1, 2, 3)},
                {SCALAR(Leaf, cluster, INTEGER), HINTS(-1, 7)})},
    {0},
};

static const EventType events[] = {
    {"box_leafs",
     FIELDS({"mins", FIELD_RESULT, .repeat = 3, .concern = "bounds"},
            {"maxs", FIELD_RESULT, .repeat = 3, .concern = "bounds"}, {"capacity", FIELD_INTEGER}),
     "query"},
    {"leaf_area", FIELDS({"leaf", FIELD_INTEGER}), "areas"},
    {"leaf_cluster", FIELDS({"leaf", FIELD_INTEGER}), "clusters"},
    {"link", FIELDS(LINK_FIELDS), "placement", .is_output = true},
    {0},
};

// The engine checks the number in SV_SvEntityForGentity, which is supplied here and runs in world.
static const char *constrain(void *input) {
    int32_t *number = &((Case *)input)->entity.number;
    if ((uint32_t)*number < SF_MAX_ENTITIES)
        return NULL;
    *number &= SF_MAX_ENTITIES - 1;
    return "entity.number must be 0 to 1023";
}

// The number shows only in the message about three areas, as its first integer.
static const char *migrate(void *input, uint32_t *event, const uint32_t *end) {
    enum { TEXT_LENGTH = 2 };
    int32_t *number = &((Case *)input)->entity.number, stored = *number;
    if (!constrain(input))
        return NULL;
    for (; event < end; event = (uint32_t *)event_next(event)) {
        if (event_type(event) != EVENT_MESSAGE)
            continue;
        uint32_t *integers = event + TEXT_LENGTH + 1 + text_words(event[TEXT_LENGTH]);
        if (integers[0] && integers[1] == (uint32_t)stored)
            integers[1] = *number;
    }
    return "entity.number is read modulo 1024; world covers the numbers that the engine refuses";
}

typedef struct {
    Record entity, server_entity, sector, server;
} State;

// Stands for the entity that already heads the sector's list. Nothing may follow the pointer.
#define EARLIER_HEAD 0x7ead00007ead0

static bool prepare(Original *original, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_SV_LinkEntity, SITE_SV_SvEntityForGentity,
                        SITE_CM_BoxLeafnums, SITE_CM_LeafArea, SITE_CM_LeafCluster,
                        SITE_Com_DPrintf, SITE_sv, SITE_sv_worldSectors))
        return false;
    const Layout *layout = layout_of(original);
    Records *records = &original->records;
    // Only the root sector is used. The entity's records take the room of the others, since every
    // writable page is compared after each case.
    uint64_t sectors = original_site(original, SITE_sv_worldSectors);
    size_t room = (size_t)LAYOUT_SECTOR_ROOM * layout->sector.size, gap = 32;
    uint64_t entity = sectors + layout->sector.size + gap,
             server_entity = entity + layout->entity.size + gap;
    g_assert(server_entity + layout->server_entity.size + gap <= sectors + room);
    State *state = original->state = g_new(State, 1);
    *state = (State){
        sf_records_global(records, "entity", entity, layout->entity.size, WRITABLE),
        sf_records_global(records, "server entity", server_entity, layout->server_entity.size,
                          WRITABLE),
        sf_records_global(records, "sector", sectors, room, WRITABLE),
        sf_records_global(records, "sv", original_site(original, SITE_sv), layout->sv.state + 4,
                          READ_ONLY),
    };
    record_fill(state->sector, 0, PATTERN_BYTE, room);
    record_put_word(state->entity, layout->entity.brush_model, 0);
    record_put_word(state->entity, layout->entity.contents, 0);
    record_put_word(state->sector, layout->sector.axis, -1);
    original->parameters[PARAMETER_SERVER_ENTITY] = state->server_entity.address;
    sf_original_add_slice(original, original_site(original, SITE_SV_LinkEntity));
    serve_site(original, SITE_SV_SvEntityForGentity, &metadata_server_entity_service);
    serve_site(original, SITE_CM_BoxLeafnums, &metadata_box_leafs_service);
    serve_site(original, SITE_CM_LeafArea, &metadata_leaf_area_service);
    serve_site(original, SITE_CM_LeafCluster, &metadata_leaf_cluster_service);
    return true;
}

// 0 if the entity now heads the sector's list, -1 if the list is untouched, -2 if it is broken.
static int32_t take_sector(const State *state, const Layout *layout) {
    uint64_t sector = record_take_pointer(state->server_entity, layout->server_entity.sector);
    uint64_t next = record_take_pointer(state->server_entity, layout->server_entity.next);
    uint64_t head = record_take_pointer(state->sector, layout->sector.entities);
    uint64_t width = state->sector.pointer_size == 8 ? UINT64_MAX : UINT32_MAX;
    if (sector == state->sector.address && head == state->server_entity.address &&
        next == (EARLIER_HEAD & width))
        return 0;
    return !sector && head == (EARLIER_HEAD & width) && next == (PATTERN_POINTER & width) ? -1 : -2;
}

// A port's link starts as the pattern too. A single word of it counts as given, not as filler.
G_ALWAYS_INLINE static inline void fill_link(Record record, const Layout *layout, FieldSet set) {
    FOR_EACH_FIELD(field, set) {
        uint32_t offset = layout_at(layout, field->place), size = field->members[set.type].size;
        if (size == sizeof(uint32_t))
            record_put_word(record, offset, PATTERN_WORD);
        else
            record_fill(record, offset, PATTERN_BYTE, size);
    }
}

static void run_original(Original *original, const void *input) {
    const Case *c = input;
    const Layout *layout = layout_of(original);
    const State *state = original->state;
    Record entity = state->entity, server_entity = state->server_entity;
    fill_link(entity, layout, FIELD_SET(entity, sf_link));
    fill_link(server_entity, layout, FIELD_SET(server_entity, sf_link));
    fields_put(entity, layout, FIELD_SET(entity, sf_box_entity), &c->entity);
    record_put_word(entity, layout->entity.link_count, c->link_count);
    record_put_pointer(server_entity, layout->server_entity.sector, 0);
    record_put_pointer(server_entity, layout->server_entity.next, PATTERN_POINTER);
    record_put_pointer(state->sector, layout->sector.entities, EARLIER_HEAD);
    record_put_word(state->server, layout->sv.state, c->state);

    // Zeros in the unused argument registers would hide a load of too few bytes.
    ORIGINAL_CALL(original, original_site(original, SITE_SV_LinkEntity), entity.address,
                  PATTERN_POINTER, PATTERN_POINTER, PATTERN_POINTER, PATTERN_POINTER,
                  PATTERN_POINTER);

    uint32_t *link = observe(original->seen, LINK, LINK_WORDS);
    uint32_t *sector = link_take(original, link, entity, server_entity);
    original_note(original, sector, server_entity.address + layout->server_entity.sector, 1);
    *sector = take_sector(state, layout);
}

static void run_port(PortSide *side, const void *input) {
    const Case *c = input;
    ServiceContext context = port_service_context(side);
    const sf_leaf_services services = {&context, metadata_box_leafs, metadata_leaf_area,
                                       metadata_leaf_cluster};
    sf_link *link = sf_port_output(side, "link", sizeof *link);
    link->link_count = c->link_count;
    link->sector = -1;
    PORT_FUNCTION(side, slicefuzz_leaf_metadata)
    (port_console(side), PORT_INPUT(side, services), c->state, &c->entity, link);
    put_words(observe(side->seen, LINK, LINK_WORDS), link, LINK_WORDS);
}

const Target leaf_metadata_target = {
    .name = "leaf-metadata",
    .summary = "SV_LinkEntity: area slots, clusters and the fallback, from supplied leafs",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "areas",
    .constrain = constrain,
    .migrate = migrate,
    .sweep = "state=1,2 entity.number=7 last_leaf=1000 last_cluster=777 leafs=0..10 "
             "leafs.leaf=index leafs.area=-1,0,1,2 leafs.cluster=index",
    .prepare = prepare,
    .run_original = run_original,
    .port_function = "slicefuzz_leaf_metadata",
    .run_port = run_port,
};

#endif
