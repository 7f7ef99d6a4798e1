// The Rust crate, its example, and Rust ports that go wrong.
#include "emu/machine/memory.h"
#include "harness/run/port.h"
#include "harness/schema/mutate.h"
#include "tests/support/ports.h"

#define EXAMPLE SOURCE_DIR "/examples/rust-port"
#define FIXTURES SOURCE_DIR "/tests/fixtures/rust"
#define COVERAGE                                                                                   \
    "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 "                              \
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters "                                        \
    "-Cllvm-args=-sanitizer-coverage-trace-compares"

// Runs a script in a package. Tests with the same flags share a target directory, so that the crate
// is built once, and take turns in it.
static const Run *run_in_package(const char *package, const char *flags, const char *script) {
    require_program("cargo");
    g_autofree char *setup = g_strdup_printf(
        "cd \"$1\"; export SLICEFUZZ=\"$0\" RUSTFLAGS=\"-Dwarnings $2\" CARGO_NET_OFFLINE=true "
        "CARGO_TARGET_DIR=\"$3/%x\"; mkdir -p \"$CARGO_TARGET_DIR\"; "
        "exec 9<\"$CARGO_TARGET_DIR\"; flock 9; %s",
        g_str_hash(flags), script);
    const char *program = PROGRAM, *targets = BUILD_DIR "/tests/cargo";
    return run_command(
        (const char *[]){"sh", "-ec", setup, program, package, flags, targets, NULL});
}

static const char *build(const char *package, const char *name, const char *features,
                         const char *flags) {
    const char *port = scratch_path("libport.so");
    g_autofree char *quoted = g_shell_quote(port);
    g_autofree char *script = g_strdup_printf("cargo build --release --locked --features '%s'; "
                                              "cp \"$CARGO_TARGET_DIR/release/lib%s.so\" %s",
                                              features, name, quoted);
    expect_status(0, run_in_package(package, flags, script));
    return port;
}

static const char *build_example(const char *features, const char *flags) {
    return build(EXAMPLE, "rust_port", features, flags);
}

static const char *build_faulty(const char *feature, const char *flags) {
    return build(FIXTURES "/faults", "faults", feature, flags);
}

static void the_crate_passes_its_own_tests(void **state) {
    (void)state;
    const Run *run = run_in_package(SOURCE_DIR "/rust", "", "cargo test --locked --lib");
    assert_contains(expect_status(0, run)->out, "anything_else_is_refused ... ok");
}

// Each version of bindgen writes them a little differently, and its first line says which it was.
static void the_raw_declarations_are_current(void **state) {
    (void)state;
    require_program("bindgen");
    require_program("rustfmt");
    const char *fresh = scratch_path("raw.rs"), *stored = SOURCE_DIR "/rust/src/raw.rs";
    const char *script = SOURCE_DIR "/scripts/bindings";
    const Run *run =
        SHELL(0, "\"$1\" \"$2\"; head -qn1 \"$2\" \"$3\" | uniq -u", script, fresh, stored);
    if (*run->out)
        skip();
    SHELL(0, "diff -u \"$1\" \"$2\"", stored, fresh);
}

static void every_trait_agrees(void **state) {
    (void)state;
    const char *port = build(FIXTURES "/every_target", "every_target", "", "");
    const Run *run = SLICEFUZZ(0, "replay", "--port", port, "--json");
    assert_int_equal(run_integer(run, "targets_ran"), 11);
    // The crate has no traits for the map targets, whose ports export the engine's own functions.
    assert_int_equal(run_integer(run, "agree") + run_integer(run, "skipped"),
                     run_integer(run, "cases"));
}

static void assert_keeps_within_outputs(Port *port, const char *name) {
    const Target *target = target_named(name, NULL);
    void *input = pages_allocate(target->case_size);
    PortSide *side = port_side_open(target, port, NULL, input, NULL);
    Mutator mutator = {target, FLOATS_ALL};
    for (int i = 0; i < 300; i++) {
        case_generate(&mutator, input, i % 12);
        port_side_run(side);
        const Observation *seen = side->seen;
        assert_int_equal(seen->outcome, OUTCOME_RETURNED);
        for (const uint32_t *event = seen->words; event < seen->words + seen->used;
             event = event_next(event))
            assert_int_not_equal(event_type(event), EVENT_STRAY_WRITE);
    }
    port_side_close(side);
    pages_free(input, target->case_size);
}

// The interface leaves out these arrays' sizes, so the crate works them out as the harness does.
static void safe_code_reaches_only_what_exists(void **state) {
    (void)state;
    g_autoptr(Port) port = port_open(build_faulty("greedy", ""), true, NULL);
    assert_non_null(port);
    static const char *const names[] = {"leaf-store", "box-leafs", "world", "cvar-update"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_keeps_within_outputs(port, names[i]);
}

static void a_bad_message_is_a_panic_in_the_port(void **state) {
    (void)state;
    const char *port = build_faulty("greedy", "");
    static const char *const messages[][2] = {{"area", "do not fit the format"},
                                              {"cluster", "holds a NUL"}};
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
        g_autofree char *text = g_strdup_printf(
            "{\"target\": \"leaf-access\", \"case\": {\"accessor\": \"%s\"}}", messages[i][0]);
        const Run *run = SLICEFUZZ(1, "replay", scratch_file("case.json", text), "--image",
                                   DEBIAN_IMAGE, "--port", port);
        assert_contains(run->out, "leaf-access/port-aborted");
        assert_contains(run->out, "panicked at faults/src/greedy.rs:");
        assert_contains(run->out, messages[i][1]);
    }
}

static void a_port_can_decline(void **state) {
    (void)state;
    const char *port = build_faulty("declines", "");
    assert_contains(SLICEFUZZ(3, "replay", "leaf-store", "--port", port)->out, "no list is taken");
}

static void cargo_test_replays_the_library_of_its_features(void **state) {
    (void)state;
    const Run *run =
        run_in_package(EXAMPLE, "", "cargo test --locked --test replay --features areas-as-set");
    assert_contains(expect_status(101, run)->out, "leaf-metadata/link.area2");
    run = run_in_package(EXAMPLE, "", "cargo test --locked --test replay -- --nocapture");
    assert_contains(expect_status(0, run)->out, "3 of 16 targets ran");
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
    fuzz_to_finding(build_faulty("maze", COVERAGE), "libfuzzer", "leaf-store/port-aborted");
}

static void assert_panic_is_found(const char *port, const char *engine) {
    const json_t *saved = fuzz_to_finding(port, engine, "leaf-store/port-aborted");
    const char *summary = sf_json_text_of(json_object_get(saved, "finding"), "summary");
    assert_contains(summary, "cluster 7 is unlucky");
    assert_contains(summary, "faults/src/lib.rs:");
    assert_int_equal(json_array_size(json_object_get(json_object_get(saved, "case"), "calls")), 1);
}

static void a_panic_is_a_finding(void **state) {
    (void)state;
    const char *port = build_faulty("panics", "");
    assert_panic_is_found(port, "libfuzzer");
    assert_panic_is_found(port, "afl");
}

static void a_panic_that_aborts_is_a_finding(void **state) {
    (void)state;
    const char *port = build_faulty("panics", "-Cpanic=abort");
    assert_panic_is_found(port, "libfuzzer");
    assert_panic_is_found(port, "afl");
}

// Unoptimized, the port is behind calls into the standard library's code for panics.
static void a_constant_of_the_port_is_tried(void **state) {
    (void)state;
    fuzz_to_finding(build_faulty("constant", ""), "libfuzzer", "leaf-store/list.last_leaf");
    fuzz_to_finding(build_faulty("constant", "-Copt-level=0"), "libfuzzer",
                    "leaf-store/list.last_leaf");
    fuzz_to_finding(build_faulty("constant", COVERAGE), "afl", "leaf-store/list.last_leaf");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_crate_passes_its_own_tests),
        cmocka_unit_test(the_raw_declarations_are_current),
        cmocka_unit_test(every_trait_agrees),
        cmocka_unit_test(safe_code_reaches_only_what_exists),
        cmocka_unit_test(a_bad_message_is_a_panic_in_the_port),
        cmocka_unit_test(a_port_can_decline),
        cmocka_unit_test(cargo_test_replays_the_library_of_its_features),
        cmocka_unit_test(the_example_agrees),
        cmocka_unit_test(the_example_agrees_with_the_release),
        cmocka_unit_test(each_mistake_is_found),
        cmocka_unit_test(coverage_guides),
        cmocka_unit_test(a_panic_is_a_finding),
        cmocka_unit_test(a_panic_that_aborts_is_a_finding),
        cmocka_unit_test(a_constant_of_the_port_is_tried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
