// SPDX-License-Identifier: MIT
// From the file's lumps to `map`. Errors and reads come in the executable's order, which decides
// what a damaged file gives.
#include "bsp_file.h"
#include "patch.h"

#include <string.h>

enum { MAX_MODELS = 256, MAX_PATCH_POINTS = 1024, SURFACE_IS_PATCH = 2, BOX_SIDES = 6 };
enum { SHADER_SURFACE_FLAGS = 16, SHADER_CONTENTS = 17 }; // words of a shader

// A block for `count` items, or a bigger one if the executable's is: it holds `spare` more, for the
// temporary box, of `original_size` each. So memory runs out here whenever it would there.
static void *allocate(int64_t count, size_t item_size, int spare, int original_size) {
    int64_t own = count * (int64_t)item_size, original = (count + spare) * original_size;
    if (own > INT32_MAX || original > INT32_MAX)
        undefined("overflows the size of an array of the map");
    int32_t size = wrapped(original);
    return hunk_allocate(size >= 0 && own > size ? (int32_t)own : size);
}

static void *copy_of(const Lump *lump, int spare) {
    void *copy = allocate(lump->count, lump->record_size, spare, lump->record_size);
    if (lump->count > 0)
        lump_copy(lump, 0, (int64_t)lump->count * lump->record_size, copy);
    return copy;
}

static Lump load_shaders(const BspFile *file) {
    Lump lump = bsp_lump(file, LUMP_SHADERS, 72);
    if (lump.count <= 0)
        Com_Error(SF_ERROR_DROP, "Map with no shaders");
    copy_of(&lump, 0); // the executable reads them all, used or not
    return lump;
}

static int32_t count_including(int32_t count, int32_t number) {
    return number >= count ? wrapped((int64_t)number + 1) : count;
}

static Range range_at(const Lump *lump, int32_t record, int word) {
    return (Range){lump_integer(lump, record, word), lump_integer(lump, record, word + 1)};
}

static void load_leafs(const BspFile *file) {
    Lump lump = bsp_lump(file, LUMP_LEAFS, 48);
    if (lump.count <= 0)
        Com_Error(SF_ERROR_DROP, "Map with no leafs");
    map.leafs = allocate(lump.count, sizeof(Leaf), 2, 24);
    map.leaf_count = lump.count;
    for (int32_t i = 0; i < lump.count; i++) {
        Leaf *leaf = &map.leafs[i];
        leaf->cluster = lump_integer(&lump, i, 0);
        leaf->area = lump_integer(&lump, i, 1);
        leaf->surfaces = range_at(&lump, i, 8);
        leaf->brushes = range_at(&lump, i, 10);
        map.cluster_count = count_including(map.cluster_count, leaf->cluster);
        map.area_count = count_including(map.area_count, leaf->area);
    }
    map.area_groups = allocate(map.area_count, sizeof(int32_t), 0, 8);
    int64_t pairs = (int64_t)map.area_count * map.area_count;
    // A count that has wrapped below 0 asks for a block that is never used.
    map.open_portals = allocate(map.area_count < 0 ? wrapped(pairs) : pairs, sizeof(int32_t), 0, 4);
}

static int32_t *load_indexes(const BspFile *file, LumpNumber number, int spare, int32_t *count) {
    Lump lump = bsp_lump(file, number, sizeof(int32_t));
    *count = lump.count;
    return copy_of(&lump, spare);
}

// In both tests NaN passes: it is negative, and it is 1.
static void classify(sf_plane *plane) {
    plane->type = 3;
    for (int axis = 2; axis >= 0; axis--) {
        float part = plane->normal[axis];
        plane->sign_bits |= !(part >= 0) << axis;
        if (!(part < 1 || part > 1))
            plane->type = axis;
    }
}

static void load_planes(const BspFile *file) {
    Lump lump = bsp_lump(file, LUMP_PLANES, 16);
    if (lump.count <= 0)
        Com_Error(SF_ERROR_DROP, "Map with no planes");
    map.planes = allocate(lump.count, sizeof(sf_plane), 2 * BOX_SIDES, 20);
    map.plane_count = lump.count;
    for (int32_t i = 0; i < lump.count; i++) {
        for (int axis = 0; axis < 3; axis++)
            map.planes[i].normal[axis] = lump_float(&lump, i, axis);
        map.planes[i].distance = lump_float(&lump, i, 3);
        classify(&map.planes[i]);
    }
}

static void load_sides(const BspFile *file, const Lump *shaders) {
    Lump lump = bsp_lump(file, LUMP_SIDES, 8);
    map.sides = allocate(lump.count, sizeof(BrushSide), BOX_SIDES, 16);
    map.side_count = lump.count;
    for (int32_t i = 0; i < lump.count; i++) {
        map.sides[i].plane = lump_integer(&lump, i, 0);
        int32_t shader = lump_integer(&lump, i, 1);
        if (shader < 0 || shader >= shaders->count)
            Com_Error(SF_ERROR_DROP, "CMod_LoadBrushSides: bad shaderNum: %i", shader);
        map.sides[i].surface_flags = lump_integer(shaders, shader, SHADER_SURFACE_FLAGS);
    }
}

static float side_distance(int32_t side) {
    int32_t plane = map.sides[checked(side, map.side_count)].plane;
    return map.planes[checked(plane, map.plane_count)].distance;
}

static void load_brushes(const BspFile *file, const Lump *shaders) {
    Lump lump = bsp_lump(file, LUMP_BRUSHES, 12);
    map.brushes = allocate(lump.count, sizeof(Brush), 1, 56);
    map.brush_count = lump.count;
    for (int32_t i = 0; i < lump.count; i++) {
        Brush *brush = &map.brushes[i];
        brush->first_side = lump_integer(&lump, i, 0);
        brush->side_count = lump_integer(&lump, i, 1);
        int32_t shader = lump_integer(&lump, i, 2);
        if (shader < 0 || shader >= shaders->count)
            Com_Error(SF_ERROR_DROP, "CMod_LoadBrushes: bad shaderNum: %i", shader);
        brush->contents = lump_integer(shaders, shader, SHADER_CONTENTS);
        // Six sides give the bounds, even if the brush has fewer.
        for (int axis = 0; axis < 3; axis++) {
            brush->bounds.mins[axis] = -side_distance(brush->first_side + 2 * axis);
            brush->bounds.maxs[axis] = side_distance(brush->first_side + 2 * axis + 1);
        }
    }
}

static Range model_members(const Lump *models, int32_t model, int word) {
    Range range = range_at(models, model, word);
    allocate(range.count, 0, 0, 4); // the executable lists them
    return range;
}

static void load_models(const BspFile *file) {
    Lump lump = bsp_lump(file, LUMP_MODELS, 40);
    if (lump.count <= 0)
        Com_Error(SF_ERROR_DROP, "Map with no models");
    map.models = allocate(lump.count, sizeof(Model), 0, 48);
    map.model_count = lump.count;
    if (lump.count > MAX_MODELS)
        Com_Error(SF_ERROR_DROP, "MAX_SUBMODELS exceeded");
    for (int32_t i = 0; i < lump.count; i++) {
        Model *model = &map.models[i];
        for (int axis = 0; axis < 3; axis++) {
            model->bounds.mins[axis] = lump_float(&lump, i, axis) - 1;
            model->bounds.maxs[axis] = lump_float(&lump, i, 3 + axis) + 1;
        }
        if (i > 0) {
            model->brushes = model_members(&lump, i, 8);
            model->surfaces = model_members(&lump, i, 6);
        }
    }
}

static void load_nodes(const BspFile *file) {
    Lump lump = bsp_lump(file, LUMP_NODES, 36);
    if (lump.count <= 0)
        Com_Error(SF_ERROR_DROP, "Map has no nodes");
    map.nodes = allocate(lump.count, sizeof(Node), 0, 16);
    map.node_count = lump.count;
    for (int32_t i = 0; i < lump.count; i++)
        map.nodes[i] = (Node){lump_integer(&lump, i, 0),
                              {lump_integer(&lump, i, 1), lump_integer(&lump, i, 2)}};
}

static void load_entities(const BspFile *file) {
    Lump lump = bsp_lump(file, LUMP_ENTITIES, 1);
    char *text = allocate((int64_t)lump.count + 1, 1, -1, 1); // with a NUL that the lump may lack
    lump_copy(&lump, 0, lump.count, text);
    map.entities = text;
}

static void load_visibility(const BspFile *file) {
    enum { HEADER_SIZE = 8 };
    Lump lump = bsp_lump(file, LUMP_VISIBILITY, 1);
    // With no data, there is a byte of ones for each cluster.
    map.visibility_size = lump.count ? lump.count : wrapped((int64_t)map.cluster_count + 31) & ~31;
    uint8_t *rows = allocate(map.visibility_size, 1, 0, 1);
    map.visibility = rows;
    if (lump.count == 0) {
        memset(rows, 0xff, map.visibility_size);
        return;
    }
    map.cluster_count = lump_integer(&lump, 0, 0);
    map.row_size = lump_integer(&lump, 0, 1);
    lump_copy(&lump, HEADER_SIZE, lump.count - HEADER_SIZE, rows);
}

static void load_patch(const Lump *surfaces, int32_t number, const Lump *vertices,
                       const Lump *shaders) {
    allocate(1, 0, 0, 24); // the executable's record of a patch
    int32_t width = lump_integer(surfaces, number, 24), height = lump_integer(surfaces, number, 25);
    int32_t count = wrapped((int64_t)width * height);
    if (count > MAX_PATCH_POINTS)
        Com_Error(SF_ERROR_DROP, "ParseMesh: MAX_PATCH_VERTS");
    // They may be anywhere in the file: the size of their lump is not looked at.
    int64_t first = lump_integer(surfaces, number, 3);
    float points[MAX_PATCH_POINTS][3];
    for (int32_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] = lump_float(vertices, first + i, axis);

    int32_t shader = checked(lump_integer(surfaces, number, 0), shaders->count);
    Surface *surface = &map.surfaces[number];
    surface->surface_flags = lump_integer(shaders, shader, SHADER_SURFACE_FLAGS);
    surface->contents = lump_integer(shaders, shader, SHADER_CONTENTS);
    surface->shape = patch_build(width, height, (const float(*)[3])points);
}

static void load_surfaces(const BspFile *file, const Lump *shaders) {
    Lump lump = bsp_lump(file, LUMP_SURFACES, 104);
    map.surfaces = allocate(lump.count, sizeof(Surface), 0, 8);
    map.surface_count = lump.count;
    Lump vertices = bsp_lump(file, LUMP_VERTICES, 44);
    for (int32_t i = 0; i < lump.count; i++)
        if (lump_integer(&lump, i, 2) == SURFACE_IS_PATCH)
            load_patch(&lump, i, &vertices, shaders);
}

void bsp_load_lumps(const BspFile *file) {
    Lump shaders = load_shaders(file);
    load_leafs(file);
    map.leaf_brushes = load_indexes(file, LUMP_LEAF_BRUSHES, 1, &map.leaf_brush_count);
    map.leaf_surfaces = load_indexes(file, LUMP_LEAF_SURFACES, 0, &map.leaf_surface_count);
    load_planes(file);
    load_sides(file, &shaders);
    load_brushes(file, &shaders);
    load_models(file);
    load_nodes(file);
    load_entities(file);
    load_visibility(file);
    load_surfaces(file, &shaders);
}
