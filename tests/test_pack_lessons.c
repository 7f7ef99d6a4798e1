// An original that leaves its declaration is neither a divergence nor agreement. The message names
// the symbol and the instruction, and the line that it prints is enough.
#include "tests/support/packs.h"

#define ELF64 PACK_FIXTURE("lessons", "elf64.so")
#define PORT PACK_FIXTURE("lessons", "port.so")

typedef struct {
    const char *header, *target, *fields, *said[3];
} Lesson;

static const Run *run_lesson(int status, const Lesson *lesson, const char *image, const char *cpu) {
    const Run *run = SLICEFUZZ(status, "run", case_file(lesson->target, lesson->fields), "--pack",
                               scratch_file("mine.h", lesson->header), "--image", image, "--port",
                               PORT, "--cpu", cpu);
    for (size_t i = 0; i < G_N_ELEMENTS(lesson->said) && lesson->said[i]; i++)
        assert_contains(run->out, lesson->said[i]);
    return run;
}

// clang-format off
static const Lesson on_memory[] = {
    {"SF_TARGET int reads_second(const int *a);", "reads_second", "",
     {"reads past the end of a, at byte 4 of its 4", "(reads_second", "const int *a SF_COUNT(2)"}},
    {"SF_TARGET int reads_before(const char *text SF_TEXT(4));", "reads_before", "", {"reads before the start of text"}},
    {"SF_TARGET int reads_text(const char *text);", "reads_text", "'text': 65", {"mine.h:1, declare: const char *text SF_TEXT(80)"}},
    {"SF_TARGET void writes_before(int *a);", "writes_before", "", {"writes before the start of a, at byte -160"}},
    {"SF_TARGET void writes_past(char *a SF_COUNT(size), int size SF_RANGE(0, 9));", "writes_past", "'a': 'abc'",
     {"writes past the end of a, at byte 3 of its 3"}},
    {"SF_TARGET void reads_output(int *a SF_OUT);", "reads_output", "", {"the case does not set", "SF_OUT"}},
    {"SF_TARGET int reads_second(const int *a SF_NULL);", "reads_second", "", {"through a null pointer"}},
    {"typedef struct { int a; SF_PADDING(4); } T;\nSF_TARGET int reads_second(const T *a);", "reads_second", "",
     {"byte 0x4 of a", "declare the member"}},
    {"SF_GLOBAL extern const int table[4];\nSF_TARGET int reads_table(int i);", "reads_table", "'i': 4",
     {"undeclared global after_table", "unless it runs off table"}},
    {"SF_GLOBAL extern const int limit;\nSF_TARGET int reads_rarely(int a);", "reads_rarely", "'a': '0x5eed1234'",
     {"reads the undeclared global neighbour"}},
};

static const Lesson on_calls[] = {
    {"SF_TARGET int takes_three(int a, int b);", "takes_three", "", {"its answer depends on", "parameter"}},
    {"SF_TARGET SF_BUDGET(100) int spins(unsigned count);", "spins", "'count': 500", {"after 100 blocks", "SF_BUDGET(1600)"}},
    {"SF_SUPPLIED int helper(int a);\nSF_TARGET SF_PORT_NAME(\"calls_helper\") int inlines(int a);", "inlines", "",
     {"fewer calls of helper", "inlined"}},
};
// clang-format on

static void says_where_it_leaves_its_objects(void **state) {
    (void)state;
    FOR_EACH_PLATFORM(image, "lessons")
    for (size_t i = 0; i < G_N_ELEMENTS(on_memory); i++)
        run_lesson(3, &on_memory[i], image, "unicorn");
}

static void says_so_on_the_host_cpu_too(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(on_memory); i++)
        run_lesson(3, &on_memory[i], ELF64, "native");
}

static void says_what_a_call_lacks(void **state) {
    (void)state;
    FOR_EACH_PLATFORM(image, "lessons")
    for (size_t i = 0; i < G_N_ELEMENTS(on_calls); i++)
        run_lesson(3, &on_calls[i], image, "unicorn");
    run_lesson(3, &(Lesson){"SF_TARGET int pops(int a);", "pops", "", {"SF_STDCALL"}},
               PACK_FIXTURE("lessons", "pe32.exe"), "unicorn");
    run_lesson(3,
               &(Lesson){"SF_TARGET int overruns_heap(int i);",
                         "overruns_heap",
                         "'i': 8",
                         {"outside the blocks"}},
               ELF64, "unicorn");
}

// Its answer would be that of the host's C library, where the port's may give another.
static void a_copy_that_overlaps_proves_nothing(void **state) {
    (void)state;
    run_lesson(3,
               &(Lesson){"SF_TARGET void drops_first(char *text SF_TEXT(9));",
                         "drops_first",
                         "'text': 'abc'",
                         {"buffers that overlap"}},
               ELF64, "unicorn");
}

static void follow_advice(Lesson lesson, const char *image) {
    const char *advice = strstr(run_lesson(3, &lesson, image, "unicorn")->out, "add: ");
    assert_non_null(advice);
    g_autofree char *header =
        g_strdup_printf("%s\n%.*s", lesson.header, (int)strcspn(advice + 5, ";") + 1, advice + 5);
    run_lesson(0, &(Lesson){header, lesson.target, lesson.fields, {"agree"}}, image, "unicorn");
}

static void the_line_to_add_is_enough(void **state) {
    (void)state;
    FOR_EACH_PLATFORM(image, "lessons") {
        follow_advice((Lesson){"SF_TARGET int reads_global(int a);",
                               "reads_global",
                               "",
                               {"reads the undeclared global limit", "(reads_global"}},
                      image);
        follow_advice((Lesson){"SF_TARGET int writes_global(int a);",
                               "writes_global",
                               "",
                               {"writes the undeclared global calls"}},
                      image);
    }
    follow_advice((Lesson){"SF_TARGET int tosses(void);", "tosses", "", {"the import toss_coin"}},
                  ELF64);
    follow_advice((Lesson){"SF_TARGET int tosses(void);", "tosses", "", {"the import toss_coin"}},
                  PACK_FIXTURE("lessons", "elf32.so"));
}

// Both sides do the same here, and that must not count as agreement.
static void a_write_through_const_is_a_finding(void **state) {
    (void)state;
    FOR_EACH_PLATFORM(image, "lessons")
    run_lesson(1,
               &(Lesson){"SF_TARGET void writes_input(const int *a);",
                         "writes_input",
                         "",
                         {"writes to a, which is const"}},
               image, "unicorn");
    run_lesson(
        1,
        &(Lesson){"SF_TARGET SF_PORT_NAME(\"writes_input\") void reads_second(const int a[2]);",
                  "reads_second",
                  "",
                  {"port fault", "writes to a, which is const"}},
        ELF64, "unicorn");
}

static void two_crashes_are_not_agreement(void **state) {
    (void)state;
    run_lesson(3, &(Lesson){"SF_TARGET int divides(int a, int b);", "divides", "", {"fault"}},
               ELF64, "unicorn");
}

// The undeclared global shares a page with a declared one, and the port has the same value in it.
static void fuzzing_finds_a_rare_undeclared_read(void **state) {
    (void)state;
    const char *header = scratch_file("mine.h", on_memory[G_N_ELEMENTS(on_memory) - 1].header);
    const char *const cpus[] = {"unicorn", "native"};
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
        const char *out = scratch_directory();
        const Run *run;
        UNTIL(run->status,
              run = run_command((const char *[]){PROGRAM, "fuzz", "--pack", header, "--image",
                                                 ELF64, "--port", PORT, "--cpu", cpus[i], "--time",
                                                 "1s", "--jobs", "1", "--out", out, NULL}));
        expect_status(3, run);
        assert_contains(run->out, "add: SF_GLOBAL extern const int neighbour;");
        assert_contains(run->out, "case: {");
    }
}

static void a_stripped_port_may_hide_a_global(void **state) {
    (void)state;
    const char *header =
        scratch_file("mine.h", "SF_GLOBAL extern int calls;\nSF_TARGET int writes_global(int a);");
    const char *source = scratch_file(
        "port.c", "static volatile int calls; int writes_global(int a) { calls = 1; return a; }");
    static const char script[] = "clang -shared -fPIC $1 \"$2\" -o port.so; exec \"$0\" run \"$3\" "
                                 "--pack \"$4\" --image \"$5\" --port port.so";
    SHELL(0, script, "-g", source, case_file("writes_global", ""), header, ELF64);
    assert_contains(
        SHELL(2, script, "-s", source, case_file("writes_global", ""), header, ELF64)->err,
        "it is stripped, and does not name calls");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(says_where_it_leaves_its_objects),
        cmocka_unit_test(says_so_on_the_host_cpu_too),
        cmocka_unit_test(says_what_a_call_lacks),
        cmocka_unit_test(a_copy_that_overlaps_proves_nothing),
        cmocka_unit_test(the_line_to_add_is_enough),
        cmocka_unit_test(a_write_through_const_is_a_finding),
        cmocka_unit_test(two_crashes_are_not_agreement),
        cmocka_unit_test(fuzzing_finds_a_rare_undeclared_read),
        cmocka_unit_test(a_stripped_port_may_hide_a_global),
    };
    return cmocka_run_group_tests(tests, use_scratch_cache, NULL);
}
