// A function must mention the offsets of the fields that it works on. One changed byte can take
// away one mention, and that is a fault for the fuzzer to report. Two missing from one function,
// the same one missing from two, or one missing from a record of an unusual size, tell of another
// layout.
#include "packs/urt/engine/fit.h"

#include "packs/urt/engine/fields.h"

// A compiler may fold the address of the cvar array into a field's offset, or not.
static bool is_mentioned(const Engine *engine, const CodeNumbers *numbers,
                         const LayoutField *field) {
    uint64_t offset = layout_at(&engine->layout, field->place);
    return sf_code_list_has(numbers->offsets, offset) ||
           (field->record == offsetof(Layout, cvar) &&
            sf_code_list_has(numbers->offsets, engine->sites[SITE_cvar_indexes] + offset));
}

typedef struct {
    const LayoutField *fields[LAYOUT_FIELD_COUNT];
    unsigned count;
} Absences;

static Absences find_absences(const Engine *engine, Analysis *analysis, Site site) {
    Absences absences = {0};
    uint64_t function = engine->sites[site];
    for (const LayoutField *field = layout_fields; field < layout_fields + LAYOUT_FIELD_COUNT;
         field++)
        if (function && field->mentions[site] &&
            !is_mentioned(engine, analysis_numbers(analysis, function), field))
            absences.fields[absences.count++] = field;
    return absences;
}

// The other function that lacks the one mention that `site` lacks, or SITE_COUNT.
static Site also_absent_from(const Absences *absences, Site site) {
    for (Site other = 0; other < SITE_COUNT; other++)
        for (unsigned i = 0; other != site && i < absences[other].count; i++)
            if (absences[other].fields[i] == absences[site].fields[0])
                return other;
    return SITE_COUNT;
}

static bool may_be_fault(const Engine *engine, const Layout *usual, const LayoutField *absent,
                         Site site) {
    size_t size_place = absent->record;
    return absent->mentions[site] == MENTION_ONCE &&
           layout_at(&engine->layout, size_place) == layout_at(usual, size_place);
}

static char *describe_misfit(const Engine *engine, const Layout *usual, const Absences *absences,
                             Site site) {
    const Absences *own = &absences[site];
    Site other = own->count == 1 ? also_absent_from(absences, site) : SITE_COUNT;
    if (own->count == 0 || (own->count == 1 && other == SITE_COUNT &&
                            may_be_fault(engine, usual, own->fields[0], site)))
        return NULL;
    GString *text = g_string_new("its code does not use");
    for (unsigned i = 0; i < own->count; i++)
        g_string_append_printf(text, "%s 0x%x for %s", i ? "," : "",
                               layout_at(&engine->layout, own->fields[i]->place),
                               own->fields[i]->name);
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
