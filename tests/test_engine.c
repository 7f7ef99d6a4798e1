#include "packs/urt/engine/engine.h"
#include "packs/urt/engine/lanes.h"
#include "slicefuzz/code.h"
#include "slicefuzz/code_search.h"
#include "tests/support/engine_changes.h"

#define SERVER "Quake3-UrT-Ded.x86_64"
#define CLIENT "Quake3-UrT.x86_64"
#define BOOKWORM_SHA256 "97f6698630d85eaefbbac45979be9a0adb6009a9d9de981036b07d3f131cc10a"

static Engine *open_official(const char *name) {
    g_autofree char *path = official_image(name);
    return open_engine(path);
}

static Engine *reopen(const Engine *engine) {
    return open_engine(write_changed_engine(engine));
}

static void assert_complete(const Engine *engine) {
    for (Site site = 0; site < SITE_COUNT; site++) {
        GError *error = NULL;
        // i386 compilers give this static function its arguments in registers.
        bool is_static = site == SITE_SV_AddEntitiesVisibleFromPoint;
        if (!(is_static ? engine_require_fit : engine_require)(engine, &site, 1, &error))
            fail_msg("%s: %s", engine->image->path, error->message);
    }
}

static void assert_refused(const Engine *engine, Site site, const char *reason) {
    g_autoptr(GError) error = NULL;
    assert_false(engine_require(engine, &site, 1, &error));
    assert_contains(error->message, reason);
}

static void finds_every_site_in_debians_build(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    assert_complete(engine);
    assert_string_equal(engine->layout.family, "ioquake3");
    assert_false(engine->found_by_symbol[SITE_SV_LinkEntity]);
    g_autofree char *name = sf_code_symbolize(engine->image, engine->sites[SITE_CM_LeafArea] + 2);
    assert_string_equal(name, "CM_LeafArea+0x2");
    g_autoptr(GError) error = NULL;
    Lanes lanes;
    assert_false(lanes_find(engine, &lanes, &error));
    assert_contains(error->message, "it has 2 calls to SV_GentityNum, not 4");
}

static void finds_bookworms_addresses(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    if (strcmp(engine->image->sha256, BOOKWORM_SHA256) != 0) {
        g_clear_pointer(&engine, engine_free);
        skip();
    }
    const uint64_t expected[SITE_COUNT] = {
        [SITE_SV_LinkEntity] = 0x15a90,
        [SITE_CM_LeafArea] = 0x18c70,
        [SITE_CM_LeafCluster] = 0x18c30,
        [SITE_SV_AreaEntities_r] = 0x15140,
        [SITE_CM_BoxLeafnums] = 0x21ae0,
        [SITE_CM_StoreLeafs] = 0x213a0,
        [SITE_BoxOnPlaneSide] = 0x45890,
        [SITE_SV_ClipMoveToEntities] = 0x15290,
        [SITE_SV_GentityNum] = 0xd7b0,
        [SITE_Cvar_Update] = 0x2f300,
        [SITE_Cvar_Get] = 0x2df30,
        [SITE_Cvar_Register] = 0x2f3b0,
        [SITE_FS_ReadFile] = 0x34770,
        [SITE_FS_FreeFile] = 0x34b00,
        [SITE_Z_Malloc] = 0x2a0e0,
        [SITE_CM_LoadMap] = 0x18e10,
        [SITE_CM_NumClusters] = 0x18c00,
        [SITE_CM_NumInlineModels] = 0x18c10,
        [SITE_CM_EntityString] = 0x18c20,
        [SITE_CM_PointContents] = 0x21cf0,
        [SITE_CM_TransformedPointContents] = 0x21d10,
        [SITE_CM_BoxTrace] = 0x25560,
        [SITE_CM_PointLeafnum] = 0x21710,
        [SITE_CM_ClusterPVS] = 0x21e60,
        [SITE_CM_AdjustAreaPortalState] = 0x224a0,
        [SITE_CM_AreasConnected] = 0x22570,
        [SITE_CM_WriteAreaBits] = 0x225e0,
        [SITE_SV_inPVS] = 0xd9e0,
        [SITE_SV_LocateGameData] = 0xfab0,
        [SITE_SV_Trace] = 0x160e0,
        [SITE_SV_PointContents] = 0x16300,
        [SITE_SV_AddEntitiesVisibleFromPoint] = 0x14110,
        [SITE_sv] = 0xcca00,
        [SITE_cm] = 0x2239a0,
        [SITE_cvar_indexes] = 0x2b2240,
        [SITE_cvar_numIndexes] = 0x2b2220,
    };
    for (Site site = 0; site < SITE_COUNT; site++)
        if (expected[site])
            assert_int_equal(engine->sites[site] - engine->image->bias, expected[site]);
}

static void refuses_a_program_that_is_no_engine(void **state) {
    (void)state;
    g_autoptr(GError) error = NULL;
    assert_null(sf_binary_open("/bin/ls", &error));
    assert_contains(error->message, "/bin/ls: not a Quake III engine");
}

static void refuses_a_64_bit_windows_build(void **state) {
    (void)state;
    g_autoptr(GError) error = NULL;
    g_autoptr(Image) image = sf_image_open(DEBIAN_IMAGE, NULL);
    image->format = IMAGE_PE;
    assert_null(engine_find(image, &error));
    assert_contains(error->message, "ioq3ded: the built-in targets do not run on 64-bit Windows");
}

static void only_a_supplied_area_query_must_take_its_arguments_on_the_stack(void **state) {
    (void)state;
    extern const Target clip_loop_target, world_target;
    g_autoptr(GError) error = NULL;
    g_autoptr(Binary) binary = sf_binary_open(DEBIAN_IMAGE, NULL);
    ((Engine *)binary->state)->takes_registers[SITE_SV_AreaEntities_r] = true;
    assert_null(sf_subject_open(&clip_loop_target, binary, NULL, &error));
    assert_contains(error->message, "SV_AreaEntities_r takes its arguments in registers");
    Original *world = sf_subject_open(&world_target, binary, NULL, NULL);
    assert_non_null(world);
    sf_subject_close(world);
}

static void refuses_a_shifted_layout(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    const Layout *layout = &engine->layout;
    shift_uses(engine, SITE_SV_LinkEntity, layout->server_entity.cluster_count,
               layout->server_entity.area2, 0x40);
    g_autoptr(Engine) fork = reopen(engine);
    assert_refused(fork, SITE_SV_LinkEntity, "SV_LinkEntity does not fit the ioquake3 layout");
    assert_refused(fork, SITE_SV_LinkEntity, "0x128 for server_entity.area");
    assert_true(ENGINE_REQUIRE(fork, NULL, SITE_Cvar_Update));
}

static void one_missing_field_is_a_fault_until_two_functions_lack_it(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    uint32_t integer = engine->layout.cvar.integer;
    shift_uses(engine, SITE_Cvar_Update, integer, integer, 4);
    g_autoptr(Engine) faulty = reopen(engine);
    assert_complete(faulty);
    shift_uses(engine, SITE_Cvar_Get, integer, integer, 4);
    g_autoptr(Engine) fork = reopen(engine);
    assert_refused(fork, SITE_Cvar_Update, "0x30 for cvar.integer, nor does that of Cvar_Get");
}

static void a_faulty_operand_does_not_move_a_global(void **state) {
    (void)state;
    const Site faults[][2] = {
        {SITE_SV_LinkEntity, SITE_sv},
        {SITE_SV_LinkEntity, SITE_sv_worldSectors},
        {SITE_CM_LeafArea, SITE_cm},
        {SITE_Cvar_Update, SITE_cvar_indexes},
        {SITE_Cvar_Update, SITE_cvar_numIndexes},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
        uint64_t field = engine->sites[faults[i][1]];
        if (faults[i][1] == SITE_cm)
            field += engine->layout.cm.leaf_count;
        shift_uses(engine, faults[i][0], field, field, 4);
        g_autoptr(Engine) faulty = reopen(engine);
        assert_memory_equal(faulty->sites, engine->sites, sizeof engine->sites);
        assert_complete(faulty);
    }
}

static uint64_t text_address(const Engine *engine, const char *text) {
    g_autoptr(GArray) matches = sf_code_find_text(engine->image, text);
    assert_int_equal(matches->len, 1);
    return g_array_index(matches, uint64_t, 0);
}

static void refuses_an_ambiguous_match_and_keeps_the_rest(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    uint64_t area = text_address(engine, "CM_LeafArea: bad");
    uint64_t cluster = text_address(engine, "CM_LeafCluster: bad");
    shift_uses(engine, SITE_CM_LeafCluster, cluster, cluster, (int32_t)(area - cluster));
    g_autoptr(Engine) changed = reopen(engine);
    assert_refused(changed, SITE_CM_LeafArea, "ambiguous: 2 functions fit");
    assert_refused(changed, SITE_CM_LeafCluster, "leads to no function");
    assert_true(ENGINE_REQUIRE(changed, NULL, SITE_SV_ClipMoveToEntities, SITE_cm));
}

// Nothing calls these getters, so only the variable that each returns tells them apart.
static void refuses_two_getters_of_one_variable(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_engine(DEBIAN_IMAGE);
    Step clusters;
    assert_true(sf_code_step(engine->image, engine->sites[SITE_CM_NumClusters], &clusters));
    uint64_t models = engine->sites[SITE_cm] + engine->layout.cm.model_count;
    shift_uses(engine, SITE_CM_NumClusters, clusters.memory, clusters.memory,
               (int32_t)(models - clusters.memory));
    g_autoptr(Engine) changed = reopen(engine);
    assert_refused(changed, SITE_CM_NumInlineModels, "ambiguous: 2 functions fit");
    assert_refused(changed, SITE_CM_NumClusters, "no function has its texts, callers and callees");
    assert_true(ENGINE_REQUIRE(changed, NULL, SITE_CM_LoadMap, SITE_CM_EntityString));
}

static void takes_only_the_copy_whose_parameters_are_known(void **state) {
    (void)state;
    g_autoptr(Engine) searched = open_engine(DEBIAN_IMAGE);
    const struct {
        Site site;
        const char *name;
        bool is_taken;
    } copies[] = {
        {SITE_SV_AddEntitiesVisibleFromPoint, "SV_AddEntitiesVisibleFromPoint.isra.2", true},
        {SITE_SV_AddEntitiesVisibleFromPoint, "SV_AddEntitiesVisibleFromPoint.isra.2.part.3"},
        {SITE_FS_ReadFile, "FS_ReadFile.isra.1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
        Site site = copies[i].site;
        g_autoptr(Image) image = sf_image_open(DEBIAN_IMAGE, NULL);
        sf_code_name(image, copies[i].name, searched->sites[site], 0);
        g_autoptr(Engine) engine = engine_find(image, NULL);
        assert_int_equal(engine->found_by_symbol[site], copies[i].is_taken);
        assert_int_equal(engine->sites[site], searched->sites[site]);
    }
}

static void assert_servers_lanes(const Engine *engine) {
    const Lanes expected = {
        .after_query = 0x4155bb,
        .lookup_call = 0x4155d2,
        .after_lookup = 0x4155d7,
        .count_gate = 0x4155ed,
        .cleanup = 0x415945,
        .entries = {0x41561e, 0x4157a9, 0x415957},
        .continuations = {0x41578c, 0x415930, 0x415acc},
        .registers =
            {.clip = 3, .count = 15, .counter = 13, .base = 5, .pointer = 12, .second_pointer = 14},
        .frame = {.size = 0x1098,
                  .candidates = 0x30,
                  .count = 0x1088,
                  .related = 0x2c,
                  .end_pointer = 0x20},
    };
    Lanes lanes;
    assert_true(lanes_find(engine, &lanes, NULL));
    assert_memory_equal(&lanes, &expected, offsetof(Lanes, frame) + sizeof lanes.frame);
}

static void finds_the_lanes_even_with_a_fault_in_one(void **state) {
    (void)state;
    g_autoptr(Engine) engine = open_official(SERVER);
    assert_servers_lanes(engine);
    // The count's slot, the related word's slot, a counter step, a condition, a pointer step, a
    // counter register, another condition and a branch target.
    const uint64_t faults[] = {0x4155c2, 0x4155e6, 0x41578f, 0x415794,
                               0x415933, 0x415ad1, 0x415ada, 0x41563a};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        uint8_t *byte = sf_image_bytes(engine->image, faults[i], NULL);
        *byte ^= 1;
        assert_servers_lanes(engine);
        *byte ^= 1;
    }
}

static char *hash_of(const Engine *engine, Site site) {
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) services = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_val(entries, engine->sites[site]);
    const Site served[] = {SITE_Com_Error, SITE_Com_Printf, SITE_Com_DPrintf,
                           SITE_CM_TransformedBoxTrace};
    for (size_t i = 0; i < G_N_ELEMENTS(served); i++)
        g_array_append_val(services, engine->sites[served[i]]);
    g_autoptr(GArray) code = sf_code_reachable(engine->image, (CodeRoots){entries, services});
    return sf_code_hash(engine->image, code);
}

static void assert_same_code(const Engine *first, const Engine *second) {
    const Site slices[] = {SITE_SV_LinkEntity, SITE_SV_ClipMoveToEntities, SITE_Cvar_Register};
    for (size_t i = 0; i < G_N_ELEMENTS(slices); i++) {
        g_autofree char *left = hash_of(first, slices[i]), *right = hash_of(second, slices[i]);
        assert_string_equal(left, right);
    }
}

static void server_and_client_hash_alike(void **state) {
    (void)state;
    g_autoptr(Engine) server = open_official(SERVER);
    g_autoptr(Engine) client = open_official(CLIENT);
    assert_same_code(server, client);
}

static void stripping_changes_nothing(void **state) {
    (void)state;
    const char *const names[] = {SERVER, CLIENT, "Quake3-UrT-Ded.i386", "Quake3-UrT.i386"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Engine) named = open_official(names[i]);
        g_autofree char *path = g_build_filename(scratch_directory(), "stripped", NULL);
        char *command[] = {"strip", "-o", path, named->image->path, NULL};
        assert_true(g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                                 NULL, NULL));
        g_autoptr(Engine) stripped = open_engine(path);
        for (Site site = 0; site < SITE_COUNT; site++) {
            assert_true(named->found_by_symbol[site] && !stripped->found_by_symbol[site]);
            assert_int_equal(stripped->sites[site], named->sites[site]);
        }
        assert_complete(stripped);
        assert_same_code(named, stripped);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_every_site_in_debians_build),
        cmocka_unit_test(finds_bookworms_addresses),
        cmocka_unit_test(refuses_a_program_that_is_no_engine),
        cmocka_unit_test(refuses_a_64_bit_windows_build),
        cmocka_unit_test(only_a_supplied_area_query_must_take_its_arguments_on_the_stack),
        cmocka_unit_test(refuses_a_shifted_layout),
        cmocka_unit_test(one_missing_field_is_a_fault_until_two_functions_lack_it),
        cmocka_unit_test(a_faulty_operand_does_not_move_a_global),
        cmocka_unit_test(refuses_an_ambiguous_match_and_keeps_the_rest),
        cmocka_unit_test(refuses_two_getters_of_one_variable),
        cmocka_unit_test(takes_only_the_copy_whose_parameters_are_known),
        cmocka_unit_test(finds_the_lanes_even_with_a_fault_in_one),
        cmocka_unit_test(server_and_client_hash_alike),
        cmocka_unit_test(stripping_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
