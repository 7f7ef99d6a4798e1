// What finds a port's own limits and special values: large cases, operands, texts and numerals.
#include "harness/run/operands.h"
#include "harness/schema/codec.h"
#include "harness/schema/enlarge.h"
#include "harness/schema/numerals.h"
#include "harness/schema/scale.h"
#include "harness/schema/shrink.h"
#include "packs/urt/targets/loop.h"
#include "tests/support/packs.h"
#include "tests/support/ports.h"

static void numerals_reach_the_edges_of_parsing(void **state) {
    (void)state;
    Random random = {1};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned rounded_up = 0, rounded_down = 0;
    for (int i = 0; i < 20000; i++) {
        char numeral[NUMERAL_BYTES];
        g_hash_table_add(seen, g_strdup(numeral_draw(&random, numeral)));
        rounded_up += strtof(numeral, NULL) > (float)strtod(numeral, NULL);
        rounded_down += strtof(numeral, NULL) < (float)strtod(numeral, NULL);
    }
    static const char *const edges[] = {"127",
                                        "256",
                                        "65535",
                                        "16777217",
                                        "2147483648",
                                        "-2147483649",
                                        "4294967296",
                                        "9223372036854775807",
                                        "18446744073709551616",
                                        "0x80000000"};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
        if (!g_hash_table_contains(seen, edges[i]))
            fail_msg("no %s", edges[i]);
    assert_true(rounded_up > 500 && rounded_down > 500);
}

static void a_loop_takes_the_steps_that_it_stands_for(void **state) {
    (void)state;
    Random random = {2};
    for (int round = 0; round < 2000; round++) {
        int32_t numbers[5];
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            numbers[i] = (int32_t)random_below(&random, 6);
        Loop loop = {numbers[0], numbers[1], numbers[2], numbers[3]};
        int32_t count = numbers[4], end = MIN(loop.first + loop.steps, count);
        uint32_t taken = 0;
        for (int32_t index = 0, pass = 0; index < count; taken++) {
            LoopStep step = loop_step(&loop, count, taken);
            assert_int_equal(step.index, index);
            assert_int_equal(step.is_repeat, pass > 0);
            assert_int_equal(step.thing, loop.cycle ? pass % loop.cycle : 0);
            if (++index == end && end > loop.first) {
                pass = pass < loop.times ? pass + 1 : 0;
                index = pass ? loop.first : index;
            }
        }
        assert_int_equal(loop_total(&loop, count), taken);
    }
}

static json_t *original_of(const char *target, const char *fields) {
    const Run *run =
        SLICEFUZZ(0, "run", case_file(target, fields), "--image", DEBIAN_IMAGE, "--json");
    return json_incref(json_object_get(json_object_get(run->json, "observations"), "original"));
}

static json_t *last_event(const json_t *observation, const char *type) {
    const json_t *events = json_object_get(observation, "events");
    return json_object_get(json_array_get(events, json_array_size(events) - 1), type);
}

static void a_loop_fills_one_sector(void **state) {
    (void)state;
    g_autoptr(json_t) seen = original_of(
        "world",
        "'last_entity': 1023, 'steps': [{'kind': 'link'}, "
        "{'kind': 'query', 'capacity': 1024, 'box': {'mins': [-1, -1, -1], 'maxs': [1, 1, 1]}}], "
        "'loop': {'steps': 1, 'times': 1023, 'cycle': 1024}");
    assert_int_equal(json_integer_value(json_object_get(last_event(seen, "query"), "count")), 1024);
}

static void slabs_put_a_tree_past_16_bits(void **state) {
    (void)state;
    g_autoptr(json_t) seen = original_of(
        "box-leafs",
        "'capacity': 8, 'box': {'mins': [-1024.75, 0, 0], 'maxs': [-9, 0, 0]}, 'slabs': 70000");
    g_autoptr(json_t) leafs = json_pack("[iii]", 70001, 69999, 69998);
    assert_true(json_equal(json_object_get(last_event(seen, "query"), "leafs"), leafs));
}

// One trace hits a brush, one a patch and one a submodel.
#define THREE_HITS                                                                                 \
    "'map': {'brushes': [{'box': {'maxs': [64, 64, 64]}, 'contents': 1, 'flags': 16, "             \
    "'planes': [{'normal': [1, 0, 1], 'distance': 96}]}, "                                         \
    "{'box': {'maxs': [8, 8, 8]}, 'contents': 2, 'model': 1}], "                                   \
    "'surfaces': [{'origin': [0, 0, 128], 'across': [32, 0, 0], 'down': [0, 32, 0], "              \
    "'contents': 4}], "                                                                            \
    "'splits': [{'axis': 'z', 'distance': 100}, {'axis': 'x', 'distance': 16}], "                  \
    "'submodels': [{}]}, "                                                                         \
    "'queries': [{'start': [90, 8, 90], 'end': [0, 8, 0], 'mask': 1}, "                            \
    "{'start': [20, 8, 200], 'end': [20, 8, 110], 'mask': 4}, "                                    \
    "{'start': [-9, 4, 4], 'end': [4, 4, 4], 'mask': 2, 'model': 1}]"

static void bulk_changes_no_trace(void **state) {
    (void)state;
    g_autoptr(json_t) plain = original_of("box-trace", THREE_HITS ", 'bulk': {}");
    size_t index;
    json_t *event;
    json_array_foreach (json_object_get(plain, "events"), index, event)
        assert_true(
            json_number_value(json_object_get(json_object_get(event, "trace"), "fraction")) < 1);
    assert_int_equal(index, 3);
    g_autoptr(json_t) large = original_of(
        "box-trace",
        THREE_HITS ", 'bulk': {'shaders': 300, 'planes': 66000, 'nodes': 301, 'leafs': 302, "
                   "'leaf_surfaces': 303, 'leaf_brushes': 304, 'brushes': 305, 'sides': 306, "
                   "'vertices': 307, 'surfaces': 308, 'clusters': 309, 'last_area': 9, "
                   "'entity_bytes': 310, 'brush_sides': 40, 'far_brushes': 311, 'far_patches': 5}");
    assert_true(json_equal(plain, large));
}

static void check_large_cases(const char *image, FloatMode floats) {
    g_auto(Sides) sides;
    assert_true(sides_open(&(SidesChoice){.image = (char *)image}, true, false, &sides, NULL));
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autoptr(Pair) pair = (*target)->enlarge ? pair_open(*target, &sides, NULL) : NULL;
        Mutator mutator = {*target, floats, {3}};
        unsigned large = 0;
        for (unsigned round = 0; pair && round < 24; round++) {
            case_generate(&mutator, pair->input, 2);
            if ((*target)->thin)
                (*target)->thin(pair->input, &mutator.random);
            case_enlarge(&mutator, pair->input, round % 12 ? round % 2 : 2 + round / 12);
            large += case_is_large(*target, pair->input);
            Verdict verdict = pair_compare(pair);
            // Debian's build has differences of its own in the map targets.
            if (verdict == VERDICT_INCONCLUSIVE ||
                (verdict == VERDICT_DIVERGE && !(floats && (*target)->effort)))
                fail_msg("%s: round %u: %s", (*target)->name, round, pair->left->detail);
        }
        assert_true(!pair || large);
    }
}

static void large_cases_run_on_debians_build(void **state) {
    (void)state;
    check_large_cases(DEBIAN_IMAGE, FLOATS_EXACT);
}

static void large_cases_agree_with_the_release(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    check_large_cases(image, FLOATS_ALL);
}

// Either of two symptoms can come first, so fuzz_to_finding() does not fit.
static void a_finding_shows_the_ports_limit(void **state) {
    (void)state;
    const Run *run =
        SLICEFUZZ(1, "fuzz", "box-leafs", "--port", FAULTY_PORT("narrow_child"), "--image",
                  DEBIAN_IMAGE, "--floats", "exact", "--no-corpus", "--first", "--time", "120",
                  "--jobs", "1", "--json", "--engine", "libfuzzer", "--out", scratch_directory());
    g_autoptr(json_t) finding = json_load_file(first_finding(run, "case"), 0, NULL);
    const json_t *found = json_object_get(finding, "case");
    json_int_t nodes =
        (json_int_t)json_array_size(json_object_get(json_object_get(found, "tree"), "nodes"));
    assert_in_range(json_integer_value(json_object_get(found, "slabs")), 32768 - 2 * nodes, 32770);
}

static void a_text_that_only_the_port_has_is_found(void **state) {
    (void)state;
    const json_t *found = json_object_get(
        fuzz_to_finding(FAULTY_PORT("one_text"), "libfuzzer", "cvar-update/mirror.integer"),
        "case");
    assert_string_equal(json_string_value(json_object_get(found, "string")), "timescale");
}

static void an_operand_that_the_port_computes_is_found(void **state) {
    (void)state;
    static const char *const engines[] = {"libfuzzer", "afl"};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const json_t *found = json_object_get(
            fuzz_to_finding(FAULTY_PORT("computed"), engines[i], "cvar-update/mirror.integer"),
            "case");
        uint32_t count = json_integer_value(json_object_get(found, "modification_count"));
        assert_int_equal((uint32_t)json_integer_value(json_object_get(found, "integer")),
                         (count ^ 0x5ca1ab1e) * 0x9e3779b1);
    }
}

static void the_originals_operands_change_a_case(void **state) {
    (void)state;
    g_auto(Sides) sides;
    assert_true(sides_open(&(SidesChoice){.image = DEBIAN_IMAGE}, true, false, &sides, NULL));
    const Target *target = target_named("cvar-update", NULL);
    g_autoptr(Pair) pair = pair_open(target, &sides, NULL);
    const uint32_t parent[] = {77, 5, 0x12345678,
                               0x0badcafe}; // the two modification counts are last
    case_decode(target, FLOATS_ALL, parent, sizeof parent, pair->input);
    g_autofree Comparisons *comparisons = g_new0(Comparisons, 1);
    OperandTracer *tracer = operand_tracer_open(pair, comparisons);
    operand_tracer_run(tracer);
    operand_tracer_close(tracer);
    g_autoptr(GArray) spots = case_spots(target, pair->input);
    Mutator mutator = {target, FLOATS_ALL, {4}};
    unsigned equal = 0;
    for (int round = 0; round < 200; round++) {
        case_decode(target, FLOATS_ALL, parent, sizeof parent, pair->input);
        case_substitute(&mutator, pair->input, spots,
                        comparisons_draw(comparisons, &mutator.random));
        equal += ((uint32_t *)pair->input)[2] == ((uint32_t *)pair->input)[3];
    }
    assert_true(equal > 5);
}

static void a_digest_stands_for_the_events(void **state) {
    (void)state;
    g_autofree char *corpus = NULL;
    assert_true(g_file_get_contents(SOURCE_DIR "/corpus/leaf-store.jsonl", &corpus, NULL, NULL));
    char *digest = strstr(corpus, "\"sha256\":\"") + strlen("\"sha256\":\"");
    char *line = g_strrstr_len(corpus, digest - corpus, "{\"format\"");
    *strchr(line, '\n') = 0;
    SLICEFUZZ(0, "replay", scratch_file("kept.json", line));
    for (char *digit = digest; *digit != '"'; digit++)
        *digit = g_ascii_toupper(*digit);
    SLICEFUZZ(0, "replay", scratch_file("upper.json", line));
    *digest = *digest == '0' ? '1' : '0';
    assert_contains(SLICEFUZZ(3, "replay", scratch_file("changed.json", line))->out, "sha256");
    *digest = 'x';
    assert_contains(SLICEFUZZ(2, "replay", scratch_file("bad.json", line))->err,
                    "bad.json:1: answer.sha256: expected 64");
}

static void an_extended_corpus_catches_what_its_edges_miss(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const char *out = scratch_directory();
    SLICEFUZZ(0, "corpus", "add",
              scratch_file("plain.json", "{\"target\": \"box-leafs\", \"case\": {}}"), "--name",
              "plain", "--out", out, "--image", image);
    SLICEFUZZ(0, "replay", out, "--port", FAULTY_PORT("narrow_child"));
    const Run *run;
    UNTIL((run = run_command((const char *[]){PROGRAM, "replay", out, "--port",
                                              FAULTY_PORT("narrow_child"), NULL}))
              ->status,
          SLICEFUZZ(0, "corpus", "extend", "box-leafs", "--time", "0.4", "--out", out, "--image",
                    image));
    expect_status(1, run);
    SLICEFUZZ(0, "replay", out);
}

static void the_benchmarks_faults_can_be_planted(void **state) {
    (void)state;
    const Run *run = SHELL(0,
                           "cd \"$1\"; for each in bench/faults/*/*.patch; do"
                           " patch -p1 --fuzz=0 --dry-run --quiet -i \"$each\"; echo; done | wc -l",
                           SOURCE_DIR);
    assert_string_equal(run->out, "120\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numerals_reach_the_edges_of_parsing),
        cmocka_unit_test(a_loop_takes_the_steps_that_it_stands_for),
        cmocka_unit_test(a_loop_fills_one_sector),
        cmocka_unit_test(slabs_put_a_tree_past_16_bits),
        cmocka_unit_test(bulk_changes_no_trace),
        cmocka_unit_test(large_cases_run_on_debians_build),
        cmocka_unit_test(large_cases_agree_with_the_release),
        cmocka_unit_test(a_finding_shows_the_ports_limit),
        cmocka_unit_test(a_text_that_only_the_port_has_is_found),
        cmocka_unit_test(an_operand_that_the_port_computes_is_found),
        cmocka_unit_test(the_originals_operands_change_a_case),
        cmocka_unit_test(a_digest_stands_for_the_events),
        cmocka_unit_test(an_extended_corpus_catches_what_its_edges_miss),
        cmocka_unit_test(the_benchmarks_faults_can_be_planted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
