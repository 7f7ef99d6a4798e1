#include "packs/urt/map/file.h"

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
