// server-trace and snapshot on Debian's stripped build, and their ports.
#include "tests/support/ports.h"

#define CUBE "'box': {'mins': [-8, -8, -8], 'maxs': [8, 8, 8]}, 'contents': 1"
#define TRACE "{'trace': {'start': [-16, 0, 0], 'pass': 1023, 'mask': -1}}"
#define LOOK "{'look': {'origin': [-16, 0, 0]}}"

// Debian's build and the reference must agree, and show the parts in this order. NULL ends those.
static void assert_shows(const char *document, const char *const *parts) {
    g_autofree char *json = g_strdelimit(g_strdup(document), "'", '"');
    const char *out =
        SLICEFUZZ(0, "run", scratch_file("case.json", json), "--image", DEBIAN_IMAGE)->out;
    for (; *parts; parts++) {
        assert_contains(out, *parts);
        out = strstr(out, *parts);
    }
}

static void of_two_entities_at_one_fraction_the_last_linked_is_hit(void **state) {
    (void)state;
    assert_shows("{'target': 'server-trace', 'case': {'entities': [{'slot': 3, " CUBE
                 "}, {'slot': 5, " CUBE "}], 'steps': [" TRACE ", {'change': {'entity': 0}}, " TRACE
                 "]}}",
                 (const char *[]){"[5, 3]", "\"entity\": 5}", "[3, 5]", "\"entity\": 3}",
                                  "reference: ", NULL});
}

// Entity 1 is in both areas, and entity 2 only in the one that the client is not in.
static void a_closed_portal_hides_an_entity(void **state) {
    (void)state;
    assert_shows(
        "{'target': 'snapshot', 'case': {'map': {'splits': [{'front': {'area': 1}}]}, "
        "'state': 2, 'entities': [{'slot': 1}, {'slot': 2, 'origin': [16, 0, 0]}], "
        "'steps': [" LOOK ", {'portal': {'other_area': 1, 'open': 1}}, " LOOK "]}}",
        (const char *[]){"[1], \"count\": 1", "[1, 2], \"count\": 2", "reference: ", NULL});
}

static void the_recorded_answers_catch_faults(void **state) {
    (void)state;
    assert_contains(
        SLICEFUZZ(1, "replay", "server-trace", "--port", FAULTY_PORT("map_move_box"))->out,
        "server-trace/trace.result");
    static const char *const ports[] = {FAULTY_PORT("map_fallback"),
                                        FAULTY_PORT("map_second_area")};
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        assert_contains(SLICEFUZZ(1, "replay", "snapshot", "--port", ports[i])->out,
                        "snapshot/visible.entities");
}

static void debians_build_differs_only_in_known_ways(void **state) {
    (void)state;
    const Run *run =
        SLICEFUZZ(0, "replay", "server-trace", "snapshot", "--image", DEBIAN_IMAGE, "--json");
    assert_int_equal(run_integer(run, "targets_ran"), 2);
}

// Each look lists over 1,000 entities, so all would not fit an observation.
static void a_flood_of_events_ends_both_sides_alike(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    g_autofree char *json = g_strdup(
        "{'target': 'snapshot', 'case': {'state': 2, 'entities': [{'flags': 32, " CUBE "}], "
        "'steps': [{'look': {'listed': 1004}}], 'loop': {'steps': 1, 'times': 4096}}}");
    const char *path = scratch_file("case.json", g_strdelimit(json, "'", '"'));
    assert_int_equal(run_integer(SLICEFUZZ(0, "replay", path, "--image", image, "--json"), "agree"),
                     1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_two_entities_at_one_fraction_the_last_linked_is_hit),
        cmocka_unit_test(a_closed_portal_hides_an_entity),
        cmocka_unit_test(the_recorded_answers_catch_faults),
        cmocka_unit_test(debians_build_differs_only_in_known_ways),
        cmocka_unit_test(a_flood_of_events_ends_both_sides_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
