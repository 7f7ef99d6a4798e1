#include "packs/urt/map/side_local.h"

#include "slicefuzz/state.h"

// A state that is only read is still put back now and then, long before a count of queries wraps.
enum { MOST_CASES_UNRESTORED = 1 << 16, MOST_BYTES_UNRESTORED = 1 << 20 };

// In blocks. A few control points can make a patch of a thousand facets, and one word of a leaf a
// table of millions of portals.
enum { BUDGET_OF_A_CALL = 50000000, BUDGET_OF_A_LOAD = 500000000, BUDGET_OF_A_BYTE = 200 };

void map_side_init(MapSide *side, const MapScript *script, Observation *seen,
                   const Assets *assets) {
    side->script = script;
    side->seen = seen;
    seen->takes_addresses = true; // one error prints that of a buffer on the stack
    side->assets = assets;
    side->file = g_byte_array_new();
}

void map_side_clear(MapSide *side) {
    g_byte_array_unref(side->file);
    g_free(side->state);
}

static bool end_case(MapSide *side, Outcome outcome, const char *format, ...) G_GNUC_PRINTF(3, 4);
static bool end_case(MapSide *side, Outcome outcome, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    side->seen->outcome = outcome;
    g_vsnprintf(side->seen->detail, sizeof side->seen->detail, format, arguments);
    va_end(arguments);
    return false;
}

bool map_side_call(MapSide *side, Site site, const uint64_t *arguments, size_t count) {
    uint64_t function = side->functions[site];
    if (G_UNLIKELY(side->seen->outcome != OUTCOME_RETURNED))
        return false;
    if (G_UNLIKELY(!function))
        return end_case(side, OUTCOME_DECLINED, "the %s has no %s", side->port ? "port" : "image",
                        engine_site_name(site));
    if (side->port)
        return map_side_call_port(side, function, arguments, count);
    sf_original_renew_budget(side->original,
                             site == SITE_CM_LoadMap
                                 ? BUDGET_OF_A_LOAD +
                                       BUDGET_OF_A_BYTE * (int64_t)side->supplies.file.size
                                 : BUDGET_OF_A_CALL);
    bool has_returned = sf_original_call_with(side->original, function, arguments, count);
    side->result = side->original->mailbox->result;
    if (side->supplies.hunk.pointer_size < sizeof side->result)
        side->result = (uint32_t)side->result;
    return has_returned;
}

static void append_result(MapSide *side, const char *bytes, size_t size) {
    if (!bytes)
        end_case(side, OUTCOME_FAULT, "it returns a bad pointer");
    sf_observe_append_text(side->seen, bytes ? bytes : "", bytes ? size : 0);
}

void map_side_append_text(MapSide *side) {
    const char *text =
        side->port ? (const char *)side->result : sf_original_text(side->original, side->result);
    append_result(side, text, text ? strnlen(text, OBSERVATION_BYTES / 8) : 0);
}

void map_side_append_bytes(MapSide *side, size_t size) {
    append_result(side,
                  side->port ? (const char *)side->result
                             : sf_original_bytes(side->original, side->result, size),
                  size);
}

static void give_real_file(MapSide *side, const Bsp *map) {
    MapFile *file = &side->supplies.file;
    file->bytes = g_bytes_get_data(map->file, &file->size);
}

const MapFile *map_side_give_file(MapSide *side, const MapDamage *damage) {
    const MapPlan *plan = (const MapPlan *)side->input;
    const Bsp *real = map_plan_file(plan, side->assets);
    MapFile *file = &side->supplies.file;
    if (plan->file.length && !real) {
        end_case(side, OUTCOME_INCONCLUSIVE, "the case names a map that was not given");
        return NULL;
    }
    if (real)
        give_real_file(side, real);
    else
        map_write(plan, side->file);
    if (real && !(damage && damage->changes.count))
        return file;
    if (real)
        g_byte_array_append(g_byte_array_set_size(side->file, 0), file->bytes, file->size);
    if (damage)
        map_damage_apply(damage, side->file);
    *file = (MapFile){side->file->data, side->file->len};
    return file;
}

bool map_side_load(MapSide *side, uint64_t name, int32_t is_client) {
    Supplies *supplies = &side->supplies;
    supplies->reads = supplies->frees = 0;
    *supplies->name_read = 0;
    record_put_word(supplies->checksum, 0, PATTERN_WORD);
    return MAP_CALL(side, CM_LoadMap, name, (uint32_t)is_client, supplies->checksum.address);
}

// What the loader prints is for map-load to compare. Only its error stays.
static bool load_quietly(MapSide *side) {
    Observation *seen = side->seen;
    bool is_loaded = map_side_load(side, supplies_name(&side->supplies, NAME_USUAL), false);
    const uint32_t *error = seen->words, *end = error + seen->used;
    while (error < end && event_type(error) != EVENT_ERROR)
        error = event_next(error);
    seen->used = error < end ? end - error : 0;
    memmove(seen->words, error, seen->used * sizeof *error);
    return is_loaded;
}

// A side that cannot load it here tries again in each case, which then shows what went wrong.
void map_side_set_up(MapSide *side) {
    const Bsp *real = map_of(side->assets);
    Supplies *supplies = &side->supplies;
    supplies->saved = 0;
    supplies_rewind(supplies);
    supplies_set_cvars(supplies, &(MapCvars){0});
    side->has_real_map = false;
    if (real && !side->script->loads_map) {
        give_real_file(side, real);
        side->has_real_map = load_quietly(side);
    }
    sf_observation_clear(side->seen);
    supplies->saved = (supplies->used + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    side->needs_restore = true;
}

static void restore(MapSide *side) {
    if (side->port)
        sf_port_restore_state(side->port);
    else
        sf_original_restore_state(side->original);
    supplies_rewind(&side->supplies);
    side->cases = 0;
}

void map_side_run(MapSide *side, const void *input) {
    const MapCase *c = input;
    const MapScript *script = side->script;
    Supplies *supplies = &side->supplies;
    bool is_loaded = side->has_real_map && map_plan_file(&c->map, side->assets);
    if (side->needs_restore || !is_loaded || ++side->cases > MOST_CASES_UNRESTORED ||
        supplies->used > supplies->saved + MOST_BYTES_UNRESTORED)
        restore(side);
    side->needs_restore = true;
    side->input = input;
    supplies_set_cvars(supplies, &c->cvars);
    if (is_loaded)
        give_real_file(side, map_of(side->assets));
    if (is_loaded || script->loads_map || (map_side_give_file(side, NULL) && load_quietly(side)))
        script->play(side, input);
    side->needs_restore = !is_loaded || !script->only_reads || side->seen->outcome > OUTCOME_ERROR;
}
