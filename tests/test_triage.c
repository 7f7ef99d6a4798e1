#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"
#include "harness/schema/shrink.h"
#include "tests/support/packs.h"

#define DEBIAN "--image", DEBIAN_IMAGE
#define NAN_FRACTION(more)                                                                         \
    "{\"target\": \"clip-loop\", \"case\": {\"move\": {\"pass\": 1023, \"mask\": 1}, "             \
    "\"candidates\": [0, 1],"                                                                      \
    "\"result\": {\"fraction\": \"nan\"}, \"obstacles\": [{\"entity\": {\"contents\": 1}}" more    \
    "]}}"

// Fresh cases of every size, among which a shallow fault shows in all its guises.
static const char *random_cases(const char *name, unsigned count) {
    const Target *target = target_named(name, NULL);
    Mutator mutator = {target, FLOATS_FINITE, {7}};
    g_autofree void *input = g_malloc(target->case_size);
    g_autoptr(GString) file = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        case_generate(&mutator, input, i % 40);
        g_autoptr(Document) document = document_new(target, input);
        g_autoptr(json_t) json = document_to_json(document, true);
        g_autofree char *line = json_to_text(json, false);
        g_string_append(file, line);
    }
    return scratch_file("random.jsonl", file->str);
}

static json_t *finding_named(const Run *run, const char *signature) {
    size_t index;
    json_t *finding;
    json_array_foreach (json_object_get(run->json, "findings"), index, finding)
        if (strcmp(sf_json_text_of(finding, "signature"), signature) == 0)
            return finding;
    fail_msg("no finding is %s in %s", signature, run->out);
    return NULL;
}

static size_t finding_count(const Run *run) {
    return json_array_size(json_object_get(run->json, "findings"));
}

static size_t leaf_count(const json_t *finding) {
    return json_array_size(json_object_get(json_object_get(finding, "input"), "leafs"));
}

static void two_faults_are_two_minimal_findings(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(1, "triage", random_cases("leaf-metadata", 80), DEBIAN, "--port",
                               FAULTY_PORT("three"), "--json");
    assert_int_equal(finding_count(run), 2);
    assert_int_equal(leaf_count(finding_named(run, "leaf-metadata/link.area2")), 3);
    assert_int_equal(leaf_count(finding_named(run, "leaf-metadata/link.last_cluster")), 15);
}

static void copies_of_a_fault_are_not_all_shrunk(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(1, "triage", SOURCE_DIR "/corpus/leaf-metadata.jsonl", DEBIAN,
                               "--port", FAULTY_PORT("three"), "--json");
    assert_int_equal(leaf_count(finding_named(run, "leaf-metadata/link.area2")), 3);
    assert_int_equal(leaf_count(finding_named(run, "leaf-metadata/link.last_cluster")), 15);
    assert_true(run_integer(run, "alike") > 100);
}

// Both faults show as a wrong last leaf. The first is in every tree of four nodes.
static void a_limit_is_shrunk_after_many_cases_that_look_like_it(void **state) {
    (void)state;
    g_autoptr(GString) cases = g_string_new(NULL);
    enum { SMALL_CASES = 300 };
    for (int i = 0; i < SMALL_CASES; i++)
        g_string_append(cases,
                        "{'target': 'box-leafs', 'case': {'tree': {'nodes': [{}, {}, {}, {}]}}}\n");
    const char *argument = scratch_file("small.jsonl", g_strdelimit(cases->str, "'", '"'));
    json_int_t alike = run_integer(SLICEFUZZ(1, "triage", argument, DEBIAN, "--port",
                                             FAULTY_PORT("four_nodes_and_limit"), "--json"),
                                   "alike");
    assert_true(alike > 0);
    g_string_append(cases, "{'target': 'box-leafs', 'case': {'slabs': 9000}}\n");
    argument = scratch_file("both.jsonl", g_strdelimit(cases->str, "'", '"'));
    const Run *run = SLICEFUZZ(1, "triage", argument, DEBIAN, "--port",
                               FAULTY_PORT("four_nodes_and_limit"), "--json");
    assert_int_equal(run_integer(run, "alike"), alike);
    const json_t *input = json_object_get(finding_named(run, "box-leafs/query.last_leaf"), "input");
    assert_int_equal(json_integer_value(json_object_get(input, "slabs")), 5000);
}

#define STEPS(steps) case_file("cvar-register", "'steps': [" steps "]")
#define GET_AND_SET "{'name': 'a'}, {'operation': 'set', 'name': 'A'}"

// Debian's build has other rules for cvars.
static const Run *triage_cvars(const char *path, const char *port) {
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    return SLICEFUZZ(1, "triage", path, "--image", image, "--port", port, "--json");
}

static void assert_operations(const json_t *finding, const char *expected) {
    g_autoptr(GString) operations = g_string_new(NULL);
    size_t index;
    json_t *step;
    json_array_foreach (json_object_get(json_object_get(finding, "input"), "steps"), index, step)
        g_string_append_printf(operations, "%s%s", index ? " " : "",
                               sf_json_text_of(step, "operation"));
    assert_string_equal(operations->str, expected);
}

static void shrinking_keeps_to_the_fault_that_it_was_given(void **state) {
    (void)state;
    const Run *run = triage_cvars(STEPS(GET_AND_SET), FAULTY_PORT("case_and_update"));
    assert_int_equal(finding_count(run), 1);
    assert_operations(finding_named(run, "cvar-register/cvar"), "get set");
    run =
        triage_cvars(STEPS("{'operation': 'set', 'name': 'a'}, {'operation': 'set', 'name': 'A'}"),
                     FAULTY_PORT("case_and_update"));
    assert_operations(finding_named(run, "cvar-register/cvar"), "set set");
    // The port's error takes the place of a message, and of all that follows.
    run = triage_cvars(STEPS("{'name': 'a'}, {'operation': 'update'}, {'name': ';'}"),
                       FAULTY_PORT("case_and_update"));
    assert_operations(finding_named(run, "cvar-register/error"), "get update");
    assert_int_equal(finding_count(run), 1);
    // Alone, the second step is an error, whose text this port gets wrong.
    run = triage_cvars(STEPS("{'operation': 'register', 'name': 'a'}, {'operation': 'update'}"),
                       FAULTY_PORT("padding_and_text"));
    assert_int_equal(finding_count(run), 1);
    assert_operations(finding_named(run, "cvar-register/mirror.string"), "register");
}

static void two_faults_of_one_concern_are_two_findings(void **state) {
    (void)state;
    const Run *run = triage_cvars(STEPS(GET_AND_SET ", {'operation': 'register', 'name': 'b'}"),
                                  FAULTY_PORT("case_and_count"));
    assert_int_equal(finding_count(run), 2);
    assert_operations(finding_named(run, "cvar-register/cvar"), "get set");
    finding_named(run, "cvar-register/cvar.modification_count");
    run = triage_cvars(STEPS("{'flags': 513, 'value': '010'}"), FAULTY_PORT("flag_and_number"));
    assert_int_equal(finding_count(run), 2);
    finding_named(run, "cvar-register/cvar.flags");
    finding_named(run, "cvar-register/cvar.integer");
}

// The count is wrong after every link, and `linked` only for one count, in the same concern.
static void a_fault_in_every_case_hides_none_of_its_concern(void **state) {
    (void)state;
    const Run *run =
        SLICEFUZZ(1, "triage", case_file("leaf-metadata", "'link_count': 77, 'leafs': [{}, {}]"),
                  DEBIAN, "--port", FAULTY_PORT("link_fields"), "--json");
    assert_int_equal(finding_count(run), 2);
    finding_named(run, "leaf-metadata/link.linked");
    finding_named(run, "leaf-metadata/link.link_count");
}

static void a_port_that_hangs_on_smaller_cases_keeps_its_finding(void **state) {
    (void)state;
    g_autoptr(GString) fields = g_string_new("'last_cluster': 1, 'leafs': [{}");
    for (int i = 1; i < 20; i++)
        g_string_append(fields, ", {}");
    const Run *run =
        SLICEFUZZ(1, "triage", case_file("leaf-metadata", g_string_append_c(fields, ']')->str),
                  DEBIAN, "--port", FAULTY_PORT("hangs_when_shrunk"), "--json");
    assert_int_equal(finding_count(run), 1);
    assert_contains(first_finding(run, "signature"), "leaf-metadata/link.");
}

static bool never_holds(void *tries) {
    ++*(unsigned *)tries;
    return false;
}

// Each try costs by the case's size, even where its run costs nothing.
static void a_large_case_is_shrunk_within_its_budget(void **state) {
    (void)state;
    const Target *target = target_named("world", NULL);
    g_autofree void *input = g_malloc0(target->case_size);
    case_generate(&(Mutator){target, FLOATS_FINITE, {7}}, input, 1000);
    enum { BUDGET = 100000 };
    unsigned tries = 0;
    int64_t effort = 0;
    Shrinker shrinker = {target, FLOATS_ALL, input, never_holds, &tries, BUDGET, &effort};
    shrinker_init(&shrinker);
    shrink_lengths(&shrinker);
    shrink_values(&shrinker);
    shrinker_free(&shrinker);
    assert_in_range(tries, 1, 100);
    assert_in_range(effort, BUDGET, 2 * BUDGET);
}

static void findings_from_other_instructions_are_listed_apart(void **state) {
    (void)state;
    const char *cases = scratch_file(
        "two.jsonl", "{\"target\": \"leaf-store\", \"case\": {\"calls\": [{\"leaf\": 1}]}}\n"
                     "{\"target\": \"world\", \"case\": {\"tree\": {\"nodes\": [{}, {\"front\": "
                     "{\"area\": 2}, \"back\": {\"area\": 1}}]}, \"steps\": [{}]}}\n");
    const Run *run =
        SLICEFUZZ(1, "triage", cases, DEBIAN, "--port", FAULTY_PORT("leaf_and_areas"), "--json");
    assert_int_equal(finding_count(run), 2);
    assert_int_equal(json_array_size(json_object_get(
                         finding_named(run, "leaf-store/list.last_leaf"), "repeats")),
                     0);
    finding_named(run, "world/entity.area2");
}

static void a_fault_that_two_targets_show_is_one_finding(void **state) {
    (void)state;
    g_autofree char *campaign = g_build_filename(scratch_directory(), "campaign", NULL);
    const char *const names[] = {"leaf-metadata", "world"};
    for (size_t found = 0, round = 0; found < G_N_ELEMENTS(names); round++) {
        assert_in_range(round, 0, 60);
        const Run *run = run_command((const char *[]){
            PROGRAM, "fuzz", names[found], DEBIAN, "--floats", "exact", "--port",
            FAULTY_PORT("areas"), "--time", "1", "--jobs", "1", "--out", campaign, "--json", NULL});
        found +=
            strstr(run->out, found ? "world/entity.area2" : "leaf-metadata/link.area2") != NULL;
    }
    const Run *run = SLICEFUZZ(1, "triage", campaign, "--json");
    size_t index;
    json_t *finding;
    json_array_foreach (json_object_get(run->json, "findings"), index, finding)
        assert_string_not_equal(sf_json_text_of(finding, "signature"), "world/entity.area2");
    const json_t *repeats =
        json_object_get(finding_named(run, "leaf-metadata/link.area2"), "repeats");
    assert_contains(sf_json_text_of(json_array_get(repeats, 0), "signature"), "world/entity.area2");
}

static void a_fault_in_every_case_hides_no_other(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(1, "triage", random_cases("leaf-metadata", 40), DEBIAN, "--port",
                               FAULTY_PORT("shallow"), "--json");
    assert_int_equal(finding_count(run), 2);
    assert_int_equal(leaf_count(finding_named(run, "leaf-metadata/box_leafs.capacity")), 0);
    assert_int_equal(leaf_count(finding_named(run, "leaf-metadata/link.last_cluster")), 15);
}

static void one_fault_in_every_lane_is_one_finding(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const char *planted = image;
    for (int lane = 0; lane < 8; lane++)
        planted =
            plant_fault(planted, (Fault){"SV_LinkEntity", "^cmp \\w+, 0x10$", 0, -1, 1}, NULL);
    const Run *run =
        SLICEFUZZ(1, "triage", random_cases("leaf-metadata", 200), "--image", planted, "--json");
    assert_int_equal(finding_count(run), 1);
    assert_in_range(leaf_count(json_array_get(json_object_get(run->json, "findings"), 0)), 16, 17);
}

static const char *wrong_constant(uint64_t *address) {
    return plant_fault(DEBIAN_IMAGE,
                       (Fault){"CM_StoreLeafs", "mov dword ptr \\[rdi\\+0x8\\], 0x1", 0, 3, 2},
                       address);
}

static void a_finding_names_the_instruction_and_reproduces(void **state) {
    (void)state;
    uint64_t address;
    const char *image = wrong_constant(&address);
    const Run *run =
        SLICEFUZZ(1, "triage", random_cases("leaf-store", 20), "--image", image, "--json");
    assert_int_equal(finding_count(run), 1);
    const json_t *finding = finding_named(run, "leaf-store/list.overflowed");
    assert_string_equal(sf_json_text_of(finding, "summary"),
                        "list.overflowed: original 3, reference 1");
    const json_t *instruction = json_array_get(json_object_get(finding, "instructions"), 0);
    assert_int_equal(strtoull(sf_json_text_of(instruction, "address"), NULL, 16), address);
    assert_contains(sf_json_text_of(instruction, "symbol"), "CM_StoreLeafs+");
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv(sf_json_text_of(finding, "command"), NULL, &argv, NULL));
    g_free(argv[0]);
    argv[0] = g_strdup(PROGRAM);
    assert_contains(expect_status(1, run_command((const char *const *)argv))->out,
                    "original 3, reference 1");
}

static void versus_shows_the_instruction_on_both_sides(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(1, "triage", random_cases("leaf-store", 20), DEBIAN, "--versus",
                               wrong_constant(NULL));
    assert_contains(run->out, "the original's instruction at");
    assert_contains(run->out, "the versus's instruction at");
    assert_contains(run->out, "original 1, versus 3");
}

static void a_raw_artifact_needs_its_target(void **state) {
    (void)state;
    const char *raw =
        scratch_file("crash-da39a3", "\x7b\x01\x01\x01\x01\x01\x01\x01 anything goes here");
    const char *image = wrong_constant(NULL);
    assert_contains(SLICEFUZZ(2, "triage", raw, "--image", image)->err, "give --target");
    finding_named(SLICEFUZZ(1, "triage", raw, "--image", image, "--target", "leaf-store", "--json"),
                  "leaf-store/list.overflowed");
}

static void a_known_finding_is_known_only_for_its_code(void **state) {
    (void)state;
    const char *input = scratch_file("nan.json", NAN_FRACTION(""));
    assert_contains(SLICEFUZZ(0, "run", input, DEBIAN)->out, "known (clip-loop/result.trace/nan)");
    const char *other = plant_fault(
        DEBIAN_IMAGE, (Fault){"SV_ClipMoveToEntities", "test byte.*0x4$", 0, -1, 8}, NULL);
    SLICEFUZZ(1, "run", input, "--image", other);
}

// The port's fault has the known finding's signature, and this case shows both.
static void a_known_finding_never_hides_a_fault_of_the_port(void **state) {
    (void)state;
    SLICEFUZZ(0, "run", scratch_file("nan.json", NAN_FRACTION(", {}")), DEBIAN, "--port",
              FAULTY_PORT("tie"));
    const char *both =
        scratch_file("both.json", NAN_FRACTION(", {\"entity\": {\"contents\": 1, \"number\": 5}}"));
    SLICEFUZZ(1, "run", both, DEBIAN, "--port", FAULTY_PORT("tie"));
    finding_named(SLICEFUZZ(1, "triage", both, DEBIAN, "--port", FAULTY_PORT("tie"), "--json"),
                  "clip-loop/result.trace");
}

static void a_fault_behind_one_constant_is_found_on_either_side(void **state) {
    (void)state;
    const char *const engines[] = {"libfuzzer", "afl"};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        SLICEFUZZ(1, "fuzz", "leaf-store", "--image",
                  BUILD_DIR "/tests/machine-fixtures/magic-constant", "--engine", engines[i],
                  "--no-corpus", "--first", "--time", "60", "--jobs", "1");
        SLICEFUZZ(1, "fuzz", "leaf-metadata", DEBIAN, "--port", FAULTY_PORT("constant"), "--engine",
                  engines[i], "--no-corpus", "--first", "--time", "60", "--jobs", "1");
    }
}

static char *read_page(const char *path) {
    char *page = NULL;
    assert_true(g_file_get_contents(path, &page, NULL, NULL));
    assert_false(g_regex_match_simple("<script|<img|<link|https?:", page, 0, 0));
    return page;
}

static void a_campaign_becomes_one_self_contained_page(void **state) {
    (void)state;
    g_autofree char *campaign = g_build_filename(scratch_directory(), "<img src=x>", NULL);
    SLICEFUZZ(1, "fuzz", "leaf-store", DEBIAN, "--port", FAULTY_PORT("last_leaf"), "--first",
              "--time", "60", "--jobs", "1", "--out", campaign);
    const char *path = scratch_file("page.html", "");
    assert_contains(SLICEFUZZ(1, "triage", campaign, "--html", path)->out,
                    "leaf-store/list.last_leaf");
    g_autofree char *page = read_page(path);
    assert_contains(page, "&lt;img src=x&gt;");
    assert_contains(page, "<mark>=&gt;");
    assert_contains(page, "<polyline");
    assert_contains(SLICEFUZZ(0, "triage", campaign, DEBIAN)->out, "0 new");
}

static void the_matrix_groups_builds_and_outlives_a_damaged_one(void **state) {
    (void)state;
    const char *damaged = scratch_file("damaged", "\177ELF");
    g_autofree char *directory = g_path_get_dirname(damaged);
    expect_status(
        0, run_command((const char *[]){"cp", "-r", BUILD_DIR "/tests/machine-fixtures/engines",
                                        directory, NULL}));
    const char *path = scratch_file("page.html", "");
    const Run *run = SLICEFUZZ(2, "matrix", directory, "--json", "--html", path);
    const json_t *groups = json_object_get(run->json, "groups"), *group = json_array_get(groups, 0);
    assert_int_equal(json_array_size(groups), 1);
    assert_int_equal(json_array_size(json_object_get(group, "kinds")), 4);
    assert_string_equal(sf_json_text_of(json_object_get(group, "targets"), "leaf-store"), "agree");
    assert_string_equal(
        sf_json_text_of(json_array_get(json_object_get(run->json, "damaged"), 0), "path"), damaged);
    g_autofree char *page = read_page(path);
    assert_contains(page, "PE32");
    assert_contains(SLICEFUZZ(1, "matrix", directory, "--port", FAULTY_PORT("last_leaf"))->out,
                    "diverge leaf-store/list.last_leaf, 4 builds");
}

static void the_baseline_gives_the_same_verdicts(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "bench", DEBIAN, "--time", "0.01", "--json");
    assert_true(json_array_size(json_object_get(run->json, "rows")) > 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_faults_are_two_minimal_findings),
        cmocka_unit_test(copies_of_a_fault_are_not_all_shrunk),
        cmocka_unit_test(a_limit_is_shrunk_after_many_cases_that_look_like_it),
        cmocka_unit_test(shrinking_keeps_to_the_fault_that_it_was_given),
        cmocka_unit_test(two_faults_of_one_concern_are_two_findings),
        cmocka_unit_test(a_fault_in_every_case_hides_none_of_its_concern),
        cmocka_unit_test(a_port_that_hangs_on_smaller_cases_keeps_its_finding),
        cmocka_unit_test(a_large_case_is_shrunk_within_its_budget),
        cmocka_unit_test(findings_from_other_instructions_are_listed_apart),
        cmocka_unit_test(a_fault_that_two_targets_show_is_one_finding),
        cmocka_unit_test(a_fault_in_every_case_hides_no_other),
        cmocka_unit_test(one_fault_in_every_lane_is_one_finding),
        cmocka_unit_test(a_finding_names_the_instruction_and_reproduces),
        cmocka_unit_test(versus_shows_the_instruction_on_both_sides),
        cmocka_unit_test(a_raw_artifact_needs_its_target),
        cmocka_unit_test(a_known_finding_is_known_only_for_its_code),
        cmocka_unit_test(a_known_finding_never_hides_a_fault_of_the_port),
        cmocka_unit_test(a_fault_behind_one_constant_is_found_on_either_side),
        cmocka_unit_test(a_campaign_becomes_one_self_contained_page),
        cmocka_unit_test(the_matrix_groups_builds_and_outlives_a_damaged_one),
        cmocka_unit_test(the_baseline_gives_the_same_verdicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
