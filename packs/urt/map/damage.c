// Changes to the bytes of a map file, generated or real.
#include "packs/urt/map/plan.h"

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
static const size_t nowhere = SIZE_MAX;

static size_t wrap(int32_t index, size_t count) {
    return (size_t)(index % (int64_t)count + (int64_t)count) % count;
}

// How many whole records of the lump are in the file.
static size_t count_records(const GByteArray *file, const IbspHeader *header, Lump lump,
                            size_t stride) {
    uint32_t offset = MIN(header->lumps[lump].offset, file->len);
    return MIN(header->lumps[lump].size, file->len - offset) / stride;
}

static size_t find_word(const GByteArray *file, const IbspHeader *header, const Damage *change) {
    size_t stride = MAX(lump_stride(change->lump), WORD);
    size_t count = count_records(file, header, change->lump, stride);
    return count ? header->lumps[change->lump].offset + wrap(change->record, count) * stride +
                       wrap(change->word, stride / WORD) * WORD
                 : nowhere;
}

static bool is_patch(const uint8_t *surface) {
    int32_t type;
    memcpy(&type, surface + offsetof(IbspSurface, type), sizeof type);
    return type == SURFACE_PATCH;
}

static size_t find_in_patch(const GByteArray *file, const IbspHeader *header, int32_t patch,
                            size_t member) {
    size_t count = count_records(file, header, LUMP_SURFACES, sizeof(IbspSurface)), patches = 0;
    size_t at = header->lumps[LUMP_SURFACES].offset;
    for (size_t i = 0; i < count; i++)
        patches += is_patch(file->data + at + i * sizeof(IbspSurface));
    if (!patches)
        return nowhere;
    for (size_t left = wrap(patch, patches);; at += sizeof(IbspSurface))
        if (is_patch(file->data + at) && left-- == 0)
            return at + member;
}

static size_t find_part(const GByteArray *file, const Damage *change) {
    IbspHeader header;
    if (file->len < sizeof header)
        return nowhere;
    memcpy(&header, file->data, sizeof header);
    size_t lump = offsetof(IbspHeader, lumps) + change->lump * sizeof header.lumps[0];
    switch (change->part) {
    case DAMAGE_WORD:
        return find_word(file, &header, change);
    case DAMAGE_SIZE:
        return lump + WORD;
    case DAMAGE_OFFSET:
        return lump;
    case DAMAGE_PATCH_WIDTH:
        return find_in_patch(file, &header, change->record, offsetof(IbspSurface, width));
    case DAMAGE_PATCH_HEIGHT:
        return find_in_patch(file, &header, change->record, offsetof(IbspSurface, height));
    case DAMAGE_MAGIC:
        return offsetof(IbspHeader, magic);
    default:
        return offsetof(IbspHeader, version);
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
    size_t at = find_part(file, change);
    if (at == nowhere)
        return;
    uint32_t word;
    memcpy(&word, file->data + at, WORD);
    word = changed(change, word);
    memcpy(file->data + at, &word, WORD);
}

void map_damage_apply(const MapDamage *damage, GByteArray *file) {
    for (uint32_t i = 0; i < damage->changes.count; i++)
        apply(&damage->changes.items[i], file);
}
