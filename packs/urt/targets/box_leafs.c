// CM_BoxLeafnums, with its own traversal, plane tests and store callback.
#include "packs/urt/targets/slots.h"
#include "packs/urt/targets/tree.h"

typedef struct {
    Tree tree;
    sf_box box;
    int32_t capacity, check_count;
} Case;

enum { QUERY = EVENT_FIRST_OWN };
enum { USUAL_REACH = 512 }; // so many leafs leave one page to check

static const Field fields[] = {
    {SCALAR(Case, tree, RECORD), .members = tree_fields},
    {SCALAR(Case, box, RECORD), .members = box_fields},
    {SCALAR(Case, capacity, INTEGER), HINTS(128, 128, 128, 1024, 0, 1, 2, -1)},
    {SCALAR(Case, check_count, INTEGER)},
    TREE_SLABS_FIELD,
    {0},
};

static const EventType events[] = {
    {"query",
     FIELDS({"leafs", FIELD_INTEGER, ANY_COUNT}, {"count", FIELD_INTEGER},
            {"overflowed", FIELD_INTEGER}, {"last_leaf", FIELD_INTEGER},
            {"check_count", FIELD_INTEGER, .concern = "check count"}),
     .is_output = true},
    {0},
};

static void aim(void *input, Mutator *mutator) {
    Case *c = input;
    Random *random = &mutator->random;
    uint32_t choice = map_of(&mutator->assets) ? 0 : random_below(random, 4);
    if (choice < 2)
        aim_box_at_tree(mutator, &c->tree, &c->box);
    else if (choice == 2)
        aim_tree(mutator, &c->tree);
    else
        aim_plane_at_box(mutator,
                         &c->tree.nodes.items[random_below(random, c->tree.nodes.count)].plane,
                         &c->box);
}

static void thin(void *input, Random *random) {
    enum { QUICK_NODES = 32 };
    Case *c = input;
    if (random_below(random, c->tree.nodes.count) >= QUICK_NODES)
        c->tree.nodes.count = 1 + random_below(random, QUICK_NODES);
}

static void enlarge(void *input, Mutator *mutator) {
    Case *c = input;
    if (map_of(&mutator->assets))
        return;
    c->tree.slabs = (int32_t)sf_mutator_draw_size(mutator, TREE_MAX_SLABS);
    if (!random_one_in(&mutator->random, 4))
        aim_box_at_slabs(mutator, &c->tree, &c->box);
    if (random_one_in(&mutator->random, 2))
        c->capacity = (int32_t)sf_mutator_draw_size(mutator, TREE_MAX_SLABS);
}

static uint32_t slot_count(const Case *c, const Assets *assets) {
    return MIN((uint32_t)MAX(c->capacity, 0), tree_reach(&c->tree, assets));
}

typedef struct {
    GuestTrees trees;
    Record mins, maxs, last_leaf, leafs;
    const uint8_t *list; // the function's own, on its stack
} State;

static bool prepare(Original *original, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_CM_BoxLeafnums, SITE_CM_StoreLeafs,
                        SITE_cm))
        return false;
    const Bsp *map = map_of(&original->binary->assets);
    size_t reach = 1 + MAX(TREE_MAX_NODES, map ? map->node_count : 0);
    size_t usual_reach = map ? reach : USUAL_REACH;
    Records *records = &original->records;
    State *state = original->state = g_new0(State, 1);
    trees_prepare(&state->trees, original);
    state->mins = sf_records_add(records, "mins", sizeof(float[3]), READ_ONLY);
    state->maxs = sf_records_add(records, "maxs", sizeof(float[3]), READ_ONLY);
    state->last_leaf = sf_records_add(records, "last leaf", sizeof(int32_t), WRITABLE);
    size_t room = (reach + TREE_MAX_SLABS) * sizeof(int32_t);
    state->leafs = sf_records_add(records, "leafs", room, WRITABLE);
    sf_records_spare(records, state->leafs.address + usual_reach * sizeof(int32_t),
                     state->leafs.address + room + PAGE_BYTES);
    sf_original_add_slice(original, original_site(original, SITE_CM_BoxLeafnums));
    return true;
}

static void call_query(Original *original, const Case *c) {
    const State *state = original->state;
    record_put(state->mins, 0, c->box.mins, sizeof c->box.mins);
    record_put(state->maxs, 0, c->box.maxs, sizeof c->box.maxs);
    record_put_word(state->last_leaf, 0, PATTERN_WORD);
    record_put_word(state->trees.cm, layout_of(original)->cm.check_count, c->check_count);
    ORIGINAL_CALL(original, original_site(original, SITE_CM_BoxLeafnums), state->mins.address,
                  state->maxs.address, state->leafs.address, (uint32_t)c->capacity,
                  state->last_leaf.address);
}

static uint32_t word_at(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// The function does not return its overflow flag. One query shows where in its frame that stays.
static bool start(Original *original, GError **error) {
    enum { TELLING_CAPACITY = -0x1eaf5 };
    const Layout *layout = layout_of(original);
    State *state = original->state;
    g_autofree Case *probe = g_new0(Case, 1);
    probe->tree.nodes.count = 1;
    probe->capacity = TELLING_CAPACITY;
    trees_put(&state->trees, original, &probe->tree);
    call_query(original, probe);
    sf_records_check(&original->records, original->seen);
    const uint8_t *top = original->stack_top;
    for (const uint8_t *list = top - original->stack_used; list + layout->leaf_list.size <= top;
         list += sizeof(uint32_t))
        if (word_at(list + layout->leaf_list.capacity) == (uint32_t)TELLING_CAPACITY &&
            word_at(list + layout->leaf_list.list) == state->leafs.address &&
            word_at(list + layout->leaf_list.callback) ==
                (uint32_t)original_site(original, SITE_CM_StoreLeafs))
            state->list = list;
    return state->list || sf_error_set(error, "CM_BoxLeafnums keeps no leaf list on its stack");
}

static void run_original(Original *original, const void *input) {
    const Case *c = input;
    const Layout *layout = layout_of(original);
    State *state = original->state;
    Observation *seen = original->seen;
    if (!trees_put(&state->trees, original, &c->tree))
        return;
    sf_records_lend_spare(&original->records, c->tree.slabs || c->tree.nodes.count >= USUAL_REACH);
    call_query(original, c);
    uint32_t *event = sf_observe_begin(seen, QUERY);
    slots_take(original, state->leafs, slot_count(c, &original->binary->assets));
    original_take_result(original, seen->words + seen->used++);
    const uint8_t *overflowed = state->list + layout->leaf_list.overflowed;
    original_note(original, seen->words + seen->used,
                  MACHINE_STACK_TOP - (original->stack_top - overflowed), 1);
    sf_observe_append_word(seen, word_at(overflowed));
    original_append(original, state->last_leaf, 0, 1);
    original_append(original, state->trees.cm, layout->cm.check_count, 1);
    sf_observe_end(seen, event);
}

static void run_port(PortSide *side, const void *input) {
    const Case *c = input;
    sf_tree tree;
    if (!tree_for_port(side, &c->tree, &tree))
        return;
    uint32_t count = slot_count(c, &side->assets);
    int32_t *leafs = sf_port_output(side, "leafs", count * sizeof *leafs);
    sf_leaf_list *list = sf_port_output(side, "list", sizeof *list);
    int32_t *check_count = sf_port_output(side, "check count", sizeof *check_count);
    list->capacity = c->capacity;
    *check_count = c->check_count;
    PORT_FUNCTION(side, slicefuzz_box_leafs)
    (PORT_INPUT(side, tree), &c->box, list, leafs, check_count);
    uint32_t *event = sf_observe_begin(side->seen, QUERY);
    slots_take_from_port(side->seen, leafs, count);
    sf_observe_append(side->seen,
                      (int32_t[]){list->count, list->overflowed, list->last_leaf, *check_count}, 4);
    sf_observe_end(side->seen, event);
}

const Target box_leafs_target = {
    .name = "box-leafs",
    .summary = "CM_BoxLeafnums: the leafs that a box touches, in a generated tree or a map",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "leafs",
    .constrain = tree_constrain,
    .aim = aim,
    .thin = thin,
    .enlarge = enlarge,
    .bind = tree_bind,
    .lacks = tree_lacks,
    .sweep = "tree.nodes=1..3 tree.nodes.place=0,1 tree.nodes.plane.distance=-2,-1,0,1,2 "
             "tree.nodes.plane.type=0,1 tree.nodes.front.cluster=-1,7 "
             "tree.nodes.back.cluster=index box.mins=-1 box.maxs=1 capacity=-1..4",
    .prepare = prepare,
    .start = start,
    .run_original = run_original,
    .port_function = "slicefuzz_box_leafs",
    .run_port = run_port,
};
