// Sequences of CM_StoreLeafs calls on one list.
#include "packs/urt/targets/leaf_table.h"

enum { MAX_CALLS = 256 };
enum { MARGIN = 2 }; // slots are compared from this many before the first to be filled

typedef struct {
    int32_t leaf, cluster;
} StoreCall;

typedef struct {
    sf_leaf_list list;
    LIST(StoreCall, MAX_CALLS) calls;
} Case;

enum { LIST_STATE = EVENT_FIRST_OWN, SLOTS };
enum { LIST_WORDS = sizeof(sf_leaf_list) / 4 };

static const Field fields[] = {
    {SCALAR(Case, list, RECORD),
     .members = FIELDS({SCALAR(sf_leaf_list, count, INTEGER), HINTS(0, 0, 1, 2, 127, 128)},
                       {SCALAR(sf_leaf_list, capacity, INTEGER), HINTS(0, 1, 2, 128)},
                       {SCALAR(sf_leaf_list, overflowed, INTEGER)},
                       {SCALAR(sf_leaf_list, last_leaf, INTEGER)})},
    {LIST_OF(Case, calls, RECORD), COUNTS(128, 129),
     .members = FIELDS({SCALAR(StoreCall, leaf, INTEGER), .max = MAX_LEAFS - 1},
                       {SCALAR(StoreCall, cluster, INTEGER), HINTS(-1, -1, 7)})},
    {0},
};

static const EventType events[] = {
    {"list",
     FIELDS({"count", FIELD_INTEGER}, {"capacity", FIELD_INTEGER}, {"overflowed", FIELD_INTEGER},
            {"last_leaf", FIELD_INTEGER, .concern = "last leaf"}),
     .is_output = true},
    {"slots", FIELDS({"window", FIELD_INTEGER, ANY_COUNT}), .is_output = true},
    {0},
};

static uint32_t window_size(const Case *c) {
    return c->calls.count + 2 * MARGIN;
}

static uint32_t *observe_slots(Observation *seen, const Case *c) {
    uint32_t *words = observe(seen, SLOTS, 1 + window_size(c));
    *words = window_size(c);
    return words + 1;
}

typedef struct {
    LeafTable table;
    Record list, window;
} State;

static bool prepare(Original *original, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_CM_StoreLeafs, SITE_cm))
        return false;
    State *state = original->state = g_new(State, 1);
    *state = (State){
        leaf_table_prepare(original),
        sf_records_add(&original->records, "list", layout_of(original)->leaf_list.size, WRITABLE),
        sf_records_add(&original->records, "slots", sizeof(int32_t[MAX_CALLS + 2 * MARGIN]),
                       WRITABLE),
    };
    original->stack_used = 128;
    sf_original_add_slice(original, original_site(original, SITE_CM_StoreLeafs));
    return true;
}

static void run_original(Original *original, const void *input) {
    const Case *c = input;
    const Layout *layout = layout_of(original);
    const State *state = original->state;
    uint64_t function = original_site(original, SITE_CM_StoreLeafs);
    fields_put(state->list, layout, FIELD_SET(leaf_list, sf_leaf_list), &c->list);
    record_put_pointer(state->list, layout->leaf_list.list,
                       state->window.address + 4 * (MARGIN - (int64_t)c->list.count));
    for (const StoreCall *call = c->calls.items; call < c->calls.items + c->calls.count; call++) {
        leaf_table_set(&state->table, layout, call->leaf,
                       (sf_leaf){call->cluster, unset_leaf.area});
        ORIGINAL_CALL(original, function, state->list.address, (uint32_t)~call->leaf);
        leaf_table_set(&state->table, layout, call->leaf, unset_leaf);
        fields_take(original, observe(original->seen, LIST_STATE, LIST_WORDS), state->list, layout,
                    FIELD_SET(leaf_list, sf_leaf_list));
    }
    original_take(original, observe_slots(original->seen, c), state->window, 0, window_size(c));
    record_fill(state->window, 0, PATTERN_BYTE, 4UL * window_size(c));
}

static void run_port(PortSide *side, const void *input) {
    const Case *c = input;
    sf_leaf *leafs = leaf_table_of_port(side);
    sf_leaf_list *list = sf_port_output(side, "list", sizeof *list);
    int32_t *window = sf_port_output(side, "slots", 4UL * window_size(c));
    *list = c->list;
    for (const StoreCall *call = c->calls.items; call < c->calls.items + c->calls.count; call++) {
        leafs[call->leaf].cluster = call->cluster;
        PORT_FUNCTION(side, slicefuzz_leaf_store)
        (port_table_view(side, leafs), list, window, (int32_t)((uint32_t)c->list.count - MARGIN),
         ~call->leaf);
        leafs[call->leaf] = unset_leaf;
        if (side->seen->outcome != OUTCOME_RETURNED)
            return;
        put_words(observe(side->seen, LIST_STATE, LIST_WORDS), list, LIST_WORDS);
    }
    put_words(observe_slots(side->seen, c), window, window_size(c));
}

static bool makes_no_call(const Target *target, const void *input) {
    (void)target;
    return !((const Case *)input)->calls.count;
}

const Target leaf_store_target = {
    .name = "leaf-store",
    .summary = "CM_StoreLeafs: sequences of calls over any count and capacity",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "capacity",
    .sweep = "list.count=-1..4,127,128 list.capacity=-1..8,128 list.overflowed=0,1,0x100 "
             "list.last_leaf=77 calls=0..8 calls.leaf=index calls.cluster=-1,7",
    .prepare = prepare,
    .run_original = run_original,
    .port_function = "slicefuzz_leaf_store",
    .run_port = run_port,
    .makes_no_call = makes_no_call,
};
