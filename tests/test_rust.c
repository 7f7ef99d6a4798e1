// The Rust example, and Rust ports that go wrong.
#include "tests/support/ports.h"

#define COVERAGE                                                                                   \
    "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 "                              \
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters"

static const char *build_example(const char *features, const char *flags) {
    require_program("cargo");
    const char *directory = scratch_directory();
    g_autofree char *setting = g_strconcat("RUSTFLAGS=-Dwarnings ", flags, NULL);
    const char *manifest = SOURCE_DIR "/examples/rust-port/Cargo.toml";
    expect_status(
        0, run_command((const char *[]){"env", setting, "cargo", "build", "--release", "--locked",
                                        "--offline", "--manifest-path", manifest, "--target-dir",
                                        directory, "--features", features, NULL}));
    g_autofree char *port = g_build_filename(directory, "release/librust_port.so", NULL);
    return g_intern_string(port);
}

static const char *build_faulty(const char *flags) {
    require_program("rustc");
    const char *port = scratch_path("libfaulty.so");
    const char *source = SOURCE_DIR "/tests/fixtures/port_faults.rs";
    expect_status(
        0, run_command((const char *[]){
               "sh", "-c",
               "rustc --edition=2021 --crate-type=cdylib -O -Cpanic=abort $0 \"$1\" -o \"$2\"",
               flags, source, port, NULL}));
    return port;
}

static void the_example_agrees(void **state) {
    (void)state;
    const char *port = build_example("", "");
    const json_t *tallies =
        json_object_get(SLICEFUZZ(0, "replay", "--port", port, "--json")->json, "targets");
    static const char *const names[] = {"leaf-metadata", "leaf-store", "clip-loop"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_true(
            json_integer_value(json_object_get(json_object_get(tallies, names[i]), "agree")) > 0);
    SLICEFUZZ(0, "fuzz", "leaf-metadata", "leaf-store", "--image", DEBIAN_IMAGE, "--port", port,
              "--time", "2");
}

static void the_example_agrees_with_the_release(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    SLICEFUZZ(0, "fuzz", "--image", image, "--port", build_example("", ""), "--time", "3");
}

static void each_mistake_is_found(void **state) {
    (void)state;
    fuzz_to_finding(build_example("areas-as-set", ""), "libfuzzer", "leaf-metadata/link.area2");
    fuzz_to_finding(build_example("unique-clusters", ""), "afl",
                    "leaf-metadata/link.cluster_count");
    fuzz_to_finding(build_example("late-fallback", ""), "libfuzzer",
                    "leaf-metadata/link.last_cluster");
}

// Five words must match at once, which takes the fuzzers one step at a time.
static void coverage_guides(void **state) {
    (void)state;
    assert_true(port_gives_coverage(build_example("", COVERAGE), "clip-loop"));
    fuzz_to_finding(build_faulty("--cfg=maze " COVERAGE), "libfuzzer", "leaf-store/port-aborted");
}

static void a_panic_is_a_finding(void **state) {
    (void)state;
    const char *port = build_faulty("--cfg=panics");
    static const char *const engines[] = {"libfuzzer", "afl"};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const json_t *saved = fuzz_to_finding(port, engines[i], "leaf-store/port-aborted");
        assert_contains(sf_json_text_of(json_object_get(saved, "finding"), "summary"),
                        "cluster 7 is unlucky");
        assert_int_equal(json_array_size(json_object_get(json_object_get(saved, "case"), "calls")),
                         1);
    }
}

static void a_constant_of_the_port_is_tried(void **state) {
    (void)state;
    fuzz_to_finding(build_faulty(""), "libfuzzer", "leaf-store/list.last_leaf");
    fuzz_to_finding(build_faulty(COVERAGE), "afl", "leaf-store/list.last_leaf");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_agrees),
        cmocka_unit_test(the_example_agrees_with_the_release),
        cmocka_unit_test(each_mistake_is_found),
        cmocka_unit_test(coverage_guides),
        cmocka_unit_test(a_panic_is_a_finding),
        cmocka_unit_test(a_constant_of_the_port_is_tried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
