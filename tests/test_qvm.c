#include "packs/urt/qvm/qvm.h"
#include "packs/urt/qvm/sample.h"
#include "tests/support/bsp_builder.h"
#include "tests/support/support.h"

static GBytes *small_file(uint32_t magic) {
    g_autoptr(QvmAssembler) assembler = qvm_assembler_new();
    qvm_assembler_code(assembler, "top: ENTER 8 CONST -2 CONST zero+1 NE top PUSH ARG 200 LEAVE 8");
    qvm_assembler_data(assembler, "text");
    qvm_assembler_literal(assembler, "text", "abc");
    qvm_assembler_bss(assembler, "zero", 4);
    return qvm_assembler_write(assembler, magic);
}

static void the_assembler_writes_the_format(void **state) {
    (void)state;
    static const char expected[] = "\x44\x14\x72\x12\7\0\0\0\x20\0\0\0\x1c\0\0\0"
                                   "\x3c\0\0\0\x08\0\0\0\4\0\0\0\4\0\2\0"
                                   "\3\x08\0\0\0\x08\xfe\xff\xff\xff\x08\x0d\0\0\0\x0c\0\0\0\0"
                                   "\6\x21\xc8\4\x08\0\0\0"
                                   "\0\0\0\0\x08\0\0\0abc";
    g_autoptr(GBytes) file = small_file(QVM_MAGIC);
    assert_int_equal(g_bytes_get_size(file), sizeof expected);
    assert_memory_equal(g_bytes_get_data(file, NULL), expected, sizeof expected);
}

static void both_magics_read(void **state) {
    (void)state;
    static const QvmInstruction expected[] = {{QVM_ENTER, 8}, {QVM_CONST, -2}, {QVM_CONST, 13},
                                              {QVM_NE, 0},    {QVM_PUSH},      {QVM_ARG, 200},
                                              {QVM_LEAVE, 8}};
    for (uint32_t magic = QVM_MAGIC; magic <= QVM_MAGIC_WITH_JUMP_TABLE; magic++) {
        g_autoptr(GBytes) file = small_file(magic);
        g_autoptr(Qvm) qvm = qvm_parse(file, "test.qvm", NULL);
        assert_int_equal(qvm->instruction_count, G_N_ELEMENTS(expected));
        assert_memory_equal(qvm->instructions, expected, sizeof expected);
        assert_int_equal(qvm->memory_size, 16 + 0x20000);
        uint32_t word;
        assert_true(qvm_read_word(qvm, 4, &word));
        assert_string_equal(qvm_read_string(qvm, word), "abc");
        assert_true(qvm_read_word(qvm, 8, &word));
        assert_false(qvm_read_word(qvm, 9, &word));
        assert_null(qvm_read_string(qvm, 0));
        assert_null(qvm_read_string(qvm, 12));
    }
}

static void assert_refused(GBytes *file, const char *cause) {
    g_autoptr(GError) error = NULL;
    assert_null(qvm_parse(file, "test.qvm", &error));
    assert_contains(error->message, "test.qvm: ");
    assert_contains(error->message, cause);
}

static void damaged_files_are_refused(void **state) {
    (void)state;
    static const struct {
        size_t offset;
        uint8_t value;
        const char *cause;
    } damages[] = {
        {0, 0, "not a QVM"},
        {4, 0, "cannot hold 0"},
        {7, 0x80, "cannot hold"},
        {4, 8, "ends within instruction 7"},
        {12, 27, "ends within instruction 6"},
        {8, 4, "code lies outside"},
        {15, 0xff, "code lies outside"},
        {23, 0xff, "data lies outside"},
        {32, 4, "data lies outside"},
        {31, 0x40, "more memory"},
        {36, QVM_CONST, "does not begin with a function"},
        {41, 60, "unknown opcode 60"},
        {52, 7, "branches to 7"},
        {55, 0x80, "branches to -2147483648"},
    };
    g_autoptr(GBytes) file = small_file(QVM_MAGIC_WITH_JUMP_TABLE);
    size_t size = g_bytes_get_size(file);
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        uint8_t *bytes = g_memdup2(g_bytes_get_data(file, NULL), size);
        bytes[damages[i].offset] = damages[i].value;
        g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, size);
        assert_refused(damaged, damages[i].cause);
    }
    for (size_t kept = 0; kept < size; kept++) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(file, 0, kept);
        assert_refused(start, kept < 4 ? "not a QVM" : kept < 36 ? "cut short" : "outside");
    }
}

static void a_pk3_gives_its_game(void **state) {
    (void)state;
    g_autofree char *path = g_build_filename(scratch_directory(), "game.pk3", NULL);
    g_autoptr(GBytes) file = small_file(QVM_MAGIC);
    pk3_builder_add(path, "vm/cgame.qvm", file);
    pk3_builder_add(path, "old/qagame.qvm", file);
    pk3_builder_add(path, "VM/QAGame.qvm", file);
    g_autoptr(Qvm) game = qvm_open(path, NULL);
    assert_contains(game->name, "game.pk3:VM/QAGame.qvm");
    g_autofree char *source = g_strconcat(path, ":cgame", NULL);
    g_autoptr(Qvm) client = qvm_open(source, NULL);
    assert_contains(client->name, "game.pk3:vm/cgame.qvm");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_assembler_writes_the_format),
        cmocka_unit_test(both_magics_read),
        cmocka_unit_test(damaged_files_are_refused),
        cmocka_unit_test(a_pk3_gives_its_game),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
