// Bad input gets exit status 2 and its cause; files as people save them read as the clean one does.
#include "tests/support/program.h"

#define ACCESS                                                                                     \
    "{\"target\": \"leaf-access\", \"case\": {\"leaf_count\": 2, \"leaf\": 1, \"record\": "        \
    "{\"area\": 9}}}"

static void refuse(const char *text, const char *message) {
    const Run *run =
        SLICEFUZZ(2, "replay", scratch_file("bad.json", text), "--image", DEBIAN_IMAGE);
    assert_contains(run->err, message);
    assert_string_equal(run->out, "");
}

static void a_bad_case_is_named_with_its_line(void **state) {
    (void)state;
    refuse("{\"target\": \"leaf-metadata\",\n\"case\": {\"leafs\": [{},\n{\"leaf\": 1,\n\"aera\": "
           "2}]}}",
           "bad.json:4: case.leafs[1].aera: no such field; there are leaf, area, cluster");
    refuse(ACCESS "\r\n\r\n{\"target\": \"leaf-store\", \"case\": {\"calls\": [{\"leaf\": -1}]}}",
           "bad.json:3: case.calls[0].leaf: out of range: expected 0 to 131071");
    refuse("{\"target\": \"leaf-access\", \"case\": {\"leaf\": 4294967296}}",
           "case.leaf: out of range");
    refuse("{\"target\": \"leaf-access\", \"case\": {\"leaf\": 1.5}}", "expected a whole number");
    refuse("{\"target\": \"leaf-access\", \"case\": {\"leaf\": 1, \"LEAF\": 2}}", "given twice");
    refuse("{\"target\": \"leaf-access\", \"case\": {\"accessor\": \"both\"}}",
           "expected one of area, cluster");
    refuse("{\"target\": \"cvar-update\", \"case\": {\"value\": 1e60}}",
           "out of range for a 32-bit float");
    refuse("{\"target\": \"cvar-update\", \"case\": {\"cvar_count\": -1, \"handle\": 5000}}",
           "inside the engine's table");
    refuse("{\"target\": \"leaf\", \"case\": {}}", "no target is named \"leaf\"");
    refuse("{\"target\": \"leaf-access\"}", "case: missing");
    refuse("{\"format\": 2, \"target\": \"leaf-access\", \"case\": {}}", "reads format 1");
    refuse(ACCESS "\n{\"target\": \"leaf-", "bad.json:2: not JSON");
    refuse("[1, 2]", "expected an object");
    refuse("\n", "it holds no case");
    g_autofree char *deep = g_strnfill(100000, '[');
    refuse(deep, "maximum parsing depth");
}

static void text_from_a_file_stays_text(void **state) {
    (void)state;
    refuse("{\"target\": \"leaf-access\", \"case\": {\"\\u001b[2J\": 1}}", "\\x1b[2J");
    const char *named = scratch_file(
        "named.json",
        "{\"name\": \"<a & \\u0001\\\">\", \"target\": \"leaf-access\", \"case\": {}}");
    const char *report = scratch_file("report.xml", "");
    SLICEFUZZ(0, "replay", named, "--image", DEBIAN_IMAGE, "--junit", report);
    g_autofree char *xml = NULL;
    assert_true(g_file_get_contents(report, &xml, NULL, NULL));
    assert_contains(xml, "name=\"&lt;a &amp; \\x01&quot;&gt;\"/>");
    assert_contains(xml, "tests=\"1\" failures=\"0\"");
}

static void files_read_as_people_save_them(void **state) {
    (void)state;
    const char *const texts[] = {
        ACCESS,
        "\xef\xbb\xbf\r\n" ACCESS "\r\n\r\n",
        ("{\"format\": \"1\", \"CASE\": {\"Leaf\": 1.0, \"leaf_count\": \"0X2\", \"Accessor\": "
         "\"AREA\", \"record\": {\"area\": \"9\"}},\n"
         "\t\"Target\": \"Leaf-Access\"}"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_contains(
            SLICEFUZZ(0, "run", scratch_file("case.json", texts[i]), "--image", DEBIAN_IMAGE)->out,
            "original: returned\n  result {\"value\": 9}");
}

static void a_wrong_recorded_answer_diverges_with_and_without_an_image(void **state) {
    (void)state;
    const char *path =
        scratch_file("case.json", "{\"target\": \"leaf-access\", \"case\": {\"leaf_count\": 1},"
                                  "\"answer\": {\"events\": [{\"result\": {\"value\": 1}}]}}");
    assert_contains(SLICEFUZZ(1, "replay", path)->out, "result.value: recorded 1, reference 0");
    assert_contains(SLICEFUZZ(1, "replay", path, "--image", DEBIAN_IMAGE)->out,
                    "result.value: recorded 1, original 0");
}

static void a_bad_image_gets_no_verdict(void **state) {
    (void)state;
    g_autoptr(GBytes) whole = sf_file_read(DEBIAN_IMAGE, 1 << 24, NULL);
    const char *cut = scratch_file("cut", "");
    assert_true(
        sf_file_replace(cut, g_bytes_get_data(whole, NULL), g_bytes_get_size(whole) / 2, NULL));
    const char *const images[][2] = {{cut, "truncated"},
                                     {"/bin/ls", "not a Quake III engine"},
                                     {scratch_file("script", "#!/bin/sh\n"), "script"},
                                     {"/nonexistent", "No such file"},
                                     {"/", "not a regular file"}};
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++) {
        assert_contains(SLICEFUZZ(2, "inspect", images[i][0])->err, images[i][1]);
        assert_contains(SLICEFUZZ(2, "replay", "--image", images[i][0])->err, images[i][0]);
        assert_contains(SLICEFUZZ(2, "fuzz", "--image", images[i][0])->err, images[i][1]);
    }
}

static void bad_usage_is_refused(void **state) {
    (void)state;
    assert_contains(SLICEFUZZ(2, "frobnicate")->err, "no command is named");
    assert_contains(SLICEFUZZ(2, "run")->err, "usage: slicefuzz run");
    assert_contains(SLICEFUZZ(2, "fuzz", "--time", "8 hours")->err, "--time takes");
    assert_contains(SLICEFUZZ(2, "fuzz", "--floats", "some")->err, "all|finite|exact");
    assert_contains(SLICEFUZZ(2, "fuzz", "--jobs", "0")->err, "--jobs");
    assert_contains(SLICEFUZZ(2, "targets", "--junit", "x")->err, "--junit");
    assert_contains(
        SLICEFUZZ(2, "replay", SOURCE_DIR "/corpus/clip-lanes.jsonl", "--image", DEBIAN_IMAGE)->err,
        "no case could be run");
}

static void inspect_says_what_it_found_and_why_not(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "inspect", DEBIAN_IMAGE);
    assert_true(g_regex_match_simple("leaf-metadata +supported", run->out, 0, 0));
    assert_true(g_regex_match_simple("clip-lanes +not applicable: .*three lanes", run->out, 0, 0));
}

static void inspect_prints_the_sites_of_the_three_lanes(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const Run *run = SLICEFUZZ(0, "inspect", image);
    const char *const addresses[] = {"0x4155bb", "0x4155d2", "0x4155d7", "0x4155ed",
                                     "0x41561e", "0x4157a9", "0x415957", "0x41578c",
                                     "0x415930", "0x415acc", "0x415945"};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
        assert_contains(run->out, addresses[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_case_is_named_with_its_line),
        cmocka_unit_test(text_from_a_file_stays_text),
        cmocka_unit_test(files_read_as_people_save_them),
        cmocka_unit_test(a_wrong_recorded_answer_diverges_with_and_without_an_image),
        cmocka_unit_test(a_bad_image_gets_no_verdict),
        cmocka_unit_test(bad_usage_is_refused),
        cmocka_unit_test(inspect_says_what_it_found_and_why_not),
        cmocka_unit_test(inspect_prints_the_sites_of_the_three_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
