// The commands on a pack like a user's: see fixtures/many_targets.c.
#include "tests/support/ports.h"

#define DEBIAN "--image", DEBIAN_IMAGE
#define RIGHT_PORT "--port", BUILD_DIR "/lib/slicefuzz/libreference.so"
#define IN_PREFIX "prefix=$1; shift; export LD_LIBRARY_PATH=$prefix/lib/slicefuzz; "
#define WITH_PACK(status, ...)                                                                     \
    SHELL(status, IN_PREFIX "\"$prefix/bin/slicefuzz\" \"$@\"", prefix(), __VA_ARGS__)

// A copy of the program, with that pack in the built-in one's place.
static const char *prefix(void) {
    static const char *directory;
    if (directory)
        return directory;
    directory = scratch_directory();
    SHELL(0,
          "cp -R \"$2/bin\" \"$2/lib\" \"$1\"; cp \"$2/tests/libmany_targets.so\" "
          "\"$1/lib/slicefuzz/liburt.so\"",
          directory, BUILD_DIR);
    return directory;
}

static size_t size_of(const Run *run, const char *key) {
    const json_t *member = json_object_get(run->json, key);
    return json_array_size(member) + json_object_size(member);
}

static void a_case_that_the_audit_refuses_is_inconclusive(void **state) {
    (void)state;
    static const char *const engines[] = {"libfuzzer", "afl"};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const Run *run;
        UNTIL(size_of(run, "doubts") > 1,
              run = WITH_PACK(3, "fuzz", "refused", DEBIAN, RIGHT_PORT, "--engine", engines[i],
                              "--time", "0.2", "--json"));
        assert_in_range(size_of(run, "doubts"), 2, 4);
        assert_contains(run->out, "audit 0x0\\nsecond line");
        assert_true(run_integer(run, "executions") > run_integer(run, "inconclusive"));
    }
    const char *images = scratch_directory();
    SHELL(0, "cp \"$1\" \"$2\"", DEBIAN_IMAGE, images);
    assert_contains(WITH_PACK(3, "matrix", images, "refused", RIGHT_PORT)->out, "audit 0");
}

static void inconclusive_cases_do_not_end_the_fuzzer(void **state) {
    (void)state;
    static const char *const runs[][2] = {{"crashes", "afl"}, {"hangs", "libfuzzer"}};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        const Run *run = WITH_PACK(3, "fuzz", runs[i][0], DEBIAN, RIGHT_PORT, "--engine",
                                   runs[i][1], "--time", "0.1", "--jobs", "1", "--json");
        assert_int_equal(size_of(run, "findings"), 0);
        assert_true(run_integer(run, "executions") > 0);
        assert_null(strstr(run->out, "before its first turn ended"));
    }
}

static void unicorn_has_a_say_beside_the_host_cpu(void **state) {
    (void)state;
#if __has_feature(address_sanitizer)
    skip(); // ASan's shadow memory takes the guest's addresses
#endif
    const Fault to_rsqrtss = {"SV_LinkEntity", "^addss xmm[0-7], xmm[0-7]$", 1, 2, 0x58 ^ 0x52};
    const char *image = plant_fault(DEBIAN_IMAGE, to_rsqrtss, NULL);
    const Run *run = WITH_PACK(3, "fuzz", "audited", "--image", image, RIGHT_PORT, "--cpu",
                               "native", "--floats", "exact", "--time", "0.1");
    assert_contains(run->out, "rsqrtss");
    // Without an audit, the host CPU's answer stands.
    SLICEFUZZ(1, "fuzz", "leaf-metadata", "--image", image, "--cpu", "native", "--first", "--time",
              "60");
}

static void no_answer_that_the_audit_refuses_is_recorded(void **state) {
    (void)state;
    const char *out = scratch_path("corpus");
    const char *refused = scratch_file("case.json", "{\"target\": \"refused\", \"case\": {}}");
    assert_contains(
        WITH_PACK(2, "corpus", "add", refused, "--name", "one", DEBIAN, "--out", out)->err,
        "no answer to record");
    const char *plain = scratch_file("case.json", "{\"target\": \"copy_99\", \"case\": {}}");
    WITH_PACK(0, "corpus", "add", plain, "--name", "one", DEBIAN, "--out", out);
    assert_contains(last_line(WITH_PACK(0, "replay", out, RIGHT_PORT)), "1 of 1 target ran");
}

static void a_pack_needs_no_reference_corpus_or_known_findings(void **state) {
    (void)state;
    const Run *run = WITH_PACK(1, "fuzz", "copy_99", DEBIAN, "--port", FAULTY_PORT("last_leaf"),
                               "--first", "--time", "60", "--json");
    assert_contains(first_finding(run, "signature"), "copy_99/");
    assert_null(strstr(run->err, "nonexistent"));
    assert_contains(WITH_PACK(2, "replay", RIGHT_PORT)->err, "it has no corpus");
    assert_contains(WITH_PACK(2, "coverage", DEBIAN)->err, "it has no corpus");
}

static void each_target_gets_a_turn_however_short_the_run(void **state) {
    (void)state;
    const char *out = scratch_path("out"), *merged = scratch_path("merged");
    const Run *run = WITH_PACK(0, "fuzz", "reserve", "copy_62", "copy_63", "copy_99", DEBIAN,
                               RIGHT_PORT, "--time", "0.01", "--out", out, "--json");
    assert_int_equal(run_integer(run, "targets_ran"), 4);
    assert_int_equal(size_of(run, "targets"), 4);
    WITH_PACK(0, "corpus", "merge", out, "--out", merged);
    const char *page = scratch_path("page.html");
    WITH_PACK(0, "triage", merged, "--html", page);
    SHELL(0, "grep -q 'copy_99: ' \"$1\"", page);
}

static void columns_fit_the_longest_name(void **state) {
    (void)state;
    g_auto(GStrv) lines = g_strsplit(WITH_PACK(0, "targets")->out, "\n", 0);
    assert_int_equal(g_strv_length(lines), 107);
    assert_string_equal(lines[0] + 128, lines[2] + 128);
    const char *images = scratch_directory();
    SHELL(0, "cp \"$1\" \"$2\"", DEBIAN_IMAGE, images);
    const Run *run = WITH_PACK(0, "matrix", images, "copy_99", RIGHT_PORT);
    assert_true(g_regex_match_simple("^copy_99 +\\. $", run->out, G_REGEX_MULTILINE, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_case_that_the_audit_refuses_is_inconclusive),
        cmocka_unit_test(inconclusive_cases_do_not_end_the_fuzzer),
        cmocka_unit_test(unicorn_has_a_say_beside_the_host_cpu),
        cmocka_unit_test(no_answer_that_the_audit_refuses_is_recorded),
        cmocka_unit_test(a_pack_needs_no_reference_corpus_or_known_findings),
        cmocka_unit_test(each_target_gets_a_turn_however_short_the_run),
        cmocka_unit_test(columns_fit_the_longest_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
