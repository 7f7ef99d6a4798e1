// A finding is the sides' own: not the filler's, and not lost where Unicorn cannot follow.
#include "harness/corpus/corpus.h"
#include "harness/run/pair.h"
#include "harness/schema/scale.h"
#include "tests/support/ports.h"

#define ONE_OBSTACLE                                                                               \
    "{\"target\": \"clip-loop\", \"case\": {\"move\": {\"pass\": 1023, \"mask\": 1}, "             \
    "\"candidates\": [0]}}"

// This fork takes an entity's contents from a member that the target does not fill.
static const char *fork_with_new_member(void) {
    return plant_fault(DEBIAN_IMAGE, (Fault){"SV_ClipMoveToEntities", "\\+0x1cc\\]", 0, -4, 0x60},
                       NULL);
}

static void a_member_that_is_not_filled_is_inconclusive(void **state) {
    (void)state;
    const char *fork = fork_with_new_member(), *path = scratch_file("case.json", ONE_OBSTACLE);
    const char *place = "filler: entities+0x1ac, which it reads at 0x";
    assert_contains(SLICEFUZZ(3, "run", path, "--image", fork)->out, place);
    assert_contains(SLICEFUZZ(3, "run", path, "--image", fork, "--cpu", "native")->out, place);
    assert_contains(SLICEFUZZ(3, "run", path, "--image", DEBIAN_IMAGE, "--versus", fork)->out,
                    place);
    assert_contains(SLICEFUZZ(3, "triage", path, "--image", fork)->err, place);
    assert_contains(
        SLICEFUZZ(3, "sweep", "clip-loop", "--vary", "candidates=1", "--image", fork)->out, place);
    const Run *run = SLICEFUZZ(3, "fuzz", "clip-loop", "--image", fork, "--floats", "finite",
                               "--time", "0.5", "--json");
    assert_contains(run->out, "filler: entities+0x");
    assert_int_equal(json_array_size(json_object_get(run->json, "findings")), 0);
}

static void a_global_that_is_not_filled_is_inconclusive(void **state) {
    (void)state;
    // The leafs' pointer comes from the word after it, which is null.
    const char *fork = plant_fault(
        DEBIAN_IMAGE, (Fault){"CM_StoreLeafs", "^mov r.., qword ptr \\[0x", 0, -4, 0x10}, NULL);
    const char *path =
        scratch_file("case.json", "{\"target\": \"leaf-store\", \"case\": {\"calls\": [{}]}}");
    const Run *run = SLICEFUZZ(3, "run", path, "--image", fork);
    assert_contains(run->out, "original: fault");
    assert_contains(run->out, "filler: cm+0x");
}

static void filler_hides_no_fault_in_other_cases(void **state) {
    (void)state;
    const Run *run =
        SLICEFUZZ(1, "fuzz", "clip-loop", "--image", fork_with_new_member(), "--port",
                  FAULTY_PORT("capacity_of_query"), "--first", "--time", "60", "--json");
    assert_string_equal(first_finding(run, "signature"), "clip-loop/area_entities.capacity");
}

// Otherwise a port's fault there would be no finding.
static void check_recorded_cases(const char *image) {
    g_auto(Sides) sides;
    assert_true(sides_open(&(SidesChoice){.image = (char *)image}, true, false, &sides, NULL));
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autoptr(Pair) pair = pair_open(*target, &sides, NULL);
        g_autoptr(GPtrArray) documents = documents_read_recorded(*target, NULL);
        for (unsigned i = 0; pair && i < documents->len; i++) {
            const Document *document = documents->pdata[i];
            // Tracing a map's load is slow, so those get a sample of their lighter cases.
            if (((*target)->effort || corpus_is_for_values(document)) && i % 8)
                continue;
            pair_compare_document(pair, document);
            const char *reason = pair->left->outcome > OUTCOME_ERROR ||
                                         pair->original->spent > 20000 ||
                                         case_is_large(*target, pair->input)
                                     ? NULL
                                     : pair_check_filler(pair);
            if (reason)
                fail_msg("%s: %s: %s", image, document->place, reason);
        }
    }
}

static void no_recorded_case_depends_on_filler_in_debians_build(void **state) {
    (void)state;
    check_recorded_cases(DEBIAN_IMAGE);
}

static void nor_in_the_official_builds(void **state) {
    (void)state;
    static const char *const names[] = {"Quake3-UrT-Ded.x86_64", "Quake3-UrT-Ded.i386",
                                        "Quake3-UrT.exe"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *image = official_image(names[i]);
        check_recorded_cases(image);
    }
}

static void a_target_that_only_the_host_cpu_runs_has_findings(void **state) {
    (void)state;
    const Fault to_rsqrtss = {"CM_BoxLeafnums", "^movss xmm[0-7], dword", 0, 2, 0x10 ^ 0x52};
    const char *image = plant_fault(DEBIAN_IMAGE, to_rsqrtss, NULL);
    assert_contains(SLICEFUZZ(2, "fuzz", "box-leafs", "--image", image)->err, "does not apply");
    SLICEFUZZ(1, "replay", "box-leafs", "--image", image, "--cpu", "native");
    const Run *run = SLICEFUZZ(1, "fuzz", "box-leafs", "--image", image, "--cpu", "native",
                               "--first", "--time", "60", "--json");
    assert_contains(first_finding(run, "signature"), "box-leafs/query.");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_that_is_not_filled_is_inconclusive),
        cmocka_unit_test(a_global_that_is_not_filled_is_inconclusive),
        cmocka_unit_test(filler_hides_no_fault_in_other_cases),
        cmocka_unit_test(no_recorded_case_depends_on_filler_in_debians_build),
        cmocka_unit_test(nor_in_the_official_builds),
        cmocka_unit_test(a_target_that_only_the_host_cpu_runs_has_findings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
