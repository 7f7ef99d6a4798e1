#include "harness/engine/engine.h"

#include "emu/code_step.h"

const char *engine_site_name(Site site) {
#define X(name) #name,
    static const char *const NAMES[] = {ENGINE_SITES(X)};
#undef X
    return NAMES[site];
}

bool engine_site_is_function(Site site) {
    return site < SITE_sv;
}

static void find_symbol(Engine *engine, Site site) {
    const Symbol *symbol = image_symbol(engine->image, engine_site_name(site));
    const Segment *segment = symbol ? image_segment_at(engine->image, symbol->address) : NULL;
    if (!segment)
        return;
    if (engine_site_is_function(site) ? code_is_function(engine->image, symbol->address)
                                      : segment->access & ACCESS_WRITE) {
        engine->sites[site] = symbol->address;
        engine->found_by_symbol[site] = true;
    }
}

static bool holds_engine(const Engine *engine) {
    for (Site site = 0; engine_site_is_function(site); site++)
        if (engine->sites[site])
            return true;
    return false;
}

Engine *engine_open(const char *path, GError **error) {
    Image *image = image_open(path, error);
    if (!image)
        return NULL;
    g_autoptr(Engine) engine = g_new0(Engine, 1);
    engine->image = image;
    engine->layout = layout_for(image);
    for (Site site = 0; site < SITE_COUNT; site++) {
        find_symbol(engine, site);
        if (!engine->sites[site])
            engine->missing[site] = g_strdup("it has no symbol");
    }
    if (!holds_engine(engine)) {
        error_set(error, "%s: not a Quake III engine: none of its functions is in this file", path);
        return NULL;
    }
    return g_steal_pointer(&engine);
}

void engine_close(Engine *engine) {
    if (!engine)
        return;
    for (Site site = 0; site < SITE_COUNT; site++)
        g_free(engine->missing[site]);
    image_close(engine->image);
    g_free(engine);
}

bool engine_require(const Engine *engine, const Site *sites, size_t count, GError **error) {
    for (size_t i = 0; i < count; i++)
        if (!engine->sites[sites[i]])
            return error_set(error, "%s was not found: %s", engine_site_name(sites[i]),
                             engine->missing[sites[i]]);
    return true;
}
