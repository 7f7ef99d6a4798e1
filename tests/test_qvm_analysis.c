#include "packs/urt/qvm/report.h"
#include "packs/urt/qvm/sample.h"
#include "tests/support/support.h"

static Qvm *load(const QvmAssembler *game) {
    g_autoptr(GBytes) file = qvm_assembler_write(game, QVM_MAGIC);
    Qvm *qvm = qvm_parse(file, "test.qvm", NULL);
    assert_non_null(qvm);
    return qvm;
}

static void assert_table_found(const QvmSampleTable *table) {
    g_autoptr(QvmAssembler) game = qvm_sample_game(table);
    g_autoptr(Qvm) qvm = load(game);
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, NULL);
    assert_non_null(cvars);
    assert_int_equal(cvars->address, 4);
    assert_int_equal(cvars->stride, table->stride);
    assert_memory_equal(cvars->offsets, table->offsets, sizeof table->offsets);
    assert_int_equal(cvars->count_address,
                     table->is_indexed ? QVM_NONE : qvm_assembler_value(game, "count"));
    assert_int_equal(cvars->registration, qvm_assembler_value(game, "register"));
    assert_int_equal(cvars->update, qvm_assembler_value(game, "update"));
    assert_int_equal(cvars->row_count, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++) {
        const QvmSampleRow *row = &table->rows[i];
        g_autofree char *mirror = g_strdup_printf("mirror%u", i);
        assert_string_equal(cvars->rows[i].name, row->name);
        assert_string_equal(cvars->rows[i].default_value, row->default_value);
        assert_int_equal(cvars->rows[i].flags, row->flags);
        assert_int_equal(cvars->rows[i].mirror,
                         row->has_no_mirror ? 0 : qvm_assembler_value(game, mirror));
    }
}

static void tables_of_any_layout_are_found(void **state) {
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 200; round++) {
        QvmSampleTable table = qvm_sample_table;
        table.row_count = g_rand_int_range(random, 1, 5);
        table.is_indexed = g_rand_boolean(random);
        int words = g_rand_int_range(random, 4, 12);
        table.stride = words * 4;
        // An index shows no unused words at the start of a row.
        int span = table.is_indexed ? 4 : words, turn = g_rand_int_range(random, 0, span);
        for (int field = 0; field < QVM_CVAR_FIELD_COUNT; field++)
            table.offsets[field] = (field + turn) % span * 4;
        assert_table_found(&table);
    }
}

static void assert_refused(const QvmAssembler *game, const char *cause) {
    g_autoptr(Qvm) qvm = load(game);
    g_autoptr(GError) error = NULL;
    assert_null(qvm_cvars_find(qvm, &error));
    assert_contains(error->message, cause);
}

static void the_largest_table_wins_and_a_tie_is_refused(void **state) {
    (void)state;
    QvmSampleTable small = qvm_sample_table;
    small.row_count = 2;
    g_autoptr(QvmAssembler) game = qvm_sample_game(&small);
    qvm_assembler_cvars(game, "b_", &small);
    assert_refused(game, "ambiguous");
    qvm_assembler_cvars(game, "c_", &qvm_sample_table);
    qvm_assembler_cvars(game, "d_", &small);
    g_autoptr(Qvm) qvm = load(game);
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, NULL);
    assert_int_equal(cvars->address, qvm_assembler_value(game, "c_table"));
    assert_int_equal(cvars->update, qvm_assembler_value(game, "c_update"));
    assert_int_equal(cvars->smaller_tables, 3);
}

// A function that passes `table` to a trap, with `extra` code before its steps.
static void add_loop(QvmAssembler *game, int trap, const char *extra) {
    qvm_assembler_code(game, "ENTER 32 LOCAL 28 CONST 0 STORE4 LOCAL 24 CONST table STORE4 top:");
    for (int offset = 0; offset < 16; offset += 4)
        qvm_assembler_code(game, "LOCAL 24 LOAD4 CONST %d ADD LOAD4 ARG %d", offset, 8 + offset);
    qvm_assembler_code(game,
                       "CONST %d CALL POP %s LOCAL 28 LOCAL 28 LOAD4 CONST 1 ADD STORE4 "
                       "LOCAL 24 LOCAL 24 LOAD4 CONST 28 ADD STORE4 "
                       "LOCAL 28 LOAD4 CONST count LOAD4 LTI top PUSH LEAVE 32",
                       QVM_TRAP_TARGET(trap), extra);
}

static void unsound_tables_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"count: 1 table: 0 text text 0", "LOCAL 24 CONST 8 STORE4", "no cvar table"},
        {"count: 1 table: 0 text text 0", "LOCAL 28 CONST 0 STORE4", "no cvar table"},
        {"count: 4097 table: 0 text text 0", "", "4097 rows, more than the limit"},
        {"count: 2 table: 0 text text 0", "", "row 1 of the cvar table at 8 lies outside"},
        {"count: 1 table: 0 0 text 0", "", "no readable name"},
        {"count: 1 table: 0 text 999 0", "", "no readable default"},
        {"count: 1 table: -4 text text 0", "", "mirror outside"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(QvmAssembler) game = qvm_assembler_new();
        qvm_assembler_literal(game, "text", "a");
        qvm_assembler_data(game, "%s", cases[i][0]);
        add_loop(game, QVM_TRAP_CVAR_REGISTER, cases[i][1]);
        assert_refused(game, cases[i][2]);
    }
    g_autoptr(QvmAssembler) game = qvm_sample_game(&qvm_sample_table);
    add_loop(game, QVM_TRAP_CVAR_UPDATE, "");
    assert_refused(game, "the update function is ambiguous");
}

static void assert_use(const GArray *uses, unsigned index, const QvmAssembler *game,
                       const char *function, const char *instruction, QvmUseKind kind) {
    QvmUse use = {qvm_assembler_value(game, function), qvm_assembler_value(game, instruction),
                  kind};
    assert_memory_equal(&g_array_index(uses, QvmUse, index), &use, sizeof use);
}

static void callers_are_listed(void **state) {
    (void)state;
    g_autoptr(QvmAssembler) game = qvm_sample_game(&qvm_sample_table);
    qvm_assembler_code(game, "ENTER 12 CONST announce ARG 8 CONST announce");
    g_autoptr(Qvm) qvm = load(game);
    g_autoptr(GArray) callers = qvm_find_callers(qvm, qvm_assembler_value(game, "announce"), NULL);
    assert_int_equal(callers->len, 3);
    assert_use(callers, 0, game, "query", "query_call", QVM_USE_CALL);
    assert_use(callers, 1, game, "respond", "respond_call", QVM_USE_CALL);
    assert_use(callers, 2, game, "begin", "begin_call", QVM_USE_CALL);

    g_autoptr(GError) error = NULL;
    assert_null(qvm_find_callers(qvm, 2, &error));
    assert_contains(error->message, "it lies in function 0");
    assert_null(qvm_find_callers(qvm, qvm->instruction_count, NULL));
}

static void references_are_told_apart(void **state) {
    (void)state;
    g_autoptr(QvmAssembler) game = qvm_assembler_new();
    qvm_assembler_code(game, "ENTER 12 a: CONST 9 b: CONST 9 LOAD1 CONST 9 CALL ADD STORE4 "
                             "c: CONST 9 ARG 8 LOCAL 8 d: CONST 9 STORE4 CONST 9 JUMP");
    g_autoptr(Qvm) qvm = load(game);
    g_autoptr(GArray) uses = qvm_find_references(qvm, 9, NULL);
    assert_int_equal(uses->len, 4);
    assert_use(uses, 0, game, "0", "a", QVM_USE_WRITE);
    assert_use(uses, 1, game, "0", "b", QVM_USE_READ);
    assert_use(uses, 2, game, "0", "c", QVM_USE_ARGUMENT);
    assert_use(uses, 3, game, "0", "d", QVM_USE_OTHER);
    assert_null(qvm_find_references(qvm, qvm->memory_size, NULL));
}

static void mirror_fields_are_named(void **state) {
    (void)state;
    static const char *const names[QVM_MIRROR_SIZE] = {
        [0] = "handle",      [4] = "modification count", [8] = "value",
        [12] = "integer",    [13] = "integer+1",         [16] = "string",
        [271] = "string+255"};
    g_autoptr(QvmAssembler) game = qvm_sample_game(&qvm_sample_table);
    g_autoptr(Qvm) qvm = load(game);
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, NULL);
    const QvmCvar *last = &cvars->rows[3];
    for (uint32_t offset = 0; offset < QVM_MIRROR_SIZE; offset++) {
        assert_ptr_equal(qvm_cvars_owner(cvars, last->mirror + offset), last);
        g_autofree char *name = qvm_cvar_field_name(last, last->mirror + offset);
        if (names[offset])
            assert_string_equal(name, names[offset]);
    }
    assert_null(qvm_cvars_owner(cvars, last->mirror + QVM_MIRROR_SIZE));
    assert_null(qvm_cvars_owner(cvars, 12));
}

static void assert_json_contains(json_t *report, const char *part) {
    g_autofree char *text = json_dumps(report, JSON_ENSURE_ASCII);
    json_decref(report);
    assert_contains(text, part);
}

static void reports_keep_text_as_text(void **state) {
    (void)state;
    static const QvmSampleRow row = {"a\033[2J\x9b", "\"\n%s", 0x80000000};
    g_autoptr(QvmAssembler) game = qvm_sample_game(&(QvmSampleTable){&row, 1, 16});
    g_autoptr(Qvm) qvm = load(game);
    g_autofree QvmCvars *cvars = qvm_cvars_find(qvm, NULL);
    uint32_t integer = cvars->rows[0].mirror + 12;
    g_autoptr(GArray) references = qvm_find_references(qvm, integer, NULL);
    g_autoptr(GArray) callers = qvm_find_callers(qvm, -4, NULL);

    char text[4096] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    qvm_print_cvars(out, qvm, cvars);
    qvm_print_references(out, cvars, integer, references);
    qvm_print_callers(out, -4, callers);
    fclose(out);
    assert_null(strpbrk(text, "\033\x9b"));
    assert_contains(text, "count word    20\nrows          1\n");
    assert_contains(text, " \"\\\"\\n%s\"\n");
    assert_contains(text, "(a\\033[2J\\233, integer): 3\n");
    assert_contains(text, "direct calls of trap 3: 1\n");

    assert_json_contains(qvm_cvars_to_json(qvm, cvars),
                         "{\"name\": \"a\\u001B[2J\\uFFFD\", \"default\": \"\\\"\\n%s\", "
                         "\"flags\": 2147483648");
    assert_json_contains(qvm_references_to_json(cvars, integer, references),
                         "\"field\": \"integer\"");
    assert_json_contains(qvm_references_to_json(NULL, integer, references), "\"cvar\": null");
    assert_json_contains(qvm_callers_to_json(-4, callers), "\"use\": \"call\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_of_any_layout_are_found),
        cmocka_unit_test(the_largest_table_wins_and_a_tie_is_refused),
        cmocka_unit_test(unsound_tables_are_refused),
        cmocka_unit_test(callers_are_listed),
        cmocka_unit_test(references_are_told_apart),
        cmocka_unit_test(mirror_fields_are_named),
        cmocka_unit_test(reports_keep_text_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
