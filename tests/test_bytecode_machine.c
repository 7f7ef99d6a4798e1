// The game's virtual machine gives what the image's compiler would.
#include "packs/urt/qvm/probe.h"
#include "tests/support/games.h"

#define NAN_BITS "0x7fc00000"
#define ONE_BITS "0x3f800000"

static json_t *probe(const Binary *binary, const char *code) {
    g_autoptr(QvmAssembler) assembler = qvm_assembler_new();
    qvm_assembler_code(assembler, "ENTER 64 %s LEAVE 64", code);
    g_autoptr(GBytes) file = qvm_assembler_write(assembler, QVM_MAGIC);
    g_autoptr(Qvm) qvm = qvm_parse(file, "game", NULL);
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(QvmSetting));
    json_t *report = qvm_probe(&(QvmProbe){qvm, .words = none, .returns = none}, binary, NULL);
    assert_non_null(report);
    return report;
}

static uint32_t result_of(const Binary *binary, const char *code) {
    g_autoptr(json_t) report = probe(binary, code);
    assert_string_equal(sf_json_text_of(report, "detail"), "");
    return json_integer_value(json_object_get(report, "result"));
}

static void assert_inconclusive(const Binary *binary, const char *code, const char *reason) {
    g_autoptr(json_t) report = probe(binary, code);
    assert_string_equal(sf_json_text_of(report, "outcome"), "inconclusive");
    assert_contains(sf_json_text_of(report, "detail"), reason);
}

// `taken` has a digit for each of EQF to GEF.
static void check_nan(const Binary *binary, const char *taken) {
    const char *const operands[] = {"CONST " NAN_BITS " CONST " ONE_BITS,
                                    "CONST " ONE_BITS " CONST " NAN_BITS,
                                    "CONST " NAN_BITS " CONST 1 CVIF"};
    for (QvmOpcode opcode = QVM_EQF; opcode <= QVM_GEF; opcode++)
        for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
            g_autofree char *code = g_strdup_printf("%s %s taken CONST 0 LEAVE 64 taken: CONST 1",
                                                    operands[i], qvm_opcodes[opcode].name);
            assert_int_equal(result_of(binary, code), taken[opcode - QVM_EQF] - '0');
        }
}

// The values are those that the servers print when they run such code with vm_game 2.
static void check_image(const char *path, const char *taken_on_nan, bool keeps_address) {
    static const struct {
        const char *code;
        uint32_t result;
    } facts[] = {
        {"CONST 1 CONST 33 LSH", 2},
        {"CONST 0x80000000 CONST -1 RSHI", 0xffffffff},
        {"CONST 0x80000000 CONST 32 RSHU", 0x80000000},
        {"CONST -7 CONST 2 DIVI", -3},
        {"CONST -7 CONST 2 MODI", -1},
        {"CONST 3 CONST 0x3f000000 MULF", 2},
        {"CONST 0xbff00000 CVFI", -1},
        {"CONST " NAN_BITS " CVFI", 0x80000000},
        {"CONST 0x4f800000 CVFI", 0x80000000},
        {"CONST 0x4effffff CVFI", 0x7fffff80},
        {"CONST 0x7fffffff CVIF", 0x4f000000},
        {"LOCAL 8 CONST 0x9234 STORE4 LOCAL 8 LOAD2 SEX16", 0xffff9234},
        {"LOCAL 8 CONST 0x11223344 STORE4 LOCAL 16 LOCAL 9 BLOCK_COPY 4 LOCAL 16 LOAD4", 0x112233},
    };
    g_autoptr(Binary) binary = sf_binary_open(path, NULL);
    assert_non_null(binary);
    check_nan(binary, taken_on_nan);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        assert_int_equal(result_of(binary, facts[i].code), facts[i].result);
    assert_inconclusive(binary, "LOCAL 9 CONST 1 STORE4 CONST 0", "not aligned");
    assert_inconclusive(binary, "LOCAL 12 LOCAL 8 BLOCK_COPY 8 CONST 0", "overlap");
    const char *wide_use = "LOCAL 8 LOAD2 CONST 0 EQ zero zero: CONST 5";
    if (keeps_address)
        assert_inconclusive(binary, wide_use, "upper half of a 16-bit load");
    else
        assert_int_equal(result_of(binary, wide_use), 5);
    g_autoptr(json_t) report = probe(binary, "CONST 0x80000000 CONST -1 DIVI");
    assert_string_equal(sf_json_text_of(report, "outcome"), "fault");
}

static void debians_build_follows_its_compiler(void **state) {
    (void)state;
    check_image(DEBIAN_IMAGE, "101100", false);
}

static void the_official_builds_follow_theirs(void **state) {
    (void)state;
    const char *const names[] = {"Quake3-UrT-Ded.x86_64", "Quake3-UrT-mac.x86_64",
                                 "Quake3-UrT-Ded.i386", "Quake3-UrT.exe"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *image = official_image(names[i]);
        check_image(image, i < 2 ? "010000" : "101100", i < 2);
    }
}

static void an_unknown_compiler_leaves_those_cases_open(void **state) {
    (void)state;
    const char *image = scratch_file("other", "");
    SHELL(0, "LC_ALL=C sed 's/F6 C4 41/F6 C4 45/' \"$1\" >\"$2\"", DEBIAN_IMAGE, image);
    g_autoptr(Binary) binary = sf_binary_open(image, NULL);
    assert_inconclusive(binary, "CONST " NAN_BITS " CONST 0 EQF next next: CONST 0",
                        "it compares NaN");
    assert_inconclusive(binary, "CONST 0x4f800000 CVFI", "no integer holds");
    assert_int_equal(result_of(binary, "CONST " ONE_BITS " CVFI"), 1);
}

static void a_wrong_interpreter_gives_no_answer(void **state) {
    (void)state;
    // Its `not` becomes a `neg`.
    g_autoptr(Binary) binary = sf_binary_open(
        plant_fault(DEBIAN_IMAGE, (Fault){"VM_CallInterpreted", "^not ", 0, -1, 0x08}, NULL), NULL);
    assert_inconclusive(binary, "CONST 5 BCOM", "has not done what compiled code would");
    assert_inconclusive(binary, "CONST 64 CONST 5 BCOM STORE4 CONST 0", "has not done");
    assert_int_equal(result_of(binary, "CONST 5 NEGI"), (uint32_t)-5);
}

static void add_expression(GString *code, Random *random, int depth) {
    static const uint32_t values[] = {0,          1,          2,          31,         32,
                                      0x7f,       0xffff,     0x3fc00000, 0xc2f60000, 0x4f000000,
                                      0x7f800000, 0x7fffffff, 0x80000000, 0xffffffff};
    QvmOpcode opcode = QVM_SEX8 + random_below(random, QVM_OPCODE_COUNT - QVM_SEX8);
    if (!depth && random_one_in(random, 2)) {
        g_string_append_printf(code, " LOCAL %u LOAD%d", 8 + random_below(random, 13),
                               random_one_in(random, 2) ? 1 : 4);
    } else if (!depth) {
        g_string_append_printf(code, " CONST %u",
                               random_one_in(random, 3)
                                   ? random_word(random)
                                   : values[random_below(random, G_N_ELEMENTS(values))]);
    } else {
        // The bits of a NaN are the CPU's own affair, so a float is used only as a number.
        bool is_float = opcode >= QVM_NEGF && opcode <= QVM_MULF;
        for (int i = 0; i < qvm_opcodes[opcode].pops; i++)
            add_expression(code, random, depth - 1);
        g_string_append_printf(code, " %s%s", qvm_opcodes[opcode].name, is_float ? " CVFI" : "");
    }
}

// Each is an independent account of the instructions, and an answer needs both.
static void the_monitor_and_the_interpreter_agree_on_random_code(void **state) {
    (void)state;
    g_autoptr(Binary) binary = sf_binary_open(DEBIAN_IMAGE, NULL);
    Random random = {15};
    unsigned returned = 0;
    for (int round = 0; round < 150; round++) {
        g_autoptr(GString) code = g_string_new(NULL);
        for (int statement = 0; statement < 6; statement++) {
            add_expression(code, &random, 1);
            add_expression(code, &random, 0);
            g_string_append_printf(code, " %s after%d LOCAL %u",
                                   qvm_opcodes[QVM_EQ + random_below(&random, 16)].name, statement,
                                   8 + 4 * random_below(&random, 4));
            add_expression(code, &random, 2);
            g_string_append_printf(code, " STORE%d after%d:", 1 << random_below(&random, 3),
                                   statement);
        }
        add_expression(code, &random, 2);
        g_autoptr(json_t) report = probe(binary, code->str);
        if (json_object_get(report, "result"))
            returned++;
        else
            assert_contains(sf_json_text_of(report, "detail"), "division");
    }
    assert_in_range(returned, 30, 150);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(debians_build_follows_its_compiler),
        cmocka_unit_test(the_official_builds_follow_theirs),
        cmocka_unit_test(an_unknown_compiler_leaves_those_cases_open),
        cmocka_unit_test(a_wrong_interpreter_gives_no_answer),
        cmocka_unit_test(the_monitor_and_the_interpreter_agree_on_random_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
