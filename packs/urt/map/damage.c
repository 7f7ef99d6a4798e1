// Changes to the bytes of a map file, generated or real.
#include "packs/urt/map/geometry.h"
#include "packs/urt/map/plan.h"

#include <math.h>

static const Field change_fields[] = {
    {SCALAR(Damage, part, INTEGER),
     NAMES("word", "size", "offset", "patch_width", "patch_height", "magic", "version",
           "file_size"),
     HINTS(DAMAGE_WORD, DAMAGE_WORD, DAMAGE_SIZE)},
    {SCALAR(Damage, lump, INTEGER),
     NAMES("entities", "shaders", "planes", "nodes", "leafs", "leaf_surfaces", "leaf_brushes",
           "models", "brushes", "sides", "vertices", "indexes", "fogs", "surfaces", "lightmaps",
           "light_grid", "visibility")},
    {SCALAR(Damage, record, INTEGER), HINTS(0, 1, 2, -1)},
    {SCALAR(Damage, word, INTEGER), HINTS(0, 1, 2, 3, -1, -2, -3, -4)},
    {SCALAR(Damage, adds, INTEGER), .max = 1},
    {SCALAR(Damage, value, INTEGER), HINTS(0, 0, 1, -1, 2, 4, -4, 131, 1025)},
    {0},
};

const Field map_damage_fields[] = {{LIST_OF(MapDamage, changes, RECORD), .members = change_fields},
                                   {0}};

enum { WORD = sizeof(uint32_t) };

static size_t wrap(int32_t index, size_t count) {
    return (size_t)(index % (int64_t)count + (int64_t)count) % count;
}

static const uint8_t *find_word(const Geometry *geometry, const Damage *change) {
    size_t size = (size_t)geometry->counts[change->lump] * lump_stride(change->lump);
    size_t stride = MAX(lump_stride(change->lump), WORD), count = size / stride;
    return count ? geometry->lumps[change->lump] + wrap(change->record, count) * stride +
                       wrap(change->word, stride / WORD) * WORD
                 : NULL;
}

static bool is_patch(const Geometry *geometry, int32_t index) {
    IbspSurface surface;
    geometry_record(geometry, LUMP_SURFACES, index, &surface);
    return surface.type == SURFACE_PATCH;
}

static const uint8_t *find_in_patch(const Geometry *geometry, int32_t patch, size_t member) {
    size_t patches = 0;
    for (int32_t i = 0; i < geometry->counts[LUMP_SURFACES]; i++)
        patches += is_patch(geometry, i);
    if (!patches)
        return NULL;
    size_t left = wrap(patch, patches);
    for (int32_t i = 0;; i++)
        if (is_patch(geometry, i) && left-- == 0)
            return geometry->lumps[LUMP_SURFACES] + i * sizeof(IbspSurface) + member;
}

static const uint8_t *find_part(const GByteArray *file, const Damage *change) {
    if (file->len < sizeof(IbspHeader))
        return NULL;
    Geometry geometry = geometry_of(file->data, file->len);
    const IbspHeader *header = (const IbspHeader *)file->data;
    switch (change->part) {
    case DAMAGE_WORD:
        return find_word(&geometry, change);
    case DAMAGE_SIZE:
        return (const uint8_t *)&header->lumps[change->lump].size;
    case DAMAGE_OFFSET:
        return (const uint8_t *)&header->lumps[change->lump].offset;
    case DAMAGE_PATCH_WIDTH:
        return find_in_patch(&geometry, change->record, offsetof(IbspSurface, width));
    case DAMAGE_PATCH_HEIGHT:
        return find_in_patch(&geometry, change->record, offsetof(IbspSurface, height));
    case DAMAGE_MAGIC:
        return (const uint8_t *)header->magic;
    default:
        return (const uint8_t *)&header->version;
    }
}

static uint32_t changed(const Damage *change, uint32_t old) {
    return (change->adds ? old : 0) + (uint32_t)change->value;
}

static void apply(const Damage *change, GByteArray *file) {
    if (change->part == DAMAGE_FILE_SIZE) {
        g_byte_array_set_size(file, MIN(changed(change, file->len), file->len));
        return;
    }
    uint8_t *at = (uint8_t *)find_part(file, change);
    if (!at)
        return;
    uint32_t word;
    memcpy(&word, at, WORD);
    word = changed(change, word);
    memcpy(at, &word, WORD);
}

void map_damage_apply(const MapDamage *damage, GByteArray *file) {
    for (uint32_t i = 0; i < damage->changes.count; i++)
        apply(&damage->changes.items[i], file);
}

GByteArray *map_damaged_file(const MapPlan *plan, const Assets *assets, const MapDamage *damage) {
    const Bsp *real = map_plan_file(plan, assets);
    GByteArray *file = g_byte_array_new();
    if (real)
        g_byte_array_append(file, g_bytes_get_data(real->file, NULL), g_bytes_get_size(real->file));
    else if (plan->file.length == 0)
        map_write(plan, file);
    if (damage)
        map_damage_apply(damage, file);
    return file;
}

// A record's floats come first.
static bool changes_float(const Damage *change) {
    static const uint8_t floats[LUMP_COUNT] = {
        [LUMP_PLANES] = 4, [LUMP_MODELS] = 6, [LUMP_VERTICES] = 3};
    return change->part == DAMAGE_WORD && floats[change->lump] &&
           wrap(change->word, lump_stride(change->lump) / WORD) < floats[change->lump];
}

bool map_damage_replace_nans(const MapPlan *plan, const Assets *assets, MapDamage *damage,
                             float number) {
    g_autoptr(GByteArray) file =
        damage->changes.count ? map_damaged_file(plan, assets, NULL) : NULL;
    bool has_any = false;
    for (uint32_t i = 0; i < damage->changes.count; i++) {
        Damage *change = &damage->changes.items[i];
        const uint8_t *at = changes_float(change) ? find_part(file, change) : NULL;
        apply(change, file);
        float made = 0;
        if (!at || isfinite(*(const float *)memcpy(&made, at, sizeof made)))
            continue;
        change->adds = false;
        memcpy(&change->value, &(float){isnan(made) ? number : copysignf(number, made)}, WORD);
        apply(change, file);
        has_any = true;
    }
    return has_any;
}
