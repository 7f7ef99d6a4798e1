// What the first release stored, and ports built for it, still open and run.
#include "tests/support/ports.h"

#define RELEASE SOURCE_DIR "/tests/fixtures/release-1"
#define DEBIAN "--image", DEBIAN_IMAGE

static const char *build_old_port(void) {
    const char *port = scratch_path("libold.so");
    SHELL(0, "clang -shared -fPIC -I\"$1\" \"$1/port.c\" -o \"$2\"", RELEASE, port);
    return port;
}

static void its_corpus_keeps_its_answers(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "replay", RELEASE "/corpus", "--json");
    assert_int_equal(run_integer(run, "agree"), 26);
    assert_int_equal(run_integer(run, "targets_ran"), 11);
    SLICEFUZZ(0, "replay", RELEASE "/corpus", "leaf-metadata", DEBIAN);
    SLICEFUZZ(0, "coverage", "cvar-update", "--corpus", RELEASE "/corpus", DEBIAN);
}

static void its_queues_hold_the_same_cases(void **state) {
    (void)state;
    // With the campaign one level down, `merge` takes its cases and not the campaign itself.
    SHELL(0,
          "mkdir above; cp -R \"$1/campaign\" above; rm -r above/campaign/findings\n"
          "\"$0\" corpus merge above --out packed; \"$0\" corpus merge \"$1/queue.jsonl\" --out "
          "json\n"
          "diff -r packed json; test $(cat packed/* | wc -l) = 22",
          RELEASE);
}

static void its_finding_shows_and_runs(void **state) {
    (void)state;
    const Run *run =
        SLICEFUZZ(1, "triage", RELEASE "/campaign", "--html", scratch_path("page.html"));
    assert_contains(run->out, "DIVERGES leaf-store/list.last_leaf");
    SLICEFUZZ(1, "replay", RELEASE "/campaign", DEBIAN, "--port", build_old_port());
    SLICEFUZZ(0, "replay", RELEASE "/campaign", "leaf-store", "box-leafs", DEBIAN);
    // Its queues are of more targets than Debian's build has.
    assert_int_equal(
        run_integer(SLICEFUZZ(3, "replay", RELEASE "/campaign", DEBIAN, "--json"), "cases"), 24);
}

// A campaign is tied to its sides' hashes, so it gets those of the files at hand.
static void its_campaign_goes_on_and_merges(void **state) {
    (void)state;
    const char *night = scratch_path("night"), *port = build_old_port();
    SHELL(0,
          "cp -R \"$1/campaign\" \"$2\"; state=$2/campaign.json; shift 2\n"
          "for old in $(grep -o '[0-9a-f]\\{64\\}' \"$state\"); do\n"
          "    sed -i s/$old/$(sha256sum <\"$1\" | cut -c-64)/ \"$state\"; shift\n"
          "done",
          RELEASE, night, DEBIAN_IMAGE, port);
    g_autoptr(json_t) old = json_load_file(RELEASE "/campaign/campaign.json", 0, NULL);
    const Run *run =
        SLICEFUZZ(1, "fuzz", DEBIAN, "--port", port, "--time", "0.1", "--out", night, "--json");
    assert_contains(run->err, "Going on in");
    const json_t *before = json_object_get(old, "targets"),
                 *after = json_object_get(run->json, "targets");
    assert_true(json_equal(json_object_get(before, "world"), json_object_get(after, "world")));
    assert_false(
        json_equal(json_object_get(before, "leaf-store"), json_object_get(after, "leaf-store")));
    assert_int_equal(json_array_size(json_object_get(run->json, "findings")), 2);

    const char *merged = scratch_path("merged");
    SLICEFUZZ(0, "corpus", "merge", RELEASE "/campaign", "--out", merged);
    assert_contains(first_finding(SLICEFUZZ(1, "triage", merged, "--json"), "command"), merged);
}

static void its_findings_are_fixed_by_a_rebuilt_port(void **state) {
    (void)state;
    const char *night = scratch_path("night");
    SHELL(0,
          "cp -R \"$1/campaign\" \"$2\"; state=$2/campaign.json\n"
          "old=$(grep -m1 -o '[0-9a-f]\\{64\\}' \"$state\")\n"
          "sed -i s/$old/$(sha256sum <\"$3\" | cut -c-64)/ \"$state\"",
          RELEASE, night, DEBIAN_IMAGE);
    const Run *run = SLICEFUZZ(0, "fuzz", "leaf-access", DEBIAN, "--port", FAULTY_PORT("tie"),
                               "--time", "0.1", "--out", night);
    assert_contains(run->out, "fixed        leaf-store/list.last_leaf");
    assert_contains(run->out, "fixed        box-leafs/query.last_leaf");
    assert_contains(run->out, "cases of other builds of the port");
    assert_contains(SLICEFUZZ(1, "replay", night, DEBIAN, "--port", build_old_port())->out,
                    CAMPAIGN_REGRESSION_CASES "/leaf-store.list.last_leaf.");
}

// The old header's guard keeps today's out, so every record has its old layout.
static void its_port_interface_holds_for_every_target(void **state) {
    (void)state;
    const char *port = scratch_path("libold.so");
    SHELL(0,
          "cd \"$2\"; clang -shared -fPIC -include \"$1/slicefuzz_port.h\" version.c leaf_*.c "
          "clip_l*.c box_leafs.c box_on_plane.c world.c world_link.c cvar_*.c -lm -o \"$3\"",
          RELEASE, SOURCE_DIR "/reference", port);
    const Run *run = SLICEFUZZ(0, "replay", "--port", port, "--json");
    assert_int_equal(run_integer(run, "targets_ran"), 11);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_corpus_keeps_its_answers),
        cmocka_unit_test(its_queues_hold_the_same_cases),
        cmocka_unit_test(its_finding_shows_and_runs),
        cmocka_unit_test(its_campaign_goes_on_and_merges),
        cmocka_unit_test(its_findings_are_fixed_by_a_rebuilt_port),
        cmocka_unit_test(its_port_interface_holds_for_every_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
