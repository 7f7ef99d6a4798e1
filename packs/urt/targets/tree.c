#include "packs/urt/targets/tree.h"

const Field box_fields[] = {{ARRAY(sf_box, mins, FLOAT)}, {ARRAY(sf_box, maxs, FLOAT)}, {0}};

const Field plane_fields[] = {
    {ARRAY(sf_plane, normal, FLOAT)},
    {SCALAR(sf_plane, distance, FLOAT)},
    {SCALAR(sf_plane, type, INTEGER), .max = UINT8_MAX, HINTS(0, 1, 2, 3, 3)},
    {SCALAR(sf_plane, sign_bits, INTEGER), .max = UINT8_MAX, HINTS(0, 1, 2, 3, 4, 5, 6, 7)},
    {0},
};

static const Field leaf_fields[] = {
    {SCALAR(sf_leaf, cluster, INTEGER), HINTS(-1, 7)},
    {SCALAR(sf_leaf, area, INTEGER), HINTS(-1, 0, 1, 2, 3)},
    {0},
};

const Field tree_fields[] = {
    {SCALAR(Tree, map, TEXT), .longest = MAP_HASH_LENGTH},
    {LIST_OF(Tree, nodes, RECORD), .least = 1, COUNTS(15, 16, 17, 20, 127, 128, 129),
     .members = FIELDS({SCALAR(Split, place, INTEGER), .max = TREE_MAX_NODES - 1, HINTS(0, 1, 2)},
                       {SCALAR(Split, plane, RECORD), .members = plane_fields},
                       {SCALAR(Split, front, RECORD), .members = leaf_fields},
                       {SCALAR(Split, back, RECORD), .members = leaf_fields})},
    {0},
};

const char *tree_constrain(void *input) {
    Tree *tree = input;
    if (G_UNLIKELY(tree->slabs && tree->nodes.count == TREE_MAX_NODES)) { // no path is longer
        tree->nodes.count--;
        map_name_mend(&tree->map);
        return "a tree with slabs may have 1023 nodes";
    }
    return map_name_mend(&tree->map)
               ? "tree.map must be empty, or the 64 hexadecimal digits of a map's SHA-256"
               : NULL;
}

void tree_bind(void *input, const Assets *assets) {
    Tree *tree = input;
    map_name_set(&tree->map, map_of(assets));
    if (map_of(assets))
        tree->nodes.count = 1;
}

const Bsp *tree_map(const Tree *tree, const Assets *assets) {
    return map_named(&tree->map, assets);
}

char *tree_lacks(const void *input, const Assets *assets) {
    return map_name_lacks(&((const Tree *)input)->map, assets);
}

sf_node tree_map_node(const Bsp *map, int32_t number) {
    const BspNode *node = &map->nodes[number];
    const BspPlane *plane = &map->planes[node->plane];
    const float *normal = plane->normal;
    return (sf_node){
        {{normal[0], normal[1], normal[2]}, plane->dist, plane->type, plane->sign_bits},
        {node->children[0], node->children[1]}};
}

sf_box tree_map_bounds(const Bsp *map) {
    sf_box box;
    memcpy(box.mins, map->mins, sizeof box.mins);
    memcpy(box.maxs, map->maxs, sizeof box.maxs);
    return box;
}

void tree_build(const Tree *tree, sf_node *nodes) {
    int32_t root, *places[TREE_MAX_NODES + 1];
    places[0] = &root;
    for (int32_t number = 0, count = (int32_t)tree->nodes.count; number < count; number++) {
        const Split *split = &tree->nodes.items[number];
        sf_node *node = &nodes[number];
        *node = (sf_node){split->plane, {~(2 * number), ~(2 * number + 1)}};
        int32_t **taken = &places[number - split->place % (number + 1)];
        **taken = number;
        *taken = &node->children[1];
        places[number + 1] = &node->children[0];
    }
}

static void build_with_leafs(const Tree *tree, sf_node *nodes, sf_leaf *leafs) {
    tree_build(tree, nodes);
    for (uint32_t i = 0, count = tree->nodes.count; i < count; i++) {
        *leafs++ = tree->nodes.items[i].front;
        *leafs++ = tree->nodes.items[i].back;
    }
}

static void copy_map(const Bsp *map, sf_node *nodes, sf_leaf *leafs) {
    for (int32_t i = 0; i < map->node_count; i++)
        nodes[i] = tree_map_node(map, i);
    for (int32_t i = 0; i < map->leaf_count; i++)
        leafs[i] = (sf_leaf){map->leafs[i].cluster, map->leafs[i].area};
}

float tree_slab_start(const Tree *tree, int32_t slab) {
    return -1024 - (float)(tree->slabs - slab) / 2;
}

static sf_node slab_node(const Tree *tree, int32_t slab, int32_t front, int32_t back) {
    return (sf_node){{{1, 0, 0}, tree_slab_start(tree, slab)}, {front, back}};
}

// Slab n is leaf n, and begins at node n. Returns the child that stands for those slabs.
static int32_t build_slabs(const Tree *tree, sf_node *nodes, int32_t first, int32_t end) {
    int32_t middle = (first + end) / 2;
    if (middle == first)
        return ~first;
    nodes[middle] = slab_node(tree, middle, build_slabs(tree, nodes, middle, end),
                              build_slabs(tree, nodes, first, middle));
    return middle;
}

// One slab in four is solid.
static void build_with_slabs(const Tree *tree, sf_node *nodes, sf_leaf *leafs) {
    int32_t slabs = tree->slabs;
    for (int32_t i = 0; i < slabs; i++)
        leafs[i] = i % 4 == 3 ? (sf_leaf){-1, -1} : (sf_leaf){i, i / 512};
    build_with_leafs(tree, nodes + slabs, leafs + slabs);
    for (sf_node *node = nodes + slabs; node < nodes + slabs + tree->nodes.count; node++)
        for (int side = 0; side < 2; side++)
            node->children[side] += node->children[side] < 0 ? -slabs : slabs;
    nodes[0] = slab_node(tree, slabs, slabs, build_slabs(tree, nodes, 0, slabs));
}

uint32_t tree_reach(const Tree *tree, const Assets *assets) {
    const Bsp *map = tree_map(tree, assets);
    return 1 + (map ? (uint32_t)map->node_count : tree->nodes.count + tree->slabs);
}

static bool give_up(Observation *seen) {
    seen->outcome = OUTCOME_INCONCLUSIVE;
    g_strlcpy(seen->detail, "the case names a map that was not given", sizeof seen->detail);
    return false;
}

static GuestTree add_guest_tree(Original *original, uint32_t nodes, uint32_t leafs) {
    const Layout *layout = layout_of(original);
    Records *records = &original->records;
    return (GuestTree){
        sf_records_add(records, "planes", (size_t)nodes * layout->plane.size, READ_ONLY),
        sf_records_add(records, "nodes", (size_t)nodes * layout->node.size, READ_ONLY),
        sf_records_add(records, "leafs", (size_t)leafs * layout->leaf.size, READ_ONLY)};
}

// Pages of a heap cost nothing until they are used.
static GuestTree add_large_tree(Original *original) {
    const Layout *layout = layout_of(original);
    const size_t most = TREE_MAX_SLABS + TREE_MAX_LEAFS;
    return (GuestTree){sf_records_add_heap(&original->records, most * layout->plane.size),
                       sf_records_add_heap(&original->records, most * layout->node.size),
                       sf_records_add_heap(&original->records, most * layout->leaf.size)};
}

// The original only reads a tree, so its records have no shadow.
static inline Record item_of(Record table, uint32_t number, uint32_t size) {
    table.shadow = table.bytes;
    return record_at(table, (size_t)number * size);
}

static void put_nodes(GuestTree *tree, const Layout *restrict layout, const sf_node *nodes,
                      uint32_t count) {
    const Record planes = tree->planes, records = tree->nodes;
    for (uint32_t i = 0; i < count; i++) {
        Record plane = item_of(planes, i, layout->plane.size);
        Record record = item_of(records, i, layout->node.size);
        fields_put(plane, layout, FIELD_SET(plane, sf_plane), &nodes[i].plane);
        record_put_pointer(record, layout->node.plane, plane.address);
        fields_put(record, layout, FIELD_SET(node, sf_node), &nodes[i]);
    }
    tree->node_count = count;
}

static void put_leafs(GuestTree *tree, const Layout *restrict layout, const sf_leaf *leafs,
                      uint32_t count) {
    const Record records = tree->leafs;
    for (uint32_t i = 0; i < count; i++)
        fields_put(item_of(records, i, layout->leaf.size), layout, FIELD_SET(leaf, sf_leaf),
                   &leafs[i]);
    tree->leaf_count = count;
}

void trees_prepare(GuestTrees *trees, Original *original) {
    const Layout *layout = layout_of(original);
    const Bsp *map = map_of(&original->binary->assets);
    trees->cm = sf_records_global(&original->records, "cm", original_site(original, SITE_cm),
                                  layout->cm.check_count + sizeof(int32_t), WRITABLE);
    trees->generated = add_guest_tree(original, TREE_MAX_NODES, TREE_MAX_LEAFS);
    trees->large = add_large_tree(original);
    if (!map)
        return;
    trees->map = add_guest_tree(original, map->node_count, map->leaf_count);
    g_autofree sf_node *nodes = g_new(sf_node, map->node_count);
    g_autofree sf_leaf *leafs = g_new(sf_leaf, map->leaf_count);
    copy_map(map, nodes, leafs);
    put_nodes(&trees->map, layout, nodes, map->node_count);
    put_leafs(&trees->map, layout, leafs, map->leaf_count);
    original->budget += (int64_t)map->node_count * BLOCKS_PER_ITEM;
}

// So that code which reads past a tree finds the same there, whatever ran before.
static void cut_guest_tree(GuestTree *tree, const Layout *layout, size_t kept) {
    if (tree->node_count <= kept)
        return;
    size_t cut = tree->node_count - kept;
    record_fill(tree->planes, kept * layout->plane.size, PATTERN_BYTE, cut * layout->plane.size);
    record_fill(tree->nodes, kept * layout->node.size, PATTERN_BYTE, cut * layout->node.size);
    record_fill(tree->leafs, 2 * kept * layout->leaf.size, PATTERN_BYTE,
                2 * cut * layout->leaf.size);
    tree->node_count = kept;
}

static void put_with_slabs(GuestTree *large, Original *original, const Tree *tree) {
    const Layout *layout = layout_of(original);
    int32_t own = (int32_t)tree->nodes.count;
    g_autofree sf_node *nodes = g_new(sf_node, tree->slabs + own);
    g_autofree sf_leaf *leafs = g_new(sf_leaf, tree->slabs + 2 * own);
    build_with_slabs(tree, nodes, leafs);
    put_nodes(large, layout, nodes, tree->slabs + own);
    put_leafs(large, layout, leafs, tree->slabs + 2 * own);
    sf_original_extend_budget(original, (int64_t)tree->slabs * BLOCKS_PER_ITEM);
}

bool trees_put(GuestTrees *trees, Original *original, const Tree *tree) {
    const Layout *layout = layout_of(original);
    GuestTree *chosen = tree->map.length ? &trees->map
                        : tree->slabs    ? &trees->large
                                         : &trees->generated;
    if (tree->map.length && !tree_map(tree, &original->binary->assets))
        return give_up(original->seen);
    cut_guest_tree(&trees->generated, layout, chosen == &trees->generated ? tree->nodes.count : 0);
    if (G_UNLIKELY(chosen == &trees->large)) {
        put_with_slabs(chosen, original, tree);
    } else if (!tree->map.length) {
        build_with_leafs(tree, trees->nodes, trees->leafs);
        put_nodes(chosen, layout, trees->nodes, tree->nodes.count);
        put_leafs(chosen, layout, trees->leafs, 2 * tree->nodes.count);
    }
    record_put_pointer(trees->cm, layout->cm.nodes, chosen->nodes.address);
    record_put_pointer(trees->cm, layout->cm.leafs, chosen->leafs.address);
    record_put_word(trees->cm, layout->cm.leaf_count, chosen->leaf_count);
    return true;
}

typedef struct {
    sf_node nodes[TREE_MAX_NODES];
    sf_leaf leafs[TREE_MAX_LEAFS];
    uint32_t map_is_copied; // 1, or still the pattern
    sf_node map_nodes[];    // and then its leafs
} PortTrees;

static sf_tree map_for_port(const PortSide *side, PortTrees *trees, const Bsp *map) {
    sf_leaf *leafs = (sf_leaf *)(trees->map_nodes + map->node_count);
    if (trees->map_is_copied != 1) {
        copy_map(map, trees->map_nodes, leafs);
        trees->map_is_copied = 1;
    }
    return (sf_tree){port_table_view(side, trees->map_nodes), port_table_view(side, leafs),
                     map->node_count, map->leaf_count};
}

// The table would have to be this large for every case, so these are outputs.
static sf_tree slabs_for_port(PortSide *side, const Tree *tree) {
    int32_t node_count = tree->slabs + (int32_t)tree->nodes.count;
    int32_t leaf_count = node_count + (int32_t)tree->nodes.count;
    sf_node *nodes = sf_port_output(side, "nodes", node_count * sizeof *nodes);
    sf_leaf *leafs = sf_port_output(side, "tree's leafs", leaf_count * sizeof *leafs);
    build_with_slabs(tree, nodes, leafs);
    return (sf_tree){nodes, leafs, node_count, leaf_count};
}

bool tree_for_port(PortSide *side, const Tree *tree, sf_tree *view) {
    const Bsp *map = map_of(&side->assets);
    size_t room = map ? map->node_count * sizeof(sf_node) + map->leaf_count * sizeof(sf_leaf) : 0;
    PortTrees *trees = sf_port_table(side, sizeof *trees + room);
    if (tree->map.length) {
        if (!map || !tree_map(tree, &side->assets))
            return give_up(side->seen);
        *view = map_for_port(side, trees, map);
        return true;
    }
    if (G_UNLIKELY(tree->slabs)) {
        *view = slabs_for_port(side, tree);
        return true;
    }
    int32_t count = (int32_t)tree->nodes.count;
    build_with_leafs(tree, trees->nodes, trees->leafs);
    *view = (sf_tree){port_table_view(side, trees->nodes), port_table_view(side, trees->leafs),
                      count, 2 * count};
    return true;
}
