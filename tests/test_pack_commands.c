// Each command with --pack, and a directory as a pack.
#include "tests/support/packs.h"

#define HEADER PACK_HEADER("declarations")
#define ELF64 PACK_FIXTURE("declarations", "elf64.so")
#define PE32 PACK_FIXTURE("declarations", "pe32.exe")
#define PORT PACK_FIXTURE("declarations", "port.so")
#define FAULTY PACK_FIXTURE("declarations", "faulty.so")

static void write_in(const char *directory, const char *name, const char *text) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

static const char *new_pack(const char *more) {
    const char *directory = scratch_directory();
    g_autofree char *text = g_strconcat("#include \"" HEADER "\"\n", more, NULL);
    write_in(directory, "pack.h", text);
    return directory;
}

static void lists_and_locates_its_targets(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "targets", "--pack", HEADER);
    assert_contains(run->out, "A sequence declared at declarations.h:");
    assert_null(strstr(run->out, "leaf-metadata"));
    run = SLICEFUZZ(0, "inspect", "--pack", HEADER, PE32);
    assert_true(g_regex_match_simple("renamed +0x40[[:xdigit:]]{4} +twice", run->out, 0, 0));
}

static void finds_and_explains_a_fault_with_either_fuzzer(void **state) {
    (void)state;
    const char *const ways[][2] = {{"libfuzzer", "unicorn"}, {"afl", "native"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const char *out = scratch_directory();
        const Run *run;
        UNTIL(run->status,
              run = run_command((const char *[]){
                  PROGRAM,  "fuzz",   "swap_ends", "--pack",   HEADER,  "--image",  ELF64,
                  "--port", FAULTY,   "--engine",  ways[i][0], "--cpu", ways[i][1], "--time",
                  "0.5s",   "--jobs", "1",         "--out",    out,     NULL}));
        expect_status(1, run);
        run = SLICEFUZZ(1, "triage", out, "--pack", HEADER, "--image", ELF64, "--port", FAULTY);
        assert_contains(run->out, "DIVERGES swap_ends/v.value");
        assert_contains(run->out, "\"i\": 15}");
        assert_contains(run->out, "(swap_ends+0x");
        assert_contains(SLICEFUZZ(2, "fuzz", "--pack",
                                  scratch_file("other.h", "SF_TARGET int twice(int a);"), "--image",
                                  ELF64, "--port", FAULTY, "--time", "0.1s", "--out", out)
                            ->err,
                        out);
    }
}

static void records_answers_with_no_port(void **state) {
    (void)state;
    const char *pack_directory = new_pack("");
    const char *file = case_file("checksum", "'data': 'ab', 'size': 300");
    assert_contains(SLICEFUZZ(0, "run", file, "--pack", pack_directory, "--image", ELF64)->out,
                    "result {");
    SLICEFUZZ(0, "corpus", "add", file, "--name", "long", "--pack", pack_directory, "--image",
              ELF64);
    SLICEFUZZ(0, "replay", "--pack", pack_directory, "--image", ELF64);
    SLICEFUZZ(0, "replay", "--pack", pack_directory, "--port", PORT);
    assert_contains(SLICEFUZZ(1, "replay", "--pack", pack_directory, "--port", FAULTY)->out,
                    "checksum/result.value");
    // Its `size_t` has 32 bits, so the answer is not one for it; but its own run is.
    assert_contains(SLICEFUZZ(3, "replay", "--pack", pack_directory, "--image", PE32)->out,
                    "`long` has another size");
    SLICEFUZZ(0, "replay", "--pack", pack_directory, "--image", PE32, "--port", PORT);
}

// The faulty library, as an image, stands for a build that differs from the one that recorded.
static void a_known_finding_needs_the_recorded_answers(void **state) {
    (void)state;
    const char *directory = scratch_directory(),
               *file = case_file("tint", "'colour': '0x5eed1234', 'magic': 77");
    write_in(directory, "pack.h",
             "SF_TARGET int tint(int colour, unsigned big SF_RANGE(10, 10), int magic, double d "
             "SF_RANGE(1, 1));");
#define ON_OTHER_BUILD(status, port)                                                               \
    SLICEFUZZ(status, "run", file, "--pack", directory, "--image", FAULTY, "--port", port)
    const json_t *finding =
        json_array_get(json_object_get(SLICEFUZZ(1, "triage", file, "--json", "--pack", directory,
                                                 "--image", FAULTY, "--port", PORT)
                                           ->json,
                                       "findings"),
                       0);
    g_autofree char *entry =
        g_strdup_printf("{\"target\": \"tint\", \"case\": {}, \"known\": {\"cause\": \"It wants "
                        "78.\", \"signatures\": [\"tint/result.value\"], \"code\": [\"%s\"]}}",
                        sf_json_text_of(finding, "code"));
    SHELL(0, "mkdir \"$1/known\"; echo \"$2\" > \"$1/known/tint.json\"", directory, entry);
    ON_OTHER_BUILD(1, PORT);
    SLICEFUZZ(0, "corpus", "add", case_file("tint", ""), "--name", "plain", "--pack", directory,
              "--image", ELF64);
    assert_contains(ON_OTHER_BUILD(0, PORT)->out, "It wants 78.");
    SHELL(0, "echo 'int tint(void) { return 42; }' | clang -shared -xc - -o \"$1/wrong.so\"",
          directory);
    g_autofree char *wrong = g_build_filename(directory, "wrong.so", NULL);
    ON_OTHER_BUILD(1, wrong);
}

static void only_the_named_images_record(void **state) {
    (void)state;
    const char *pack_directory = new_pack(
        "SF_ANSWERS_FROM(\"0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef\");\n"
        "SF_TARGET SF_IMAGE(\"01234567\") int elsewhere(void);");
    SLICEFUZZ(2, "corpus", "add", case_file("tint", ""), "--name", "x", "--pack", pack_directory,
              "--image", ELF64);
    assert_contains(
        SLICEFUZZ(2, "run", case_file("elsewhere", ""), "--pack", pack_directory, "--image", ELF64)
            ->err,
        "SF_IMAGE");
}

// A function with no branch has only the case that the campaign began with.
static void a_campaign_becomes_a_corpus_with_evidence(void **state) {
    (void)state;
    const char *pack_directory = new_pack(""), *out = scratch_directory();
    g_autofree char *corpus = g_build_filename(pack_directory, "corpus", NULL);
    UNTIL(strstr(SLICEFUZZ(0, "corpus", "minimize", out, "--pack", pack_directory, "--image", ELF64,
                           "--out", corpus)
                     ->out,
                 "stream"),
          SLICEFUZZ(0, "fuzz", "renamed", "stream", "--pack", pack_directory, "--image", ELF64,
                    "--versus", PE32, "--time", "1s", "--out", out));
    assert_contains(SLICEFUZZ(1, "replay", "--pack", pack_directory, "--port", FAULTY)->out,
                    "renamed/result.value");
    assert_contains(
        SLICEFUZZ(0, "coverage", "stream", "--pack", pack_directory, "--image", ELF64)->out,
        "stream");
    assert_contains(SLICEFUZZ(0, "mutate", "copy_text", "--pack", pack_directory, "--image", ELF64,
                              "--time", "0.01s")
                        ->out,
                    "KILLED ONLY BY FUZZING");
}

static void sweeps_wide_values(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(1, "sweep", "tint", "--pack", HEADER, "--image", ELF64, "--port",
                               FAULTY, "--vary", "magic=70..80", "--vary", "colour=0x5eed1234",
                               "--vary", "d=1,1.5", "--vary", "big=10,4000000000");
    assert_true(g_regex_match_simple("tint +44 +36 +8 +0 ", run->out, 0, 0));
    assert_contains(SLICEFUZZ(2, "sweep", "tint", "--pack", HEADER, "--image", ELF64, "--port",
                              PORT, "--vary", "d=2.5")
                        ->err,
                    "its range leaves out 2.5");
}

static void groups_images_and_measures(void **state) {
    (void)state;
    const char *images = scratch_directory();
    SHELL(0, "cp \"$2\" \"$3\" \"$1\"", images, ELF64, PE32);
    SLICEFUZZ(0, "matrix", images, "add_cluster", "--pack", HEADER, "--port", PORT);
    SLICEFUZZ(1, "matrix", images, "add_cluster", "--pack", HEADER, "--port", FAULTY);
    assert_contains(SLICEFUZZ(0, "bench", "stream", "--pack", HEADER, "--image", ELF64, "--port",
                              PORT, "--time", "0.05s")
                        ->out,
                    "the baseline");
}

static void hooks_keep_rules_aim_and_find(void **state) {
    (void)state;
    const char *directory = scratch_directory();
    write_in(directory, "pack.h",
             "SF_TARGET SF_PORT_NAME(\"printer\") const char *hidden(int value);");
    write_in(directory, "least.h", "#define LEAST 2\n");
    write_in(directory, "hooks.c",
             "#include \"least.h\"\n"
             "uint64_t sf_find_hidden(const Image *image) { return sf_image_symbol(image, "
             "\"printer\")->address; }\n"
             "void sf_aim_hidden(hidden_case *c, Mutator *mutator) { c->value = 1; }\n"
             "const char *sf_constrain_hidden(hidden_case *c) {\n"
             "    return c->value < LEAST ? c->value = LEAST, \"it is too small\" : NULL; }\n");
#define WITH_HOOKS "--pack", directory, "--image", ELF64, "--port", FAULTY
    const char *out = scratch_directory();
    assert_contains(SLICEFUZZ(2, "run", case_file("hidden", "'value': 1"), WITH_HOOKS)->err,
                    "it is too small");
    SLICEFUZZ(0, "fuzz", WITH_HOOKS, "--time", "0.5s", "--out", out);
    write_in(directory, "least.h", "#define LEAST 1\n");
    SLICEFUZZ(2, "fuzz", WITH_HOOKS, "--time", "0.5s", "--out", out);
    SLICEFUZZ(1, "run", case_file("hidden", "'value': 1"), WITH_HOOKS);
    write_in(directory, "hooks.c", "\nvoid sf_aim_hiden(void) {}\n");
    assert_contains(SLICEFUZZ(2, "targets", "--pack", directory)->err, "hooks.c:2:");
}

static void hooks_may_write_a_target_by_hand(void **state) {
    (void)state;
    const char *directory = scratch_directory();
    write_in(directory, "pack.h", "");
    write_in(directory, "hooks.c",
             "typedef struct { int32_t value; } Case;\n"
             "static uint64_t function;\n"
             "static bool prepare(Original *original, GError **error) {\n"
             "    function = sf_image_symbol(original->binary->image, \"twice\")->address;\n"
             "    return sf_original_add_slice(original, function), true; }\n"
             "static void run_original(Original *original, const void *c) {\n"
             "    ORIGINAL_CALL(original, function, ((const Case *)c)->value);\n"
             "    observe_word(original->seen, EVENT_FIRST_OWN, original_result(original)); }\n"
             "static void run_port(PortSide *side, const void *c) {\n"
             "    int doubled(int value);\n"
             "    observe_word(side->seen, EVENT_FIRST_OWN, PORT_FUNCTION(side, doubled)(((const "
             "Case *)c)->value)); }\n"
             "static const EventType events[] = {{\"result\", FIELDS({\"value\"}), .is_output = "
             "true}, {0}};\n"
             "static const Target own = {\"own\", \"By hand\", FIELDS({SCALAR(Case, value, "
             "INTEGER)}), sizeof(Case), events, \"all\",\n"
             "    .prepare = prepare, .run_original = run_original, .port_function = \"doubled\", "
             ".run_port = run_port};\n"
             "const Pack slicefuzz_pack = {(const Target *[]){&own, NULL}};\n");
    const char *file = case_file("own", "'value': 21");
    SLICEFUZZ(0, "run", file, "--pack", directory, "--image", PE32, "--port", PORT);
    assert_contains(
        SLICEFUZZ(1, "run", file, "--pack", directory, "--image", ELF64, "--port", FAULTY)->out,
        "original 42, port 43");
}

// Both sides leave their stacks at a callee that does not return.
static void a_sanitized_port_gets_no_false_warning(void **state) {
    (void)state;
    const Run *run =
        SHELL(0,
              "clang -fsanitize=address -w -shared -fPIC -I\"$1/include\" "
              "\"$1/tests/fixtures/packs/declarations.c\" -o port.so\n"
              "\"$0\" run \"$2\" --pack \"$3\" --image \"$4\" --port port.so",
              SOURCE_DIR, case_file("gather", "'query': [{'result': 1}]"), HEADER, ELF64);
    assert_contains(run->out, "no entity 0");
    assert_string_equal(run->err, "");
}

static void cases_read_as_people_write_them(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"stream", "'data': ['', 7], 'size': 4, 'steps': [{'put_byte': {'byte': 2}}]",
         "\"J\\u0007\\u0007\\u0007\""},
        {"checksum", "'data': [1, 2]", "\"value\": 5"},
        {"pick", "'format': 'D', 'first': 1, 'second': 2", "\"value\": 2.0"},
        {"pick", "'format': 'LAST', 'third': 3", "\"value\": 3.0"},
        {"reverse", "'in': [], 'out': [1, 2, 3]", "[3.0, 2.0, 1.0]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_contains(SLICEFUZZ(0, "run", case_file(rows[i][0], rows[i][1]), "--pack", HEADER,
                                  "--image", PE32, "--port", PORT)
                            ->out,
                        rows[i][2]);
}

static void a_long_output_is_shown_where_it_differs(void **state) {
    (void)state;
    const char *header =
        scratch_file("long.h", "SF_TARGET void copy_text(char *to SF_COUNT(size) SF_OUT, const "
                               "char *from SF_TEXT(9), int size SF_RANGE(1, 900));");
    const Run *run = SLICEFUZZ(1, "run", case_file("copy_text", "'size': 800"), "--pack", header,
                               "--image", ELF64, "--port", FAULTY);
    assert_contains(run->out, "\\u00A5\\u0000\" (they differ from byte 799)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_locates_its_targets),
        cmocka_unit_test(finds_and_explains_a_fault_with_either_fuzzer),
        cmocka_unit_test(records_answers_with_no_port),
        cmocka_unit_test(a_known_finding_needs_the_recorded_answers),
        cmocka_unit_test(only_the_named_images_record),
        cmocka_unit_test(a_campaign_becomes_a_corpus_with_evidence),
        cmocka_unit_test(sweeps_wide_values),
        cmocka_unit_test(groups_images_and_measures),
        cmocka_unit_test(hooks_keep_rules_aim_and_find),
        cmocka_unit_test(hooks_may_write_a_target_by_hand),
        cmocka_unit_test(a_sanitized_port_gets_no_false_warning),
        cmocka_unit_test(cases_read_as_people_write_them),
        cmocka_unit_test(a_long_output_is_shown_where_it_differs),
    };
    return cmocka_run_group_tests(tests, use_scratch_cache, NULL);
}
