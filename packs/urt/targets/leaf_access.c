// CM_LeafArea and CM_LeafCluster, with their guards.
#include "packs/urt/targets/leaf_table.h"

typedef struct {
    int32_t accessor, leaf_count, leaf;
    sf_leaf record; // of that leaf, if the table has it
} Case;

enum { RESULT = EVENT_FIRST_OWN };

static const Field fields[] = {
    {SCALAR(Case, accessor, INTEGER), NAMES("area", "cluster")},
    {SCALAR(Case, leaf_count, INTEGER), .min = INT32_MIN, .max = MAX_LEAFS,
     HINTS(0, 1, 3, 0x10001)},
    {SCALAR(Case, leaf, INTEGER), HINTS(0, 1, 2, 3, MAX_LEAFS - 1, MAX_LEAFS)},
    {SCALAR(Case, record, RECORD),
     .members = FIELDS({SCALAR(sf_leaf, cluster, INTEGER)}, {SCALAR(sf_leaf, area, INTEGER)})},
    {0},
};

static const EventType events[] = {
    {"result", FIELDS({"value", FIELD_INTEGER}), .is_output = true},
    {0},
};

static bool is_in_table(const Case *c) {
    return (uint32_t)c->leaf < MAX_LEAFS;
}

static bool prepare(Original *original, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_CM_LeafArea, SITE_CM_LeafCluster,
                        SITE_Com_Error, SITE_cm))
        return false;
    LeafTable *table = original->state = g_new(LeafTable, 1);
    *table = leaf_table_prepare(original);
    original->stack_used = 128;
    sf_original_add_slice(original, original_site(original, SITE_CM_LeafArea));
    sf_original_add_slice(original, original_site(original, SITE_CM_LeafCluster));
    return true;
}

static void run_original(Original *original, const void *input) {
    const Case *c = input;
    const Layout *layout = layout_of(original);
    const LeafTable *table = original->state;
    record_put_word(table->map, layout->cm.leaf_count, c->leaf_count);
    if (is_in_table(c))
        leaf_table_set(table, layout, c->leaf, c->record);
    Site accessor = c->accessor == SF_LEAF_AREA ? SITE_CM_LeafArea : SITE_CM_LeafCluster;
    if (ORIGINAL_CALL(original, original_site(original, accessor), (uint32_t)c->leaf))
        original_take_result(original, observe(original->seen, RESULT, 1));
    if (is_in_table(c))
        leaf_table_set(table, layout, c->leaf, unset_leaf);
}

static void run_port(PortSide *side, const void *input) {
    const Case *c = input;
    sf_leaf *leafs = leaf_table_of_port(side);
    if (is_in_table(c))
        leafs[c->leaf] = c->record;
    int32_t value = PORT_FUNCTION(side, slicefuzz_leaf_access)(
        port_console(side), port_table_view(side, leafs), c->leaf_count, c->accessor, c->leaf);
    if (side->seen->outcome == OUTCOME_RETURNED)
        observe_word(side->seen, RESULT, value);
    if (is_in_table(c))
        leafs[c->leaf] = unset_leaf;
}

const Target leaf_access_target = {
    .name = "leaf-access",
    .summary = "CM_LeafArea and CM_LeafCluster: guards, error code and text",
    .fields = fields,
    .case_size = sizeof(Case),
    .events = events,
    .concern = "access",
    .sweep = "leaf_count=-1,0..64,0x20000 leaf=-64..128,0x1ffff,0x20000,0x7fffffff,0x80000000 "
             "record.cluster=-1,0,5 record.area=-1,0,6",
    .prepare = prepare,
    .run_original = run_original,
    .port_function = "slicefuzz_leaf_access",
    .run_port = run_port,
};
