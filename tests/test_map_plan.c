#include "harness/schema/mutate.h"
#include "packs/urt/map/aim.h"
#include "tests/support/support.h"

static const Target plans = {
    .fields = map_plan_fields, .case_size = sizeof(MapPlan), .constrain = map_plan_constrain};

static Bsp *parse_plan(const MapPlan *plan) {
    GByteArray *bytes = g_byte_array_new();
    map_write(plan, bytes);
    g_autoptr(GBytes) file = g_byte_array_free_to_bytes(bytes);
    g_autoptr(GError) error = NULL;
    Bsp *map = bsp_parse(file, "plan", &error);
    if (!map)
        fail_msg("%s", error->message);
    return map;
}

static void any_plan_is_a_sound_map(void **state) {
    (void)state;
    g_autofree MapPlan *plan = g_new0(MapPlan, 1);
    Mutator mutator = {&plans, .random = {1}};
    for (int round = 0; round < 1000; round++, case_mutate(&mutator, plan)) {
        g_autoptr(Bsp) map = parse_plan(plan);
        MapCounts counts = map_counts(plan, &mutator.assets);
        assert_int_equal(map->model_count, counts.models);
        assert_int_equal(map->leaf_count, counts.leafs);
        assert_int_equal(map->cluster_count, counts.clusters);
        assert_int_equal(map->area_count, counts.areas);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_plan_is_a_sound_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
