// A map target's side in the image.
#include "packs/urt/map/side_guest.h"
#include "packs/urt/map/side_local.h"

#include "slicefuzz/state.h"

enum { STACK_REFILLED = 4096 };

static const struct {
    Site site;
    const char *guest_function;
} supplied[] = {
    {SITE_Hunk_Alloc, "guest_hunk_allocate"}, {SITE_Z_Malloc, "guest_zone_allocate"},
    {SITE_Z_Free, "guest_zone_free"},         {SITE_FS_ReadFile, "guest_read_file"},
    {SITE_FS_FreeFile, "guest_free_file"},    {SITE_Cvar_Get, "guest_get_cvar"},
};

static const char *text_at(Original *original, uint64_t address) {
    const char *text = sf_original_text(original, address);
    if (text)
        return text;
    original->seen->outcome = OUTCOME_FAULT;
    g_strlcpy(original->seen->detail, "it passes a bad text", sizeof original->seen->detail);
    return "";
}

static void serve(Original *original, Mailbox *mailbox) {
    Supplies *supplies = &((MapSide *)original->state)->supplies;
    uint64_t *values = mailbox->values;
    switch (mailbox->request) {
    case HOST_HUNK_ALLOCATE:
        values[0] = supplies_allocate(supplies, (int32_t)values[0]).address;
        break;
    case HOST_ZONE_ALLOCATE:
        values[0] = supplies_zone_allocate(supplies, (int32_t)values[0]);
        break;
    case HOST_ZONE_FREE:
        supplies_zone_free(supplies, values[0]);
        return;
    case HOST_READ_FILE:
        values[1] = supplies->file.bytes ? supplies->file.size : (uint64_t)-1;
        values[0] = supplies_read_file(supplies, text_at(original, values[0]));
        if (!supplies->file.bytes)
            return;
        break;
    case HOST_FREE_FILE:
        supplies_free_file(supplies, values[0]);
        return;
    default:
        values[0] = supplies_cvar(supplies, text_at(original, values[0]),
                                  text_at(original, values[1]), values[1]);
    }
    if (!values[0])
        supplies_give_up(original->seen);
}

static bool require_sites(const Engine *engine, const MapScript *script, GError **error) {
    for (const Site *site = script->needs; *site != SITE_COUNT; site++)
        if (!engine_require(engine, site, 1, error))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(supplied); i++)
        if (!engine_require(engine, &supplied[i].site, 1, error))
            return false;
    return ENGINE_REQUIRE(engine, error, SITE_CM_LoadMap, SITE_Com_Printf, SITE_Com_DPrintf,
                          SITE_Com_Error);
}

static void declare_code(Original *original, MapSide *side) {
    const Engine *engine = engine_of(original);
    const MapScript *script = side->script;
    for (Site site = 0; engine_site_is_function(site); site++)
        side->functions[site] = engine->takes_registers[site] ? 0 : engine->sites[site];
    for (size_t i = 0; i < G_N_ELEMENTS(supplied); i++)
        serve_site_in_guest(original, supplied[i].site, supplied[i].guest_function);
    for (const Site *site = script->slices; *site != SITE_COUNT; site++)
        if (engine->sites[*site])
            sf_original_add_slice(original, engine->sites[*site]);
    for (const Site *site = script->left_out; site && *site != SITE_COUNT; site++)
        if (engine->sites[*site])
            sf_original_leave_out(original, engine->sites[*site]);
}

bool map_side_prepare(Original *original, const MapScript *script, GError **error) {
    if (!require_sites(engine_of(original), script, error))
        return false;
    const Layout *layout = layout_of(original);
    MapSide *side = original->state = g_new0(MapSide, 1);
    map_side_init(side, script, original->seen, &original->binary->assets);
    side->original = original;
    side->input_address = GUEST_CASE;
    declare_code(original, side);
    for (size_t i = 0; i < MAP_SIDE_MAX_OUTPUTS && script->outputs[i].name; i++)
        side->outputs[i] = sf_records_add(&original->records, script->outputs[i].name,
                                          script->outputs[i].size, WRITABLE);
    supplies_init(&side->supplies, sf_records_add_heap(&original->records, HUNK_BYTES),
                  (CvarOffsets){layout->cvar.string, layout->cvar.value, layout->cvar.integer});
    sf_original_open_state(original);
    sf_original_approximate_as_host(original); // today's compilers normalize vectors so
    original->host_call = serve;
    original->stack_used = STACK_REFILLED;
    return true;
}

bool map_side_start(Original *original, GError **error) {
    (void)error;
    MapSide *side = original->state;
    map_side_set_up(side);
    sf_original_save_state(original, side->supplies.hunk, side->supplies.saved);
    return true;
}

void map_side_run_original(Original *original, const void *input) {
    map_side_run(original->state, input);
}

void map_side_close_original(void *side) {
    map_side_clear(side);
    g_free(side);
}
