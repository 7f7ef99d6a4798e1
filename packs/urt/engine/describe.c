// The sites of an image, for `inspect`.
#include "packs/urt/engine/engine.h"
#include "packs/urt/engine/lanes.h"

static json_t *address_text(const Engine *engine, uint64_t address) {
    return json_sprintf("0x%" G_GINT64_MODIFIER "x", address - engine->image->bias);
}

void engine_describe(const Binary *binary, json_t *sites) {
    const Engine *engine = binary->state;
    for (Site site = 0; site < SITE_COUNT; site++)
        json_object_set_new(
            sites, engine_site_name(site),
            engine->sites[site]
                ? json_pack("{so ss}", "address", address_text(engine, engine->sites[site]), "note",
                            engine->found_by_symbol[site] ? "by symbol" : "by search")
                : json_pack("{sn so}", "address", "note", sf_json_text(engine->missing[site])));
    Lanes lanes;
    if (!engine->sites[SITE_SV_ClipMoveToEntities] || !lanes_find(engine, &lanes, NULL))
        return;
    const struct {
        const char *name;
        uint64_t address;
    } inner[] = {
        {"after area query", lanes.after_query},
        {"pass lookup call", lanes.lookup_call},
        {"after pass lookup", lanes.after_lookup},
        {"count gate", lanes.count_gate},
        {"lane 0 entry", lanes.entries[0]},
        {"lane 1 entry", lanes.entries[1]},
        {"lane 2 entry", lanes.entries[2]},
        {"lane 0 continuation", lanes.continuations[0]},
        {"lane 1 continuation", lanes.continuations[1]},
        {"lane 2 continuation", lanes.continuations[2]},
        {"cleanup stop", lanes.cleanup},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(inner); i++)
        json_object_set_new(sites, inner[i].name,
                            json_pack("{so ss}", "address", address_text(engine, inner[i].address),
                                      "note", "by pattern, in SV_ClipMoveToEntities"));
}
