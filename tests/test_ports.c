// Ports that go wrong, and libraries that are no port.
#include "tests/support/ports.h"

#include <dlfcn.h>
#include <unistd.h>

#define CORPUS(target) SOURCE_DIR "/corpus/" target ".jsonl"
#define BUILD_PORT(compiler, ...) build_port(compiler, (const char *[]){__VA_ARGS__, NULL})

static const char *const engines[] = {"libfuzzer", "afl"};

static const char *build_port(const char *compiler, const char *const *flags) {
    require_program(compiler);
    const char *port = scratch_path("libport.so");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, compiler, "-shared", "-fPIC", "-I" SOURCE_DIR "/reference",
                            SOURCE_DIR "/tests/fixtures/port_faults.c", "-o", port, NULL);
    g_strv_builder_addv(builder, (const char **)flags);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    expect_status(0, run_command((const char *const *)command));
    return port;
}

static int clear_fault(void **state) {
    (void)state;
    g_unsetenv("PORT_FAULT");
    return 0;
}

static const char *summary_of(const json_t *saved) {
    return sf_json_text_of(json_object_get(saved, "finding"), "summary");
}

static void each_fault_is_a_minimal_finding(void **state) {
    (void)state;
    static const char *const faults[][2] = {
        {FAULTY_PORT("crash"), "leaf-metadata/port-segmentation-fault"},
        {FAULTY_PORT("abort"), "leaf-metadata/port-aborted"},
        {FAULTY_PORT("exit"), "leaf-metadata/port-it-called-exit"},
        {FAULTY_PORT("hang"), "leaf-metadata/port-hang"},
        {FAULTY_PORT("overrun"), "leaf-metadata/stray_write"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        for (size_t engine = 0; engine < G_N_ELEMENTS(engines); engine++) {
            const json_t *saved = fuzz_to_finding(faults[i][0], engines[engine], faults[i][1]);
            const json_t *leafs = json_object_get(json_object_get(saved, "case"), "leafs");
            assert_int_equal(json_array_size(leafs), 3);
        }
}

// The second fault needs a longer list than the first, so it comes later.
static void the_campaign_goes_on(void **state) {
    (void)state;
    for (size_t engine = 0; engine < G_N_ELEMENTS(engines); engine++) {
        const char *out = scratch_directory();
        const Run *run;
        UNTIL(strstr(run->out, "leaf-metadata/port-segmentation-fault") &&
                  strstr(run->out, "leaf-metadata/link."),
              run = run_command((const char *[]){
                  PROGRAM, "fuzz", "leaf-metadata", "--image", DEBIAN_IMAGE, "--port",
                  FAULTY_PORT("crash_first"), "--engine", engines[engine], "--no-corpus", "--jobs",
                  "1", "--time", "2", "--out", out, NULL}));
        expect_status(1, run);
    }
}

static void check_report(const char *port, const char *fault, const char *words) {
    g_setenv("PORT_FAULT", fault, true);
    json_t *saved = NULL;
    for (size_t engine = 0; engine < G_N_ELEMENTS(engines); engine++) {
        saved = fuzz_to_finding(port, engines[engine], "leaf-access/port-aborted");
        assert_contains(summary_of(saved), words);
    }
    g_autofree char *text = json_to_text(saved, true);
    const char *path = scratch_file("finding.json", text);
    static const char *const commands[] = {"run", "replay", "triage"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_contains(
            SLICEFUZZ(1, commands[i], path, "--image", DEBIAN_IMAGE, "--port", port)->out, words);
    g_unsetenv("PORT_FAULT");
    SLICEFUZZ(0, "replay", CORPUS("leaf-access"), "--port", port);
}

static void last_words_are_kept(void **state) {
    (void)state;
    check_report(BUILD_PORT("clang", "-O0"), "chatter", "(Aborted: last words)");
}

static void check_sanitizers(const char *compiler) {
    check_report(BUILD_PORT(compiler, "-fsanitize=address"), "overread", "heap-buffer-overflow");
    check_report(BUILD_PORT(compiler, "-fsanitize=undefined"), "overflow",
                 "signed integer overflow");
    check_report(BUILD_PORT(compiler, "-fsanitize=address,undefined"), "overflow",
                 "signed integer overflow");
}

static void clang_reports_are_findings(void **state) {
    (void)state;
    check_sanitizers("clang");
}

static void gcc_reports_are_findings(void **state) {
    (void)state;
    if (dlsym(RTLD_DEFAULT, "__asan_init"))
        skip(); // clang's runtime is in the program, and the two do not mix
    check_sanitizers("gcc");
}

static void each_kind_of_coverage_counts(void **state) {
    (void)state;
    static const char *const kinds[][2] = {
        {"clang", "-fsanitize-coverage=inline-8bit-counters,pc-table"},
        {"clang", "-fsanitize-coverage=inline-bool-flag"},
        {"clang", "-fsanitize-coverage=trace-pc-guard,trace-cmp,trace-div,trace-gep"},
        {"clang", "-fsanitize-coverage=trace-pc,trace-loads,trace-stores,indirect-calls"},
        {"clang", "-fsanitize=fuzzer-no-link"},
        {"gcc", "-fsanitize-coverage=trace-pc,trace-cmp"},
    };
    assert_false(port_gives_coverage(BUILD_PORT("clang", "-O0"), "leaf-access"));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *port = BUILD_PORT(kinds[i][0], kinds[i][1]);
        assert_true(port_gives_coverage(port, "leaf-access"));
        SLICEFUZZ(0, "fuzz", "leaf-access", "--image", DEBIAN_IMAGE, "--port", port, "--time",
                  "0.3", "--jobs", "2");
    }
}

static void a_constant_of_the_port_is_tried(void **state) {
    (void)state;
    fuzz_to_finding(FAULTY_PORT("constant"), "libfuzzer", "leaf-metadata/link.cluster_count");
}

static void a_partial_port_lists_the_rest(void **state) {
    (void)state;
    const char *port = BUILD_PORT("clang", "-O0");
    assert_contains(SLICEFUZZ(0, "targets", "--port", port)->out, "not covered");
    assert_contains(SLICEFUZZ(0, "replay", "--port", port)->out, "not covered");
    assert_contains(SLICEFUZZ(2, "replay", "leaf-access", "world", "--port", port)->err,
                    "world is not covered");
    const Run *run =
        SLICEFUZZ(0, "fuzz", "--image", DEBIAN_IMAGE, "--port", port, "--time", "0.3", "--json");
    assert_contains(sf_json_text_of(json_object_get(run->json, "not_applicable"), "clip-loop"),
                    "not covered");
}

static void printing_leaves_json_whole(void **state) {
    (void)state;
    const char *port = BUILD_PORT("clang", "-O0");
    g_setenv("PORT_FAULT", "print", true);
    assert_non_null(SLICEFUZZ(0, "targets", "--port", port, "--json")->json);
    assert_non_null(SLICEFUZZ(0, "replay", "--port", port, "--json")->json);
    assert_non_null(SLICEFUZZ(0, "bench", "leaf-access", "--image", DEBIAN_IMAGE, "--port", port,
                              "--time", "0.01", "--json")
                        ->json);
    const char *images = scratch_directory();
    expect_status(0, run_command((const char *[]){"cp", DEBIAN_IMAGE, images, NULL}));
    assert_non_null(SLICEFUZZ(0, "matrix", images, "--port", port, "--json")->json);
    assert_non_null(
        SLICEFUZZ(0, "fuzz", "--image", DEBIAN_IMAGE, "--port", port, "--time", "0.5", "--json")
            ->json);
}

static void check_refusal(const char *port, const char *cause) {
    const Run *run = SLICEFUZZ(2, "replay", "--port", port);
    assert_contains(run->err, port);
    assert_contains(run->err, cause);
}

// The program has GLib's function of that name.
static void a_port_keeps_its_own_names(void **state) {
    (void)state;
    const char *clash = "-Dread_leaf=g_random_int";
    SLICEFUZZ(0, "replay", "--port", BUILD_PORT("clang", clash));
    SLICEFUZZ(0, "replay", "--port", BUILD_PORT("clang", clash, "-fsanitize=address"));
}

static void what_is_no_port_is_refused(void **state) {
    (void)state;
    check_refusal(FAULTY_PORT("version"), "built for port interface 99");
    check_refusal(BUILD_PORT("clang", "-fvisibility=hidden"), "not a port");
    check_refusal(BUILD_PORT("clang", "-DNO_TARGET"), "covers no target");
    check_refusal(BUILD_PORT("clang", "-Dputs=absent"), "undefined symbol: absent");
    check_refusal(BUILD_DIR "/tests/loader-libraries/elf32.dll", "this is ELF32");
    check_refusal(scratch_file("text.so", "hello\n"), "");
    check_refusal(scratch_path("absent.so"), "No such file");

    const char *port = BUILD_PORT("clang", "-O0");
    g_setenv("PORT_FAULT", "exit-on-load", true);
    check_refusal(port, "while loading");
    g_setenv("PORT_FAULT", "abort-on-load", true);
    check_refusal(port, "while loading");
    assert_int_equal(truncate(port, 5000), 0);
    check_refusal(port, "truncated");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(each_fault_is_a_minimal_finding, clear_fault),
        cmocka_unit_test_teardown(the_campaign_goes_on, clear_fault),
        cmocka_unit_test_teardown(last_words_are_kept, clear_fault),
        cmocka_unit_test_teardown(clang_reports_are_findings, clear_fault),
        cmocka_unit_test_teardown(gcc_reports_are_findings, clear_fault),
        cmocka_unit_test_teardown(each_kind_of_coverage_counts, clear_fault),
        cmocka_unit_test_teardown(a_constant_of_the_port_is_tried, clear_fault),
        cmocka_unit_test_teardown(a_partial_port_lists_the_rest, clear_fault),
        cmocka_unit_test_teardown(printing_leaves_json_whole, clear_fault),
        cmocka_unit_test_teardown(a_port_keeps_its_own_names, clear_fault),
        cmocka_unit_test_teardown(what_is_no_port_is_refused, clear_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
