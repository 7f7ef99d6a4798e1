// Turns a plan into the bytes of a map file.
#include "packs/urt/map/plan.h"

// The world's brushes, or its surfaces, as the leafs list them.
typedef struct {
    int32_t count, entry_count;
    uint32_t twice, in_leaf[PLAN_MAX_NODES + 1]; // a bit for each
    int32_t first, far_count; // that record is the first, and so many far ones lie before it
} Lists;

typedef struct {
    const MapPlan *plan;
    const PlanTree *tree;
    Lists brushes, surfaces;
    int32_t counts[LUMP_COUNT]; // of the records so far
    uint8_t *lumps[LUMP_COUNT];
    IbspBrush far_brush;
    IbspSurface far_patch;
} Writer;

enum { FAR = 30000, FAR_SIZE = 8, FAR_PATCH_POINTS = 9, MOST_FAR_ENTRIES = 0x20000 };

static uint32_t model_number(const MapPlan *plan, int32_t model) {
    return (uint32_t)model % (plan->submodels.count + 1);
}

// With a unit to spare, as a trace reaches a little further than its box. A NaN touches all.
static void mark_touched(const PlanTree *tree, int32_t node, const sf_box *box, uint32_t bit,
                         uint32_t *in_leaf) {
    while (node >= 0) {
        const IbspPlane *plane = &tree->planes[node];
        float nearest = -1, farthest = 1;
        for (int axis = 0; axis < 3; axis++) {
            float low = plane->normal[axis] * box->mins[axis];
            float high = plane->normal[axis] * box->maxs[axis];
            nearest += MIN(low, high);
            farthest += MAX(low, high);
        }
        bool is_behind = farthest < plane->distance;
        if (!is_behind && !(nearest > plane->distance))
            mark_touched(tree, tree->children[node][1], box, bit, in_leaf);
        node = tree->children[node][is_behind];
    }
    in_leaf[~node] |= bit;
}

static void add_to_lists(Lists *lists, const PlanTree *tree, const sf_box *box, Listing listing,
                         int32_t only_leaf) {
    uint32_t bit = 1U << lists->count++;
    if (listing == LISTED_TWICE)
        lists->twice |= bit;
    if (listing == LISTED_TOUCHING || listing == LISTED_TWICE)
        mark_touched(tree, 0, box, bit, lists->in_leaf);
    for (int32_t leaf = 0; leaf < tree->leaf_count; leaf++) {
        if (listing == LISTED_EVERYWHERE ||
            (listing == LISTED_IN_ONE && leaf == only_leaf % tree->leaf_count))
            lists->in_leaf[leaf] |= bit;
        if (lists->in_leaf[leaf] & bit)
            lists->entry_count += listing == LISTED_TWICE ? 2 : 1;
    }
}

// Returns how many points it has, and their bounds. Other surfaces than patches have one.
static int32_t measure_surface(const PlanSurface *surface, sf_box *box) {
    int32_t width = 1, height = 1;
    if (surface->type == PLAN_PATCH)
        plan_patch_size(surface, &width, &height);
    *box = empty_box();
    for (int32_t i = 0; i < width * height; i++)
        box_add_point(box, plan_patch_point(surface, width, i));
    return width * height;
}

static IbspVisibility measure_visibility(const Writer *writer) {
    int32_t clusters = writer->tree->cluster_count + writer->plan->extra_clusters;
    return (IbspVisibility){clusters, (clusters + 7) / 8 + writer->plan->row_padding};
}

static void measure_far_entries(Lists *lists, const PlanTree *tree, int32_t count) {
    lists->far_count = MIN(count, MOST_FAR_ENTRIES / tree->leaf_count);
    for (int32_t leaf = 0; count && leaf < tree->leaf_count; leaf++)
        lists->entry_count += lists->in_leaf[leaf] ? lists->far_count : 0;
}

static bool has_far_sides(const MapBulk *bulk) {
    return bulk->brushes || bulk->far_brushes;
}

// An unused entry of a list is 0, so there are none unless there is such a record.
static int32_t unused_entries(int32_t wanted, int32_t records) {
    return records ? wanted : 0;
}

static void measure_bulk(Writer *writer, int32_t *counts) {
    const MapPlan *plan = writer->plan;
    const MapBulk *bulk = &plan->bulk;
    int32_t models = 1 + (int32_t)plan->submodels.count;
    int32_t sides =
        (int32_t)plan->brushes.count * bulk->brush_sides + (has_far_sides(bulk) ? AXIAL_SIDES : 0);
    measure_far_entries(&writer->brushes, writer->tree, bulk->far_brushes);
    measure_far_entries(&writer->surfaces, writer->tree, bulk->far_patches);
    counts[LUMP_ENTITIES] = MAX(counts[LUMP_ENTITIES], bulk->entity_bytes + 1);
    counts[LUMP_SHADERS] += bulk->shaders + (has_far_sides(bulk) || bulk->far_patches);
    counts[LUMP_PLANES] += bulk->planes + sides;
    counts[LUMP_SIDES] += bulk->sides + sides;
    counts[LUMP_NODES] += bulk->nodes;
    counts[LUMP_LEAFS] += bulk->leafs + (bulk->last_area != 0);
    counts[LUMP_BRUSHES] += bulk->brushes + models * bulk->far_brushes;
    counts[LUMP_SURFACES] += bulk->surfaces + models * bulk->far_patches;
    counts[LUMP_VERTICES] += bulk->vertices + (bulk->far_patches ? FAR_PATCH_POINTS : 0);
    counts[LUMP_LEAF_BRUSHES] =
        writer->brushes.entry_count + unused_entries(bulk->leaf_brushes, counts[LUMP_BRUSHES]);
    counts[LUMP_LEAF_SURFACES] =
        writer->surfaces.entry_count + unused_entries(bulk->leaf_surfaces, counts[LUMP_SURFACES]);
}

// Fills the leafs' lists, and says how many records each lump will have.
static void measure(Writer *writer, int32_t *counts) {
    const MapPlan *plan = writer->plan;
    for (uint32_t i = 0; i < plan->brushes.count; i++) {
        const PlanBrush *brush = &plan->brushes.items[i];
        counts[LUMP_SIDES] += AXIAL_SIDES + (int32_t)brush->planes.count;
        if (model_number(plan, brush->model) == 0)
            add_to_lists(&writer->brushes, writer->tree, &brush->box, brush->listing, brush->leaf);
    }
    for (uint32_t i = 0; i < plan->surfaces.count; i++) {
        const PlanSurface *surface = &plan->surfaces.items[i];
        sf_box box;
        counts[LUMP_VERTICES] += measure_surface(surface, &box);
        if (model_number(plan, surface->model) == 0)
            add_to_lists(&writer->surfaces, writer->tree, &box, surface->listing, surface->leaf);
    }
    counts[LUMP_ENTITIES] = (int32_t)plan->entities.length + 1;
    counts[LUMP_BRUSHES] = (int32_t)plan->brushes.count;
    counts[LUMP_SURFACES] = (int32_t)plan->surfaces.count;
    counts[LUMP_SHADERS] = 1 + counts[LUMP_BRUSHES] + counts[LUMP_SIDES] + counts[LUMP_SURFACES];
    counts[LUMP_NODES] = writer->tree->node_count;
    counts[LUMP_PLANES] = counts[LUMP_NODES] + counts[LUMP_SIDES];
    counts[LUMP_LEAFS] = writer->tree->leaf_count;
    counts[LUMP_MODELS] = 1 + plan->empty_models + (int32_t)plan->submodels.count;
    IbspVisibility size = measure_visibility(writer);
    if (plan->visibility.count)
        counts[LUMP_VISIBILITY] = (int32_t)sizeof size + size.cluster_count * size.row_size;
    measure_bulk(writer, counts);
}

static void lay_out(Writer *writer, const int32_t *counts, GByteArray *file) {
    IbspHeader header = {.version = IBSP_VERSION};
    memcpy(header.magic, IBSP_MAGIC, sizeof header.magic);
    uint32_t size = sizeof header;
    for (Lump lump = 0; lump < LUMP_COUNT; lump++) {
        header.lumps[lump].offset = size;
        header.lumps[lump].size = counts[lump] * lump_stride(lump);
        size += (header.lumps[lump].size + 3) / 4 * 4;
    }
    g_byte_array_set_size(file, size);
    memset(file->data, 0, size);
    memcpy(file->data, &header, sizeof header);
    for (Lump lump = 0; lump < LUMP_COUNT; lump++)
        writer->lumps[lump] = file->data + header.lumps[lump].offset;
}

// Returns the record's index.
static inline int32_t append(Writer *writer, Lump lump, const void *record) {
    size_t stride = lump_stride(lump);
    memcpy(writer->lumps[lump] + writer->counts[lump] * stride, record, stride);
    return writer->counts[lump]++;
}

static int32_t add_shader(Writer *writer, uint32_t flags, int32_t contents) {
    return append(writer, LUMP_SHADERS, &(IbspShader){"s", (int32_t)flags, contents});
}

static IbspPlane box_side(const sf_box *box, int32_t side) {
    IbspPlane plane = {.distance = side % 2 ? box->maxs[side / 2] : -box->mins[side / 2]};
    plane.normal[side / 2] = side % 2 ? 1 : -1;
    return plane;
}

static void add_side(Writer *writer, IbspPlane plane, int32_t shader) {
    append(writer, LUMP_SIDES, &(IbspSide){append(writer, LUMP_PLANES, &plane), shader});
}

static void append_copies(Writer *writer, Lump lump, const void *record, int32_t count) {
    while (count--)
        append(writer, lump, record);
}

static void add_far_solids(Writer *writer) {
    static const sf_box box = {{FAR, FAR, FAR}, {FAR + FAR_SIZE, FAR + FAR_SIZE, FAR + FAR_SIZE}};
    const MapBulk *bulk = &writer->plan->bulk;
    int32_t shader = add_shader(writer, 0, -1);
    writer->far_brush = (IbspBrush){{writer->counts[LUMP_SIDES], AXIAL_SIDES}, shader};
    for (int32_t side = 0; has_far_sides(bulk) && side < AXIAL_SIDES; side++)
        add_side(writer, box_side(&box, side), shader);
    writer->far_patch = (IbspSurface){
        shader,     -1,         SURFACE_PATCH, {writer->counts[LUMP_VERTICES], FAR_PATCH_POINTS},
        .width = 3, .height = 3};
    for (int32_t i = 0; bulk->far_patches && i < FAR_PATCH_POINTS; i++) {
        int32_t x = FAR + i % 3 * FAR_SIZE, y = FAR + i / 3 * FAR_SIZE;
        append(writer, LUMP_VERTICES, &(IbspVertex){{(float)x, (float)y, FAR}});
    }
}

// Most are zeros, as the file is already. `counts` are those of the whole file.
static void add_unused(Writer *writer, const int32_t *counts) {
    const MapBulk *bulk = &writer->plan->bulk;
    writer->counts[LUMP_PLANES] = bulk->planes;
    writer->counts[LUMP_SIDES] = bulk->sides;
    writer->counts[LUMP_VERTICES] = bulk->vertices;
    writer->counts[LUMP_LEAF_BRUSHES] = unused_entries(bulk->leaf_brushes, counts[LUMP_BRUSHES]);
    writer->counts[LUMP_LEAF_SURFACES] = unused_entries(bulk->leaf_surfaces, counts[LUMP_SURFACES]);
    append_copies(writer, LUMP_SHADERS, &(IbspShader){"s"},
                  1 + bulk->shaders); // the engine needs one
    if (has_far_sides(bulk) || bulk->far_patches)
        add_far_solids(writer);
    append_copies(writer, LUMP_BRUSHES, &writer->far_brush, bulk->brushes);
    append_copies(writer, LUMP_SURFACES, &(IbspSurface){0, -1, SURFACE_PLANAR}, bulk->surfaces);
    append_copies(writer, LUMP_LEAFS, &(IbspLeaf){-1, -1}, bulk->leafs);
}

// A shader's unused word is the opposite of the used one, in case a port takes the wrong shader.
static void add_brush(Writer *writer, const PlanBrush *brush) {
    int32_t count = AXIAL_SIDES + (int32_t)brush->planes.count;
    int32_t outer = writer->plan->bulk.brush_sides, counted = MAX(count - brush->omitted_sides, 0);
    counted += counted < AXIAL_SIDES ? 0 : outer;
    append(writer, LUMP_BRUSHES,
           &(IbspBrush){{writer->counts[LUMP_SIDES], brush->negated_count ? -counted : counted},
                        add_shader(writer, ~brush->flags, brush->contents)});
    for (int32_t side = 0; side < count; side++) {
        add_side(writer,
                 side < AXIAL_SIDES ? box_side(&brush->box, side)
                                    : brush->planes.items[side - AXIAL_SIDES],
                 add_shader(writer, (uint32_t)brush->flags + side, ~brush->contents));
        for (int32_t i = 0; side == AXIAL_SIDES - 1 && i < outer; i++)
            add_side(writer, (IbspPlane){{0, 0, 1}, (float)(2 * FAR + i)}, 0);
    }
}

static void add_surface(Writer *writer, const PlanSurface *surface) {
    static const int32_t types[] = {SURFACE_PATCH, SURFACE_PLANAR, SURFACE_TRIANGLES, SURFACE_FLARE,
                                    SURFACE_BAD};
    IbspSurface record = {add_shader(writer, surface->flags, surface->contents), -1,
                          types[surface->type]};
    plan_patch_size(surface, &record.width, &record.height);
    record.vertices = (IbspRange){writer->counts[LUMP_VERTICES],
                                  surface->type == PLAN_PATCH ? record.width * record.height : 1};
    append(writer, LUMP_SURFACES, &record);
    for (int32_t i = 0; i < record.vertices.count; i++) {
        IbspVertex vertex = {0};
        vector_store(vertex.point, plan_patch_point(surface, record.width, i));
        append(writer, LUMP_VERTICES, &vertex);
    }
}

static void add_model(Writer *writer, uint32_t number, const sf_box *bounds) {
    const MapPlan *plan = writer->plan;
    IbspModel model = {.surfaces.first = writer->counts[LUMP_SURFACES],
                       .brushes.first = writer->counts[LUMP_BRUSHES]};
    memcpy(model.mins, bounds->mins, sizeof model.mins);
    memcpy(model.maxs, bounds->maxs, sizeof model.maxs);
    append_copies(writer, LUMP_BRUSHES, &writer->far_brush, plan->bulk.far_brushes);
    append_copies(writer, LUMP_SURFACES, &writer->far_patch, plan->bulk.far_patches);
    for (uint32_t i = 0; i < plan->brushes.count; i++)
        if (model_number(plan, plan->brushes.items[i].model) == number)
            add_brush(writer, &plan->brushes.items[i]);
    for (uint32_t i = 0; i < plan->surfaces.count; i++)
        if (model_number(plan, plan->surfaces.items[i].model) == number)
            add_surface(writer, &plan->surfaces.items[i]);
    model.surfaces.count = writer->counts[LUMP_SURFACES] - model.surfaces.first;
    model.brushes.count = writer->counts[LUMP_BRUSHES] - model.brushes.first;
    append(writer, LUMP_MODELS, &model);
}

// Those that are listed twice come again after all the others.
static IbspRange add_list(Writer *writer, Lump lump, const Lists *lists, int32_t leaf) {
    int32_t first = writer->counts[lump];
    const uint32_t rounds[] = {lists->in_leaf[leaf], lists->in_leaf[leaf] & lists->twice};
    for (int32_t i = 0; rounds[0] && i < lists->far_count; i++)
        append(writer, lump, &(int32_t){lists->first - 1 - i});
    for (size_t round = 0; round < G_N_ELEMENTS(rounds); round++)
        for (int32_t i = 0; rounds[round] && i < lists->count; i++) {
            int32_t item = writer->plan->reversed ? lists->count - 1 - i : i;
            if (rounds[round] >> item & 1)
                append(writer, lump, &(int32_t){lists->first + item});
        }
    return (IbspRange){first, writer->counts[lump] - first};
}

static void add_tree(Writer *writer) {
    const PlanTree *tree = writer->tree;
    const MapBulk *bulk = &writer->plan->bulk;
    for (int32_t i = 0; i < tree->node_count; i++) {
        IbspNode node = {append(writer, LUMP_PLANES, &tree->planes[i])};
        for (int side = 0; side < 2; side++)
            node.children[side] = tree->children[i][side] +
                                  (tree->children[i][side] < 0 ? -bulk->leafs : bulk->nodes);
        append(writer, LUMP_NODES, &node);
        append_copies(writer, LUMP_NODES, &(IbspNode){0, {-1, -1}}, i ? 0 : bulk->nodes);
    }
    for (int32_t i = 0; i < tree->leaf_count; i++)
        append(writer, LUMP_LEAFS,
               &(IbspLeaf){tree->leafs[i].cluster, tree->leafs[i].area,
                           .surfaces = add_list(writer, LUMP_LEAF_SURFACES, &writer->surfaces, i),
                           .brushes = add_list(writer, LUMP_LEAF_BRUSHES, &writer->brushes, i)});
    append_copies(writer, LUMP_LEAFS, &(IbspLeaf){-1, bulk->last_area}, bulk->last_area != 0);
}

static void add_entities(const Writer *writer, int32_t length) {
    const char *text = writer->plan->entities.length ? writer->plan->entities.bytes : "{\n}\n";
    size_t period = strlen(text);
    for (int32_t i = 0; i < length; i++)
        writer->lumps[LUMP_ENTITIES][i] = text[i % period];
}

static void add_visibility(const Writer *writer) {
    const MapPlan *plan = writer->plan;
    IbspVisibility size = measure_visibility(writer);
    uint8_t *at = writer->lumps[LUMP_VISIBILITY];
    memcpy(at, &size, sizeof size);
    at += sizeof size;
    for (int32_t row = 0; row < size.cluster_count; row++)
        for (int32_t i = 0; i < size.row_size; i++)
            *at++ = plan->visibility.items[(row + i / 4) % plan->visibility.count] >> i % 4 * 8;
}

void map_write(const MapPlan *plan, GByteArray *file) {
    PlanTree tree;
    plan_tree(plan, &tree);
    Writer writer = {plan, &tree};
    int32_t counts[LUMP_COUNT] = {0};
    measure(&writer, counts);
    lay_out(&writer, counts, file);
    add_entities(&writer, counts[LUMP_ENTITIES] - 1);
    add_unused(&writer, counts);
    writer.brushes.first = plan->bulk.brushes + plan->bulk.far_brushes;
    writer.surfaces.first = plan->bulk.surfaces + plan->bulk.far_patches;
    add_model(&writer, 0, &plan->bounds);
    for (int32_t i = 0; i < plan->empty_models; i++)
        append(&writer, LUMP_MODELS, &(IbspModel){.maxs = {(float)i, 8, 8}});
    for (uint32_t i = 0; i < plan->submodels.count; i++)
        add_model(&writer, i + 1, &plan->submodels.items[i]);
    add_tree(&writer);
    if (plan->visibility.count)
        add_visibility(&writer);
}
