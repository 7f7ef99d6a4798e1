// map-load, box-trace and visibility on Debian's stripped build, and their ports.
#include "packs/urt/map/plan.h"
#include "tests/support/bsp_builder.h"
#include "tests/support/packs.h"
#include "tests/support/ports.h"

#define DEBIAN "--image", DEBIAN_IMAGE

// A cube from -8 to 8, and a point that comes at it along x, from -16 to 0.
#define CUBE                                                                                       \
    "'map': {'brushes': [{'box': {'mins': [-8, -8, -8], 'maxs': [8, 8, 8]}, 'contents': 1, "       \
    "'flags': 16}]}"
#define AT_THE_CUBE "'queries': [{'start': [-16, 0, 0], 'end': [0, 0, 0], 'mask': 1}]"

// Areas 0 and 1, on the two sides of x = 0.
#define TWO_AREAS "'map': {'splits': [{'front': {'cluster': 1, 'area': 1}}]}"

static const char *port_of(const char *source) {
    const char *port = scratch_path("libport.so");
    SHELL(0, "clang -shared -fPIC \"$1\" -o \"$2\"", scratch_file("port.c", source), port);
    return port;
}

static const char *on_both_cpus(const char *target, const char *members) {
    const char *path = case_file(target, members);
    SLICEFUZZ(0, "run", path, DEBIAN, "--cpu", "native");
    return SLICEFUZZ(0, "run", path, DEBIAN)->out;
}

static void a_trace_stops_an_eighth_before_the_brush(void **state) {
    (void)state;
    const char *out = on_both_cpus("box-trace", CUBE ", " AT_THE_CUBE);
    assert_contains(out, "\"fraction\": 0.4921875, \"end\": [-8.125, 0.0, 0.0], "
                         "\"plane_normal\": [-1.0, 0.0, 0.0], \"plane_distance\": 8.0");
    assert_contains(out, "\"surface_flags\": \"0x10\", \"contents\": 1");
}

static void a_portal_joins_two_areas_until_it_closes(void **state) {
    (void)state;
    const char *out = on_both_cpus(
        "visibility",
        TWO_AREAS ", 'steps': [{'kind': 'portal', 'other': 1, 'open': 1}, {'kind': 'area-bits'}, "
                  "{'kind': 'portal', 'number': 1}, {'kind': 'area-bits'}, "
                  "{'kind': 'portal', 'number': 1}]");
    const char *open = strstr(out, "\"size\": 1, \"bits\": [3,");
    assert_non_null(open);
    assert_contains(open, "\"size\": 1, \"bits\": [1,");
    assert_contains(open, "negative reference count");
}

static void a_loader_s_error_is_compared(void **state) {
    (void)state;
    assert_contains(
        on_both_cpus("map-load", "'damage': {'changes': [{'part': 'version', 'value': 45}]}"),
        "wrong version number");
    assert_contains(on_both_cpus("map-load", "'loads': [{'is_missing': 1}]"), "Couldn't load");
    assert_contains(on_both_cpus("map-load", "'map': {'surfaces': [{}]}, 'damage': {'changes': "
                                             "[{'part': 'patch_width', 'value': 1}]}"),
                    "\"integers\": [1, 3, 1]");
}

// The port would crash, were it run.
static void running_off_an_array_is_inconclusive(void **state) {
    (void)state;
    const char *port = port_of("void CM_LoadMap(void) { __builtin_trap(); }");
    SLICEFUZZ(1, "run", case_file("map-load", CUBE), DEBIAN, "--port", port);
    const char *path =
        case_file("map-load", CUBE ", " AT_THE_CUBE ", 'damage': {'changes': [{'part': 'word', "
                                   "'lump': 'leaf_brushes', 'value': 1000}]}");
    const char *reason = "inconclusive, since the original runs off an array";
    assert_contains(SLICEFUZZ(3, "run", path, DEBIAN, "--port", port)->out, reason);
    assert_contains(SLICEFUZZ(3, "run", path, DEBIAN, "--versus", DEBIAN_IMAGE)->out, reason);
}

static void collision_code_alone_is_a_port(void **state) {
    (void)state;
    const char *port = FAULTY_PORT("collision_alone");
    const Run *run = SLICEFUZZ(0, "replay", "--port", port, "--json");
    assert_int_equal(run_integer(run, "targets_ran"), 3);
    assert_contains(SLICEFUZZ(2, "fuzz", "snapshot", "--port", port)->err, "does not export SV_");
}

static void a_call_that_the_port_lacks_declines_the_case(void **state) {
    (void)state;
    const char *port = port_of("void CM_LoadMap(void) {}\nvoid CM_ClusterPVS(void) {}");
    const char *path = case_file("visibility", "'steps': [{'kind': 'in-pvs'}]");
    assert_contains(SLICEFUZZ(3, "run", path, DEBIAN, "--port", port)->out,
                    "the port has no SV_inPVS");
}

static void an_adapter_s_engine_functions_count_only_if_it_says_so(void **state) {
    (void)state;
    const char *port = port_of("int slicefuzz_port_version(void) { return 1; }\n"
                               "void slicefuzz_leaf_store(void) {}\n"
                               "void CM_LoadMap(void) {}\nvoid CM_BoxTrace(void) {}\n");
    assert_contains(SLICEFUZZ(2, "fuzz", "box-trace", "--port", port)->err,
                    "does not export slicefuzz_engine_version");
}

static void the_recorded_answers_catch_faults(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {FAULTY_PORT("map_margin"), "box-trace", "box-trace/trace.result"},
        {FAULTY_PORT("map_tie"), "box-trace", "box-trace/trace.result"},
        {FAULTY_PORT("map_default"), "box-trace", "box-trace/trace.result"},
        {FAULTY_PORT("map_chords"), "map-load", "map-load/trace.result"},
        {FAULTY_PORT("map_checksum"), "map-load", "map-load/load.checksum"},
        {FAULTY_PORT("map_portal"), "visibility", "visibility/"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_contains(SLICEFUZZ(1, "replay", rows[i][1], "--port", rows[i][0])->out, rows[i][2]);
}

// In a plane's normal, -1 is a NaN.
static void a_nan_that_damage_makes_is_known_for_one(void **state) {
    (void)state;
    const char *damaged = case_file(
        "map-load", CUBE ", 'damage': {'changes': [{'lump': 'planes', 'word': 1, 'value': -1}]}, "
                         "'queries': [{'start': [4, 0, 0], 'end': [0, 0, 0], 'mask': 1}]");
    assert_contains(last_line(SLICEFUZZ(0, "run", damaged, DEBIAN)), "agree");
    assert_contains(
        last_line(SLICEFUZZ(1, "run", damaged, DEBIAN, "--port", FAULTY_PORT("map_nan"))),
        "(map-load/trace.result/nan)");
}

static void a_finding_shrinks_to_one_brush(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(1, "fuzz", "box-trace", DEBIAN, "--port", FAULTY_PORT("map_tie"),
                               "--first", "--no-corpus", "--jobs", "1", "--time", "120s", "--json",
                               "--out", scratch_path("campaign"));
    g_autoptr(json_t) finding = json_load_file(first_finding(run, "case"), 0, NULL);
    const json_t *found = json_object_get(finding, "case");
    assert_int_equal(json_array_size(json_object_get(found, "queries")), 1);
    assert_in_range(json_array_size(json_object_get(json_object_get(found, "map"), "brushes")), 0,
                    1);
}

// Writes the map of two areas as a file, and returns the member that names it in a case.
static char *write_two_areas(const char *path) {
    g_autofree MapPlan *plan = g_new0(MapPlan, 1);
    plan->splits.items[plan->splits.count++].front = (sf_leaf){1, 1};
    g_autoptr(GByteArray) file = g_byte_array_new();
    map_write(plan, file);
    assert_true(sf_file_replace(path, (char *)file->data, file->len, NULL));
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, file->data, file->len);
    return g_strdup_printf("\"map\": {\"file\": \"%s\"}", hash);
}

// The second case would close what the first has opened, and so raise no error.
static void a_real_map_s_portals_do_not_outlast_a_case(void **state) {
    (void)state;
    const char *map = scratch_path("two.bsp");
    g_autofree char *named = write_two_areas(map);
    g_autofree char *text = g_strdup_printf(
        "{\"target\": \"visibility\", \"case\": {%1$s, \"steps\": [{\"kind\": \"portal\", "
        "\"other\": 1, \"open\": 1}]}, \"answer\": {\"outcome\": \"returned\", \"events\": []}}\n"
        "{\"target\": \"visibility\", \"case\": {%1$s, \"steps\": [{\"kind\": \"connected\", "
        "\"other\": 1}]}, \"answer\": {\"outcome\": \"returned\", \"events\": [{\"connected\": "
        "{\"result\": 0}}]}}\n",
        named);
    const char *cases = scratch_file("portals.jsonl", text);
    static const char *const cpus[] = {"unicorn", "native"};
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
        const Run *run =
            SLICEFUZZ(0, "replay", cases, DEBIAN, "--map", map, "--cpu", cpus[i], "--json");
        assert_int_equal(run_integer(run, "agree"), 2);
    }
}

static void debians_build_runs_them_all(void **state) {
    (void)state;
    static const char *const engines[] = {"libfuzzer", "afl"};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const Run *run = WITH_STAND_IN(0, "fuzz", "map-load", "box-trace", "visibility",
                                       "server-trace", "snapshot", "--engine", engines[i],
                                       "--no-corpus", "--time", "1", "--seed", "1", "--json");
        assert_int_equal(run_integer(run, "targets_ran"), 5);
    }
}

static void further_symptoms_of_known_causes_are_known(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"snapshot",
         "'state': 1, 'entities': [{'copies': 1000}], 'steps': [{'look': {'listed': 1024}}]",
         "snapshot/original-fault"},
        {"map-load",
         "'map': {'brushes': [{'planes': [{}, {}]}, {'contents': 1}]}, 'damage': {'changes': "
         "[{'part': 'word', 'lump': 'planes', 'record': 12, 'word': -1, 'value': -1}]}, "
         "'loads': [{}], 'queries': [{'null_box': 'both', 'mask': 1}]",
         "map-load/trace.result/nan"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Run *run = SLICEFUZZ(0, "run", case_file(rows[i][0], rows[i][1]), DEBIAN);
        assert_contains(run->out, "known");
        assert_contains(run->out, rows[i][2]);
    }
}

static void the_model_agrees_on_a_real_map(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const Run *run =
        SLICEFUZZ(0, "fuzz", "box-trace", "visibility", "server-trace", "snapshot", "--image",
                  image, "--map", OPENARENA_MAPS ":oa_dm5", "--no-corpus", "--time", "1", "--json");
    assert_int_equal(run_integer(run, "targets_ran"), 4);
}

static void a_bare_loop_is_timed_only_on_a_map(void **state) {
    (void)state;
    const char *map = scratch_path("two.bsp");
    g_free(write_two_areas(map));
    assert_contains(SLICEFUZZ(2, "bench", "box-trace", "--bare", DEBIAN)->err, "--bare needs");
    const Run *run = SLICEFUZZ(0, "bench", "box-trace", "--bare", DEBIAN, "--map", map, "--cpu",
                               "native", "--time", "0.01", "--json");
    assert_int_equal(json_array_size(json_object_get(run->json, "rows")), 2);
}

static void mutate_can_keep_to_one_function(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "mutate", "visibility", "--only", "CM_AreasConnected", "--kind",
                               "negate", DEBIAN, "--time", "0.1", "--json");
    json_t *entry = json_array_get(json_object_get(run->json, "targets"), 0);
    assert_in_range(json_integer_value(json_object_get(entry, "mutants")), 4, 12);
    assert_contains(SLICEFUZZ(2, "mutate", "visibility", "--only", "Cvar_Get", DEBIAN)->err,
                    "has no such mutant");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_stops_an_eighth_before_the_brush),
        cmocka_unit_test(a_portal_joins_two_areas_until_it_closes),
        cmocka_unit_test(a_loader_s_error_is_compared),
        cmocka_unit_test(running_off_an_array_is_inconclusive),
        cmocka_unit_test(collision_code_alone_is_a_port),
        cmocka_unit_test(a_call_that_the_port_lacks_declines_the_case),
        cmocka_unit_test(an_adapter_s_engine_functions_count_only_if_it_says_so),
        cmocka_unit_test(the_recorded_answers_catch_faults),
        cmocka_unit_test(a_nan_that_damage_makes_is_known_for_one),
        cmocka_unit_test(a_finding_shrinks_to_one_brush),
        cmocka_unit_test(a_real_map_s_portals_do_not_outlast_a_case),
        cmocka_unit_test(debians_build_runs_them_all),
        cmocka_unit_test(further_symptoms_of_known_causes_are_known),
        cmocka_unit_test(the_model_agrees_on_a_real_map),
        cmocka_unit_test(a_bare_loop_is_timed_only_on_a_map),
        cmocka_unit_test(mutate_can_keep_to_one_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
