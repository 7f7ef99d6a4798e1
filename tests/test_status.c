// Exit status 0 means that all that was asked for ran, and agreed with 4.3.2 or the named image.
#include "tests/support/bsp_builder.h"
#include "tests/support/ports.h"

#define DEBIAN "--image", DEBIAN_IMAGE
#define BRIEFLY "--time", "0.1", "--engine", "libfuzzer"
#define TINY_ENGINE BUILD_DIR "/tests/machine-fixtures/engines/elf64"
#define REFERENCE BUILD_DIR "/lib/slicefuzz/libreference.so"

static void a_target_that_cannot_run_leaves_no_verdict(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(3, "fuzz", "--image", TINY_ENGINE, BRIEFLY);
    assert_contains(last_line(run), "No verdict");
    assert_contains(last_line(run), "2 of 16 targets ran on elf64");
    assert_contains(last_line(run), "incomplete: leaf-metadata, clip-loop, box-on-plane");
    run = SLICEFUZZ(0, "fuzz", "leaf-access", "leaf-store", "--image", TINY_ENGINE, BRIEFLY,
                    "--json");
    assert_int_equal(run_integer(run, "targets_ran"), 2);
    assert_int_equal(run_integer(run, "targets_asked"), 2);
    assert_contains(sf_json_text_of(run->json, "engine"), "elf64");

    static const char *const commands[] = {"replay", "sweep", "coverage", "mutate"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        assert_contains(last_line(SLICEFUZZ(3, commands[i], "--image", TINY_ENGINE)),
                        "2 of 16 targets ran");
        run = SLICEFUZZ(0, commands[i], "leaf-access", "--image", TINY_ENGINE, "--json");
        assert_int_equal(run_integer(run, "targets_ran"), 1);
    }
    const char *images = BUILD_DIR "/tests/machine-fixtures/engines";
    assert_contains(last_line(SLICEFUZZ(3, "matrix", images)), "2 of 16 targets ran on 4 images");
    SLICEFUZZ(0, "matrix", images, "leaf-access", "leaf-store");
}

static void one_changed_byte_cannot_drop_a_target_unnoticed(void **state) {
    (void)state;
    const char *image =
        plant_fault(DEBIAN_IMAGE, (Fault){"CM_LeafArea", "^lea rsi", 0, 3, 1}, NULL);
    const Run *run = SLICEFUZZ(3, "replay", "leaf-access", "leaf-store", "--image", image);
    assert_contains(last_line(run), "1 of 2 targets ran");
}

static void only_what_the_port_covers_is_owed(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "replay", "clip-lanes", "leaf-store", DEBIAN);
    assert_contains(last_line(run), "1 of 2 targets ran on ioq3ded");
    run = WITH_STAND_IN(0, "fuzz", BRIEFLY);
    assert_contains(last_line(run), "13 of 16 targets ran on ioq3ded");
    assert_contains(last_line(run), "standing in for 4.3.2");
    run = WITH_STAND_IN(3, "fuzz", "--port", REFERENCE, BRIEFLY);
    assert_contains(last_line(run), "incomplete: cvar-register, qvm-registry");
    const char *report = scratch_path("report.xml");
    SLICEFUZZ(3, "replay", "cvar-register", "leaf-store", DEBIAN, "--junit", report);
    SHELL(0, "grep '<error' \"$1\"", report);
}

static void an_answer_outside_the_limits_is_not_counted(void **state) {
    (void)state;
    static const char *const files[] = {"", "[areas]\nreason = a test\nlimit = accessor=area\n",
                                        "[others]\nreason = a test\nlimit = accessor=cluster\n"};
    json_int_t counts[G_N_ELEMENTS(files)];
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const Run *run =
            WITH_STAND_IN(0, "fuzz", "leaf-access", "--port", FAULTY_PORT("nan_fraction"),
                          "--accept", scratch_file("accept.ini", files[i]), BRIEFLY, "--json");
        counts[i] = run_integer(run, "recorded_answers");
    }
    assert_true(counts[1] > 0 && counts[2] > 0);
    assert_int_equal(counts[1] + counts[2], counts[0]);
}

static void a_port_that_follows_the_stand_in_is_a_finding(void **state) {
    (void)state;
    const char *port = FAULTY_PORT("nan_fraction");
    const Run *run = WITH_STAND_IN(1, "fuzz", "clip-loop", "--port", port, "--no-corpus", "--first",
                                   BRIEFLY, "--json");
    assert_string_equal(first_finding(run, "signature"), "clip-loop/result.trace/nan");
    assert_true(run_integer(run, "recorded_answers") > 50);

    // No recorded answer is needed.
    const char *path = scratch_file(
        "nan.json", "{\"target\": \"clip-loop\", \"case\": {\"move\": {\"pass\": 1023, "
                    "\"mask\": 1}, \"candidates\": [0], \"result\": {\"fraction\": \"nan\"},"
                    "\"obstacles\": [{\"entity\": {\"contents\": 1}}]}}");
    WITH_STAND_IN(1, "run", path, "--port", port);
    WITH_STAND_IN(1, "replay", path, "--port", port);
    run = WITH_STAND_IN(1, "triage", path, "--port", port, "--json");
    assert_null(strstr(first_finding(run, "command"), "--image"));
    WITH_STAND_IN(1, "sweep", "clip-loop", "--vary", "result.fraction=nan", "--vary",
                  "candidates=1", "--port", port);
    WITH_STAND_IN(0, "run", path, "--port", REFERENCE);

    // Named, the same image is the oracle.
    SLICEFUZZ(0, "run", path, "--port", port, DEBIAN);
    SLICEFUZZ(0, "replay", "clip-loop", "--port", port, DEBIAN);
    SLICEFUZZ(0, "fuzz", "clip-loop", "--port", port, DEBIAN, BRIEFLY);
}

static void answers_are_checked_where_the_stand_in_cannot_run(void **state) {
    (void)state;
    const char *port = FAULTY_PORT("creation"), *out = scratch_path("out");
    const Run *run =
        WITH_STAND_IN(1, "fuzz", "--port", port, "--first", BRIEFLY, "--out", out, "--json");
    assert_contains(first_finding(run, "signature"), "cvar-register/");
    const char *path = first_finding(run, "case");
    assert_contains(WITH_STAND_IN(1, "run", path, "--port", port)->out, "recorded 1, port 0");
    WITH_STAND_IN(1, "triage", out, "--port", port);
    WITH_STAND_IN(0, "replay", out, "--port", REFERENCE);
    WITH_STAND_IN(1, "fuzz", "cvar-register", "--port", port, BRIEFLY);
    WITH_STAND_IN(3, "fuzz", "cvar-register", "--port", REFERENCE, BRIEFLY);
    // One case without an answer brings in the image, and must not cost the others their check.
    const char *bare = scratch_file("bare.json", "{\"target\": \"leaf-access\", \"case\": {}}");
    WITH_STAND_IN(1, "replay", bare, SOURCE_DIR "/corpus/cvar-register.jsonl", "--port", port);
    bare = scratch_file("bare.json", "{\"target\": \"cvar-register\", \"case\": {}}");
    WITH_STAND_IN(3, "replay", bare, SOURCE_DIR "/corpus/leaf-store.jsonl");
}

// The reference itself has a wrong tie, in a copy of the program.
static void a_known_entry_excuses_only_its_cause(void **state) {
    (void)state;
    const char *prefix = scratch_directory();
    SHELL(0,
          "cp -R \"$2/bin\" \"$2/lib\" \"$2/share\" \"$1\"; cp \"$3\" "
          "\"$1/lib/slicefuzz/libreference.so\"",
          prefix, BUILD_DIR, FAULTY_PORT("plane_tie"));
    const char *script =
        "prefix=$1; shift; LD_LIBRARY_PATH=$prefix/lib/slicefuzz \"$prefix/bin/slicefuzz\" \"$@\"";
    static const char *const floats[] = {"exact", "finite", "all"};
    for (size_t i = 0; i < G_N_ELEMENTS(floats); i++)
        assert_contains(SHELL(1, script, prefix, "fuzz", "box-on-plane", DEBIAN, "--floats",
                              floats[i], "--no-corpus", "--first", "--time", "60", "--jobs", "1")
                            ->out,
                        "DIVERGES box-on-plane/oblique.sides");
    // The inexact float has no part in this one.
    const char *tie =
        scratch_file("tie.json", "{\"target\": \"box-leafs\", \"case\": {\"capacity\": 9,"
                                 "\"tree\": {\"nodes\": [{\"plane\": {\"type\": 3}}]},"
                                 "\"box\": {\"maxs\": [0.1, 0, 0]}}}");
    SHELL(1, script, prefix, "run", tie, DEBIAN);
}

static void a_known_difference_hides_no_wrong_answer(void **state) {
    (void)state;
    const char *path = scratch_file(
        "nan.json", "{\"target\": \"box-on-plane\", \"case\": {\"plane\": {\"distance\": \"nan\", "
                    "\"type\": 3}}, \"answer\": {\"events\": [{\"oblique\": {\"sides\": 9}}]}}");
    assert_contains(SLICEFUZZ(1, "run", path, DEBIAN)->out, "recorded-answer");
}

static void a_misspelt_export_is_refused(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(2, "replay", "--port", FAULTY_PORT("misspelt"));
    assert_contains(run->err, "exports slicefuzz_cliploop");
    assert_contains(run->err, "the nearest is slicefuzz_clip_loop");
    const char *port = scratch_path("libmangled.so");
    SHELL(0,
          "echo 'void slicefuzz_world() {} extern \"C\" int slicefuzz_port_version() {return 1;}' |"
          "clang -x c++ -shared -fPIC - -o \"$1\"",
          port);
    assert_contains(SLICEFUZZ(2, "replay", "--port", port)->err, "slicefuzz_world has a C++ name");
}

static void a_campaign_without_findings_checks_no_other_port(void **state) {
    (void)state;
    const char *out = scratch_path("out");
    SLICEFUZZ(0, "fuzz", "leaf-store", DEBIAN, BRIEFLY, "--out", out);
    assert_contains(last_line(SLICEFUZZ(0, "triage", out)), "no target ran");
    assert_contains(SLICEFUZZ(2, "triage", out, "--port", FAULTY_PORT("last_leaf"))->err,
                    "no finding to run");
}

static void a_map_that_no_case_uses_is_an_error(void **state) {
    (void)state;
    g_autoptr(Bsp) tree = bsp_builder_chain(3);
    g_autoptr(GBytes) file = bsp_builder_write(tree);
    const char *map = scratch_path("chain.bsp"), *cause = "no case would run on this --map";
    assert_true(sf_file_replace(map, g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL));
    const char *corpus = SOURCE_DIR "/corpus/world.jsonl";
    static const char *const stored[] = {"replay", "triage"};
    for (size_t i = 0; i < G_N_ELEMENTS(stored); i++)
        assert_contains(SLICEFUZZ(2, stored[i], corpus, "--map", map)->err, cause);
    assert_contains(SLICEFUZZ(2, "coverage", "world", "--map", map)->err, cause);
    assert_contains(SLICEFUZZ(2, "corpus", "minimize", corpus, "--map", map)->err, cause);
    static const char *const fresh[] = {"fuzz", "sweep", "mutate", "bench"};
    for (size_t i = 0; i < G_N_ELEMENTS(fresh); i++)
        assert_contains(SLICEFUZZ(2, fresh[i], "leaf-store", "--map", map)->err, cause);

    // A finding of another target must not name it.
    const Run *run = SLICEFUZZ(1, "fuzz", "leaf-store", "box-leafs", DEBIAN, "--map", map, "--port",
                               FAULTY_PORT("last_leaf"), "--floats", "exact", BRIEFLY, "--out",
                               scratch_path("out"), "--json");
    SHELL(1, "grep -e --map \"$1\"", first_finding(run, "case"));

    const char *images = scratch_directory();
    SHELL(0, "cp \"$1\" \"$2\"", DEBIAN_IMAGE, images);
    SLICEFUZZ(0, "matrix", images, "box-leafs", "--map", map);

    // A case that needs a map, and does not get it, has not agreed.
    g_autoptr(Bsp) opened = bsp_open(map, NULL);
    g_autofree char *text = g_strdup_printf(
        "{\"target\": \"world\", \"case\": {\"tree\": {\"map\": \"%s\"}}}", opened->sha256);
    SLICEFUZZ(3, "replay", corpus, scratch_file("on-map.json", text), DEBIAN);
}

static void entity_numbers_are_those_that_the_callee_takes(void **state) {
    (void)state;
    const char *port = FAULTY_PORT("number_check");
    assert_string_equal(SLICEFUZZ(0, "replay", "leaf-metadata", "--port", port)->err, "");
    SLICEFUZZ(0, "fuzz", "leaf-metadata", DEBIAN, "--port", port, "--time", "1");
    const char *stored = scratch_file(
        "stored.json", "{\"target\": \"leaf-metadata\", \"case\": {\"entity\": {\"number\": -1}}}");
    assert_contains(SLICEFUZZ(0, "run", stored, DEBIAN, "--port", port)->err,
                    "stored.json:1: entity.number is read modulo 1024");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_that_cannot_run_leaves_no_verdict),
        cmocka_unit_test(one_changed_byte_cannot_drop_a_target_unnoticed),
        cmocka_unit_test(only_what_the_port_covers_is_owed),
        cmocka_unit_test(an_answer_outside_the_limits_is_not_counted),
        cmocka_unit_test(a_port_that_follows_the_stand_in_is_a_finding),
        cmocka_unit_test(answers_are_checked_where_the_stand_in_cannot_run),
        cmocka_unit_test(a_known_entry_excuses_only_its_cause),
        cmocka_unit_test(a_known_difference_hides_no_wrong_answer),
        cmocka_unit_test(a_misspelt_export_is_refused),
        cmocka_unit_test(a_campaign_without_findings_checks_no_other_port),
        cmocka_unit_test(a_map_that_no_case_uses_is_an_error),
        cmocka_unit_test(entity_numbers_are_those_that_the_callee_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
