#include "packs/urt/asset/bsp.h"

#include "packs/urt/asset/bsp_format.h"
#include "packs/urt/asset/pk3.h"

#include <math.h>

typedef struct {
    const char *name;
    Lump index;
    uint32_t stride, limit;
} LumpKind;

static const LumpKind plane_lump = {"plane", LUMP_PLANES, sizeof(IbspPlane), BSP_MAX_PLANES};
static const LumpKind node_lump = {"node", LUMP_NODES, sizeof(IbspNode), BSP_MAX_NODES};
static const LumpKind leaf_lump = {"leaf", LUMP_LEAFS, sizeof(IbspLeaf), BSP_MAX_LEAFS};
static const LumpKind model_lump = {"model", LUMP_MODELS, sizeof(IbspModel), BSP_MAX_BYTES};

typedef struct {
    Bsp *bsp;
    const uint8_t *bytes;
    size_t size;
    IbspHeader header;
    GError **error;
} Reader;

static bool read_header(Reader *reader) {
    const char *name = reader->bsp->name;
    IbspHeader *header = &reader->header;
    if (reader->size < 4 || memcmp(reader->bytes, IBSP_MAGIC, 4) != 0)
        return sf_error_set(reader->error, "%s: not a BSP map: it does not begin with IBSP", name);
    if (reader->size < sizeof *header)
        return sf_error_set(reader->error, "%s: the header is cut short", name);
    memcpy(header, reader->bytes, sizeof *header);
    if (header->version != IBSP_VERSION)
        return sf_error_set(reader->error, "%s: BSP version %d, where the engine reads only %d",
                            name, header->version, IBSP_VERSION);
    for (int i = 0; i < LUMP_COUNT; i++) {
        uint64_t start = header->lumps[i].offset, size = header->lumps[i].size;
        if (size && (start < sizeof *header || start + size > reader->size))
            return sf_error_set(reader->error, "%s: lump %d lies outside the file's contents", name,
                                i);
    }
    return true;
}

static bool count_records(const Reader *reader, const LumpKind *kind, int32_t *count) {
    const char *name = reader->bsp->name;
    uint32_t size = reader->header.lumps[kind->index].size;
    if (size == 0)
        return sf_error_set(reader->error, "%s: the map has no %ss", name, kind->name);
    if (size % kind->stride)
        return sf_error_set(reader->error, "%s: the %s lump's size, %u, is not a multiple of %u",
                            name, kind->name, size, kind->stride);
    if (size / kind->stride > kind->limit)
        return sf_error_set(reader->error, "%s: %u %ss, more than the limit of %u", name,
                            size / kind->stride, kind->name, kind->limit);
    *count = size / kind->stride;
    return true;
}

// What the tree needs of each kind of record is at its start.
static void read_record(const Reader *reader, const LumpKind *kind, size_t index, void *start,
                        size_t size) {
    const uint8_t *lump = reader->bytes + reader->header.lumps[kind->index].offset;
    memcpy(start, lump + index * kind->stride, size);
}

// The engine is built with fast-math: it takes a NaN as both equal to one and below zero.
static void classify_plane(BspPlane *plane) {
    plane->type = 3;
    for (int axis = 2; axis >= 0; axis--) {
        float part = plane->normal[axis];
        if (part == 1 || isnan(part))
            plane->type = axis;
        if (part < 0 || isnan(part))
            plane->sign_bits |= 1 << axis;
    }
}

static void read_planes(const Reader *reader) {
    Bsp *bsp = reader->bsp;
    bsp->planes = g_new0(BspPlane, bsp->plane_count);
    for (int32_t i = 0; i < bsp->plane_count; i++) {
        read_record(reader, &plane_lump, i, &bsp->planes[i], plane_lump.stride);
        classify_plane(&bsp->planes[i]);
    }
}

static void read_bounds(const Reader *reader) {
    float bounds[2][3];
    read_record(reader, &model_lump, 0, bounds, sizeof bounds);
    for (int axis = 0; axis < 3; axis++) {
        reader->bsp->mins[axis] = bounds[0][axis] - 1;
        reader->bsp->maxs[axis] = bounds[1][axis] + 1;
    }
}

static bool read_leafs(const Reader *reader) {
    Bsp *bsp = reader->bsp;
    bsp->leafs = g_new(BspLeaf, bsp->leaf_count);
    for (int32_t i = 0; i < bsp->leaf_count; i++) {
        BspLeaf *leaf = &bsp->leafs[i];
        read_record(reader, &leaf_lump, i, leaf, sizeof *leaf);
        if (MIN(leaf->cluster, leaf->area) < -1 || MAX(leaf->cluster, leaf->area) >= BSP_MAX_LEAFS)
            return sf_error_set(reader->error,
                                "%s: leaf %d has cluster %d and area %d; both must be -1 to %d",
                                bsp->name, i, leaf->cluster, leaf->area, BSP_MAX_LEAFS - 1);
        bsp->cluster_count = MAX(bsp->cluster_count, leaf->cluster + 1);
        bsp->area_count = MAX(bsp->area_count, leaf->area + 1);
    }
    return true;
}

static bool check_node(const Bsp *bsp, int32_t index, GError **error) {
    const BspNode *node = &bsp->nodes[index];
    if (node->plane < 0 || node->plane >= bsp->plane_count)
        return sf_error_set(error, "%s: node %d names plane %d, but there are %d", bsp->name, index,
                            node->plane, bsp->plane_count);
    for (int side = 0; side < 2; side++) {
        int32_t child = node->children[side];
        if (child >= bsp->node_count)
            return sf_error_set(error, "%s: node %d names node %d, but there are %d", bsp->name,
                                index, child, bsp->node_count);
        if (child < -bsp->leaf_count)
            return sf_error_set(error, "%s: node %d names leaf %d, but there are %d", bsp->name,
                                index, -1 - child, bsp->leaf_count);
    }
    return true;
}

static bool read_nodes(const Reader *reader) {
    Bsp *bsp = reader->bsp;
    bsp->nodes = g_new(BspNode, bsp->node_count);
    for (int32_t i = 0; i < bsp->node_count; i++) {
        read_record(reader, &node_lump, i, &bsp->nodes[i], sizeof(BspNode));
        if (!check_node(bsp, i, reader->error))
            return false;
    }
    return true;
}

typedef struct {
    bool is_open, has_parent;
    int32_t height; // 0 until the node has been walked.
} Visit;

static bool walk(const Bsp *bsp, Visit *visits, int32_t index, int32_t above, GError **error) {
    Visit *visit = &visits[index];
    if (above + MAX(visit->height, 1) > BSP_MAX_DEPTH)
        return sf_error_set(error, "%s: the tree is deeper than the limit of %d nodes", bsp->name,
                            BSP_MAX_DEPTH);
    if (visit->height)
        return true;
    *visit = (Visit){.is_open = true, .has_parent = visit->has_parent, .height = 1};
    for (int side = 0; side < 2; side++) {
        int32_t child = bsp->nodes[index].children[side];
        if (child < 0)
            continue;
        if (visits[child].is_open)
            return sf_error_set(error, "%s: node %d leads back to node %d: the tree has a cycle",
                                bsp->name, index, child);
        // A query's time would double with each level of shared nodes.
        if (visits[child].has_parent)
            return sf_error_set(error, "%s: node %d is shared by two branches", bsp->name, child);
        visits[child].has_parent = true;
        if (!walk(bsp, visits, child, above + 1, error))
            return false;
        visit->height = MAX(visit->height, visits[child].height + 1);
    }
    visit->is_open = false;
    return true;
}

static bool check_tree(Bsp *bsp, GError **error) {
    g_autofree Visit *visits = g_new0(Visit, bsp->node_count);
    for (int32_t i = 0; i < bsp->node_count; i++)
        if (!walk(bsp, visits, i, 0, error))
            return false;
    bsp->depth = visits[0].height;
    return true;
}

Bsp *bsp_parse(GBytes *file, const char *name, GError **error) {
    g_autoptr(Bsp) bsp = g_new0(Bsp, 1);
    bsp->name = g_strdup(name);
    Reader reader = {.bsp = bsp, .error = error};
    reader.bytes = g_bytes_get_data(file, &reader.size);
    if (!read_header(&reader) || !count_records(&reader, &plane_lump, &bsp->plane_count) ||
        !count_records(&reader, &node_lump, &bsp->node_count) ||
        !count_records(&reader, &leaf_lump, &bsp->leaf_count) ||
        !count_records(&reader, &model_lump, &bsp->model_count) || !read_leafs(&reader) ||
        !read_nodes(&reader) || !check_tree(bsp, error))
        return NULL;
    read_planes(&reader);
    read_bounds(&reader);
    bsp->file = g_bytes_ref(file);
    bsp->sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file);
    return g_steal_pointer(&bsp);
}

static const AssetFormat bsp_format = {.extension = ".bsp", .limit = BSP_MAX_BYTES};

bool bsp_list(const char *source, GPtrArray *maps, GError **error) {
    return pk3_list(source, &bsp_format, maps, error);
}

Bsp *bsp_open(const char *source, GError **error) {
    g_autofree char *name = NULL;
    g_autoptr(GBytes) file = pk3_read(source, &bsp_format, &name, error);
    return file ? bsp_parse(file, name, error) : NULL;
}

void bsp_close(Bsp *bsp) {
    if (!bsp)
        return;
    if (bsp->derived)
        bsp->free_derived(bsp->derived);
    g_free(bsp->name);
    g_free(bsp->sha256);
    g_bytes_unref(bsp->file);
    g_free(bsp->planes);
    g_free(bsp->nodes);
    g_free(bsp->leafs);
    g_free(bsp);
}
