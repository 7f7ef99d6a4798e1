// A campaign while its port is rebuilt: its copy, its findings' fates, and cases to start from.
#include "tests/support/packs.h"
#include "tests/support/ports.h"

#define DEBIAN "--image", DEBIAN_IMAGE, "--floats", "finite"
#define BRIEFLY "--time", "0.1", "--jobs", "1", "--engine", "libfuzzer"

// A pack of two functions, and a port whose first is rebuilt. Fuzzing it takes a moment.
typedef struct {
    const char *header, *image, *port, *out;
} Project;

#define SIDES(project)                                                                             \
    "--pack", (project).header, "--image", (project).image, "--port", (project).port
#define FUZZ(status, project, ...)                                                                 \
    SLICEFUZZ(status, "fuzz", SIDES(project), BRIEFLY, "--out", (project).out, "--json",           \
              __VA_ARGS__)

#define RIGHT "int twice(int n) { return 2 * n; }"
#define WRONG "int twice(int n) { return 2 * n + 1; }"
#define CRASHES "int twice(int n) { __builtin_trap(); }"
#define RARELY_WRONG "int twice(int n) { return 2 * n + (n * 2654435761u == 3203386110u); }"

static void build(const char *library, const char *source) {
    SHELL(0, "echo \"$2 int same(int n) { return n; }\" | clang -shared -fPIC -xc - -o \"$1\"",
          library, source);
}

static Project project_with(const char *source) {
    Project project = {scratch_file("pack.h", "SF_TARGET int twice(int n);\n"
                                              "SF_TARGET int same(int n);\n"),
                       scratch_path("image.so"), scratch_path("port.so"), scratch_path("out")};
    build(project.image, RIGHT);
    build(project.port, source);
    return project;
}

static const json_t *assert_rechecked(const Run *run, const char *state) {
    const json_t *list = json_object_get(run->json, "rechecked");
    assert_int_equal(json_array_size(list), 1);
    assert_string_equal(sf_json_text_of(json_array_get(list, 0), "state"), state);
    return json_array_get(list, 0);
}

static json_int_t regression_cases(const Run *run, const char *key) {
    return json_integer_value(json_object_get(json_object_get(run->json, "regression_cases"), key));
}

static void edit_findings(const Project *project, const char *script) {
    SHELL(0, "sed -i \"$2\" \"$1\"/findings/*.json", project->out, script);
}

static void a_finding_is_still_there_then_fixed_and_then_returns(void **state) {
    (void)state;
    Project project = project_with(WRONG);
    json_int_t executions = run_integer(FUZZ(1, project, "twice"), "executions");
    build(project.port, "int twice(int n) { return 2 * n + 7; }");
    const Run *run = FUZZ(1, project, "twice", "--first");
    assert_rechecked(run, "still there");
    assert_contains(first_finding(run, "summary"), "port 7");
    assert_int_equal(run_integer(run, "executions"), 0);
    assert_int_equal(run_integer(run, "other_builds_executions"), executions);

    build(project.port, RIGHT);
    run = FUZZ(0, project, "same", "--first");
    assert_true(g_file_test(sf_json_text_of(assert_rechecked(run, "fixed"), "case"),
                            G_FILE_TEST_IS_REGULAR));
    SLICEFUZZ(0, "triage", project.out, "--pack", project.header);
    assert_int_equal(regression_cases(FUZZ(0, project, "same"), "agree"), 1);
    SLICEFUZZ(0, "replay", project.out, SIDES(project));

    build(project.port, WRONG);
    assert_contains(SLICEFUZZ(1, "replay", project.out, SIDES(project))->out,
                    CAMPAIGN_REGRESSION_CASES);
    assert_rechecked(FUZZ(1, project, "same"), "returned");
    SLICEFUZZ(1, "triage", project.out, "--pack", project.header);
}

static void a_finding_that_diverges_in_another_way_shows_as_it_is_now(void **state) {
    (void)state;
    Project project = project_with(WRONG);
    FUZZ(1, project, "twice");
    build(project.port, CRASHES);
    const Run *run = FUZZ(1, project, "same");
    const json_t *now = json_object_get(assert_rechecked(run, "changed"), "now");
    assert_int_equal(json_array_size(json_object_get(run->json, "findings")), 1);
    assert_string_equal(first_finding(run, "signature"), json_string_value(json_array_get(now, 0)));
    assert_contains(first_finding(run, "signature"), "twice/port-");
}

static void a_finding_that_cannot_run_is_not_fixed(void **state) {
    (void)state;
    Project project = project_with(WRONG);
    FUZZ(1, project, "twice");
    build(project.port, "");
    assert_rechecked(FUZZ(1, project, "same"), "unchecked");
    build(project.port, RIGHT);
    assert_rechecked(FUZZ(0, project, "same"), "fixed");
}

static void an_inconclusive_case_is_not_fixed(void **state) {
    (void)state;
    Project project = project_with(WRONG);
    build(project.image,
          "int undeclared; int twice(int n) { return n == 5 ? undeclared : 2 * n; }");
    FUZZ(1, project, "twice", "--first");
    edit_findings(&project, "s/\"n\": 0/\"n\": 5/");
    build(project.port, RIGHT);
    const json_t *entry = assert_rechecked(FUZZ(1, project, "same"), "unchecked");
    assert_contains(sf_json_text_of(entry, "reason"), "undeclared");
}

// Debian's build cannot run this target.
static void a_finding_against_a_recorded_answer_is_checked_against_that(void **state) {
    (void)state;
    const char *out = scratch_path("out"), *port = FAULTY_PORT("creation");
    WITH_STAND_IN(1, "fuzz", "cvar-register", "--port", port, BRIEFLY, "--out", out);
    const Run *run = WITH_STAND_IN(1, "fuzz", "leaf-access", "--port", port, BRIEFLY, "--out", out);
    assert_contains(run->out, "still there  cvar-register/");
    run = WITH_STAND_IN(0, "fuzz", "leaf-access", "--port", FAULTY_PORT("tie"), BRIEFLY, "--out",
                        out);
    assert_contains(run->out, "fixed        cvar-register/");
}

// The port is wrong for as long as a variable is set, so its hash stays the same.
static void only_a_reliable_finding_is_fixed_by_the_same_port(void **state) {
    (void)state;
    const char *const edits[] = {"s/\"signature\"/\"cases_before\": 5, &/",
                                 "/\"command\"/s/\",$/ --cpu native\",/", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        Project project = project_with("char *getenv(const char *);"
                                       "int twice(int n) { return 2 * n + !!getenv(\"WRONG\"); }");
        g_setenv("WRONG", "1", true);
        FUZZ(1, project, "twice", "--first");
        g_unsetenv("WRONG");
        edit_findings(&project, edits[i]);
        if (*edits[i]) {
            assert_rechecked(FUZZ(1, project, "--first"), "unchecked");
            build(project.port, RIGHT);
        }
        assert_rechecked(FUZZ(0, project, "same"), "fixed");
    }
}

static void the_old_ports_counts_and_time_are_not_the_new_ones(void **state) {
    (void)state;
    Project project = project_with(RIGHT);
    FUZZ(0, project, "same");
    SHELL(0,
          "sed -i 's/\"inconclusive\": 0/\"inconclusive\": 4/;"
          "s/\"seconds_left\": [0-9.]*/\"seconds_left\": 0.01/' \"$1/campaign.json\"",
          project.out);
    SLICEFUZZ(3, "triage", project.out, "--pack", project.header);
    build(project.port, "int unused;" RIGHT);
    const Run *run = FUZZ(0, project, "twice");
    assert_contains(run->err, "for 0.1s");
    assert_null(json_object_get(json_object_get(run->json, "targets"), "same"));
    SLICEFUZZ(0, "triage", project.out, "--pack", project.header);
}

static void merging_keeps_findings_and_regression_cases(void **state) {
    (void)state;
    Project project = project_with(WRONG);
    const char *old = scratch_path("old"), *merged = scratch_path("merged");
    FUZZ(1, project, "twice");
    SHELL(0, "cp -R \"$1\" \"$2\"", project.out, old);
    build(project.port, RIGHT);
    FUZZ(0, project, "same");
    assert_contains(
        SLICEFUZZ(2, "corpus", "merge", "--pack", project.header, project.out, "--out", old)->err,
        "another --port");
    SLICEFUZZ(0, "corpus", "merge", "--pack", project.header, project.out, old, "--out", merged);
    SLICEFUZZ(1, "triage", merged, "--pack", project.header);
    project.out = merged;
    const Run *run = FUZZ(0, project, "same");
    assert_rechecked(run, "fixed");
    assert_int_equal(regression_cases(run, "cases"), 1);
}

// The port's constructor runs in each worker, after the copy was made, and ruins the user's files.
static void workers_run_a_copy_of_the_port_and_its_libraries(void **state) {
    (void)state;
    Project project = project_with(RIGHT);
    const char *source = "#include <stdlib.h>\n"
                         "int doubled(int);\n"
                         "int twice(int n) { return doubled(n); }\n"
                         "int same(int n) { return n + 1; }\n"
                         "__attribute__((constructor)) static void ruin(void) {\n"
                         "    if (getenv(\"SLICEFUZZ_STATUS\"))\n"
                         "        system(\"echo >\\\"$USERS_PORT\\\"; rm -f "
                         "\\\"${USERS_PORT%/*}/lib/libd.so\\\"\");\n"
                         "}\n";
    SHELL(
        0,
        "cd \"${1%/*}\"; mkdir lib\n"
        "echo 'int doubled(int n) { return 2 * n; }' | clang -shared -fPIC -xc - -o lib/libd.so\n"
        "clang -shared -fPIC \"$2\" -Llib -ld -Wl,-rpath,\"\\$ORIGIN/../${PWD##*/}/lib\" -o \"$1\"",
        project.port, scratch_file("port.c", source));
    g_setenv("USERS_PORT", project.port, true);
    const Run *run = FUZZ(1, project, "--no-corpus");
    assert_int_equal(run_integer(run, "targets_ran"), 2);
    assert_int_equal(json_array_size(json_object_get(run->json, "doubts")), 0);
    assert_int_equal(json_array_size(json_object_get(run->json, "findings")), 1);
    run = SLICEFUZZ(1, "triage", project.out, "--pack", project.header, "--json");
    assert_contains(first_finding(run, "command"), project.port);
    SHELL(0, "test $(wc -c <\"$1\") = 1; test ! -e \"$2/work\"; ! grep -r work/port \"$2\"",
          project.port, project.out);
}

static char *rare_case(void) {
    uint32_t inverse = 2654435761U;
    for (int i = 0; i < 4; i++) // Newton's method
        inverse *= 2 - 2654435761U * inverse;
    return g_strdup_printf("'n': %d", (int32_t)(inverse * 3203386110U));
}

static void every_case_of_a_users_corpus_or_campaign_runs(void **state) {
    (void)state;
    Project project = project_with(RIGHT);
    g_autofree char *fields = rare_case();
    const char *seed = case_file("twice", fields), *first = project.out;
    assert_contains(FUZZ(2, project, "same", "--corpus", seed)->err, "no case of it");
    assert_contains(FUZZ(2, project, "--corpus", "absent")->err, "absent");
    assert_int_equal(run_integer(FUZZ(0, project, "--corpus", seed), "corpus_cases"), 1);

    build(project.port, RARELY_WRONG);
    assert_contains(SLICEFUZZ(1, "replay", first, SIDES(project))->out, "twice/queue/");
    project.out = scratch_path("second");
    const Run *run = FUZZ(1, project, "--first", "--no-corpus", "--corpus", first);
    assert_int_equal(run_integer(run, "executions"), run_integer(run, "corpus_cases"));
}

static void a_sanitized_port_is_copied_and_then_fixed(void **state) {
    (void)state;
    const char *out = scratch_path("out");
    SLICEFUZZ(1, "fuzz", "leaf-metadata", DEBIAN, "--port", FAULTY_PORT("sanitized"), "--first",
              "--jobs", "1", "--time", "1h", "--out", out);
    SHELL(1, "grep -r work/port \"$1\"", out);
    const Run *run = SLICEFUZZ(0, "fuzz", "leaf-access", DEBIAN, "--port", FAULTY_PORT("tie"),
                               BRIEFLY, "--out", out, "--json");
    assert_rechecked(run, "fixed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finding_is_still_there_then_fixed_and_then_returns),
        cmocka_unit_test(a_finding_that_diverges_in_another_way_shows_as_it_is_now),
        cmocka_unit_test(a_finding_that_cannot_run_is_not_fixed),
        cmocka_unit_test(an_inconclusive_case_is_not_fixed),
        cmocka_unit_test(a_finding_against_a_recorded_answer_is_checked_against_that),
        cmocka_unit_test(only_a_reliable_finding_is_fixed_by_the_same_port),
        cmocka_unit_test(the_old_ports_counts_and_time_are_not_the_new_ones),
        cmocka_unit_test(merging_keeps_findings_and_regression_cases),
        cmocka_unit_test(workers_run_a_copy_of_the_port_and_its_libraries),
        cmocka_unit_test(every_case_of_a_users_corpus_or_campaign_runs),
        cmocka_unit_test(a_sanitized_port_is_copied_and_then_fixed),
    };
    return cmocka_run_group_tests(tests, use_scratch_cache, NULL);
}
