#include "harness/pack/draft.h"
#include "tests/support/program.h"

#define FIXTURE(name) BUILD_DIR "/tests/code-fixtures/" name
#define ZLIB "/usr/lib/x86_64-linux-gnu/libz.so.1"

static const char *const SAMPLES[] = {
    FIXTURE("declare-elf64-O0"),    FIXTURE("declare-elf64-O2"),    FIXTURE("declare-elf32-O0"),
    FIXTURE("declare-elf32-O2"),    FIXTURE("declare-pe32-O0.exe"), FIXTURE("declare-pe32-O2.exe"),
    FIXTURE("declare-pe64-O0.exe"), FIXTURE("declare-pe64-O2.exe"), FIXTURE("declare-macho64-O0"),
    FIXTURE("declare-macho64-O2")};

// Runs the command, and compiles the header for Windows, where the conventions mean something.
#define DECLARE(image, ...) compiled(SLICEFUZZ(0, "declare", "--image", image, __VA_ARGS__)->out)

static char *compiled(const char *output) {
    char *header = g_strdup(output);
    const char *argv[] = {C_COMPILER,
                          "--target=i686-w64-mingw32",
                          "-fsyntax-only",
                          "-xc",
                          "-trigraphs",
                          "-Wno-incompatible-library-redeclaration",
                          "-Werror",
                          "-D__SLICEFUZZ__",
                          "-I",
                          SOURCE_DIR "/include",
                          scratch_file("draft.h", header),
                          NULL};
    expect_status(0, run_command(argv));
    return header;
}

static void assert_line(const char *header, const char *line) {
    g_autofree char *whole = g_strdup_printf("\n%s\n", line);
    assert_contains(header, whole);
}

static void arguments_and_results_on_each_platform(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autofree char *header =
            DECLARE(SAMPLES[i], "add3", "eighth", "mix", "widen", "narrow", "dot", "halve",
                    "length", "passes_text", "checksum", "weigh", "choose");
        assert_contains(header, "A guess");
        assert_line(header, "SF_TARGET int add3(int a1, int a2, int a3);");
        assert_line(header, "SF_TARGET int eighth(int a1, int a2, int a3, int a4, int a5, int a6, "
                            "int a7, int a8);");
        assert_line(header, "SF_TARGET double mix(int a1, double a2, float a3);");
        bool has_wide_long = strstr(SAMPLES[i], "elf64-O") || strstr(SAMPLES[i], "macho64-O");
        assert_line(header, has_wide_long
                                ? "SF_TARGET long widen(long a1, long a2);"
                                : "SF_TARGET long long widen(long long a1, long long a2);");
        // Clang's optimized System V code relies on the caller to have widened them.
        if (!has_wide_long || g_str_has_suffix(SAMPLES[i], "O0"))
            assert_line(header, "SF_TARGET int narrow(signed char a1, unsigned short a2);");
        assert_line(header, "SF_TARGET float dot(const float a1[3], const float a2[3]);");
        assert_contains(header, "would leave that unchecked.\nSF_TARGET void halve(int *a1);\n");
        assert_line(header, "SF_TARGET int length(const char *a1 SF_TEXT(80));");
        assert_line(header, "SF_TARGET int passes_text(const char *a1 SF_TEXT(80));");
        assert_line(header, "SF_TARGET int checksum(const unsigned char *a1 SF_COUNT(a2), "
                            "int a2 SF_RANGE(0, 256));");
        assert_line(header, "typedef struct {\n    int at_0x0;\n    SF_PADDING(28);\n"
                            "    float at_0x20;\n} weigh_a1;");
        assert_line(header, "SF_TARGET void weigh(weigh_a1 *a1);");
        assert_line(header, "SF_TARGET int choose(int a1, int a2, int a3);");
    }
}

static void globals_and_callees_on_each_platform(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autofree char *header = DECLARE(SAMPLES[i], "busy");
        assert_line(header, "SF_GLOBAL extern const int limit;");
        assert_line(header, "SF_GLOBAL extern const float scale;");
        assert_line(header, "SF_GLOBAL extern int calls;");
        assert_line(header, "SF_STATE extern char last[];");
        assert_line(header, "SF_STATE extern char token[1024];");
        assert_line(header, "SF_SUPPLIED int imported_function(int a1);");
        assert_line(header, "SF_SUPPLIED SF_NORETURN void fail(int a1, const char *format, ...);");
        assert_line(header, "// SF_SUPPLIED int remember(int a1);");
        assert_line(header, "SF_TARGET int busy(int a1);");
        assert_null(strstr(header, "error_count"));
        assert_null(strstr(header, "print"));
    }
}

static void conventions_of_i386(void **state) {
    (void)state;
    const char *const windows[] = {FIXTURE("declare-pe32-O0.exe"), FIXTURE("declare-pe32-O2.exe")};
    const char *const elf[] = {FIXTURE("declare-elf32-O0"), FIXTURE("declare-elf32-O2")};
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *header = DECLARE(windows[i], "standard", "fast", "method");
        assert_line(header, "SF_TARGET SF_STDCALL int standard(int a1, int a2);");
        assert_line(header, "SF_TARGET SF_FASTCALL int fast(int a1, int a2, int a3);");
        assert_line(header, "SF_TARGET SF_THISCALL int method(const int *a1, int a2);");
        g_autofree char *other = DECLARE(elf[i], "in_registers");
        assert_line(other,
                    "SF_TARGET int in_registers(int a1 SF_IN(eax), int a2 SF_IN(edx), int a3);");
    }
}

static void names_from_the_image_stay_text(void **state) {
    (void)state;
    g_autofree char *header = DECLARE(FIXTURE("declare-elf64-O2"), "odd");
    assert_contains(header,
                    "SF_SYMBOL(\"\\052/ odd\\134data \\077\\077/\") extern const int data_");
    assert_contains(header, "SF_STATE SF_SYMBOL(\"odd.index\") extern char data_odd_index_");
    assert_contains(header, "SF_SYMBOL(\"while\") extern const int data_while_");
    assert_contains(header,
                    "// SF_SUPPLIED SF_SYMBOL(\"a\\012#error b\") int function_a__error_b_");
}

static void engine_functions_keep_their_names_results_and_c_library(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    g_autofree char *header = DECLARE(image, "Long64Swap", "_VectorAdd", "AngleVectors");
    assert_contains(header, "SF_TARGET long Long64Swap(long a1);");
    assert_contains(header, "SF_TARGET void _VectorAdd(");
    assert_null(strstr(header, "sinf"));
}

static void address_in_a_moved_or_stripped_file(void **state) {
    (void)state;
    const char *const pairs[][2] = {{FIXTURE("pe32-moved.dll"), FIXTURE("pe32-moved.dll")},
                                    {FIXTURE("elf32"), FIXTURE("elf32-stripped")}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(Image) named = sf_image_open(pairs[i][0], NULL);
        unsigned function = sf_image_symbol(named, "taken")->address - named->bias;
        unsigned variable = sf_image_symbol(named, "counter")->address - named->bias;
        g_autofree char *address = g_strdup_printf("0x%x", function);
        g_autofree char *header = DECLARE(pairs[i][1], address);
        g_autofree char *expected =
            i ? g_strdup_printf("SF_GLOBAL SF_AT(0x%x) extern const int data_%x;\n\n"
                                "SF_TARGET SF_AT(0x%x) int function_%x(int a1);",
                                variable, variable, function, function)
              : g_strdup("SF_GLOBAL extern const int counter;\n\nSF_TARGET int taken(int a1);");
        assert_line(header, expected);
    }
}

static void zlibs_checksums(void **state) {
    (void)state;
    g_autofree char *header = DECLARE(ZLIB, "adler32", "crc32");
    const char *parameters = "const unsigned char *a2 SF_COUNT(a3), int a3 SF_RANGE(0, 256));\n";
    const char *first = strstr(header, parameters);
    assert_true(first && strstr(first + 1, parameters));
    assert_contains(header, "\n// SF_SUPPLIED long adler32_z(");
}

static void pack_names_a_stripped_engines_function(void **state) {
    (void)state;
    g_autofree char *header = compiled(WITH_STAND_IN(0, "declare", "SV_LinkEntity")->out);
    assert_contains(header, "\nSF_TARGET SF_AT(0x");
    assert_contains(header, " SV_LinkEntity(SV_LinkEntity_a1 *a1);");
}

static void bad_functions_are_refused(void **state) {
    (void)state;
    const char *const cases[][2] = {{"absent", "no symbol absent"},
                                    {"limit", "limit is not in its code"},
                                    {"0x1", "0x1 is not in its code"},
                                    {"0xg", "0xg is no address"},
                                    {"imported_function", "only leads to an import"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Run *run =
            SLICEFUZZ(2, "declare", "add3", cases[i][0], "--image", FIXTURE("declare-pe32-O2.exe"));
        assert_contains(run->err, cases[i][1]);
        assert_string_equal(run->out, "");
    }
    assert_contains(SLICEFUZZ(2, "declare")->err, "FUNCTION");
    assert_contains(SLICEFUZZ(2, "declare", "f", "--image", "absent.so")->err, "absent.so");
}

static void assert_draft(char *line, const char *expected) {
    assert_string_equal(line, expected);
    g_free(line);
}

static void single_lines_for_what_a_header_lacks(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autoptr(Image) image = sf_image_open(SAMPLES[i], NULL);
        assert_draft(draft_global(image, sf_image_symbol(image, "limit")->address, false),
                     "SF_GLOBAL extern const int limit;");
        assert_draft(draft_global(image, sf_image_symbol(image, "scale")->address + 1, true),
                     "SF_GLOBAL extern float scale;");
        assert_draft(draft_global(image, sf_image_symbol(image, "token")->address + 9, true),
                     "SF_STATE extern char token[1024];");
        assert_draft(draft_supplied(image, "imported_function"),
                     "SF_SUPPLIED int imported_function(int a1);");
        assert_draft(draft_supplied(image, "halve"), "SF_SUPPLIED void halve(int *a1);");
        assert_draft(
            draft_supplied(image, "strchr"),
            "SF_SUPPLIED SF_TEXT(80) const char *strchr(const char *a1 SF_TEXT(80), int a2);");
        assert_draft(draft_supplied(image, "powf"), "SF_SUPPLIED float powf(float a1, float a2);");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_and_results_on_each_platform),
        cmocka_unit_test(globals_and_callees_on_each_platform),
        cmocka_unit_test(conventions_of_i386),
        cmocka_unit_test(names_from_the_image_stay_text),
        cmocka_unit_test(engine_functions_keep_their_names_results_and_c_library),
        cmocka_unit_test(address_in_a_moved_or_stripped_file),
        cmocka_unit_test(zlibs_checksums),
        cmocka_unit_test(pack_names_a_stripped_engines_function),
        cmocka_unit_test(bad_functions_are_refused),
        cmocka_unit_test(single_lines_for_what_a_header_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
