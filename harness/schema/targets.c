#include "harness/schema/targets.h"

const Pack *pack;
const char *pack_path, *pack_sha256;

const Target *target_named(const char *name, GError **error) {
    const Target *found = NULL;
    for (const Target *const *target = pack->targets; *target; target++)
        if (found ? g_str_equal((*target)->name, name)
                  : g_ascii_strcasecmp((*target)->name, name) == 0)
            found = *target;
    if (!found && pack_path)
        sf_error_set(error, "%s has no target \"%s\"", pack_path, name);
    else if (!found)
        sf_error_set(error,
                     "no target is named \"%s\"; `slicefuzz targets` lists them, and --pack names "
                     "your own",
                     name);
    return found;
}

unsigned target_index(const Target *target) {

    unsigned index = 0;
    while (pack->targets[index] != target)
        index++;
    return index;
}

static bool runs_with(const Target *target, const void *input, Assets assets) {
    g_autofree char *lack = target->lacks ? target->lacks(input, &assets) : NULL;
    return !lack;
}

unsigned target_asset_use(const Target *target, const void *input, const Assets *assets) {
    unsigned used = target->original_assets;
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS && runs_with(target, input, *assets); kind++) {
        Assets others = *assets;
        others.of[kind] = (Asset){0};
        used |= !runs_with(target, input, others) << kind;
    }
    return used;
}

const EventType *target_event(const Target *target, uint32_t type) {
    if (type < EVENT_FIRST_OWN)
        return &common_events[type];
    const EventType *event = target->events;
    for (; event->name && type > EVENT_FIRST_OWN; type--)
        event++;
    return event->name ? event : NULL;
}
