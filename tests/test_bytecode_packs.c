// Packs with SF_BYTECODE, on an assembled game and Debian's virtual machine.
#include "tests/support/games.h"

#define PORT_SOURCE SOURCE_DIR "/tests/fixtures/packs/bytecode_port.c"

// clang-format off
static const char source[] =
    "clamp: ENTER 8 CONST calls CONST calls LOAD4 CONST 1 count_call: ADD STORE4 "
    "  LOCAL 16 LOAD4 read_limit: CONST limit LOAD4 compare: LEI within CONST limit give_limit: LOAD4 LEAVE 8 "
    "  within: LOCAL 16 LOAD4 LEAVE 8 "
    "add_item: ENTER 8 LOCAL 16 LOAD4 CONST 8 ADD LOCAL 16 LOAD4 CONST 8 ADD LOAD4 "
    "  LOCAL 16 LOAD4 CONST 4 ADD LOAD4 LOAD2 SEX16 ADD LOCAL 20 LOAD4 ADD STORE4 "
    "  LOCAL 16 LOAD4 CONST 8 ADD LOAD4 LEAVE 8 "
    "length: ENTER 20 CONST format ARG 8 CONST 7 ARG 12 LOCAL 28 LOAD4 LOAD4 ARG 16 CONST say call_say: CALL POP "
    "  LOCAL 28 LOAD4 LOAD4 LOCAL 28 LOAD4 LOAD4 MULF "
    "  LOCAL 28 LOAD4 CONST 4 ADD LOAD4 LOCAL 28 LOAD4 CONST 4 ADD LOAD4 MULF ADDF ARG 8 CONST -107 CALL LEAVE 20 "
    "is_password: ENTER 52 LOCAL 20 ARG 8 CONST 32 ARG 12 CONST -38 CALL POP LOCAL 16 CONST 0 STORE4 "
    "  next: LOCAL 16 LOAD4 LOCAL 20 ADD LOAD1 LOCAL 16 LOAD4 CONST password ADD LOAD1 NE wrong "
    "  LOCAL 16 LOCAL 16 LOAD4 CONST 1 ADD STORE4 LOCAL 16 LOAD4 CONST 14 LTI next right: CONST 1 LEAVE 52 "
    "  wrong: CONST 0 LEAVE 52 "
    "copy_name: ENTER 20 LOCAL 28 LOAD4 ARG 8 LOCAL 32 LOAD4 ARG 12 CONST 6 ARG 16 CONST -103 CALL POP PUSH LEAVE 20 "
    "choose: ENTER 12 LOCAL 20 LOAD4 CONST 2 GTU other LOCAL 20 LOAD4 CONST 2 LSH CONST cases ADD LOAD4 JUMP "
    "  first: CONST 10 LEAVE 12 second: CONST 20 ARG 8 CONST helper CALL LEAVE 12 third: CONST 30 LEAVE 12 "
    "  other: CONST -1 LEAVE 12 "
    "apply: ENTER 12 LOCAL 24 LOAD4 ARG 8 LOCAL 20 LOAD4 CALL LEAVE 12 "
    "twice: ENTER 8 LOCAL 16 LOAD4 CONST 2 MULI LEAVE 8 "
    "start_counter: ENTER 8 CONST counter LOCAL 16 LOAD4 STORE4 PUSH LEAVE 8 "
    "count: ENTER 8 CONST counter CONST counter LOAD4 CONST 1 ADD STORE4 CONST counter LOAD4 LEAVE 8 "
    "last_of_twelve: ENTER 8 LOCAL 16 LOAD4 LOCAL 60 LOAD4 BXOR LEAVE 8 "
    "pick: ENTER 8 LOCAL 16 LOAD4 CONST twice STORE4 PUSH LEAVE 8 "
    "helper: ENTER 8 CONST 0 CONST 0 DIVI LEAVE 8 "
    "say: ENTER 8 PUSH LEAVE 8 "
    "reads_local: ENTER 12 LOCAL 8 LOAD4 CONST 1 ADD LEAVE 12 "
    "passes_local: ENTER 24 LOCAL 16 ARG 8 CONST say CALL POP PUSH LEAVE 24 "
    "scribbles: ENTER 8 CONST far CONST 1 STORE4 PUSH LEAVE 8 "
    "spins: ENTER 8 again: CONST again JUMP "
    "recurses: ENTER 1024 CONST recurses CALL LEAVE 1024";

static const char declarations[] =
    "typedef struct { char tag; const short *item; long total; } Record;\n"
    "SF_GLOBAL SF_FOR(clamp) SF_AT(@limit) extern const int limit;\n"
    "SF_GLOBAL SF_FOR(clamp) SF_AT(@calls) extern int calls;\n"
    "SF_SUPPLIED SF_FOR(choose) SF_BYTECODE(@helper) int helper(int value);\n"
    "SF_SUPPLIED SF_FOR(length) SF_BYTECODE(@say) void say(const char *format, ...);\n"
    "SF_SUPPLIED SF_FOR(is_password) SF_TRAP(37) void read_line(char *line SF_OUT SF_TEXT(31) SF_COUNT(size), int size);\n"
    "SF_TARGET SF_BYTECODE(@clamp) int clamp(int value);\n"
    "SF_TARGET SF_BYTECODE(@add_item) long add_item(Record *record, char step);\n"
    "SF_TARGET SF_BYTECODE(@length) float length(const float vector[2]);\n"
    "SF_TARGET SF_BYTECODE(@is_password) int is_password(void);\n"
    "SF_TARGET SF_BYTECODE(@copy_name) void copy_name(char to[8] SF_OUT, const char *from SF_TEXT(9));\n"
    "SF_TARGET SF_BYTECODE(@choose) int choose(unsigned kind);\n"
    "SF_BYTECODE(@twice) int twice(int value);\n"
    "SF_TARGET SF_BYTECODE(@apply) int apply(int (*function)(int) SF_INTO(twice), int value);\n"
    "SF_SETUP SF_FOR(counts) SF_BYTECODE(@start_counter) void start_counter(int first SF_RANGE(40, 40));\n"
    "SF_BYTECODE(@count) int count(void);\n"
    "SF_SEQUENCE(4) SF_STEPS(count) void counts(void);\n"
    "SF_TARGET SF_BYTECODE(@last_of_twelve) int last_of_twelve(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l);\n";
// clang-format on

static QvmAssembler *game;
static const char *game_path;

// It has as much memory as Urban Terror's.
static int assemble(void **state) {
    game = qvm_assembler_new();
    qvm_assembler_code(game, "%s", source);
    qvm_assembler_data(game, "cases: first second third limit: 9");
    qvm_assembler_literal(game, "format", "%d and %f");
    qvm_assembler_literal(game, "password", "open, sesame!");
    qvm_assembler_bss(game, "calls", 35000000);
    qvm_assembler_bss(game, "counter", 4);
    qvm_assembler_bss(game, "far", 4);
    game_path = write_game("game.qvm", game);
    return use_scratch_cache(state);
}

static int forget(void **state) {
    (void)state;
    qvm_assembler_free(game);
    return 0;
}

#define WITH_GAME(status, command, header, ...)                                                    \
    SLICEFUZZ(status, command, "--pack", write_game_header(game, header), "--qvm", game_path,      \
              "--image", DEBIAN_IMAGE, __VA_ARGS__)

static void assert_names(const char *text, const char *format, const char *label) {
    g_auto(GStrv) parts = g_strsplit(format, "@", 2);
    g_autofree char *part =
        g_strdup_printf("%s%d%s", parts[0], qvm_assembler_value(game, label), parts[1]);
    assert_contains(text, part);
}

static void each_kind_of_declaration_agrees(void **state) {
    (void)state;
    const char *port = build_port(PORT_SOURCE, "");
    const Run *run =
        WITH_GAME(0, "fuzz", declarations, "--port", port, "--time", "2s", "--out", "campaign");
    assert_contains(last_line(run), "9 of 9 targets");
    run = WITH_GAME(0, "fuzz", declarations, "--port", port, "--time", "1s", "--cpu", "native",
                    "--engine", "libfuzzer", "--out", "campaign");
    assert_contains(last_line(run), "9 of 9 targets");
}

static void state_is_put_back_for_each_case(void **state) {
    (void)state;
    const char *steps = case_file("counts", "'steps': [{'call': 'count'}, {'call': 'count'}]");
    const Run *run =
        WITH_GAME(0, "replay", declarations, "--port", build_port(PORT_SOURCE, ""), steps, steps);
    assert_contains(run->out, "2 agree");
    assert_contains(WITH_GAME(0, "run", declarations, steps)->out, "42");
}

// The port's password is one that only the bytecode's own text leads to.
static void faults_are_found_and_blamed_on_instructions(void **state) {
    (void)state;
    static const struct {
        const char *target, *edit, *label, *said;
    } faults[] = {
        {"clamp", "s/calls + 1/calls + 1 + (value == 77)/", "count_call", "computed it"},
        {"clamp", "s/? limit :/? limit - 1 :/", "give_limit", "wrote it"},
        {"length", "s/, 7, /, 8, /", "call_say", "made the request"},
        {"is_password", "s/strcmp(line.*/0;/", "right", "wrote it"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *port = build_port(PORT_SOURCE, faults[i].edit), *out = scratch_directory();
        WITH_GAME(1, "fuzz", declarations, faults[i].target, "--port", port, "--first", "--time",
                  "2m", "--engine", "libfuzzer", "--out", out);
        const Run *run = WITH_GAME(1, "triage", declarations, out, "--port", port);
        assert_names(run->out, "instruction at @ (", faults[i].label);
        assert_contains(run->out, faults[i].said);
        assert_contains(run->out, " --qvm ");
    }
}

static void an_incomplete_declaration_teaches(void **state) {
    (void)state;
    // clang-format off
    static const struct {
        const char *header, *fields, *said, *label;
    } lessons[] = {
        {"SF_TARGET SF_BYTECODE(@clamp) int f(int);", "", "add: SF_GLOBAL SF_AT(@) extern const int", "calls"},
        {"SF_TARGET SF_BYTECODE(@scribbles) void f(void);", "", "writes an undeclared global at @,", "far"},
        {"SF_TARGET SF_BYTECODE(@is_password) int f(void);", "", "add: SF_SUPPLIED SF_TRAP(37) void trap_37(int argument1, int argument2);"},
        {"SF_TARGET SF_BYTECODE(@twice) int f(void);", "", "declare a parameter that is missing"},
        {"SF_TARGET SF_BYTECODE(@reads_local) int f(void);", "", "that nothing has set, and its answer depends on that, at @ (f+2): LOAD4", "reads_local+2"},
        {"SF_SUPPLIED SF_BYTECODE(@say) void say(const char *text SF_TEXT(4));\n"
         "SF_TARGET SF_BYTECODE(@passes_local) void f(void);", "", "that nothing has set"},
        {"SF_TARGET SF_BYTECODE(@say) int f(void);", "", "the result of a function that returns none"},
        {"SF_TARGET SF_BYTECODE(@length) float f(const float *v);", "", "reads past the end of v, at byte 4 of its 4"},
        {"SF_TARGET SF_BYTECODE(@length) float f(const float *v SF_NULL);", "", "through a null pointer"},
        {"SF_TARGET SF_BYTECODE(@length) float f(float v[2] SF_OUT);", "", "which the case does not set"},
        {"SF_TARGET SF_BYTECODE(@copy_name) void f(char to[5], const char *from SF_TEXT(9));", "", "writes past the end of to, at byte 5"},
        {"SF_TARGET SF_BYTECODE(@apply) int f(int function, int value);", "'function': 1", "calls where no function begins"},
        {"SF_TARGET SF_BUDGET(500) SF_BYTECODE(@spins) void f(void);", "", "after 500 blocks"},
        {"SF_TARGET SF_BYTECODE(@recurses) void f(void);", "", "runs out of stack"},
    };
    // clang-format on
    for (size_t i = 0; i < G_N_ELEMENTS(lessons); i++) {
        const Run *run = WITH_GAME(3, "run", lessons[i].header, case_file("f", lessons[i].fields));
        if (lessons[i].label)
            assert_names(run->out, lessons[i].said, lessons[i].label);
        else
            assert_contains(run->out, lessons[i].said);
    }
}

static void a_functions_number_is_no_address(void **state) {
    (void)state;
    const char *header = "SF_GLOBAL SF_AT(100) extern const char around_its_number[400];\n"
                         "SF_TARGET SF_BYTECODE(@pick) void pick(int (**chosen)(int) SF_OUT);";
    assert_in_range(qvm_assembler_value(game, "twice"), 100, 500);
    WITH_GAME(0, "run", header, case_file("pick", ""), "--port", build_port(PORT_SOURCE, ""));
}

static void a_division_by_zero_is_a_fault_on_both_cpus(void **state) {
    (void)state;
    const char *header = "SF_TARGET SF_BYTECODE(@helper) int twice(int value);";
    const char *const cpus[] = {"unicorn", "native"};
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++)
        assert_names(WITH_GAME(1, "run", header, case_file("twice", ""), "--port",
                               build_port(PORT_SOURCE, ""), "--cpu", cpus[i])
                         ->out,
                     "division by zero at @ (", "helper+3");
}

static void a_write_to_an_input_is_a_finding(void **state) {
    (void)state;
    const Run *run =
        WITH_GAME(1, "run",
                  "SF_TARGET SF_BYTECODE(@copy_name) void copy_name(const char to[8], const char "
                  "*from SF_TEXT(9));",
                  case_file("copy_name", ""), "--port", build_port(PORT_SOURCE, "s/strncpy.*//"));
    assert_contains(run->out, "writes to to, which is const");
}

static void numbers_that_do_not_fit_the_file_are_refused(void **state) {
    (void)state;
    static const char *const wrong[][2] = {
        {"SF_TARGET SF_BYTECODE(1) int f(void);", "instruction 1 begins no function"},
        {"SF_SUPPLIED SF_BYTECODE(99999) int g(void); SF_TARGET SF_BYTECODE(0) int f(void);",
         "has no instruction 99999"},
        {"SF_GLOBAL SF_AT(99999999) extern int g; SF_TARGET SF_BYTECODE(0) int f(void);",
         "not among the bytecode's variables"},
        {"SF_GLOBAL SF_AT(4) extern int g[2]; SF_GLOBAL SF_AT(8) extern int h; SF_TARGET "
         "SF_BYTECODE(0) int f(void);",
         "it overlaps g"},
        {"SF_SUPPLIED SF_TRAP(37) void g(int a); SF_TARGET SF_BYTECODE(@is_password) int f(void);",
         "passes it 2 arguments"},
        {"SF_TARGET SF_BYTECODE(0) long long f(void);", "no integers of 64 bits"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_contains(WITH_GAME(2, "run", wrong[i][0], case_file("f", ""))->err, wrong[i][1]);
}

static void another_file_is_refused(void **state) {
    (void)state;
    const char *header = write_game_header(game, declarations), *one = case_file("clamp", "");
    g_autoptr(QvmAssembler) other = qvm_assembler_new();
    qvm_assembler_code(other, "ENTER 8 CONST 0 LEAVE 8");
    assert_contains(SLICEFUZZ(2, "run", one, "--pack", header, "--qvm",
                              write_game("other.qvm", other), "--image", DEBIAN_IMAGE)
                        ->err,
                    "other.qvm: its SHA-256 is ");
    assert_contains(SLICEFUZZ(2, "run", one, "--pack", header, "--image", DEBIAN_IMAGE)->err,
                    "needs --qvm");
    const char *unbound =
        scratch_file("unbound.h", "SF_TARGET SF_BYTECODE(0) int clamp(int value);");
    assert_contains(
        SLICEFUZZ(2, "run", one, "--pack", unbound, "--qvm", game_path, "--image", DEBIAN_IMAGE)
            ->err,
        "add: SF_BYTECODE_FILE(\"");
}

static const json_t *first_target(const Run *run) {
    return json_array_get(json_object_get(run->json, "targets"), 0);
}

static void coverage_and_mutants_are_of_the_bytecode(void **state) {
    (void)state;
    const char *within = case_file("clamp", "'limit': 5, 'value': 3");
    const Run *run = WITH_GAME(0, "coverage", declarations, "clamp", "--corpus", within);
    assert_names(run->out, " @ clamp+11 ", "compare");
    assert_names(run->out, "LEI @\n", "within");

    run =
        WITH_GAME(0, "mutate", declarations, "clamp", "--corpus", within, "--time", "4s", "--json");
    const json_t *survivors = json_object_get(first_target(run), "survivors");
    // Of equal values, either is the smaller.
    assert_int_equal(json_array_size(survivors), 1);
    assert_names(sf_json_text_of(json_array_get(survivors, 0), "mutant"), "LTI @", "within");
    assert_true(json_array_size(json_object_get(first_target(run), "killed_by_fuzzing")));

    run = WITH_GAME(0, "coverage", declarations, "clamp", "--corpus", within, "--json");
    g_autofree char *excuses = g_strdup_printf(
        "format\t1\ncode\tclamp\t%s\nnot-taken\t%d\tNever above.\n",
        sf_json_text_of(first_target(run), "code"), qvm_assembler_value(game, "compare"));
    g_autofree char *corpus = g_path_get_dirname(scratch_file("excuses.tsv", excuses));
    SHELL(0, "cp \"$1\" \"$2\"", within, corpus);
    run = WITH_GAME(0, "coverage", declarations, "clamp", "--corpus", corpus, "--json");
    assert_int_equal(json_integer_value(json_object_get(
                         json_object_get(first_target(run), "instructions"), "excused")),
                     3);
}

static void declare_drafts_a_header_that_runs(void **state) {
    (void)state;
    const char *const labels[] = {"clamp", "add_item", "length", "copy_name"};
    char numbers[G_N_ELEMENTS(labels)][16];
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        g_snprintf(numbers[i], sizeof *numbers, "%d", qvm_assembler_value(game, labels[i]));
    g_autofree char *draft = g_strdup(
        SLICEFUZZ(0, "declare", numbers[0], numbers[1], numbers[2], numbers[3], "--qvm", game_path)
            ->out);
    assert_names(draft, "SF_GLOBAL SF_AT(@) extern int ", "calls");
    assert_names(draft, "SF_GLOBAL SF_AT(@) extern const int ", "limit");
    assert_names(draft, "float function_@(const float *argument1 SF_COUNT(2));", "length");
    assert_contains(draft, "    SF_PADDING(4);\n    const short *at_4;\n    int at_8;\n");
    const Run *run = SLICEFUZZ(0, "fuzz", "--pack", scratch_file("draft.h", draft), "--qvm",
                               game_path, "--image", DEBIAN_IMAGE, "--versus", DEBIAN_IMAGE,
                               "--time", "1s", "--engine", "libfuzzer", "--out", "campaign");
    assert_contains(last_line(run), "4 of 4 targets");
    assert_contains(SLICEFUZZ(2, "declare", "1", "--qvm", game_path)->err, "begins no function");
    assert_contains(SLICEFUZZ(2, "declare", "clamp", "--qvm", game_path)->err,
                    "no instruction's number");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_declaration_agrees),
        cmocka_unit_test(state_is_put_back_for_each_case),
        cmocka_unit_test(faults_are_found_and_blamed_on_instructions),
        cmocka_unit_test(an_incomplete_declaration_teaches),
        cmocka_unit_test(a_functions_number_is_no_address),
        cmocka_unit_test(a_division_by_zero_is_a_fault_on_both_cpus),
        cmocka_unit_test(a_write_to_an_input_is_a_finding),
        cmocka_unit_test(numbers_that_do_not_fit_the_file_are_refused),
        cmocka_unit_test(another_file_is_refused),
        cmocka_unit_test(coverage_and_mutants_are_of_the_bytecode),
        cmocka_unit_test(declare_drafts_a_header_that_runs),
    };
    return cmocka_run_group_tests(tests, assemble, forget);
}
