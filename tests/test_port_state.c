// A port cannot touch its inputs or the original's arithmetic, and none of its deaths is forgotten.
#include "tests/support/ports.h"

#define MISBEHAVING "--image", DEBIAN_IMAGE, "--port", FAULTY_PORT("misbehaving")
#define UNTIL_FOUND "--floats", "exact", "--first", "--time", "2m", "--jobs", "1", "--json"

static const char *const engines[] = {"libfuzzer", "afl"};

static int clear_fault(void **state) {
    (void)state;
    g_unsetenv("PORT_FAULT");
    return 0;
}

static json_t *find(const char *fault, const char *engine, const char *signature,
                    const char **path) {
    g_setenv("PORT_FAULT", fault, true);
    g_autofree char *target = g_strndup(signature, strcspn(signature, "/"));
    const Run *run = SLICEFUZZ(1, "fuzz", target, MISBEHAVING, "--engine", engine, UNTIL_FOUND,
                               "--out", scratch_path("out"));
    assert_contains(first_finding(run, "signature"), signature);
    *path = first_finding(run, "case");
    return json_load_file(*path, 0, NULL);
}

static json_int_t cases_before(const json_t *saved) {
    return json_integer_value(json_object_get(json_object_get(saved, "finding"), "cases_before"));
}

static void check_it_comes_back(const char *path) {
    assert_contains(SLICEFUZZ(1, "run", path, MISBEHAVING)->out, "it passes alone");
    SLICEFUZZ(1, "replay", path, MISBEHAVING);
    SLICEFUZZ(1, "triage", path, MISBEHAVING);
    g_unsetenv("PORT_FAULT");
    SLICEFUZZ(0, "replay", path, MISBEHAVING);
}

static void a_fault_at_the_200000th_call_is_a_finding(void **state) {
    (void)state;
    static const char *const rows[][2] = {{"late-crash", "box-on-plane/port-segmentation-fault"},
                                          {"late-exit", "box-on-plane/port-it-called-exit"},
                                          {"late-hang", "box-on-plane/port-hang"},
                                          {"late-wrong", "box-on-plane/"}};
    // A sanitized port is always in a process apart, and each row takes half a minute.
    size_t count = __has_feature(address_sanitizer) ? 1 : G_N_ELEMENTS(rows);
    for (size_t i = 0; i < count * G_N_ELEMENTS(engines); i++) {
        const char *path;
        g_autoptr(json_t) saved = find(rows[i / 2][0], engines[i % 2], rows[i / 2][1], &path);
        assert_int_equal(cases_before(saved), 199999);
        assert_int_equal(json_array_size(json_object_get(saved, "earlier")), 1);
        if (i % 2)
            check_it_comes_back(path);
    }
}

// A case of leaf-store makes any number of calls.
static void a_death_after_so_much_work_comes_back(void **state) {
    (void)state;
    const char *path;
    g_autoptr(json_t) saved =
        find("late-crash", "libfuzzer", "leaf-store/port-segmentation-fault", &path);
    assert_true(cases_before(saved) > 500);
    check_it_comes_back(path);
}

static void a_death_keeps_only_the_earlier_case_that_it_needs(void **state) {
    (void)state;
    const char *path;
    g_autoptr(json_t) saved =
        find("two-cases", "libfuzzer", "box-on-plane/port-segmentation-fault", &path);
    int times, type;
    assert_int_equal(json_unpack(saved, "{s[{si s{s{si}}}!]}", "earlier", "times", &times, "case",
                                 "plane", "type", &type),
                     0);
    assert_int_equal(times, 1);
    assert_int_equal(type, 1);
    const char *corpus = scratch_path("corpus");
    SLICEFUZZ(0, "corpus", "merge", path, "--out", corpus);
    SLICEFUZZ(1, "replay", corpus, MISBEHAVING);
    assert_contains(SLICEFUZZ(1, "replay", "box-on-plane", MISBEHAVING)->out, "it passes alone");
    check_it_comes_back(path);
}

static void a_death_that_never_comes_again_is_a_finding_too(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        g_setenv("PORT_FUSE", scratch_file("fuse", ""), true);
        const char *path;
        g_autoptr(json_t) saved =
            find("once", engines[i], "box-on-plane/port-segmentation-fault", &path);
        assert_int_equal(cases_before(saved), 199999);
        assert_contains(sf_json_text_of(json_object_get(saved, "finding"), "summary"),
                        "did not come again");
    }
}

static void a_sweep_forgets_no_death(void **state) {
    (void)state;
    static const char *const faults[] = {"late-crash", "late-exit"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_setenv("PORT_FAULT", faults[i], true);
        const Run *run =
            SLICEFUZZ(1, "sweep", "leaf-store", "--vary", "calls=100", "--vary", "calls.cluster=7",
                      "--vary", "list.count=0..99", "--jobs", "1", MISBEHAVING);
        assert_contains(run->out, "after 1999 earlier cases");
    }
}

static void a_port_keeps_its_float_control_to_itself(void **state) {
    (void)state;
    // The plane is the least denormal away from the box.
    const char *denormal = scratch_file(
        "denormal.json",
        "{\"target\": \"box-on-plane\", \"case\": {\"plane\": {\"distance\": 1e-45}}}");
    static const char *const faults[] = {"flush", "flush-on-load", "x87"};
    static const char *const cpus[] = {"unicorn", "native"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults) * G_N_ELEMENTS(cpus); i++) {
        g_setenv("PORT_FAULT", faults[i / 2], true);
        const Run *run = SLICEFUZZ(1, "run", denormal, MISBEHAVING, "--cpu", cpus[i % 2]);
        assert_contains(run->out, "original: returned\n  axial {\"sides\": 2}");
        assert_contains(run->out, "float_control {");
        // There the port shares the original's process.
        run = SLICEFUZZ(1, "sweep", "box-on-plane", "--vary", "plane.distance=1e-45", "--vary",
                        "plane.type=0", "--vary", "plane.sign_bits=0", MISBEHAVING, "--cpu",
                        cpus[i % 2]);
        assert_contains(run->out, "DIVERGES box-on-plane/float_control");
        assert_true(!strstr(run->out, "DIVERGES box-on-plane/axial.sides") == (i / 2 == 2));
    }
}

static void float_control_is_one_finding_for_all_targets(void **state) {
    (void)state;
    g_setenv("PORT_FAULT", "flush-on-load", true);
    const Run *run =
        SLICEFUZZ(1, "fuzz", "leaf-access", "leaf-store", MISBEHAVING, "--time", "0.1", "--json");
    assert_int_equal(json_array_size(json_object_get(run->json, "findings")), 1);
    assert_string_equal(first_finding(run, "signature"), "leaf-access/float_control");
}

static void every_input_is_read_only(void **state) {
    (void)state;
    enum { MOST_INPUTS = 6 };
    const char *cases = scratch_file(
        "cases.jsonl",
#define CASE(target, members)                                                                      \
    "{\"target\": \"" target "\", \"case\": {" members "}, \"answer\": {\"events\": []}}\n"
        CASE("leaf-metadata", "") CASE("leaf-access", "") CASE("leaf-store", "\"calls\": [{}]")
            CASE("clip-loop", "") CASE("clip-lanes", "") CASE("box-on-plane", "")
                CASE("box-leafs", "") CASE("world", "\"steps\": [{}]") CASE("cvar-update", "")
                    CASE("cvar-register", "\"steps\": [{}]") CASE("qvm-registry", ""));
    for (char place[] = "0"; *place < '0' + MOST_INPUTS; ++*place) {
        g_setenv("PORT_FAULT", place, true);
        const Run *run =
            SLICEFUZZ(1, "replay", cases, "--port", FAULTY_PORT("scribbles"), "--json");
        const json_t *groups = json_object_get(run->json, "groups");
        assert_int_equal(json_array_size(groups), run_integer(run, "targets_asked"));
        for (size_t i = 0; i < json_array_size(groups); i++)
            assert_contains(sf_json_text_of(json_array_get(groups, i), "signature"),
                            "/port-segmentation-fault");
    }
}

static void copying_over_the_port_is_no_crash(void **state) {
    (void)state;
    const char *out = scratch_path("out");
    const char *script =
        "cp \"$1\" port.so\n"
        "\"$0\" fuzz leaf-store --image \"$3\" --port port.so --time 2 --out \"$4\" &\n"
        "until grep -qs '\"executions\": [1-9]' \"$4/campaign.json\"; do sleep 0.05; done\n"
        "cp \"$2\" port.so\n"
        "wait $!";
    const Run *run =
        SHELL(0, script, FAULTY_PORT("tie"), FAULTY_PORT("scribbles"), DEBIAN_IMAGE, out);
    assert_contains(last_line(run), "No divergence");
    assert_contains(SLICEFUZZ(0, "triage", out)->out, "0 new");
}

static void a_destructor_cannot_change_the_status(void **state) {
    (void)state;
    g_setenv("PORT_FAULT", "wrong-then-exit", true);
    SLICEFUZZ(1, "replay", "box-on-plane", MISBEHAVING);
    SLICEFUZZ(1, "fuzz", "box-on-plane", MISBEHAVING, UNTIL_FOUND, "--out", scratch_path("out"));
    g_setenv("PORT_FAULT", "crash-at-end", true);
    SLICEFUZZ(0, "replay", "leaf-store", MISBEHAVING);
}

static void a_constructor_cannot_move_the_users_paths(void **state) {
    (void)state;
    g_setenv("PORT_FAULT", "chdir-on-load", true);
    SHELL(0,
          "mkdir \"$3\" && cd \"$3\" && \"$0\" fuzz leaf-store --image \"$1\" --port \"$2\" "
          "--time 0.1 --out night && test -f night/campaign.json",
          DEBIAN_IMAGE, FAULTY_PORT("misbehaving"), scratch_path("start"));
}

static void a_crash_in_another_thread_is_a_death(void **state) {
    (void)state;
    const char *path;
    json_decref(find("thread", "libfuzzer", "box-on-plane/port-segmentation-fault", &path));
    assert_contains(SLICEFUZZ(1, "run", path, MISBEHAVING)->out, "Segmentation fault");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_fault_at_the_200000th_call_is_a_finding, clear_fault),
        cmocka_unit_test_teardown(a_death_after_so_much_work_comes_back, clear_fault),
        cmocka_unit_test_teardown(a_death_keeps_only_the_earlier_case_that_it_needs, clear_fault),
        cmocka_unit_test_teardown(a_death_that_never_comes_again_is_a_finding_too, clear_fault),
        cmocka_unit_test_teardown(a_sweep_forgets_no_death, clear_fault),
        cmocka_unit_test_teardown(a_port_keeps_its_float_control_to_itself, clear_fault),
        cmocka_unit_test_teardown(float_control_is_one_finding_for_all_targets, clear_fault),
        cmocka_unit_test_teardown(every_input_is_read_only, clear_fault),
        cmocka_unit_test_teardown(copying_over_the_port_is_no_crash, clear_fault),
        cmocka_unit_test_teardown(a_destructor_cannot_change_the_status, clear_fault),
        cmocka_unit_test_teardown(a_constructor_cannot_move_the_users_paths, clear_fault),
        cmocka_unit_test_teardown(a_crash_in_another_thread_is_a_death, clear_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
