// Forks that keep things in other places: copies of Debian's build, and small i386 engines.
#include "packs/urt/engine/analysis.h"
#include "packs/urt/qvm/sample.h"
#include "tests/support/engine_changes.h"
#include "tests/support/program.h"

#define FIXTURE(name) BUILD_DIR "/tests/code-fixtures/" name
#define CORPUS(target) SOURCE_DIR "/corpus/" target ".jsonl"

// A fork that only moves things gives the same answers.
static void assert_runs_like_debians(const char *fork, const char *corpus) {
    const char *out =
        SLICEFUZZ(0, "replay", corpus, "--image", fork, "--versus", DEBIAN_IMAGE)->out;
    if (!g_regex_match_simple("^total +([1-9][0-9]*) cases: \\1 agree;", out, G_REGEX_MULTILINE, 0))
        fail_msg("not every case ran and agreed:\n%s", out);
}

static const json_t *inspect(const char *image) {
    return json_array_get(SLICEFUZZ(0, "inspect", image, "--json")->json, 0);
}

static void assert_does_not_apply(const char *image, const char *target, const char *reason) {
    const json_t *support = json_object_get(json_object_get(inspect(image), "targets"), target);
    assert_contains(sf_json_text_of(support, "reason"), reason);
}

// As in Quake3e, the entities are 8 bytes nearer to the state.
static void reads_where_sv_has_its_entities(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    uint64_t server = engine->sites[SITE_sv];
    shift_variables(engine, server, server, 8);
    const char *path = write_changed_engine(engine);
    assert_runs_like_debians(path, CORPUS("leaf-metadata"));
    assert_runs_like_debians(path, CORPUS("world"));
    g_autoptr(Engine) fork = open_engine(path);
    assert_int_equal(fork->sites[SITE_sv], server + 8);
    assert_int_equal(fork->layout.sv.server_entities, engine->layout.sv.server_entities - 8);
}

static void reads_members_that_moved_alone(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    const Layout *layout = &engine->layout;
    uint64_t map = engine->sites[SITE_cm], server = engine->sites[SITE_sv];
    shift_variables(engine, map + layout->cm.check_count, map + layout->cm.check_count, 0x40);
    shift_variables(engine, map + layout->cm.model_count, map + layout->cm.models, 0x10);
    shift_variables(engine, server + layout->sv.game_entity_size,
                    server + layout->sv.game_entity_size, 0x20);
    const char *path = write_changed_engine(engine);
    assert_runs_like_debians(path, CORPUS("box-leafs"));
    assert_runs_like_debians(path, CORPUS("world"));
}

// Each field takes the place of the next, so that all but one of the usual offsets are still in
// use.
static void reads_fields_that_moved_by_one_word(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    const Layout *layout = &engine->layout;
    const Site cvar_users[] = {SITE_Cvar_Update, SITE_Cvar_Get, SITE_Cvar_Set2};
    for (size_t i = 0; i < G_N_ELEMENTS(cvar_users); i++)
        shift_uses(engine, cvar_users[i], layout->cvar.modified, layout->cvar.integer, 4);
    shift_uses(engine, SITE_SV_LinkEntity, layout->server_entity.cluster_count,
               layout->server_entity.area2, 4);
    const char *path = write_changed_engine(engine);
    assert_runs_like_debians(path, CORPUS("cvar-update"));
    assert_runs_like_debians(path, CORPUS("leaf-metadata"));
}

static void reads_the_virtual_machines_fields(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    const Layout *layout = &engine->layout;
    uint32_t code = layout->vm.places - 0x10;
    shift_uses(engine, SITE_VM_PrepareInterpreter, code, layout->vm.memory_mask, -8);
    const char *half = write_changed_engine(engine);
    assert_does_not_apply(half, "qvm-registry", "where the virtual machine keeps its fields");

    // The flag that it sets while it runs lies just before, and must make room.
    shift_uses(engine, SITE_VM_CallInterpreted, code - 8, layout->vm.memory_mask, -8);
    g_autoptr(QvmAssembler) assembler = qvm_assembler_new();
    qvm_assembler_code(assembler, "ENTER 8 LOCAL 16 LOAD4 CONST 2 MULI LEAVE 8");
    g_autoptr(GBytes) file = qvm_assembler_write(assembler, QVM_MAGIC);
    const char *game = scratch_file("game.qvm", "");
    assert_true(sf_file_replace(game, g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL));
    const char *path = write_changed_engine(engine);
    assert_contains(SLICEFUZZ(0, "qvm", game, "--image", path, "--call", "0", "--arg", "21")->out,
                    "function 0 returned 42");
}

static void refuses_what_the_code_does_not_settle(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    uint32_t count = engine->layout.cvar.modification_count,
             area2 = engine->layout.server_entity.area2;
    shift_uses(engine, SITE_Cvar_Update, count, count, 0x10);
    shift_uses(engine, SITE_Cvar_Set2, count, count, 0x20);
    shift_uses(engine, SITE_SV_LinkEntity, area2, area2, 4);
    const char *path = write_changed_engine(engine);
    assert_does_not_apply(path, "cvar-update",
                          "does not settle cvar.modification_count, which is usually 0x28");
    assert_does_not_apply(path, "leaf-metadata", "does not use 0x12c for server_entity.area2");
}

static void one_functions_fault_moves_nothing(void **state) {
    (void)state;
    g_autoptr(Engine) sound = open_engine(DEBIAN_IMAGE);
    const Layout *layout = &sound->layout;
    uint64_t map = sound->sites[SITE_cm], server = sound->sites[SITE_sv];
    const struct {
        Site function;
        uint64_t place;
    } faults[] = {
        {SITE_SV_GentityNum, server + layout->sv.game_entities},
        {SITE_SV_GentityNum, server + layout->sv.game_entity_size},
        {SITE_SV_AreaEntities_r, server + layout->sv.server_entities},
        {SITE_CM_StoreLeafs, map + layout->cm.leafs},
        {SITE_CM_InlineModel, map + layout->cm.model_count},
        {SITE_CM_BoxLeafnums, map + layout->cm.check_count},
        {SITE_Cvar_Update, layout->cvar.modification_count},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
        shift_uses(engine, faults[i].function, faults[i].place, faults[i].place, 8);
        g_autoptr(Engine) faulty = open_engine(write_changed_engine(engine));
        assert_true(engine_require(faulty, &faults[i].function, 1, NULL));
        // Those two are known only by the variables that these functions read, so they may be lost.
        for (Site site = 0; site < SITE_COUNT; site++)
            if ((site != SITE_SV_LocateGameData && site != SITE_CM_NumInlineModels) ||
                faulty->sites[site])
                assert_int_equal(faulty->sites[site], sound->sites[site]);
        assert_memory_equal(&faulty->layout.cm, &layout->cm, sizeof layout->cm);
        assert_memory_equal(&faulty->layout.sv, &layout->sv, sizeof layout->sv);
        assert_int_equal(faulty->layout.cvar.modification_count, layout->cvar.modification_count);
    }
}

static void runs_stripped_position_independent_i386_engines(void **state) {
    (void)state;
    const char *const engines[] = {FIXTURE("engine-clang-pie"), FIXTURE("engine-gcc-pie")};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const json_t *map = json_object_get(json_object_get(inspect(engines[i]), "sites"), "cm");
        assert_string_equal(sf_json_text_of(map, "note"), "by search");
        assert_runs_like_debians(engines[i], CORPUS("leaf-access"));
    }
}

static void thunks_and_the_stack_protector_are_no_callees(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(FIXTURE("engine-gcc-pie"));
    g_auto(Analysis) analysis = analysis_begin(engine->image);
    g_autoptr(GArray) callees = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    graph_callees(analysis_graph(&analysis), engine->sites[SITE_CM_LeafArea], callees);
    assert_int_equal(callees->len, 1);
    assert_int_equal(g_array_index(callees, uint64_t, 0), engine->sites[SITE_Com_Error]);
}

static void names_the_family_by_its_texts(void **state) {
    (void)state;
    assert_string_equal(sf_json_text_of(inspect(FIXTURE("engine-gcc-pie")), "family"), "Quake3e");
    assert_string_equal(sf_json_text_of(inspect(DEBIAN_IMAGE), "family"), "ioquake3");
}

static void refuses_arguments_in_registers(void **state) {
    (void)state;
    assert_does_not_apply(FIXTURE("engine-registers"), "leaf-access",
                          "CM_LeafArea takes its arguments in registers");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_where_sv_has_its_entities),
        cmocka_unit_test(reads_members_that_moved_alone),
        cmocka_unit_test(reads_fields_that_moved_by_one_word),
        cmocka_unit_test(reads_the_virtual_machines_fields),
        cmocka_unit_test(refuses_what_the_code_does_not_settle),
        cmocka_unit_test(one_functions_fault_moves_nothing),
        cmocka_unit_test(runs_stripped_position_independent_i386_engines),
        cmocka_unit_test(thunks_and_the_stack_protector_are_no_callees),
        cmocka_unit_test(names_the_family_by_its_texts),
        cmocka_unit_test(refuses_arguments_in_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
