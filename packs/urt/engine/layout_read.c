// A member that a fork adds moves all those after it. So each member is first expected to have
// moved as far as the one before it, and then the code is polled.
#include "packs/urt/engine/layout_read.h"

#include "packs/urt/engine/poll.h"

enum {
    MAX_CM_SIZE = 0x1000,
    MAX_SV_HEAD_SIZE = 0x1000,
    MAX_SV_SIZE = 16 << 20,
    MAX_SERVER_ENTITY_SIZE = 0x280,
    MAX_CVAR_SIZE = 0x200,
    MAX_SMALL_RECORD_SIZE = 0x40,
    ENTITY_COUNT = 1024,
};

typedef struct {
    Engine *engine;
    Analysis *analysis;
    Site global;
    uint32_t shift; // of the last member
    uint32_t end;   // of the last member
} Reading;

// clang-format off
#define NAMED(field) #field, &reading->engine->layout.field
#define BY(site, role) {SITE_##site, ROLE_##role}
#define WITHIN(site, role) {SITE_##site, ROLE_##role, .with_callees = true}
// clang-format on

static bool ask(const Reading *reading, Question question) {
    return poll_code(reading->engine, reading->analysis, &question);
}

// The targets size each record by its last member, so the order must be the usual one.
static void read_member(Reading *reading, uint32_t size, Question question) {
    uint32_t usual = *question.value;
    *question.value += reading->shift;
    question.base = reading->engine->sites[reading->global];
    ask(reading, question);
    if (*question.value < reading->end) {
        g_autofree char *reason =
            g_strdup_printf("%s is at 0x%x, before the end of the member that it usually follows",
                            question.name, *question.value);
        engine_note_misfit(reading->engine, reading->global, reason);
    }
    reading->shift = *question.value - usual;
    reading->end = *question.value + size;
}

// For a record whose fields cannot be told if its size is not the usual one.
static void confirm_stride(const Reading *reading, Question question) {
    uint32_t usual = *question.value;
    if (!ask(reading, question) || *question.value == usual)
        return;
    g_autofree char *reason = g_strdup_printf("%s is 0x%x, not 0x%x, so its fields are unknown",
                                              question.name, *question.value, usual);
    poll_refuse(reading->engine, &question, reason);
    *question.value = usual;
}

// Whether SV_LinkEntity has the server entity's clusters and areas that far from their usual place.
static bool has_links_at(const Reading *reading, int32_t shift) {
    const Layout *layout = &reading->engine->layout;
    const PlaceUse uses[] = {{ROLE_WRITTEN, layout->server_entity.cluster_count, 1},
                             {ROLE_WRITTEN, layout->server_entity.clusters, sizeof(int32_t)},
                             {ROLE_WRITTEN, layout->server_entity.last_cluster, 1},
                             {ROLE_READ, layout->server_entity.area, 1},
                             {ROLE_READ, layout->server_entity.area2, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        if (!analysis_has_use(reading->analysis, reading->engine->sites[SITE_SV_LinkEntity],
                              (PlaceUse){uses[i].role, uses[i].offset + shift, uses[i].scale}))
            return false;
    return true;
}

// They move together, with the size of the entity state before them. No one instruction can feign
// that.
static void read_links(const Reading *reading) {
    Layout *layout = &reading->engine->layout;
    if (!reading->engine->sites[SITE_SV_LinkEntity])
        return;
    int32_t lowest =
        (int32_t)(2 * layout->server_entity.next - layout->server_entity.cluster_count);
    int32_t shift = (int32_t)(layout->server_entity.size - layout->server_entity.area2) - 4;
    while (shift >= lowest && !has_links_at(reading, shift))
        shift -= 4;
    if (shift < lowest)
        shift = 0;
    layout->server_entity.cluster_count += shift;
    layout->server_entity.clusters += shift;
    layout->server_entity.last_cluster += shift;
    layout->server_entity.area += shift;
    layout->server_entity.area2 += shift;
    if (layout->server_entity.area2 + sizeof(int32_t) > layout->server_entity.size)
        engine_note_misfit(reading->engine, SITE_SV_LinkEntity,
                           "the server entity is too small for its usual fields");
}

static void read_sv(Reading *reading) {
    const Layout *layout = &reading->engine->layout;
    read_member(reading, sizeof(int32_t),
                (Question){NAMED(sv.state), .limit = MAX_SV_HEAD_SIZE,
                           .witnesses = {BY(SV_LinkEntity, READ)},
                           .elsewhere = {ROLE_STATE, .number = LAYOUT_STATE_GAME}});
    Question entities = {
        NAMED(sv.server_entities), .limit = MAX_SV_SIZE,
        .witnesses = {BY(SV_SvEntityForGentity, ELEMENT), WITHIN(SV_AreaEntities_r, ELEMENT)}};
    read_member(reading, 0, entities);

    uint32_t usual_size = layout->server_entity.size;
    ask(reading, (Question){NAMED(server_entity.size),
                            ASK_STRIDE,
                            reading->engine->sites[SITE_sv] + layout->sv.server_entities,
                            MAX_SERVER_ENTITY_SIZE,
                            {entities.witnesses[0], entities.witnesses[1]}});
    read_links(reading);
    reading->shift += ENTITY_COUNT * (layout->server_entity.size - usual_size);
    reading->end += ENTITY_COUNT * layout->server_entity.size;

    read_member(
        reading, reading->engine->image->pointer_size,
        (Question){NAMED(sv.game_entities), .limit = MAX_SV_SIZE,
                   .witnesses = {BY(SV_GentityNum, ARRAY), WITHIN(SV_AreaEntities_r, ARRAY)}});
    read_member(
        reading, sizeof(int32_t),
        (Question){NAMED(sv.game_entity_size), .limit = MAX_SV_SIZE,
                   .witnesses = {BY(SV_GentityNum, FACTOR), WITHIN(SV_AreaEntities_r, FACTOR)}});
}

static void read_leafs(Reading *reading) {
    Question leafs = {
        NAMED(cm.leafs), .limit = MAX_CM_SIZE,
        .witnesses = {BY(CM_LeafArea, ARRAY), BY(CM_LeafCluster, ARRAY), BY(CM_StoreLeafs, ARRAY)}};
    read_member(reading, reading->engine->image->pointer_size, leafs);
    ask(reading, (Question){NAMED(leaf.size),
                            ASK_POINTED_STRIDE,
                            reading->engine->sites[SITE_cm] + *leafs.value,
                            MAX_SMALL_RECORD_SIZE,
                            {leafs.witnesses[0], leafs.witnesses[1], leafs.witnesses[2]}});
}

// The nodes have one witness, so they are expected to have moved with the leafs after them.
static void read_nodes(const Reading *after, uint32_t shift) {
    Reading own = {after->engine, after->analysis, SITE_cm, shift}, *reading = &own;
    const Layout *layout = &reading->engine->layout;
    Question nodes = {NAMED(cm.nodes), .limit = layout->cm.leaf_count - 1,
                      .witnesses = {WITHIN(CM_BoxLeafnums, ARRAY)}, .elsewhere = {ROLE_ARRAY}};
    read_member(reading, 0, nodes);
    confirm_stride(reading, (Question){NAMED(node.size),
                                       ASK_POINTED_STRIDE,
                                       reading->engine->sites[SITE_cm] + layout->cm.nodes,
                                       MAX_SMALL_RECORD_SIZE,
                                       {nodes.witnesses[0]},
                                       nodes.elsewhere});
}

static void read_cm(Reading *reading) {
    read_member(reading, sizeof(int32_t),
                (Question){NAMED(cm.leaf_count), .limit = MAX_CM_SIZE,
                           .witnesses = {BY(CM_LeafArea, COMPARED), BY(CM_LeafCluster, COMPARED)}});
    read_nodes(reading, reading->shift);
    read_leafs(reading);
    // SV_ClearWorld is what needs the models, and may have the other two inlined.
    read_member(
        reading, sizeof(int32_t),
        (Question){NAMED(cm.model_count), .limit = MAX_CM_SIZE,
                   .witnesses = {BY(CM_InlineModel, COMPARED), WITHIN(CM_ModelBounds, COMPARED),
                                 BY(SV_ClearWorld, COMPARED)}});
    read_member(reading, reading->engine->image->pointer_size,
                (Question){NAMED(cm.models), .limit = MAX_CM_SIZE,
                           .witnesses = {WITHIN(CM_ModelBounds, ARRAY), BY(SV_ClearWorld, ARRAY)},
                           .elsewhere = {ROLE_ARRAY}});
    read_member(reading, sizeof(int32_t),
                (Question){NAMED(cm.check_count), .limit = MAX_CM_SIZE,
                           .witnesses = {BY(CM_BoxLeafnums, INCREMENTED)},
                           .elsewhere = {ROLE_INCREMENTED}});
}

// SV_ClearWorld clears the whole array, by bytes or by words. A fork may have more sectors.
static void read_sectors(Reading *reading) {
    const Engine *engine = reading->engine;
    if (!engine->sites[SITE_SV_ClearWorld])
        return;
    const GArray *numbers =
        analysis_numbers(reading->analysis, engine->sites[SITE_SV_ClearWorld])->offsets;
    uint32_t room = LAYOUT_SECTOR_ROOM * engine->layout.sector.size;
    if (sf_code_list_has(numbers, room) ||
        sf_code_list_has(numbers, room / engine->image->pointer_size))
        return;
    confirm_stride(reading, (Question){NAMED(sector.size),
                                       ASK_STRIDE,
                                       reading->engine->sites[SITE_sv_worldSectors],
                                       MAX_SMALL_RECORD_SIZE,
                                       {WITHIN(SV_ClearWorld, WRITTEN)}});
}

// The value and the integer follow the modification count. fit_check confirms them.
static void read_cvars(Reading *reading) {
    Layout *layout = &reading->engine->layout;
    const Layout usual = *layout;
    uint64_t cvars = reading->engine->sites[SITE_cvar_indexes];
    ask(reading,
        (Question){NAMED(cvar.size),
                   ASK_STRIDE,
                   cvars,
                   MAX_CVAR_SIZE,
                   {BY(Cvar_Update, READ), BY(Cvar_Get, WRITTEN), BY(Cvar_Register, ELEMENT)}});
    ask(reading, (Question){NAMED(cvar.modification_count),
                            ASK_FIELD,
                            cvars,
                            layout->cvar.size,
                            {BY(Cvar_Update, COMPARED), BY(Cvar_Set2, INCREMENTED)}});
    uint32_t shift = layout->cvar.modification_count - usual.cvar.modification_count;
    layout->cvar.value += shift;
    layout->cvar.integer += shift;
    if (layout->cvar.integer + sizeof(int32_t) > layout->cvar.size)
        engine_note_misfit(reading->engine, SITE_Cvar_Update,
                           "the cvar is too small for its usual fields");
    if (shift || layout->cvar.size != usual.cvar.size)
        engine_note_misfit(reading->engine, SITE_Cvar_Get,
                           "the cvar has other members than usual, so its links are unknown");
}

void layout_read(Engine *engine, Analysis *analysis) {
    static const struct {
        Site global;
        void (*read)(Reading *reading);
    } GLOBALS[] = {{SITE_sv, read_sv},
                   {SITE_cm, read_cm},
                   {SITE_sv_worldSectors, read_sectors},
                   {SITE_cvar_indexes, read_cvars}};
    for (size_t i = 0; i < G_N_ELEMENTS(GLOBALS); i++)
        if (engine->sites[GLOBALS[i].global])
            GLOBALS[i].read(&(Reading){engine, analysis, GLOBALS[i].global});
    layout_read_vm(engine, analysis);
}
