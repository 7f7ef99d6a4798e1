#include "packs/urt/engine/engine.h"

#include "packs/urt/engine/fit.h"
#include "packs/urt/engine/layout_read.h"
#include "packs/urt/engine/search.h"
#include "slicefuzz_port.h"

const char *engine_site_name(Site site) {
#define X(name) #name,
    static const char *const NAMES[] = {ENGINE_SITES(X)};
#undef X
    return NAMES[site];
}

bool engine_site_is_function(Site site) {
    return site < SITE_sv;
}

// GCC drops the unused last parameter of this static function, and names the result "NAME.isra.2".
// Its pointers are all passed on, so they stay as they are. No other copy's parameters are known.
static const Symbol *find_trimmed_copy(const Image *image, Site site) {
    if (site != SITE_SV_AddEntitiesVisibleFromPoint)
        return NULL;
    g_autofree char *prefix = g_strconcat(engine_site_name(site), ".isra.", NULL);
    const Symbol *copy = NULL;
    for (unsigned i = 0; i < image->functions->len; i++) {
        const Symbol *function = &g_array_index(image->functions, Symbol, i);
        if (!function->name || !g_str_has_prefix(function->name, prefix) ||
            strchr(function->name + strlen(prefix), '.'))
            continue;
        if (copy)
            return NULL;
        copy = function;
    }
    return copy;
}

// Other files have a static hashTable too. The cvars' is linked first in every official build.
static bool find_symbol(Engine *engine, Site site) {
    const Symbol *symbol = sf_image_symbol(engine->image, engine_site_name(site));
    if (!symbol)
        symbol = find_trimmed_copy(engine->image, site);
    if (!symbol)
        return false;
    uint64_t address = symbol->address;
    if (engine_site_is_function(site) ? sf_code_bounds(engine->image, address).size == 0
                                      : !search_is_variable(engine->image, address))
        return false;
    engine->sites[site] = address;
    return true;
}

// Enough of each global to cover the fields that the layout names.
static uint64_t size_of_global(const Layout *layout, Site site) {
    switch (site) {
    case SITE_sv:
        return layout->sv.game_entity_size + sizeof(int32_t);
    case SITE_cm:
        return layout->cm.check_count + sizeof(int32_t);
    case SITE_sv_worldSectors:
        return layout->sector.size * LAYOUT_SECTOR_ROOM;
    case SITE_cvar_indexes:
        return layout->cvar.size * SF_MAX_CVARS;
    case SITE_hashTable:
        return layout->cvar.hash_table_size;
    default:
        return sizeof(int32_t);
    }
}

static void name_sites(Engine *engine) {
    for (Site site = 0; site < SITE_COUNT; site++)
        if (engine->sites[site])
            sf_code_name(engine->image, engine_site_name(site), engine->sites[site],
                         engine_site_is_function(site) ? 0 : size_of_global(&engine->layout, site));
}

static bool holds_engine(const Engine *engine) {
    for (Site site = 0; engine_site_is_function(site); site++)
        if (engine->sites[site])
            return true;
    return false;
}

Engine *engine_find(Image *image, GError **error) {
    if (image->format == IMAGE_PE && image->pointer_size == 8) {
        sf_error_set(error,
                     "%s: the built-in targets do not run on 64-bit Windows builds; give a 32-bit "
                     "one, or declare its functions with --pack",
                     image->path);
        return NULL;
    }
    g_autoptr(Engine) engine = g_new0(Engine, 1);
    engine->image = image;
    const Layout usual = engine->layout = layout_usual(image);
    g_auto(Analysis) analysis = analysis_begin(image);
    bool complete = true;
    for (Site site = 0; site < SITE_COUNT; site++) {
        engine->found_by_symbol[site] = find_symbol(engine, site);
        complete &= engine->found_by_symbol[site];
    }
    name_sites(engine);
    if (!complete) {
        search_sites(engine, &analysis);
        name_sites(engine);
    }
    if (!holds_engine(engine)) {
        sf_error_set(error, "%s: not a Quake III engine: none of its functions is in this file",
                     image->path);
        return NULL;
    }
    layout_read(engine, &analysis);
    name_sites(engine); // the globals' sizes follow the layout
    fit_check(engine, &analysis, &usual);
    return g_steal_pointer(&engine);
}

void engine_free(Engine *engine) {
    for (Site site = 0; site < SITE_COUNT; site++) {
        g_free(engine->missing[site]);
        g_free(engine->misfits[site]);
    }
    g_free(engine);
}

void engine_note_misfit(Engine *engine, Site site, const char *reason) {
    if (!engine->misfits[site])
        engine->misfits[site] = g_strdup(reason);
}

bool engine_require_fit(const Engine *engine, const Site *sites, size_t count, GError **error) {
    for (size_t i = 0; i < count; i++)
        if (!engine->sites[sites[i]])
            return sf_error_set(error, "%s was not found: %s", engine_site_name(sites[i]),
                                engine->missing[sites[i]]);
    for (size_t i = 0; i < count; i++)
        if (engine->misfits[sites[i]])
            return sf_error_set(error, "%s does not fit the %s layout: %s",
                                engine_site_name(sites[i]), engine->layout.family,
                                engine->misfits[sites[i]]);
    return true;
}

bool engine_require(const Engine *engine, const Site *sites, size_t count, GError **error) {
    if (!engine_require_fit(engine, sites, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (engine->takes_registers[sites[i]])
            return sf_error_set(error, "%s takes its arguments in registers, not on the stack",
                                engine_site_name(sites[i]));
    return true;
}
