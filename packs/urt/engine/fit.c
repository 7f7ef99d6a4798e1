// A function must mention the offsets of the fields that it works on. One changed byte can take
// away one mention, and that is a fault for the fuzzer to report. Two missing from one function,
// the same one missing from two, or one missing from a record of an unusual size, tell of another
// layout.
#include "packs/urt/engine/fit.h"

enum { MAX_MENTIONS = 16 };

typedef struct {
    const char *name;
    size_t place, size_place; // of its offset and of its record's size, in Layout
    bool is_repeated;         // several instructions have it, so no one fault takes it away
    bool is_cvar;
} Mention;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): a member designator takes none
#define MENTION(record, field) #record "." #field, offsetof(Layout, record.field), offsetof(Layout, record.size)
#define FIELD(record, field) {MENTION(record, field)}
#define REPEATED(record, field) {MENTION(record, field), .is_repeated = true}
#define CVAR(field) {MENTION(cvar, field), .is_cvar = true}
// NOLINTEND(bugprone-macro-parentheses)

static const Mention MENTIONS[SITE_COUNT][MAX_MENTIONS + 1] = {
    [SITE_SV_LinkEntity] = {
        FIELD(entity, solid), FIELD(entity, linked), FIELD(entity, link_count),
        FIELD(entity, brush_model), FIELD(entity, mins), FIELD(entity, maxs),
        FIELD(entity, contents), FIELD(entity, absmin), FIELD(entity, absmax),
        FIELD(entity, origin), FIELD(entity, angles), REPEATED(server_entity, cluster_count),
        FIELD(server_entity, clusters), FIELD(server_entity, last_cluster),
        REPEATED(server_entity, area), REPEATED(server_entity, area2)},
    [SITE_SV_UnlinkEntity] = {
        FIELD(entity, linked), REPEATED(server_entity, next), FIELD(sector, entities)},
    [SITE_SV_ClipMoveToEntities] = {
        FIELD(entity, contents), FIELD(entity, brush_model), FIELD(entity, origin),
        FIELD(entity, angles), FIELD(entity, owner), FIELD(clip, mins), FIELD(clip, maxs),
        FIELD(clip, start), FIELD(clip, end), FIELD(clip, trace), FIELD(clip, pass),
        FIELD(clip, mask), FIELD(clip, capsule)},
    [SITE_SV_AreaEntities_r] = {
        FIELD(entity, absmin), FIELD(entity, absmax), FIELD(sector, entities)},
    [SITE_CM_LeafArea] = {FIELD(leaf, area)},
    [SITE_CM_StoreLeafs] = {
        FIELD(leaf_list, capacity), FIELD(leaf_list, overflowed), FIELD(leaf_list, list),
        FIELD(leaf_list, last_leaf)},
    [SITE_Cvar_Update] = {CVAR(string), CVAR(modification_count), CVAR(value), CVAR(integer)},
    [SITE_Cvar_Get] = {
        CVAR(string), CVAR(reset_string), CVAR(latched_string), CVAR(flags), CVAR(modified),
        CVAR(value), CVAR(integer)},
    [SITE_Cvar_Set2] = {
        CVAR(string), CVAR(latched_string), CVAR(flags), CVAR(modified),
        CVAR(modification_count), CVAR(value), CVAR(integer)},
};
// clang-format on

static uint32_t number_at(const Layout *layout, size_t place) {
    uint32_t value = 0;
    memcpy(&value, (const char *)layout + place, sizeof value);
    return value;
}

// A compiler may fold the address of the cvar array into a field's offset, or not.
static bool is_mentioned(const Engine *engine, const CodeNumbers *numbers, const Mention *mention) {
    uint64_t offset = number_at(&engine->layout, mention->place);
    return sf_code_list_has(numbers->offsets, offset) ||
           (mention->is_cvar &&
            sf_code_list_has(numbers->offsets, engine->sites[SITE_cvar_indexes] + offset));
}

typedef struct {
    const Mention *mentions[MAX_MENTIONS];
    unsigned count;
} Absences;

static Absences find_absences(const Engine *engine, Analysis *analysis, Site site) {
    Absences absences = {0};
    if (!engine->sites[site] || !MENTIONS[site][0].name)
        return absences;
    const CodeNumbers *numbers = analysis_numbers(analysis, engine->sites[site]);
    for (const Mention *mention = MENTIONS[site]; mention->name; mention++)
        if (!is_mentioned(engine, numbers, mention))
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

static bool may_be_fault(const Engine *engine, const Layout *usual, const Mention *absent) {
    return !absent->is_repeated &&
           number_at(&engine->layout, absent->size_place) == number_at(usual, absent->size_place);
}

static char *describe_misfit(const Engine *engine, const Layout *usual, const Absences *absences,
                             Site site) {
    const Absences *own = &absences[site];
    Site other = own->count == 1 ? also_absent_from(absences, site) : SITE_COUNT;
    if (own->count == 0 ||
        (own->count == 1 && other == SITE_COUNT && may_be_fault(engine, usual, own->mentions[0])))
        return NULL;
    GString *text = g_string_new("its code does not use");
    for (unsigned i = 0; i < own->count; i++)
        g_string_append_printf(text, "%s 0x%x for %s", i ? "," : "",
                               number_at(&engine->layout, own->mentions[i]->place),
                               own->mentions[i]->name);
    if (other != SITE_COUNT)
        g_string_append_printf(text, ", nor does that of %s", engine_site_name(other));
    return g_string_free(text, FALSE);
}

// An i386 compiler may pass a static function's arguments in registers. The harness calls and
// supplies functions with theirs on the stack.
static void check_convention(Engine *engine, Analysis *analysis, Site site) {
    if (engine->image->pointer_size == 4 && engine->sites[site] &&
        analysis_numbers(analysis, engine->sites[site])->takes_registers)
        engine->takes_registers[site] = true;
}

void fit_check(Engine *engine, Analysis *analysis, const Layout *usual) {
    Absences absences[SITE_COUNT];
    for (Site site = 0; site < SITE_COUNT; site++)
        absences[site] = find_absences(engine, analysis, site);
    for (Site site = 0; engine_site_is_function(site); site++) {
        g_autofree char *reason = describe_misfit(engine, usual, absences, site);
        if (reason)
            engine_note_misfit(engine, site, reason);
        check_convention(engine, analysis, site);
    }
}
