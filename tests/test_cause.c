// Rounding and NaN are told from logic by experiment.
#include "harness/run/experiment.h"
#include "tests/support/bsp_builder.h"
#include "tests/support/packs.h"

#define FLOATS(port) "--pack", PACK_HEADER("floats"), "--port", PACK_FIXTURE("floats", port)
#define ELF64 "--image", PACK_FIXTURE("floats", "elf64.so")
#define ROUNDED_DOT "'a': [0.1, 0.2, 0.7], 'b': [1, 1, 0.3]"
#define ROUNDED_SUM "'a': 0.1, 'b': 0.2, 'c': 0.3"
#define ABSORBED "'a': 1, 'b': 1e30, 'c': -1e30, 'limit': 0.5"

static const char *accepting(const char *words) {
    g_autofree char *text = g_strdup_printf("[floats]\nreason = a test\nignore = %s\n", words);
    return scratch_file("accept.ini", text);
}

static const char *signature_of(const Run *run) {
    return sf_json_text_of(run->json, "signature");
}

static void each_cause_has_a_signature_and_a_section_of_its_own(void **state) {
    (void)state;
    static const char *const rows[][4] = {
        {"sum", ROUNDED_SUM, "sum/result.value/rounding", "nan"},
        {"reaches", ABSORBED, "reaches/result.value/rounding", "nan"},
        {"is_less", "'a': 'nan'", "is_less/result.value/nan", "rounding"},
    };
    static const char *const cpus[] = {"unicorn", "native"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(rows); i++) {
        const char *const *row = rows[i / 2];
        const char *file = case_file(row[0], row[1]), *cpu = cpus[i % 2];
        const Run *run = SLICEFUZZ(1, "run", file, FLOATS("port.so"), ELF64, "--cpu", cpu, "--json",
                                   "--accept", accepting(row[3]));
        assert_string_equal(signature_of(run), row[2]);
        run = SLICEFUZZ(0, "run", file, FLOATS("port.so"), ELF64, "--cpu", cpu, "--accept",
                        accepting(strrchr(row[2], '/') + 1));
        assert_contains(run->out, "accepted [floats]: excused 1 case\n");
    }
}

static void no_fault_of_logic_is_excused(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"dot", ROUNDED_DOT},                  // a small factor, beside rounding
        {"sum", ROUNDED_SUM},                  // an epsilon
        {"reaches", "'a': 1, 'limit': 1"},     // a tie
        {"nearest", "'x': 0.75"},              // truncation
        {"nearest_integer", "'x': -200.9"},    // likewise
        {"is_less", "'a': 'inf', 'b': 'inf'"}, // any two equal numbers show it
    };
    const char *accept = accepting("rounding nan");
    FOR_EACH_PLATFORM(image, "floats")
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *signature = g_strconcat(rows[i][0], "/result.value", NULL);
        const Run *run = SLICEFUZZ(1, "run", case_file(rows[i][0], rows[i][1]), FLOATS("faulty.so"),
                                   "--image", image, "--accept", accept, "--json");
        assert_string_equal(signature_of(run), signature);
    }
}

static void a_faithful_port_runs_clean_on_each_platform(void **state) {
    (void)state;
    const char *accept = accepting("rounding nan");
    FOR_EACH_PLATFORM(image, "floats")
    SLICEFUZZ(0, "fuzz", "dot", "sum", "reaches", "is_less", FLOATS("port.so"), "--image", image,
              "--accept", accept, "--engine", "libfuzzer", "--seed", "1", "--time", "0.1");
}

static void rounding_never_stands_in_for_a_fault(void **state) {
    (void)state;
    const char *out = scratch_directory();
    const Run *run;
    UNTIL(strstr(run->out, "\"reaches/result.value\"") &&
              strstr(run->out, "\"reaches/result.value/rounding\""),
          run = run_command((const char *[]){PROGRAM, "fuzz", "reaches", FLOATS("faulty.so"), ELF64,
                                             "--time", "0.3", "--jobs", "1", "--out", out, "--json",
                                             NULL}));
}

static void recorded_answers_need_no_image(void **state) {
    (void)state;
    const char *accept = accepting("rounding");
    const Run *run = SLICEFUZZ(1, "replay", "--port", FAULTY_PORT("sum_order"));
    assert_contains(run->out, "diverge box-on-plane/oblique.sides/rounding");
    SLICEFUZZ(0, "replay", "--port", FAULTY_PORT("sum_order"), "--accept", accept);
    run = SLICEFUZZ(1, "replay", "--port", FAULTY_PORT("sum_order_and_tie"), "--accept", accept);
    assert_contains(run->out, "diverge box-on-plane/oblique.sides,");
}

static void every_planted_fault_is_still_found(void **state) {
    (void)state;
    static const char *const ports[] = {
        FAULTY_PORT("capacity"),  FAULTY_PORT("areas"),       FAULTY_PORT("tie"),
        FAULTY_PORT("last_leaf"), FAULTY_PORT("bound"),       FAULTY_PORT("overrun"),
        FAULTY_PORT("plane_tie"), FAULTY_PORT("sector_tie"),  FAULTY_PORT("capacity_of_query"),
        FAULTY_PORT("creation"),  FAULTY_PORT("nan_fraction")};
    const char *accept = accepting("rounding");
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++) {
        json_int_t diverging =
            run_integer(SLICEFUZZ(1, "replay", "--port", ports[i], "--json"), "diverge");
        const Run *run = SLICEFUZZ(1, "replay", "--port", ports[i], "--accept", accept, "--json");
        assert_in_range(run_integer(run, "diverge"), MAX(diverging / 2, 1), diverging);
    }
}

// A port that answers wrongly once would seem to vary with the rounding mode.
static void a_port_that_keeps_state_is_not_excused(void **state) {
    (void)state;
    g_setenv("PORT_FAULT", "wrong-on-new-axis", true);
    const Run *run = SLICEFUZZ(1, "fuzz", "box-on-plane", "--image", DEBIAN_IMAGE, "--port",
                               FAULTY_PORT("misbehaving"), "--accept", accepting("rounding nan"),
                               "--engine", "libfuzzer", "--jobs", "1", "--first", "--time", "2m");
    assert_contains(run->out, "it passes alone");
    g_unsetenv("PORT_FAULT");
}

// Each entry's own case must have the cause that its signatures claim.
static void known_causes_hold_by_experiment(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.exe");
    static const char *const rows[][2] = {{"world.x87", "/rounding"},
                                          {"leaf-metadata.x87", "/rounding"},
                                          {"box-on-plane.axial", "/axial.sides"},
                                          {"cvar-update.signalling-nan", "/nan"},
                                          {"box-trace.axial", "/trace.result"},
                                          {"server-trace.axial", "/message"},
                                          {"snapshot.axial", "/visible.entities"},
                                          {"snapshot.radius", "/rounding"},
                                          {"map-load.negative-size", "/error"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *path = g_strdup_printf(SOURCE_DIR "/crashes/known/%s.json", rows[i][0]);
        const Run *run = SLICEFUZZ(0, "run", path, "--image", image, "--json");
        assert_string_equal(sf_json_text_of(run->json, "verdict"), "known");
        assert_true(g_str_has_suffix(signature_of(run), rows[i][1]));
    }
}

// The radius overflows only when rounded up, and only then does the query come to its NaN.
static void a_known_branch_on_nan_may_hang_on_rounding(void **state) {
    (void)state;
    const char *file =
        case_file("world", "'tree': {'nodes': [{}]}, 'last_entity': 1023, 'steps': ["
                           "{'kind': 'move', 'brush_model': 1, 'box': {'maxs': [0, 0, 3e22]}, "
                           "'angles': [0, 0, 1]}, {'kind': 'query', 'capacity': 1, "
                           "'box': {'mins': [0, 'nan', 0], 'maxs': [-3e38, 0, 0]}}]");
    const Run *run = SLICEFUZZ(0, "run", file, "--image", DEBIAN_IMAGE, "--json");
    assert_string_equal(sf_json_text_of(run->json, "verdict"), "known");
    assert_string_equal(signature_of(run), "world/query.entities/rounding");
}

static const Run *trace(int status, const char *members, const char *port, const char *map) {
    return SLICEFUZZ(status, "run", case_file("box-trace", members), "--image", DEBIAN_IMAGE,
                     "--port", port, "--accept", accepting("rounding"), map ? "--map" : NULL, map);
}

static void assert_rounding_excuses(const char *members, const char *map) {
    assert_contains(trace(0, members, FAULTY_PORT("collision_alone"), map)->out, "excused 1 case");
}

// The trace meets a patch, whose planes the two sides have rounded differently as they loaded it.
static void what_set_up_computes_is_rounded_too(void **state) {
    (void)state;
    const char *map = OPENARENA_MAPS ":ctf_inyard";
    const char *members =
        "'map': {'file': '8095c4cdcceaa95cbae06ab8713c304fd21e63b44dd8d1ac1d1807fb189d8eb7'}, "
        "'queries': [{'start': [2669.63672, -106.420319, -23.6652222], "
        "'end': [2200.30713, 136.116409, -1765.22498], 'mask': -1}]";
    assert_rounding_excuses(members, map);
    assert_contains(trace(1, members, FAULTY_PORT("map_chords"), map)->out,
                    "diverge (box-trace/trace.result)");
}

// The capsules stop close to the origin, with few good bits. The point meets an edge of the cube.
static void lost_bits_in_one_query_excuse_no_tie_in_another(void **state) {
    (void)state;
    g_autoptr(GString) members = g_string_new(
        "'map': {'brushes': [{'box': {'mins': [-8, -8, -8], 'maxs': [8, 8, 8]}, 'contents': 1}, "
        "{'box': {'mins': [-99, -99, -99], 'maxs': [99, 99, 99]}, 'contents': 2, "
        "'planes': [{'normal': [0.48, 0.6, 0.64], 'distance': -0.125}]}]}, 'queries': [");
    for (int i = 1; i <= 16; i++)
        g_string_append_printf(members,
                               "{'start': [%d, %d, %d], 'end': [-3, -2, -1], 'capsule': 1, "
                               "'box': {'mins': [-0.01, -0.01, -0.01], "
                               "'maxs': [0.01, 0.01, 0.01]}, 'mask': 2}, ",
                               3 * i, 2 * i, i);
    g_string_append(members, "{'start': [-16, -16, 0], 'mask': 1}]");
    assert_rounding_excuses(members->str, NULL);
    assert_contains(trace(1, members->str, FAULTY_PORT("map_tie"), NULL)->out,
                    "diverge (box-trace/trace.result): trace.result.plane_normal[0] (no. 17)");
}

// In the directed modes, the second patch is subdivided until it overruns the stack.
static void a_case_that_another_mode_makes_undefined_hangs_on_rounding(void **state) {
    (void)state;
    assert_rounding_excuses(
        "'map': {'surfaces': [{'origin': [0, -144, 241.845901], 'across': [0, 0, 112], "
        "'down': [0.5, 1, 0], 'contents': 1}, {'origin': [0, -2147483648, 0], "
        "'across': [0, -256, 0]}]}, 'queries': [{'call': 'transformed-trace', "
        "'end': [-160, 0, 288], 'mask': 1, 'angles': [0, -90, 0]}]",
        NULL);
}

// No mode shows how inexact this patch's planes are, until its last bits change.
static void close_cases_add_to_the_modes(void **state) {
    (void)state;
    assert_rounding_excuses(
        "'map': {'submodels': [{}], 'surfaces': [{'origin': [1.17549435e-38, 0, -104], "
        "'across': [-295.299255, 20, 0], 'down': [-0.5, 26.9777145, 0], 'contents': 1, 'model': 1, "
        "'offsets': [{'by': [-0.4228515625, -271, 0]}, {'by': [-0.977952838, -0.234375, 1]}]}]}, "
        "'queries': [{'call': 'transformed-trace', 'start': [258.125, -88.9375, 112], "
        "'end': [0, -176, -1920], 'box': {'mins': [-15, -15, 0]}, 'mask': 1, 'model': 1, "
        "'origin': [44, 0, 0], 'angles': [0, 176, 180]}]",
        NULL);
}

static void a_heavy_case_costs_effort_on_a_port_too(void **state) {
    (void)state;
    g_auto(Sides) sides;
    assert_true(sides_open(&(SidesChoice){.image = DEBIAN_IMAGE}, true, false, &sides, NULL));
    g_autoptr(Pair) pair = pair_open(target_named("box-trace", NULL), &sides, NULL);
    g_autoptr(GPtrArray) corpus = documents_read_recorded(pair->target, NULL);
    pair_compare_document(pair, corpus->pdata[0]);
    pair->original->spent = INT64_C(1) << 40;
    Experiment experiment;
    experiment_begin(&experiment, pair);
    experiment_run_port(&experiment, pair->port, ROUND_UP);
    assert_true(experiment_has_time(&experiment));
    experiment_end(&experiment);
    assert_true(pair->effort > INT64_C(1) << 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_cause_has_a_signature_and_a_section_of_its_own,
                               use_scratch_cache),
        cmocka_unit_test_setup(no_fault_of_logic_is_excused, use_scratch_cache),
        cmocka_unit_test_setup(a_faithful_port_runs_clean_on_each_platform, use_scratch_cache),
        cmocka_unit_test_setup(rounding_never_stands_in_for_a_fault, use_scratch_cache),
        cmocka_unit_test_setup(recorded_answers_need_no_image, use_scratch_cache),
        cmocka_unit_test_setup(every_planted_fault_is_still_found, use_scratch_cache),
        cmocka_unit_test_setup(a_port_that_keeps_state_is_not_excused, use_scratch_cache),
        cmocka_unit_test(known_causes_hold_by_experiment),
        cmocka_unit_test_setup(a_known_branch_on_nan_may_hang_on_rounding, use_scratch_cache),
        cmocka_unit_test_setup(what_set_up_computes_is_rounded_too, use_scratch_cache),
        cmocka_unit_test_setup(lost_bits_in_one_query_excuse_no_tie_in_another, use_scratch_cache),
        cmocka_unit_test_setup(a_case_that_another_mode_makes_undefined_hangs_on_rounding,
                               use_scratch_cache),
        cmocka_unit_test_setup(close_cases_add_to_the_modes, use_scratch_cache),
        cmocka_unit_test(a_heavy_case_costs_effort_on_a_port_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
