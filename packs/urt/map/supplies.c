#include "packs/urt/map/supplies.h"

enum {
    ALIGNMENT = 32,
    GAP = 32, // of zeros, after each block
    // Windings come and go by the million, so blocks of up to this size are used again.
    ZONE_BLOCK = 1024,
    CVAR_ROOM = 256,
    NAME_ROOM = 128,
    // The last page of the hunk is never saved or given out.
    HUNK_ROOM = HUNK_BYTES - PAGE_BYTES,
};

#define ZONE_MARK 0x656e6f5aU // before such a block, while it is in use

const Field map_cvar_fields[] = {
    {SCALAR(MapCvars, no_areas, INTEGER), .rarely_set = true, HINTS(1, 1, 0x100)},
    {SCALAR(MapCvars, no_curves, INTEGER), .rarely_set = true, HINTS(1, 1, 0x100)},
    {SCALAR(MapCvars, no_player_curve_clip, INTEGER), .rarely_set = true, HINTS(1, 1, 0x101)},
    {SCALAR(MapCvars, no_debug_surface, INTEGER), .max = 1, .rarely_set = true},
    {0},
};

static const char *const cvar_names[] = {"cm_noAreas", "cm_noCurves", "cm_playerCurveClip",
                                         "r_debugSurfaceUpdate"};

static const char *const map_names[] = {
    [NAME_USUAL] = "maps/case.bsp",
    [NAME_OTHER] = "maps/CASE.bsp",
    [NAME_LONG] = "maps/a_name_of_sixty_four_characters_which_is_one_too_many__.bsp",
    [NAME_EMPTY] = ""};

void supplies_init(Supplies *supplies, Record hunk, CvarOffsets offsets) {
    Record cvars = record_at(hunk, HUNK_ROOM);
    Record names = record_at(cvars, G_N_ELEMENTS(cvar_names) * CVAR_ROOM);
    *supplies = (Supplies){hunk, cvars, names,
                           record_at(names, G_N_ELEMENTS(map_names) * NAME_ROOM), offsets};
    for (size_t i = 0; i < G_N_ELEMENTS(map_names); i++)
        g_strlcpy((char *)names.bytes + i * NAME_ROOM, map_names[i], NAME_ROOM);
}

void supplies_rewind(Supplies *supplies) {
    supplies->used = supplies->saved;
    supplies->free_count = 0;
}

static void set_cvar(const Supplies *supplies, Record cvar, int32_t integer, float value) {
    memcpy(cvar.bytes + supplies->offsets.integer, &integer, sizeof integer);
    memcpy(cvar.bytes + supplies->offsets.value, &value, sizeof value);
}

static uint64_t set_case_cvar(const Supplies *supplies, size_t index) {
    Record cvar = record_at(supplies->cvars, index * CVAR_ROOM);
    int32_t value = supplies->defaults[index] ^ supplies->flipped[index];
    set_cvar(supplies, cvar, value, (float)value);
    return cvar.address;
}

void supplies_set_cvars(Supplies *supplies, const MapCvars *cvars) {
    memcpy(supplies->flipped, cvars, sizeof *cvars);
    for (size_t i = 0; i < MAP_CVAR_COUNT; i++)
        set_case_cvar(supplies, i);
}

uint64_t supplies_name(const Supplies *supplies, FileName name) {
    return name == NAME_NULL ? 0 : supplies->names.address + (uint64_t)name * NAME_ROOM;
}

Record supplies_allocate(Supplies *supplies, int64_t size) {
    size_t room = ((size_t)size + GAP + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size < 0 || room > HUNK_ROOM - supplies->used)
        return (Record){0};
    Record block = record_at(supplies->hunk, supplies->used);
    memset(block.bytes, 0, room);
    supplies->used += room;
    return block;
}

// NULL unless a block could start there.
static uint32_t *mark_of(const Supplies *supplies, uint64_t block) {
    size_t offset = block - supplies->hunk.address;
    return offset >= ALIGNMENT && offset < supplies->used && offset % ALIGNMENT == 0
               ? (uint32_t *)(supplies->hunk.bytes + offset) - 1
               : NULL;
}

uint64_t supplies_zone_allocate(Supplies *supplies, int32_t size) {
    if (size < 0 || size > ZONE_BLOCK)
        return supplies_allocate(supplies, size).address;
    uint64_t block = supplies->free_count ? supplies->free_blocks[--supplies->free_count] : 0;
    if (!block) {
        uint64_t start = supplies_allocate(supplies, ALIGNMENT + ZONE_BLOCK).address;
        if (!start)
            return 0;
        block = start + ALIGNMENT;
    }
    uint32_t *mark = mark_of(supplies, block);
    *mark = ZONE_MARK;
    memset(mark + 1, 0, size);
    return block;
}

void supplies_zone_free(Supplies *supplies, uint64_t block) {
    uint32_t *mark = mark_of(supplies, block);
    if (mark && *mark == ZONE_MARK && supplies->free_count < ZONE_MOST_FREE) {
        *mark = 0;
        supplies->free_blocks[supplies->free_count++] = block;
    }
}

uint64_t supplies_read_file(Supplies *supplies, const char *name) {
    supplies->reads++;
    g_strlcpy(supplies->name_read, name, sizeof supplies->name_read);
    if (!supplies->file.bytes)
        return 0;
    Record copy = supplies_allocate(supplies, (int64_t)supplies->file.size);
    if (copy.address)
        memcpy(copy.bytes, supplies->file.bytes, supplies->file.size);
    return supplies->given_file = copy.address;
}

// The engine's own would use that memory again, so a loader may keep no pointer into it.
void supplies_free_file(Supplies *supplies, uint64_t bytes) {
    if (!bytes || bytes != supplies->given_file)
        return;
    memset(supplies->hunk.bytes + (bytes - supplies->hunk.address), PATTERN_BYTE,
           supplies->file.size);
    supplies->given_file = 0;
    supplies->frees++;
}

uint64_t supplies_cvar(Supplies *supplies, const char *name, const char *default_string,
                       uint64_t default_address) {
    int32_t integer = (int32_t)g_ascii_strtoll(default_string, NULL, 10);
    for (size_t i = 0; i < MAP_CVAR_COUNT; i++)
        if (g_ascii_strcasecmp(name, cvar_names[i]) == 0) {
            supplies->defaults[i] = integer;
            return set_case_cvar(supplies, i);
        }
    Record cvar = supplies_allocate(supplies, CVAR_ROOM);
    if (!cvar.address)
        return 0;
    set_cvar(supplies, cvar, integer, (float)g_ascii_strtod(default_string, NULL));
    record_put_pointer(cvar, supplies->offsets.string, default_address);
    return cvar.address;
}

void supplies_give_up(Observation *seen) {
    seen->outcome = OUTCOME_FAULT;
    g_snprintf(seen->detail, sizeof seen->detail, "it asks for more memory than the %d MiB hunk",
               HUNK_BYTES >> 20);
}
