// Headers as people write and save them, wrong ones, and the cache.
#include "tests/support/packs.h"

#define ELF64 PACK_FIXTURE("lessons", "elf64.so")

static const Run *inspect(int status, const char *header) {
    return SLICEFUZZ(status, "inspect", "--pack", header, ELF64);
}

// The fault is on the line after two blank ones.
static void expect_refusal(const char *text, const char *cause) {
    g_autofree char *header = g_strconcat("\n\n", text, "\n", NULL);
    const Run *run = inspect(2, scratch_file("wrong.h", header));
    assert_contains(run->err, "/wrong.h:3: error: ");
    assert_contains(run->err, cause);
}

static void a_wrong_header_gets_its_file_line_and_cause(void **state) {
    (void)state;
    // clang-format off
    static const char *const rows[][2] = {
        {"SF_TARGET int f(int a)", "expected"},
        {"SF_TARGET vec_t f(int a);", "unknown type name 'vec_t'"},
        {"#include \"absent.h\"", "'absent.h' file not found"},
        {"SF_TARGET int f(int a SF_RNAGE(0, 1));", "expected"},
        {"SF_TARGET int f(int a SF_RANGE(3, 1));", "a: its SF_RANGE ends before it starts"},
        {"SF_TARGET int f(char a SF_RANGE(0, 200));", "does not fit a signed integer of 8 bits"},
        {"SF_TARGET int f(int a SF_RANGE(0, LIMIT));", "undeclared identifier 'LIMIT'"},
        {"SF_TARGET int f(int a SF_RANGE(0, 1.5));", "takes integers"},
        {"SF_TARGET int f(int a SF_RANGE(0, 1) SF_RANGE(0, 2));", "SF_RANGE is there twice"},
        {"SF_TARGET int f(int a SF_TEXT(3));", "a text is a pointer to char"},
        {"SF_TARGET int f(char a[3] SF_TEXT(3));", "do not fit in 3 bytes"},
        {"SF_TARGET int f(char *a SF_ONE_OF(1));", "SF_ONE_OF takes strings"},
        {"SF_TARGET int f(int *a SF_COUNT(size), int n);", "SF_COUNT names size"},
        {"SF_TARGET int f(int *a SF_COUNT(n), int n);", "n: it counts a, so give it an SF_RANGE"},
        {"SF_TARGET int f(int *a SF_COUNT(n), float n);", "is not an integer"},
        {"SF_TARGET int f(int a SF_COUNT(2));", "SF_COUNT is for pointers"},
        {"SF_TARGET int f(void *a);", "a case cannot make what it points at"},
        {"SF_TARGET int f(int (*a)(int));", "SF_INTO(name)"},
        {"SF_TARGET int f(int *a SF_INTO(b));", "SF_INTO names b"},
        {"SF_TARGET int f(int *a SF_OR_SAME(a));", "SF_OR_SAME names a"},
        {"SF_TARGET int f(int *a SF_OR_SAME(b), int *b SF_OUT);", "take away its SF_OUT"},
        {"SF_TARGET int f(const int *a SF_OUT);", "what is const cannot be SF_OUT"},
        {"SF_TARGET int f(long double a);", "long double"},
        {"SF_TARGET int f(const char *a SF_TEXT(3), ...);", "declare the arguments that it is to get"},
        {"SF_TARGET SF_LASTING int f(void);", "returns a pointer"},
        {"SF_TARGET int f(int a SF_GLOBAL);", "goes before a function or variable"},
        {"SF_TARGET extern int v;", "SF_TARGET is for functions"},
        {"SF_GLOBAL extern int v[];", "must have a size"},
        {"int f(int a SF_RANGE(0, 1));", "it has notes, but no SF_TARGET"},
        {"SF_SUPPLIED SF_FOR(g) int f(void);", "SF_FOR names g"},
        {"SF_SETUP void s(int a); SF_TARGET int f(void);", "set-up runs once"},
        {"SF_SEQUENCE(3) SF_STEPS(g) void f(void);", "its step g is not declared"},
        {"SF_TARGET SF_SLICE(1, 2) int f(int a);", "needs SF_IN or SF_HELD_IN"},
        {"SF_TARGET int f(int a SF_IN(zax));", "\"zax\" is no place"},
        {"SF_TARGET SF_AT(1) SF_SYMBOL(\"g\") int f(void);", "give only one of"},
        {"SF_ANSWERS_FROM(\"12345678\");", "takes a whole SHA-256"},
        {"SF_TARGET SF_BYTECODE(\"f\") int f(void);", "takes an instruction's number"},
        {"SF_TARGET SF_TRAP(2) int f(void);", "a trap can only be SF_SUPPLIED"},
        {"SF_TARGET SF_BYTECODE(12) double f(void);", "bytecode has no doubles"},
        {"SF_TARGET SF_BYTECODE(12) int f(int a SF_IN(eax));", "bytecode has no registers"},
        {"SF_TARGET SF_BYTECODE(12) SF_AT(4) int f(void);", "SF_BYTECODE says where it is"},
        {"SF_TARGET SF_BYTECODE(12) struct r { int a; } f(void);", "a record by its address"},
        {"SF_TARGET SF_BYTECODE(12) int f(void); SF_SUPPLIED int g(void);", "a pack is all bytecode"},
        {"SF_TARGET SF_BYTECODE(12) int f(void); SF_GLOBAL extern int g;", "goes by SF_AT"},
        {"SF_BYTECODE_FILE(\"e38b\");", "at least 8 digits"},
    };
    // clang-format on
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        expect_refusal(rows[i][0], rows[i][1]);
}

// `pattern` is written `count` times, with each "@" as its number and each "$" as the next.
static void expect_limit(const char *before, const char *pattern, unsigned count, const char *after,
                         const char *cause) {
    g_autoptr(GString) text = g_string_new(before);
    for (unsigned i = 0; i < count; i++)
        for (const char *at = pattern; *at; at++)
            if (*at == '@' || *at == '$')
                g_string_append_printf(text, "%u", i + (*at == '$'));
            else
                g_string_append_c(text, *at);
    expect_refusal(g_string_append(text, after)->str, cause);
}

static void a_pack_past_a_limit_is_refused(void **state) {
    (void)state;
    expect_limit("typedef int t0;", "typedef struct { t@ a; } t$;", 40, "SF_TARGET int f(t40 *a);",
                 "32");
    expect_limit("typedef int t0;", "typedef struct { t@ a, b; } t$;", 20,
                 "SF_TARGET int f(t20 *a);", "100000");
    expect_limit("", "SF_TARGET int f@(void);", 1025, "", "at most 1024 targets");
    expect_limit("SF_TARGET int f", "x", 128, "(void);", "128");
    expect_limit("SF_TARGET int f(", "int a@, ", 600, "int z);", "more than 16 KiB");
    expect_limit("SF_TARGET int f(", "int *a@, ", 60, "int z);", "more than 50 outputs");
    expect_refusal("SF_TARGET int f(int a[1 << 23]);", "more than 16 MiB");
    expect_refusal("SF_TARGET int f(int a[1 << 21]);", "more than 4 MiB");
    expect_refusal("int g(void); SF_SEQUENCE(5000) SF_STEPS(g) void f(void);", "4096");
}

static void what_is_no_header_is_named(void **state) {
    (void)state;
    assert_contains(inspect(2, ELF64)->err, "elf64.so: not a C header");
    assert_contains(inspect(2, "absent.h")->err, "absent.h");
    assert_contains(inspect(2, scratch_file("empty.h", ""))->err,
                    "empty.h: it declares no SF_TARGET");
    assert_contains(inspect(2, scratch_directory())->err, "it has no header");
}

static const char *answer_with(const char *header) {
    const Run *run = SLICEFUZZ(0, "run", case_file("takes_three", "'a': 1, 'b': 2"), "--pack",
                               header, "--image", ELF64);
    return g_intern_string(strstr(run->out, "original:"));
}

#define TAKES_THREE "SF_TARGET int takes_three(int a, int b, int c SF_RANGE(LOW, 9));"

static void a_header_may_be_saved_in_any_usual_way(void **state) {
    (void)state;
    const char *clean =
        answer_with(scratch_file("clean.h", "#define LOW \\\n 4\n" TAKES_THREE "\n"));
    assert_contains(clean, "\"value\": 7");
    const char *const texts[] = {
        "\xef\xbb\xbf#define LOW \\\r\n 4\r\n\r\n" TAKES_THREE "\r\n",
        "#pragma once\n/* caf\xe9 */\n#define LOW 4\n" TAKES_THREE " // no newline",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_string_equal(answer_with(scratch_file("my \"own\" pack.H", texts[i])), clean);
}

// Even where its size and time stay the same.
static void a_change_to_an_included_file_is_noticed(void **state) {
    (void)state;
    const char *part = scratch_file("part.h", "#define LOW 4\n");
    g_autofree char *text = g_strdup_printf("#include \"%s\"\n" TAKES_THREE, part);
    const char *header = scratch_file("mine.h", text);
    assert_contains(answer_with(header), "\"value\": 7");
    SHELL(0, "cp -p \"$1\" old; echo '#define LOW 8' > \"$1\"; touch -r old \"$1\"", part);
    assert_contains(answer_with(header), "\"value\": 11");
    SHELL(0, "for file in \"$1\"/slicefuzz/packs/*; do echo damaged > \"$file\"; done",
          g_getenv("XDG_CACHE_HOME"));
    assert_contains(answer_with(header), "\"value\": 11");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_header_gets_its_file_line_and_cause),
        cmocka_unit_test(a_pack_past_a_limit_is_refused),
        cmocka_unit_test(what_is_no_header_is_named),
        cmocka_unit_test(a_header_may_be_saved_in_any_usual_way),
        cmocka_unit_test(a_change_to_an_included_file_is_noticed),
    };
    return cmocka_run_group_tests(tests, use_scratch_cache, NULL);
}
