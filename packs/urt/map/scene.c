#include "packs/urt/map/scene.h"

#include "packs/urt/map/draw.h"

static Scene *scene_new(const void *bytes, size_t size) {
    Geometry geometry = geometry_of(bytes, size);
    int32_t *patches = g_new(int32_t, geometry.counts[LUMP_SURFACES]);
    uint32_t brush_count = geometry.counts[LUMP_BRUSHES], patch_count = 0;
    IbspSurface surface;
    for (int32_t i = 0; geometry_record(&geometry, LUMP_SURFACES, i, &surface); i++)
        if (surface.type == SURFACE_PATCH)
            patches[patch_count++] = i;
    Scene *scene = g_malloc0(sizeof *scene + sizeof(Solid) * (brush_count + patch_count));
    *scene = (Scene){geometry, NULL, brush_count, patch_count, patches};
    return scene;
}

static void scene_free(void *data) {
    Scene *scene = data;
    for (uint32_t i = 0; i < scene->brush_count + scene->patch_count; i++)
        g_free(scene->solids[i].edges);
    if (scene->file)
        g_byte_array_unref(scene->file);
    g_free(scene->patches);
    g_free(scene);
}

Scene *scene_open(const Mutator *mutator, const MapPlan *plan) {
    Bsp *map = map_of(&mutator->assets);
    if (map && !map->derived) {
        map->derived = scene_new(g_bytes_get_data(map->file, NULL), g_bytes_get_size(map->file));
        map->free_derived = scene_free;
    }
    if (map)
        return map->derived;
    GByteArray *file = g_byte_array_new();
    map_write(plan, file);
    Scene *scene = scene_new(file->data, file->len);
    scene->file = file;
    return scene;
}

void scene_close(Scene *scene) {
    if (scene->file)
        scene_free(scene);
}

// Without a sum of the corners, so that a coordinate which they share stays exact.
static Vector middle_of(const Vector *corners, int32_t count) {
    Vector spread = {0};
    for (int32_t i = 1; i < count; i++)
        spread += corners[i] - corners[0];
    return corners[0] + spread / (float)count;
}

static void read_brush(const Geometry *geometry, int32_t index, Solid *solid, GArray *edges) {
    BrushShape brush;
    if (!geometry_brush(geometry, index, &brush))
        return;
    solid->model = geometry_owner(geometry, LUMP_BRUSHES, index);
    solid->contents = brush.contents;
    solid->bounds = brush.bounds;
    for (int32_t side = 0; side < brush.side_count; side++) {
        Face face;
        if (!geometry_face(&brush, side, &face))
            continue;
        Vector middle = middle_of(face.corners, face.count);
        for (int32_t i = 0; i < face.count; i++) {
            if (face.neighbours[i] < 0)
                continue;
            Edge edge = {face.corners[i], face.corners[(i + 1) % face.count], middle,
                         vector_of(brush.planes[side].normal),
                         vector_of(brush.planes[face.neighbours[i]].normal)};
            g_array_append_val(edges, edge);
        }
    }
}

static void add_triangle(GArray *edges, const Vector corners[3]) {
    Vector normal = vector_cross(corners[2] - corners[0], corners[1] - corners[0]);
    if (!isnormal(vector_length(normal)))
        return;
    normal = vector_unit(normal);
    for (int i = 0; i < 3; i++) {
        Vector from = corners[i], to = corners[(i + 1) % 3];
        Edge edge = {from, to, middle_of(corners, 3), normal,
                     vector_unit(vector_cross(normal, to - from))};
        g_array_append_val(edges, edge);
    }
}

static void read_patch(const Geometry *geometry, int32_t index, Solid *solid, GArray *edges) {
    enum { MOST_CELLS = 2048 }; // the engine takes half as many facets
    g_autofree Mesh *control = geometry_patch(geometry, index);
    if (!control)
        return;
    g_autofree Mesh *mesh = mesh_tessellate(control);
    solid->model = geometry_owner(geometry, LUMP_SURFACES, index);
    solid->contents = mesh->contents;
    solid->bounds = empty_box();
    for (int32_t i = 0; i < mesh->width * mesh->height; i++)
        box_add_point(&solid->bounds, mesh->points[i]);
    int32_t columns = mesh->width - 1, cells = MIN(columns * (mesh->height - 1), MOST_CELLS);
    for (int32_t i = 0; i < 2 * cells; i++) {
        Vector corners[3];
        mesh_triangle(mesh, i / 2 % columns, i / 2 / columns, i % 2, corners);
        add_triangle(edges, corners);
    }
}

static void prepare_solid(Scene *scene, uint32_t number) {
    Solid *solid = &scene->solids[number];
    GArray *edges = g_array_new(false, false, sizeof(Edge));
    if (number < scene->brush_count)
        read_brush(&scene->geometry, (int32_t)number, solid, edges);
    else
        read_patch(&scene->geometry, scene->patches[number - scene->brush_count], solid, edges);
    solid->is_ready = true;
    solid->edge_count = edges->len;
    solid->edges = g_memdup2(edges->data, edges->len * sizeof(Edge)); // without room to grow
    g_array_unref(edges);
}

const Solid *scene_draw_solid(Scene *scene, Random *random) {
    uint32_t count = scene->brush_count + scene->patch_count;
    if (!count)
        return NULL;
    // Patches are few, but each has many facets.
    uint32_t first =
        scene->patch_count && random_one_in(random, scene->file ? 2 : 4) ? scene->brush_count : 0;
    uint32_t number = first + random_below(random, count - first);
    if (!scene->solids[number].is_ready)
        prepare_solid(scene, number);
    return &scene->solids[number];
}

// Both kinds of map have a sound tree.
IbspPlane scene_draw_plane_above(const Scene *scene, Vector point, Random *random) {
    IbspPlane chosen = {0}, plane;
    IbspNode node;
    for (int32_t number = 0, met = 1; number >= 0; met++) {
        memcpy(&node, scene->geometry.lumps[LUMP_NODES] + number * sizeof node, sizeof node);
        memcpy(&plane, scene->geometry.lumps[LUMP_PLANES] + node.plane * sizeof plane,
               sizeof plane);
        if (random_one_in(random, met))
            chosen = plane;
        number = node.children[vector_dot(vector_of(plane.normal), point) < plane.distance];
    }
    return chosen;
}

Edge draw_box_edge(const sf_box *box, Random *random) {
    unsigned axis = random_below(random, 3), other = (axis + 1 + random_below(random, 2)) % 3;
    unsigned along = 3 - axis - other;
    Vector mins = vector_of(box->mins), maxs = vector_of(box->maxs), corner = mins, sides = {0};
    for (int i = 0; i < 3; i++) {
        sides[i] = draw_sign(random);
        corner[i] = sides[i] > 0 ? maxs[i] : mins[i];
    }
    Edge edge = {corner, corner, (mins + maxs) / 2, vector_on_axis(axis, sides[axis]),
                 vector_on_axis(other, sides[other])};
    edge.to[along] = sides[along] > 0 ? mins[along] : maxs[along];
    edge.middle[axis] = corner[axis];
    return edge;
}
