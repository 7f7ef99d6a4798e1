// `slicefuzz fuzz` finds what is planted, with either fuzzer, and says "agree" only with cause.
#include "harness/campaign/campaign.h"
#include "harness/explore/status.h"
#include "harness/explore/store.h"
#include "tests/support/program.h"

#include <fcntl.h>
#include <sys/stat.h>

#define WORKERS BUILD_DIR "/lib/slicefuzz/"
#define DEBIAN "--image", DEBIAN_IMAGE, "--floats", "finite"
// Far more than any of these faults needs; a run ends with its first finding.
#define UNTIL_FOUND "--first", "--time", "60", "--jobs", "1", "--json"
#define FUZZ(status, ...) SLICEFUZZ(status, "fuzz", __VA_ARGS__)

static const char *const engines[] = {"libfuzzer", "afl"};

static const char *signature_of(const Run *run, size_t index) {
    const json_t *finding = json_array_get(json_object_get(run->json, "findings"), index);
    assert_non_null(finding);
    return json_string_value(json_object_get(finding, "signature"));
}

static json_int_t figure(const Run *run, const char *target, const char *name) {
    const json_t *totals = json_object_get(json_object_get(run->json, "targets"), target);
    assert_true(json_is_integer(json_object_get(totals, name)));
    return json_integer_value(json_object_get(totals, name));
}

static void test_both_fuzzers_agree_on_every_target(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        // The reference without the map targets, which are slow and have a test of their own.
        const Run *run =
            FUZZ(3, "--image", DEBIAN_IMAGE, "--port", FAULTY_PORT("number_check"), "--floats",
                 "exact", "--engine", engines[i], "--time", "0.1", "--json");
        assert_int_equal(json_array_size(json_object_get(run->json, "findings")), 0);
        assert_int_equal(json_array_size(json_object_get(run->json, "doubts")), 0);
        assert_non_null(
            json_object_get(json_object_get(run->json, "not_applicable"), "clip-lanes"));
        assert_contains(run->out, DEBIAN_IMAGE);
        assert_contains(run->out, "\"crashes/run-");
        const char *name;
        json_t *totals;
        json_object_foreach (json_object_get(run->json, "targets"), name, totals) {
            json_int_t executions = figure(run, name, "executions");
            assert_true(executions > 0);
            assert_int_equal(figure(run, name, "afl_executions"), i ? executions : 0);
            assert_int_equal(figure(run, name, "afl_unstable_edges"), 0);
            assert_in_range(figure(run, name, "edges"), 1, figure(run, name, "edge_total"));
        }
        assert_true(figure(run, "leaf-metadata", "edges") > 20);
    }
}

static void catch_in_image(const char *original, const Fault *faults, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *image = plant_fault(original, faults[i], NULL);
        for (size_t j = 0; j < G_N_ELEMENTS(engines); j++) {
            const Run *run = FUZZ(1, "leaf-metadata", "--image", image, "--floats", "finite",
                                  "--engine", engines[j], "--no-corpus", UNTIL_FOUND);
            print_message("%-45s %-9s %.2f s  %s\n", faults[i].pattern, engines[j],
                          json_number_value(json_object_get(run->json, "seconds")),
                          signature_of(run, 0));
            assert_contains(signature_of(run, 0), "leaf-metadata/");
        }
    }
}

// In each list: a bound, an offset, a condition and an operand size.
static void test_faults_in_debians_image(void **state) {
    (void)state;
    const Fault faults[] = {
        {"SV_LinkEntity", "^cmp e.., 0x10$", 0, -1, 0x01},
        {"SV_LinkEntity", "^mov dword ptr \\[r..\\+0x124\\], e..$", 0, -4, 0x04},
        {"SV_LinkEntity", "^jz ", 11, 0, 0x01},
        {"SV_LinkEntity", "^cmp eax, 0xffffffff$", 3, 0, 0x03},
    };
    catch_in_image(DEBIAN_IMAGE, faults, G_N_ELEMENTS(faults));
}

static void test_faults_in_one_unrolled_lane(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const Fault faults[] = {
        {"SV_LinkEntity", "^cmp \\w+, 0x10$", 6, -1, 0x01},
        {"SV_LinkEntity", "^mov dword ptr \\[r12\\+0x12c\\], ebp$", 6, -4, 0x04},
        {"SV_LinkEntity", "^jz 0x414e38$", 0, 0, 0x01},
        {"SV_LinkEntity", "^cmp eax, 0xffffffff$", 30, 0, 0x03},
    };
    catch_in_image(image, faults, G_N_ELEMENTS(faults));
}

static void test_faults_in_a_port(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {FAULTY_PORT("capacity"), "leaf-metadata"}, {FAULTY_PORT("constant"), "leaf-metadata"},
        {FAULTY_PORT("tie"), "clip-loop"},          {FAULTY_PORT("last_leaf"), "leaf-store"},
        {FAULTY_PORT("bound"), "cvar-update"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(engines); j++) {
            const Run *run = FUZZ(1, cases[i][1], DEBIAN, "--port", cases[i][0], "--engine",
                                  engines[j], "--no-corpus", UNTIL_FOUND);
            assert_contains(signature_of(run, 0), cases[i][1]);
        }
}

// The port named exit kills its worker, whose successor has to isolate it.
static void test_a_port_that_does_not_return_is_a_finding(void **state) {
    (void)state;
    const char *const ports[] = {FAULTY_PORT("crash"), FAULTY_PORT("abort"), FAULTY_PORT("exit"),
                                 FAULTY_PORT("hang"), FAULTY_PORT("sanitized")};
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(engines); j++) {
            const Run *run = FUZZ(1, "leaf-metadata", DEBIAN, "--port", ports[i], "--engine",
                                  engines[j], "--no-corpus", UNTIL_FOUND);
            assert_contains(signature_of(run, 0), "leaf-metadata/port-");
        }
}

static void test_it_goes_on_after_a_port_has_killed_a_worker(void **state) {
    (void)state;
    const Run *run = FUZZ(1, "leaf-metadata", DEBIAN, "--port", FAULTY_PORT("exit"), "--time",
                          "0.1", "--jobs", "1", "--json");
    assert_int_equal(json_array_size(json_object_get(run->json, "findings")), 1);
    assert_int_equal(json_array_size(json_object_get(run->json, "doubts")), 0);
    assert_true(figure(run, "leaf-metadata", "executions") > 100);
}

static void test_a_shallow_fault_does_not_hide_a_deeper_one(void **state) {
    (void)state;
    const char *out = scratch_directory();
    size_t found = 0;
    for (int round = 0; round < 30 && found < 2; round++) {
        const Run *run = FUZZ(1, "leaf-metadata", DEBIAN, "--port", FAULTY_PORT("shallow"),
                              "--time", "1", "--out", out, "--json");
        found = json_array_size(json_object_get(run->json, "findings"));
    }
    assert_int_equal(found, 2);
}

static void test_the_host_cpu_counts_edges(void **state) {
    (void)state;
#if __has_feature(address_sanitizer)
    skip(); // ASan's shadow memory takes the guest's addresses
#endif
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const char *out = scratch_directory();
        const Run *run;
        UNTIL(figure(run, "leaf-metadata", "edges") > 20,
              run = FUZZ(0, "leaf-metadata", DEBIAN, "--cpu", "native", "--engine", engines[i],
                         "--time", "0.3", "--no-corpus", "--out", out, "--json"));
        assert_int_equal(figure(run, "leaf-metadata", "afl_unstable_edges"), 0);
        FUZZ(1, "leaf-metadata", DEBIAN, "--cpu", "native", "--engine", engines[i], "--port",
             FAULTY_PORT("capacity"), "--no-corpus", UNTIL_FOUND);
    }
}

static void test_inconclusive_cases_are_not_agreement(void **state) {
    (void)state;
    const Fault to_rsqrtss = {"SV_LinkEntity", "^addss xmm[0-7], xmm[0-7]$", 1, 2, 0x58 ^ 0x52};
    const Run *run =
        FUZZ(3, "leaf-metadata", "--image", plant_fault(DEBIAN_IMAGE, to_rsqrtss, NULL), "--floats",
             "finite", "--time", "0.1");
    assert_contains(run->out, "were inconclusive");
    assert_contains(run->out, "rsqrtss");
}

static void test_fuzzing_nothing_is_an_error(void **state) {
    (void)state;
    assert_contains(FUZZ(2, "clip-lanes", DEBIAN)->err, "clip-lanes does not apply");
    assert_contains(FUZZ(2, "no-such-target", DEBIAN)->err, "no-such-target");
}

static const Run *fuzz_with_path(const char *path, const char *engine_option) {
    g_autofree char *setting = g_strconcat("PATH=", path, NULL);
    return run_command((const char *[]){"env", setting, PROGRAM, "fuzz", "leaf-access", DEBIAN,
                                        "--time", "0.1", engine_option, NULL});
}

static void test_a_missing_or_broken_fuzzer_is_not_agreement(void **state) {
    (void)state;
    const char *nothing = scratch_directory();
    assert_contains(expect_status(0, fuzz_with_path(nothing, NULL))->err, "libFuzzer runs alone");
    assert_contains(expect_status(2, fuzz_with_path(nothing, "--engine=afl"))->err, "afl-fuzz");

    const char *broken = scratch_file("afl-fuzz", "#!/bin/sh\necho out of order\n");
    assert_int_equal(chmod(broken, 0755), 0);
    g_autofree char *directory = g_path_get_dirname(broken);
    const Run *run = expect_status(2, fuzz_with_path(directory, "--engine=afl"));
    assert_contains(run->err, "keeps dying");
    assert_contains(run->err, "out of order");
}

// Runs a shell command that has a worker's orders. With an image on both sides, all coverage is
// the guest's.
static char *run_versus(const char *image, const char *script, const char *directory) {
    g_autoptr(Binary) binary = sf_binary_open(DEBIAN_IMAGE, NULL),
                      versus = sf_binary_open(image, NULL);
    Status *status = status_new(target_named("leaf-metadata", NULL),
                                &(Sides){binary, versus, .floats = FLOATS_FINITE}, directory, NULL);
    fcntl(status->descriptor, F_SETFD, 0);
    g_autofree char *setting = g_strdup_printf(STATUS_VARIABLE "=%d", status->descriptor);
    const char *argv[] = {"env", setting, "sh", "-c", script, WORKERS, NULL};
    char *out;
    assert_true(g_spawn_sync(directory, (char **)argv, NULL,
                             G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &out,
                             NULL, NULL, NULL));
    status_free(status);
    return out;
}

static char *show_map(const char *packed_case) {
    g_autofree char *script = g_strdup_printf(
        "afl-showmap -q -t 60000 -o map -- \"$0afl-worker\" <'%s' && cat map", packed_case);
    return run_versus(DEBIAN_IMAGE, script, scratch_directory());
}

static const char *fill_queue(void) {
    const char *out = scratch_directory();
    const Run *run;
    UNTIL(figure(run, "leaf-metadata", "executions") > 20000,
          run = FUZZ(0, "leaf-metadata", DEBIAN, "--engine", "afl", "--time", "0.3", "--no-corpus",
                     "--out", out, "--json"));
    return out;
}

static void test_afl_sees_the_guests_branches(void **state) {
    (void)state;
    g_autofree char *queue = queue_path(fill_queue(), target_named("leaf-metadata", NULL));
    g_autoptr(GPtrArray) cases = sf_file_list(queue, NULL);
    assert_true(cases->len > 5);
    g_autofree char *first = show_map(cases->pdata[0]), *again = show_map(cases->pdata[0]);
    assert_true(strlen(first) > 100);
    assert_string_equal(first, again);
    bool differs = false;
    for (unsigned i = 1; i < cases->len && !differs; i++) {
        g_autofree char *other = show_map(cases->pdata[i]);
        differs = *other && !g_str_equal(first, other);
    }
    assert_true(differs);
}

static unsigned libfuzzer_coverage(const char *campaign, const char *corpus) {
    g_autofree char *script = g_strdup_printf(
        "\"$0libfuzzer-worker\" -runs=0 %s 2>&1 | sed -n 's/.*INITED cov: //p'", corpus);
    g_autofree char *out = run_versus(DEBIAN_IMAGE, script, campaign);
    return g_ascii_strtoull(out, NULL, 10);
}

static void test_libfuzzers_merge_keeps_the_guests_edges(void **state) {
    (void)state;
    const char *campaign = fill_queue();
    g_free(run_versus(DEBIAN_IMAGE, "mkdir few && \"$0libfuzzer-worker\" -merge=1 few */queue 2>&1",
                      campaign));
    unsigned before = libfuzzer_coverage(campaign, "leaf-metadata/queue");
    assert_true(before > 40);
    assert_int_equal(libfuzzer_coverage(campaign, "few"), before);
}

// The disk is a small tmpfs in a mount namespace of the test's own.
static void test_the_reserve_makes_room_for_a_finding(void **state) {
    (void)state;
    if (run_command((const char *[]){"unshare", "-rm", "mount", "-t", "tmpfs", "disk",
                                     scratch_directory(), NULL})
            ->status != 0)
        skip();
    const char *script =
        "unshare -rm sh -c 'mount -t tmpfs -o size=2m disk \"$PWD\" && cd \"$PWD\" &&"
        "fallocate -l 1m " STORE_RESERVE " && ! cat /dev/zero >filler &&"
        "\"$0libfuzzer-worker\" -runs=2000 -len_control=0; cat " CAMPAIGN_FINDINGS
        "/*; ls' \"$0\" 2>&1";
    const Fault fault = {"SV_LinkEntity", "^mov dword ptr \\[r..\\+0x124\\], e..$", 0, -4, 0x04};
    g_autofree char *out =
        run_versus(plant_fault(DEBIAN_IMAGE, fault, NULL), script, scratch_directory());
    assert_contains(out, "\"signature\"");
    assert_null(strstr(out, "\n" STORE_RESERVE "\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_both_fuzzers_agree_on_every_target),
        cmocka_unit_test(test_faults_in_debians_image),
        cmocka_unit_test(test_faults_in_one_unrolled_lane),
        cmocka_unit_test(test_faults_in_a_port),
        cmocka_unit_test(test_a_port_that_does_not_return_is_a_finding),
        cmocka_unit_test(test_it_goes_on_after_a_port_has_killed_a_worker),
        cmocka_unit_test(test_a_shallow_fault_does_not_hide_a_deeper_one),
        cmocka_unit_test(test_the_host_cpu_counts_edges),
        cmocka_unit_test(test_inconclusive_cases_are_not_agreement),
        cmocka_unit_test(test_fuzzing_nothing_is_an_error),
        cmocka_unit_test(test_a_missing_or_broken_fuzzer_is_not_agreement),
        cmocka_unit_test(test_afl_sees_the_guests_branches),
        cmocka_unit_test(test_libfuzzers_merge_keeps_the_guests_edges),
        cmocka_unit_test(test_the_reserve_makes_room_for_a_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
