// No file of the user's is passed over or lost, whatever its name.
#include "slicefuzz/terminal.h"
#include "tests/support/ports.h"

#define DEBIAN "--image", DEBIAN_IMAGE
#define ACCESS(value)                                                                              \
    "{\"target\": \"leaf-access\", \"case\": {\"leaf_count\": 1}, \"answer\": {\"events\": "       \
    "[{\"result\": {\"value\": " #value "}}]}}"
#define RIGHT ACCESS(0)
#define WRONG ACCESS(1)

static const char *put(const char *directory, const char *name, const char *text) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    assert_true(sf_file_make_directory(parent, NULL) &&
                sf_file_replace(path, text, strlen(text), NULL));
    return g_intern_string(path);
}

static const char *text_of(const char *path) {
    g_autoptr(GBytes) bytes = sf_file_read(path, 1 << 24, NULL);
    assert_non_null(bytes);
    return g_intern_string(g_bytes_get_data(bytes, NULL));
}

static void every_case_under_a_directory_is_read(void **state) {
    (void)state;
    static const char *const names[] = {"caf\xe9.json", "caf\xe9/a.json",  "deep/er/a.JSON",
                                        ".hidden.json", "new\nline.jsonl", "-.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *directory = scratch_directory();
        put(directory, "right.json", RIGHT);
        put(directory, "._right.json", "macOS");
        put(directory, names[i], WRONG);
        SHELL(0, "ln -s . \"$1/loop\"", directory);
        assert_int_equal(run_integer(SLICEFUZZ(1, "replay", directory, "--json"), "cases"), 2);
    }
    const char *directory = scratch_directory();
    put(directory, "right.json", RIGHT);
    put(directory, "wrong.json.txt", WRONG);
    put(directory, ".git/wrong.json", WRONG);
    const Run *run = SLICEFUZZ(0, "replay", directory);
    assert_contains(run->err, "wrong.json.txt");
    assert_contains(run->err, ".git: not read");
}

static void an_argument_without_a_case_is_an_error(void **state) {
    (void)state;
    const char *right = scratch_file("right.json", RIGHT), *empty = scratch_directory();
    assert_contains(SLICEFUZZ(2, "replay", right, empty)->err, empty);
    assert_contains(SLICEFUZZ(2, "replay", right, "world")->err, "no case is of world");
    assert_contains(SHELL(2, "mkdir \"$1\"; \"$0\" matrix \"$1\"", scratch_path("no-images"))->err,
                    "no-images: it holds no file");
    assert_contains(SLICEFUZZ(2, "corpus", "merge", right, empty)->err, empty);
}

static void check_command(const char *command) {
    assert_contains(SHELL(1, "PATH=${0%/*}:$PATH; eval \"$1\"", command)->out, "list.last_leaf");
}

static void any_bytes_may_be_in_a_path(void **state) {
    (void)state;
    const char *directory = scratch_path("caf\xe9 \x1b[2J\t'%s\\ $(x)"),
               *merged = scratch_path("\xff");
    g_autofree char *port = g_build_filename(directory, "port\n", NULL);
    g_autofree char *out = g_build_filename(directory, "night", NULL);
    SHELL(0, "mkdir \"$1\"; cp \"$2\" \"$3\"", directory, FAULTY_PORT("last_leaf"), port);
    SLICEFUZZ(1, "fuzz", "leaf-store", DEBIAN, "--port", port, "--engine", "afl", "--first",
              "--time", "60", "--out", out);
    SLICEFUZZ(1, "replay", directory, DEBIAN, "--port", port);
    const Run *run = SLICEFUZZ(1, "triage", out, "--html", scratch_path("\xe9.html"));
    assert_null(strchr(run->out, '\x1b'));
    const char *start = strstr(run->out, "reproduce: ") + strlen("reproduce: ");
    g_autofree char *printed = g_strndup(start, strstr(start, "\n\n") - start);
    check_command(printed);
    SLICEFUZZ(0, "corpus", "merge", out, "--out", merged);
    check_command(first_finding(SLICEFUZZ(1, "triage", merged, "--json"), "command"));
}

static void quoted_text_comes_back_from_a_shell(void **state) {
    (void)state;
    Random random = {1};
    for (int round = 0; round < 100; round++) {
        char text[12] = {0};
        for (size_t i = random_below(&random, sizeof text); i--;)
            text[i] = random_one_in(&random, 2) ? "'\"\\%$`\n-"[random_below(&random, 8)]
                                                : (char)(1 + random_below(&random, 255));
        g_autofree char *quoted = sf_terminal_quote(text);
        g_autofree char *script = g_strconcat("printf %s ", quoted, NULL);
        assert_string_equal(SHELL(0, script, "")->out, text);
    }
}

static void a_report_replaces_only_its_own_kind(void **state) {
    (void)state;
    const char *one = scratch_file("one.json", RIGHT), *two = scratch_file("two.json", RIGHT);
    assert_contains(SLICEFUZZ(2, "replay", "--junit", one, two)->err, "no earlier JUnit report");
    assert_contains(SLICEFUZZ(2, "triage", one, "--html", one)->err, one);
    SLICEFUZZ(2, "coverage", "leaf-access", "--html", one);
    SLICEFUZZ(2, "matrix", BUILD_DIR "/tests/machine-fixtures/engines", "--html", one);
    assert_string_equal(text_of(one), RIGHT);

    const char *junit = scratch_path("report"), *page = scratch_file("empty", "");
    for (int round = 0; round < 2; round++) {
        SLICEFUZZ(0, "replay", one, "--junit", junit);
        SLICEFUZZ(0, "triage", one, DEBIAN, "--html", page);
    }
    SLICEFUZZ(2, "replay", one, "--junit", page);
    SLICEFUZZ(2, "coverage", "leaf-access", "--html", page);
    SLICEFUZZ(2, "triage", one, "--html", junit);
    assert_contains(text_of(junit), "</testsuites>");
    assert_contains(text_of(page), "</html>");
}

static void a_report_goes_through_links_pipes_and_devices(void **state) {
    (void)state;
    const char *right = scratch_file("right.json", RIGHT);
    SHELL(0,
          "ln -s real link; \"$0\" replay \"$1\" --junit link; \"$0\" replay \"$1\" --junit link\n"
          "test -L link; grep '</testsuites>' real\n"
          "mkfifo pipe; cat pipe >got & \"$0\" replay \"$1\" --junit pipe; wait\n"
          "test -p pipe; grep '</testsuites>' got\n"
          "ln -s /dev/null null; \"$0\" replay \"$1\" --junit null; test -c null\n"
          "echo before >log; \"$0\" replay \"$1\" --junit /dev/stdout >>log\n"
          "grep before log; grep total log; grep '</testsuites>' log",
          right);
    assert_contains(SLICEFUZZ(2, "replay", right, "--junit", "/dev/full")->err, "No space left");
}

static void a_failed_run_leaves_no_green_report(void **state) {
    (void)state;
    const char *right = scratch_file("right.json", RIGHT), *report = scratch_path("report.xml");
    static const char *const mistakes[] = {"absent.json", "--port=absent.so", "--frobnicate",
                                           "--floats=some"};
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        SLICEFUZZ(0, "replay", right, "--junit", report);
        SLICEFUZZ(2, "replay", right, mistakes[i], "--junit", report);
        assert_string_equal(text_of(report), "");
    }
}

static const char *sweep_to_finding(const char *port, const char *out) {
    const Run *run = SLICEFUZZ(1, "sweep", "leaf-metadata", "--vary", "leafs=0..3", DEBIAN,
                               "--port", port, "--out", out, "--json");
    const json_t *target = json_array_get(json_object_get(run->json, "targets"), 0);
    return g_intern_string(
        sf_json_text_of(json_array_get(json_object_get(target, "findings"), 0), "case"));
}

static void a_second_sweep_keeps_both_findings(void **state) {
    (void)state;
    const char *out = scratch_path("out");
    const char *first = sweep_to_finding(FAULTY_PORT("areas"), out), *before = text_of(first);
    const char *second = sweep_to_finding(FAULTY_PORT("three"), out);
    assert_string_equal(text_of(first), before);
    assert_contains(text_of(second), "libport_three.so");
}

static const char *twenty_cases(void) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int leaf = 0; leaf < 20; leaf++)
        g_string_append_printf(
            text, "{\"target\": \"leaf-access\", \"case\": {\"leaf_count\": 99, \"leaf\": %d}%s}\n",
            leaf, leaf % 2 ? ", \"answer\": {\"events\": [{\"result\": {}}]}" : "");
    return g_intern_string(text->str);
}

static const char *campaign_with_finding(const char *image) {
    const char *night = scratch_path("night");
    SLICEFUZZ(1, "fuzz", "leaf-store", "--image", image, "--port", FAULTY_PORT("last_leaf"),
              "--first", "--time", "60", "--out", night);
    return night;
}

static void merging_marks_what_must_be_kept(void **state) {
    (void)state;
    const char *out = scratch_path("corpus");
    g_autofree char *findings =
        g_build_filename(campaign_with_finding(DEBIAN_IMAGE), "findings", NULL);
    SLICEFUZZ(0, "corpus", "merge", findings, scratch_file("mine.json", twenty_cases()), "--out",
              out);
    SHELL(0,
          "grep '\"name\":\"leaf-store/list.last_leaf\"' \"$1/leaf-store.jsonl\"\n"
          "test $(grep -c 'name\":\"mine.json.*answer' \"$1/leaf-access.jsonl\") = 10",
          out);
}

static void minimizing_keeps_findings_and_written_cases(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const char *night = campaign_with_finding(image), *out = scratch_directory();
    const char *written = put(out, "leaf-access.jsonl", twenty_cases());
    SLICEFUZZ(0, "corpus", "minimize", night, "--out", out, "--image", image);
    const char *once = text_of(written);
    assert_int_equal(run_integer(SLICEFUZZ(0, "replay", written, "--json"), "cases"), 20);
    assert_contains(SLICEFUZZ(1, "replay", out, "--port", FAULTY_PORT("last_leaf"))->out,
                    "leaf-store.jsonl:1 leaf-store/list.last_leaf");
    SLICEFUZZ(0, "corpus", "minimize", night, scratch_file("again.json", twenty_cases()), "--out",
              out, "--image", image);
    assert_string_equal(text_of(written), once);
}

static void a_lack_of_resources_is_an_error(void **state) {
    (void)state;
#if __has_feature(address_sanitizer)
    skip(); // ASan needs more addresses than any limit allows
#endif
    const Run *run =
        SHELL(2,
              "{ echo '{\"case\": ['; yes '{},' | head -n 5000000; echo '{}]}'; } >big.json\n"
              "ulimit -v 400000; \"$0\" replay big.json",
              "");
    assert_contains(run->err, "big.json: not enough memory");
    run = SHELL(2, "exec 3>&- 4>&-; ulimit -n 5; \"$0\" sweep leaf-access --image \"$1\"",
                DEBIAN_IMAGE);
    assert_contains(run->err, "Too many open files");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_under_a_directory_is_read),
        cmocka_unit_test(an_argument_without_a_case_is_an_error),
        cmocka_unit_test(any_bytes_may_be_in_a_path),
        cmocka_unit_test(quoted_text_comes_back_from_a_shell),
        cmocka_unit_test(a_report_replaces_only_its_own_kind),
        cmocka_unit_test(a_report_goes_through_links_pipes_and_devices),
        cmocka_unit_test(a_failed_run_leaves_no_green_report),
        cmocka_unit_test(a_second_sweep_keeps_both_findings),
        cmocka_unit_test(merging_marks_what_must_be_kept),
        cmocka_unit_test(minimizing_keeps_findings_and_written_cases),
        cmocka_unit_test(a_lack_of_resources_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
