// `slicefuzz qvm`, on assembled games and Debian's interpreter.
#include "packs/urt/qvm/registry.h"
#include "packs/urt/qvm/sample.h"
#include "tests/support/bsp_builder.h"
#include "tests/support/games.h"

static const char *sample(void) {
    g_autoptr(QvmAssembler) assembler = qvm_sample_game(&qvm_sample_table);
    return write_game("sample.qvm", assembler);
}

static const char *assembled(const char *code) {
    g_autoptr(QvmAssembler) assembler = qvm_assembler_new();
    qvm_assembler_code(assembler, "%s", code);
    return write_game("game.qvm", assembler);
}

#define CALL(status, game, ...)                                                                    \
    SLICEFUZZ(status, "qvm", game, "--image", DEBIAN_IMAGE, "--call", __VA_ARGS__)

static void lists_the_table_callers_and_references(void **state) {
    (void)state;
    assert_contains(SLICEFUZZ(0, "qvm", sample())->out,
                    "  0        4        204      1  auth_verbosity");
    const json_t *rows = json_object_get(SLICEFUZZ(0, "qvm", sample(), "--json")->json, "rows");
    assert_string_equal(sf_json_text_of(json_array_get(rows, 3), "default"), "800.5");
    assert_contains(SLICEFUZZ(0, "qvm", sample(), "--callers", "125")->out,
                    "direct calls of function 125: 3\n");
    assert_contains(SLICEFUZZ(0, "qvm", sample(), "--callers", "trap:0")->out,
                    "direct calls of trap 0: 3\n");
    assert_contains(SLICEFUZZ(0, "qvm", sample(), "--refs", "0xd8")->out,
                    "references to 216 (auth_verbosity, integer): 3\n");
}

// Passes the row in LOCAL 24 to the registration trap, with `value` for its default.
static void add_registration(QvmAssembler *game, const char *value) {
    qvm_assembler_code(
        game,
        "LOCAL 24 LOAD4 LOAD4 ARG 8 LOCAL 24 LOAD4 CONST 4 ADD LOAD4 ARG 12 %s ARG 16 "
        "LOCAL 24 LOAD4 CONST 12 ADD LOAD4 ARG 20 CONST -4 CALL POP CONST next JUMP",
        value);
}

static void add_loop_end(QvmAssembler *game, const char *top) {
    qvm_assembler_code(game,
                       "LOCAL 28 LOCAL 28 LOAD4 CONST 1 ADD STORE4 "
                       "LOCAL 24 LOCAL 24 LOAD4 CONST 16 ADD STORE4 "
                       "LOCAL 28 LOAD4 CONST 2 LTI %s PUSH LEAVE 32",
                       top);
}

static void a_loop_may_register_its_rows_by_several_calls(void **state) {
    (void)state;
    const char *begin = "ENTER 32 LOCAL 28 CONST 0 STORE4 LOCAL 24 CONST table STORE4";
    const char *own_default = "LOCAL 24 LOAD4 CONST 8 ADD LOAD4";
    g_autoptr(QvmAssembler) game = qvm_assembler_new();
    qvm_assembler_literal(game, "first", "g_first");
    qvm_assembler_literal(game, "second", "g_second");
    qvm_assembler_literal(game, "value", "1");
    qvm_assembler_bss(game, "mirror", QVM_MIRROR_SIZE);
    qvm_assembler_data(game, "table: mirror first value 0  0 second value 0");
    qvm_assembler_code(game, "%s top: LOCAL 28 LOAD4 CONST 0 NE not_first", begin);
    add_registration(game, own_default);
    qvm_assembler_code(game, "not_first: CONST mirror+12 LOAD4 CONST 0 EQ usual");
    add_registration(game, "CONST first");
    qvm_assembler_code(game, "usual:");
    add_registration(game, own_default);
    qvm_assembler_code(game, "next:");
    add_loop_end(game, "top");
    qvm_assembler_code(game, "%s again: LOCAL 24 LOAD4 LOAD4 ARG 8 CONST -5 CALL POP", begin);
    add_loop_end(game, "again");
    const char *path = write_game("several.qvm", game);

    const json_t *table = SLICEFUZZ(0, "qvm", path, "--json")->json;
    assert_int_equal(json_array_size(json_object_get(table, "rows")), 2);
    assert_int_equal(json_integer_value(json_object_get(table, "registration_calls")), 3);
    assert_int_equal(json_integer_value(json_object_get(table, "smaller_tables")), 0);
    assert_contains(SLICEFUZZ(0, "qvm", path)->out, "3 register rows");
    g_autoptr(Qvm) qvm = qvm_open(path, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(qvm_registry(qvm, &error));
    assert_contains(error->message, "3 calls register them and 1 update them");
}

static void lists_the_registrations_outside_the_table(void **state) {
    (void)state;
    g_autoptr(QvmAssembler) game = qvm_sample_game(&qvm_sample_table);
    qvm_assembler_literal(game, "name", "bot_\"skill\"");
    qvm_assembler_literal(game, "value", "2");
    qvm_assembler_code(game, "ENTER 300 CONST gate ARG 8 CONST name ARG 12 CONST value ARG 16 "
                             "CONST 68 ARG 20 CONST -4 CALL POP "
                             "LOCAL 24 ARG 8 LOCAL 308 LOAD4 ARG 12 CONST value ARG 16 CONST 1 "
                             "CONST 2 BOR ARG 20 CONST -4 CALL POP "
                             "CONST 0 ARG 8 CONST name ARG 12 LOCAL 24 ARG 16 CONST 0 ARG 20 CONST "
                             "-4 CALL POP PUSH LEAVE 300");
    const char *path = write_game("more.qvm", game);
    g_autofree char *text =
        g_strdup_printf("[{'function': 191, 'instruction': 201, 'name': 'bot_\\'skill\\'', "
                        "'default': '2', 'flags': 68, 'mirror': %d},"
                        " {'function': 191, 'instruction': 215, 'default': '2'},"
                        " {'function': 191, 'instruction': 226, 'name': 'bot_\\'skill\\'', "
                        "'flags': 0, 'mirror': null}]",
                        qvm_assembler_value(game, "gate"));
    g_autoptr(json_t) expected = json_loads(g_strdelimit(text, "'", '"'), 0, NULL);
    assert_true(json_equal(
        json_object_get(SLICEFUZZ(0, "qvm", path, "--json")->json, "other_registrations"),
        expected));
    assert_contains(SLICEFUZZ(0, "qvm", path)->out,
                    "     191      215          ?      ?  ?                            \"2\"\n");
    assert_contains(SLICEFUZZ(0, "qvm", sample())->out, "outside the table: 0\n");
}

static void a_pk3_gives_the_game_that_the_engine_would_load(void **state) {
    (void)state;
    g_autoptr(QvmAssembler) assembler = qvm_sample_game(&qvm_sample_table);
    g_autoptr(GBytes) game = qvm_assembler_write(assembler, QVM_MAGIC);
    g_autoptr(GBytes) hidden = g_bytes_new_static("no game", 7);
    g_autofree char *path = g_build_filename(scratch_directory(), "game.pk3", NULL);
    pk3_builder_add(path, "vm/qagame.qvm", hidden);
    pk3_builder_add(path, "VM\\QAGAME.QVM", game);
    pk3_builder_add(path, "vm/cgame.qvm", hidden);
    assert_contains(SLICEFUZZ(0, "qvm", path)->out, "auth_verbosity");
    g_autofree char *source = g_strconcat(path, ":qagame", NULL);
    assert_contains(SLICEFUZZ(0, "qvm", source)->out, "auth_verbosity");
}

// 216 is the verbosity's integer, and 1020 the gate. 125 announces; 159, 171 and 183 call it.
static void probes_the_announcement_gates(void **state) {
    (void)state;
    static const struct {
        const char *word, *calls;
    } gates[] = {
        {"216=-1", "      20  function 159()\n"
                   "      23  function 171()\n"
                   "      26  function 183()\n"
                   "     187    function 125(1)\n"
                   "function 0 returned 0\n"},
        {"216=1", "      20  function 159()\n"
                  "      23  function 171()\n"
                  "     179    function 125(0)\n"
                  "     144      trap 0(190 \"print\\n\") = 0\n"
                  "      26  function 183()\n"
                  "     187    function 125(1)\n"
                  "     144      trap 0(190 \"print\\n\") = 0\n"
                  "function 0 returned 0\n"},
        {"216=2", "      20  function 159()\n"
                  "      23  function 171()\n"
                  "     179    function 125(0)\n"
                  "     155      trap 0(197 \"chat\\n\") = 0\n"
                  "      26  function 183()\n"
                  "     187    function 125(1)\n"
                  "     155      trap 0(197 \"chat\\n\") = 0\n"
                  "function 0 returned 0\n"},
        {"216=3", "      20  function 159()\n"
                  "      23  function 171()\n"
                  "     179    function 125(0)\n"
                  "      26  function 183()\n"
                  "     187    function 125(1)\n"
                  "function 0 returned 0\n"},
        {"1020=1", "      20  function 159()\n"
                   "     167    function 125(2)\n"
                   "     133      trap 0(182 \"detail\\n\") = 0\n"
                   "      23  function 171()\n"
                   "      26  function 183()\n"
                   "     187    function 125(1)\n"
                   "function 0 returned 0\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(gates); i++)
        assert_string_equal(CALL(0, sample(), "0", "--arg", "9", "--word", gates[i].word)->out,
                            gates[i].calls);
}

// main(a, b) returns twice(a) + trap 7(b), and twice begins at 16.
static const char sum_source[] =
    "ENTER 16 LOCAL 24 LOAD4 ARG 8 CONST twice CALL LOCAL 28 LOAD4 ARG 8 CONST -8 CALL ADD "
    "LEAVE 16 PUSH PUSH PUSH twice: ENTER 8 LOCAL 16 LOAD4 CONST 2 MULI LEAVE 8";

static void runs_callees_or_supplies_their_results(void **state) {
    (void)state;
    const char *game = assembled(sum_source);
    assert_string_equal(CALL(0, game, "0", "--arg", "-21", "--arg", "0xffffffff")->out,
                        "       5  function 16(-21)\n"
                        "      10  trap 7(-1) = 0\n"
                        "function 0 returned -42\n");
    assert_string_equal(CALL(0, game, "0", "--returns", "16=100", "--returns", "trap:7=-3")->out,
                        "       5  function 16(0) = 100\n"
                        "      10  trap 7(0) = -3\n"
                        "function 0 returned 97\n");
    assert_contains(CALL(0, game, "0", "--arg", "-4", "--shallow")->out, "function 16(-4) = 0\n");
    g_autoptr(json_t) expected =
        json_loads("{\"function\":16,\"calls\":[],\"outcome\":\"returned\",\"result\":8}", 0, NULL);
    assert_true(
        json_equal(CALL(0, game, "16", "--arg", "4", "--shallow", "--json")->json, expected));
}

static void the_engine_answers_the_traps_of_memory_and_maths(void **state) {
    (void)state;
    const char *game =
        assembled("ENTER 24 LOCAL 20 ARG 8 CONST 0x41 ARG 12 CONST 4 ARG 16 CONST -101 CALL POP "
                  "LOCAL 20 LOAD4 ARG 8 CONST -111 CALL CVFI LEAVE 24");
    assert_contains(CALL(0, game, "0")->out, "trap 110(1094795585)\nfunction 0 returned 12\n");
    assert_contains(CALL(0, game, "0", "--returns", "trap:100=0")->out, "returned 0\n");
}

static void says_how_a_function_failed(void **state) {
    (void)state;
    assert_contains(CALL(3, assembled("ENTER 8 CONST 1 CONST 0 DIVI LEAVE 8"), "0")->out,
                    "function 0 did not return (fault)");
    assert_contains(CALL(3, assembled("ENTER 8 CONST 99999 CALL LEAVE 8"), "0")->out,
                    "it calls where no function begins, at instruction 2");
    assert_contains(CALL(3, assembled("ENTER 8 top: CONST -1 CALL POP CONST top JUMP"), "0")->out,
                    "(budget): it made too many calls");
}

static void refuses_bad_requests(void **state) {
    (void)state;
    const char *game = assembled(sum_source);
    assert_contains(CALL(2, game, "3")->err, "instruction 3 begins no function");
    assert_contains(CALL(2, game, "0", "--returns", "17=1")->err, "it lies in function 16");
    assert_contains(CALL(2, game, "0", "--word", "131073=1")->err, "outside its 131076 bytes");
    assert_contains(CALL(2, game, "0", "--word", "4")->err, "joined by =");
    assert_contains(CALL(2, game, "0", "--arg", "4294967296")->err, "a 32-bit number");
    assert_contains(CALL(2, game, "0", "--refs", "4")->err, "only one of");
    assert_contains(SLICEFUZZ(2, "qvm", game, "--arg", "1")->err, "need --call");
    assert_contains(SLICEFUZZ(2, "qvm", game)->err, "no cvar table");
}

static void every_format_of_the_release_interprets_alike(void **state) {
    (void)state;
    g_autofree char *expected = g_strdup(CALL(0, sample(), "0")->out);
    assert_contains(expected, "\"g_gravity\"");
    const char *const names[] = {"Quake3-UrT-Ded.x86_64", "Quake3-UrT-Ded.i386", "Quake3-UrT.exe",
                                 "Quake3-UrT-mac.x86_64"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *image = official_image(names[i]);
        assert_string_equal(SLICEFUZZ(0, "qvm", sample(), "--image", image, "--call", "0")->out,
                            expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_the_table_callers_and_references),
        cmocka_unit_test(a_loop_may_register_its_rows_by_several_calls),
        cmocka_unit_test(lists_the_registrations_outside_the_table),
        cmocka_unit_test(a_pk3_gives_the_game_that_the_engine_would_load),
        cmocka_unit_test(probes_the_announcement_gates),
        cmocka_unit_test(runs_callees_or_supplies_their_results),
        cmocka_unit_test(the_engine_answers_the_traps_of_memory_and_maths),
        cmocka_unit_test(says_how_a_function_failed),
        cmocka_unit_test(refuses_bad_requests),
        cmocka_unit_test(every_format_of_the_release_interprets_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
