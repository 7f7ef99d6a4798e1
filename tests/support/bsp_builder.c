#include "tests/support/bsp_builder.h"

#include <zip.h>

enum { SHADERS = 1, PLANES = 2, NODES = 3, LEAFS = 4, MODELS = 7, HEADER_SIZE = 8 + 17 * 8 };

// Each record in the file is the first `used` bytes of an item, then zeros up to `stride`.
static void write_lump(GArray *file, int lump, const void *items, size_t item_size, size_t count,
                       size_t used, size_t stride) {
    uint32_t place[2] = {file->len, count * stride};
    g_array_set_size(file, place[0] + place[1]);
    memcpy(file->data + 8 + lump * sizeof place, place, sizeof place);
    for (size_t i = 0; i < count; i++)
        memcpy(file->data + place[0] + i * stride, (const char *)items + i * item_size, used);
}

GBytes *bsp_builder_write(const Bsp *map) {
    g_autoptr(GArray) file = g_array_new(false, true, 1);
    g_array_append_vals(file, "IBSP\x2e", 5);
    g_array_set_size(file, HEADER_SIZE);
    float bounds[2][3];
    memcpy(bounds[0], map->mins, sizeof map->mins);
    memcpy(bounds[1], map->maxs, sizeof map->maxs);
    write_lump(file, SHADERS, "noshader", 0, 1, 8, 72); // The engine insists on one.
    write_lump(file, PLANES, map->planes, sizeof(BspPlane), map->plane_count, 16, 16);
    write_lump(file, NODES, map->nodes, sizeof(BspNode), map->node_count, sizeof(BspNode), 36);
    write_lump(file, LEAFS, map->leafs, sizeof(BspLeaf), map->leaf_count, sizeof(BspLeaf), 48);
    write_lump(file, MODELS, bounds, 0, 1, sizeof bounds, 40);
    return g_bytes_new(file->data, file->len);
}

Bsp *bsp_builder_chain(int32_t node_count) {
    Bsp *map = g_new(Bsp, 1);
    *map = (Bsp){.planes = g_new(BspPlane, node_count),
                 .nodes = g_new(BspNode, node_count),
                 .leafs = g_new(BspLeaf, node_count + 1),
                 .plane_count = node_count,
                 .node_count = node_count,
                 .leaf_count = node_count + 1,
                 .mins = {-4096, -2048, -1024},
                 .maxs = {4096, 2048, 1024}};
    for (int32_t i = 0; i < node_count; i++) {
        map->planes[i] = (BspPlane){{1, 0, 0}, -i};
        map->nodes[i] = (BspNode){i, {-1 - i, i + 1 < node_count ? i + 1 : -2 - i}};
    }
    for (int32_t i = 0; i <= node_count; i++)
        map->leafs[i] = (BspLeaf){i, i % 4};
    return map;
}

// Makes a subtree of `count` nodes from node `first` on, and returns it as a child.
static int32_t grow(Bsp *map, GRand *random, int32_t first, int32_t count, int32_t *next_leaf) {
    if (count == 0)
        return -1 - (*next_leaf)++;
    int32_t front = g_rand_int_range(random, 0, count);
    int32_t *children = map->nodes[first].children;
    children[0] = grow(map, random, first + 1, front, next_leaf);
    children[1] = grow(map, random, first + 1 + front, count - 1 - front, next_leaf);
    return first;
}

Bsp *bsp_builder_random(GRand *random, int32_t node_count) {
    Bsp *map = bsp_builder_chain(node_count);
    int32_t next_leaf = 0;
    grow(map, random, 0, node_count, &next_leaf);
    for (int32_t i = 0; i < node_count; i++) {
        int type = g_rand_int_range(random, 0, 4);
        for (int axis = 0; axis < 3; axis++)
            map->planes[i].normal[axis] =
                type < 3 ? type == axis : g_rand_double_range(random, -1, 1);
        map->planes[i].dist = g_rand_int_range(random, -1024, 1024);
    }
    return map;
}

void pk3_builder_add(const char *path, const char *member, GBytes *contents) {
    size_t size;
    const void *bytes = g_bytes_get_data(contents, &size);
    zip_t *archive = zip_open(path, ZIP_CREATE, NULL);
    if (!archive ||
        zip_file_add(archive, member, zip_source_buffer(archive, bytes, size, 0), 0) < 0 ||
        zip_close(archive) != 0)
        g_error("%s: cannot add %s", path, member);
}
