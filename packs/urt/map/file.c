#include "packs/urt/map/file.h"

#include "slicefuzz/random.h"

#include <glib.h>

static MapFile lump_of(const MapFile *file, Lump lump) {
    IbspHeader header;
    if (file->size < sizeof header)
        return (MapFile){0};
    memcpy(&header, file->bytes, sizeof header);
    size_t offset = header.lumps[lump].offset, size = header.lumps[lump].size;
    return offset + size <= file->size ? (MapFile){file->bytes + offset, size} : (MapFile){0};
}

uint32_t map_file_count(const MapFile *file, Lump lump) {
    return lump_of(file, lump).size / lump_stride(lump);
}

int32_t map_file_clusters(const MapFile *file) {
    MapFile visibility = lump_of(file, LUMP_VISIBILITY), leafs = lump_of(file, LUMP_LEAFS);
    int32_t count = 0;
    if (visibility.size >= sizeof count) {
        memcpy(&count, visibility.bytes, sizeof count);
        return count;
    }
    for (size_t at = 0; at + sizeof(IbspLeaf) <= leafs.size; at += sizeof(IbspLeaf)) {
        int32_t cluster;
        memcpy(&cluster, leafs.bytes + at + offsetof(IbspLeaf, cluster), sizeof cluster);
        count = cluster >= count ? (int32_t)(cluster + 1U) : count;
    }
    return count;
}

// Those of the first `count` floats of each record that have any of `bits`.
static void move_floats(MapFile file, Lump lump, size_t count, uint32_t bits, uint32_t seed) {
    MapFile records = lump_of(&file, lump);
    uint32_t most = 1 + seed / 2;
    for (size_t record = 0; record < records.size / lump_stride(lump); record++)
        for (size_t i = 0; i < count; i++) {
            uint8_t *at = (uint8_t *)records.bytes + record * lump_stride(lump) + i * sizeof(float);
            uint32_t word;
            memcpy(&word, at, sizeof word);
            if (word & bits && (word & INT32_MAX) > most)
                word += random_below(&(Random){(uint64_t)seed << 32 | word}, 2 * most + 1) - most;
            memcpy(at, &word, sizeof word);
        }
}

void map_file_move_floats(void *bytes, size_t size, uint32_t seed) {
    enum { LAST_BITS = 0x3f };
    move_floats((MapFile){bytes, size}, LUMP_VERTICES, 3, UINT32_MAX, seed);
    move_floats((MapFile){bytes, size}, LUMP_PLANES, 4, LAST_BITS, seed);
}
