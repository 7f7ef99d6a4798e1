#include "slicefuzz/target.h"

// clang-format off
#define TARGETS(X) \
    X(leaf_metadata) \
    X(leaf_access) \
    X(leaf_store) \
    X(clip_loop) \
    X(clip_lanes) \
    X(box_on_plane) \
    X(box_leafs) \
    X(world) \
    X(cvar_update) \
    X(cvar_register) \
    X(qvm_registry) \
    // end
// clang-format on

#define DECLARE(name) extern const Target name##_target;
TARGETS(DECLARE)

#define ADDRESS(name) &name##_target,
const Target *const targets[] = {TARGETS(ADDRESS) NULL};

const Target *target_named(const char *name, GError **error) {
    for (const Target *const *target = targets; *target; target++)
        if (g_ascii_strcasecmp((*target)->name, name) == 0)
            return *target;
    error_set(error, "no target is named \"%s\"; `slicefuzz targets` lists them", name);
    return NULL;
}

unsigned target_index(const Target *target) {
    _Static_assert(G_N_ELEMENTS(targets) <= MAX_TARGETS, "too many targets");
    unsigned index = 0;
    while (targets[index] != target)
        index++;
    return index;
}

static bool runs_with(const Target *target, const void *input, Assets assets) {
    g_autofree char *lack = target->lacks ? target->lacks(input, &assets) : NULL;
    return !lack;
}

AssetUse target_asset_use(const Target *target, const void *input, const Assets *assets) {
    bool runs = runs_with(target, input, *assets);
    return (AssetUse){runs && !runs_with(target, input, (Assets){.game = assets->game}),
                      runs && !runs_with(target, input, (Assets){.map = assets->map})};
}

const EventType *target_event(const Target *target, uint32_t type) {
    if (type < EVENT_FIRST_OWN)
        return &common_events[type];
    const EventType *event = target->events;
    for (; event->name && type > EVENT_FIRST_OWN; type--)
        event++;
    return event->name ? event : NULL;
}
