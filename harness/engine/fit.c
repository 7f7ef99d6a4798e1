// A function must mention the offsets and strides of the fields that it works on. One changed byte
// can take away one mention, and that is a fault for the fuzzer to report. Two missing from one
// function, or the same one missing from two, tell of another layout.
#include "harness/engine/fit.h"

#include "emu/code_numbers.h"
#include "emu/code_step.h"

enum { MAX_MENTIONS = 16 };

typedef enum { MENTION_OFFSET, MENTION_STRIDE, MENTION_GLOBAL, MENTION_CVAR } MentionKind;

typedef struct {
    const char *name;
    size_t place; // in Layout
    MentionKind kind;
    Site global;
} Mention;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): a member designator takes none
#define FIELD(field) {#field, offsetof(Layout, field), MENTION_OFFSET}
#define STRIDE(record) {#record ".size", offsetof(Layout, record.size), MENTION_STRIDE}
#define CVAR(field) {"cvar." #field, offsetof(Layout, cvar.field), MENTION_CVAR, SITE_cvar_indexes}
#define GLOBAL(site, field) {#site "." #field, offsetof(Layout, site.field), MENTION_GLOBAL, SITE_##site}
// NOLINTEND(bugprone-macro-parentheses)

static const Mention MENTIONS[SITE_COUNT][MAX_MENTIONS + 1] = {
    [SITE_SV_LinkEntity] = {
        FIELD(entity.solid), FIELD(entity.linked), FIELD(entity.link_count),
        FIELD(entity.brush_model), FIELD(entity.mins), FIELD(entity.maxs), FIELD(entity.contents),
        FIELD(entity.absmin), FIELD(entity.absmax), FIELD(entity.origin), FIELD(entity.angles),
        FIELD(server_entity.cluster_count), FIELD(server_entity.clusters),
        FIELD(server_entity.last_cluster), FIELD(server_entity.area), FIELD(server_entity.area2)},
    [SITE_SV_UnlinkEntity] = {
        FIELD(entity.linked), FIELD(server_entity.next), FIELD(sector.entities)},
    [SITE_SV_SvEntityForGentity] = {STRIDE(server_entity), GLOBAL(sv, server_entities)},
    [SITE_SV_GentityNum] = {GLOBAL(sv, game_entities), GLOBAL(sv, game_entity_size)},
    [SITE_SV_ClipMoveToEntities] = {
        FIELD(entity.contents), FIELD(entity.brush_model), FIELD(entity.origin),
        FIELD(entity.angles), FIELD(entity.owner), FIELD(clip.mins), FIELD(clip.maxs),
        FIELD(clip.start), FIELD(clip.end), FIELD(clip.trace), FIELD(clip.pass), FIELD(clip.mask),
        FIELD(clip.capsule)},
    [SITE_SV_AreaEntities_r] = {
        FIELD(entity.absmin), FIELD(entity.absmax), FIELD(sector.entities),
        GLOBAL(sv, server_entities)},
    [SITE_CM_LeafArea] = {GLOBAL(cm, leaf_count), GLOBAL(cm, leafs), STRIDE(leaf), FIELD(leaf.area)},
    [SITE_CM_LeafCluster] = {GLOBAL(cm, leaf_count), GLOBAL(cm, leafs), STRIDE(leaf)},
    [SITE_CM_StoreLeafs] = {
        GLOBAL(cm, leafs), STRIDE(leaf), FIELD(leaf_list.capacity), FIELD(leaf_list.overflowed),
        FIELD(leaf_list.list), FIELD(leaf_list.last_leaf)},
    [SITE_CM_BoxLeafnums] = {GLOBAL(cm, check_count)},
    [SITE_CM_InlineModel] = {GLOBAL(cm, model_count)},
    [SITE_Cvar_Update] = {
        STRIDE(cvar), CVAR(string), CVAR(modification_count), CVAR(value),
        CVAR(integer)},
    [SITE_Cvar_Get] = {
        STRIDE(cvar), CVAR(string), CVAR(reset_string), CVAR(latched_string),
        CVAR(flags), CVAR(modified), CVAR(value), CVAR(integer)},
    [SITE_Cvar_Set2] = {
        CVAR(string), CVAR(latched_string), CVAR(flags), CVAR(modified),
        CVAR(modification_count), CVAR(value), CVAR(integer)},
    [SITE_VM_PrepareInterpreter] = {FIELD(vm.code_size), FIELD(vm.places)},
    [SITE_VM_CallInterpreted] = {FIELD(vm.places), FIELD(vm.memory), FIELD(vm.memory_mask)},
};
// clang-format on

static uint32_t expected(const Engine *engine, const Mention *mention) {
    uint32_t value = 0;
    memcpy(&value, (const char *)&engine->layout + mention->place, sizeof value);
    return value;
}

static bool is_mentioned(const Engine *engine, const CodeNumbers *numbers, const Mention *mention) {
    uint64_t value = expected(engine, mention);
    if (mention->kind == MENTION_STRIDE)
        return code_list_has(numbers->strides, value);
    // A compiler may fold the address of the cvar array into a field's offset, or not.
    if (mention->kind != MENTION_OFFSET &&
        code_list_has(numbers->offsets, engine->sites[mention->global] + value))
        return true;
    return mention->kind != MENTION_GLOBAL && code_list_has(numbers->offsets, value);
}

typedef struct {
    const Mention *mentions[MAX_MENTIONS];
    unsigned count;
} Absences;

static Absences find_absences(const Engine *engine, Site site) {
    Absences absences = {0};
    if (!engine->sites[site] || !MENTIONS[site][0].name)
        return absences;
    g_auto(CodeNumbers) numbers =
        code_numbers(engine->image, image_function_at(engine->image, engine->sites[site]));
    for (const Mention *mention = MENTIONS[site]; mention->name; mention++)
        if (!is_mentioned(engine, &numbers, mention))
            absences.mentions[absences.count++] = mention;
    return absences;
}

// The other function that lacks the one mention that `site` lacks, or SITE_COUNT.
static Site also_absent_from(const Absences *absences, Site site) {
    for (Site other = 0; other < SITE_COUNT; other++)
        for (unsigned i = 0; other != site && i < absences[other].count; i++)
            if (absences[other].mentions[i]->place == absences[site].mentions[0]->place)
                return other;
    return SITE_COUNT;
}

static char *describe_misfit(const Engine *engine, const Absences *absences, Site site) {
    const Absences *own = &absences[site];
    Site other = own->count == 1 ? also_absent_from(absences, site) : SITE_COUNT;
    if (own->count < 2 && other == SITE_COUNT)
        return NULL;
    GString *text = g_string_new("its code does not use");
    for (unsigned i = 0; i < own->count; i++)
        g_string_append_printf(text, "%s 0x%x for %s", i ? "," : "",
                               expected(engine, own->mentions[i]), own->mentions[i]->name);
    if (other != SITE_COUNT)
        g_string_append_printf(text, ", nor does that of %s", engine_site_name(other));
    return g_string_free(text, FALSE);
}

void fit_check(Engine *engine) {
    Absences absences[SITE_COUNT];
    for (Site site = 0; site < SITE_COUNT; site++)
        absences[site] = find_absences(engine, site);
    for (Site site = 0; site < SITE_COUNT; site++)
        engine->misfits[site] = describe_misfit(engine, absences, site);
}
