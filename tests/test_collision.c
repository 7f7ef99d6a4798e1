// box-on-plane, box-leafs and world: what they must answer, and that they see faults.
#include "harness/run/pair.h"
#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"
#include "packs/urt/targets/world.h"
#include "tests/support/bsp_builder.h"
#include "tests/support/packs.h"
#include "tests/support/ports.h"

#define WIDE "{'mins': [-512, -512, -512], 'maxs': [512, 512, 512]}"
#define SMALL "{'mins': [-8, -8, -8], 'maxs': [8, 8, 8]}"
#define SLAB(at, back, front)                                                                      \
    "{'plane': {'normal': [1, 0, 0], 'distance': " #at "}, 'back': {'cluster': " #back             \
    ", 'area': " #back "}, 'front': {'cluster': " #front ", 'area': " #front "}}"
#define THREE_SLABS "'tree': {'nodes': [" SLAB(-1, 0, 9) ", " SLAB(1, 1, 2) "]}"
#define WORLD(rest) THREE_SLABS ", 'bounds': " WIDE ", 'last_entity': 3, " rest
#define LINK(number) "{'entity': " #number ", 'box': " SMALL "}"
#define QUERY(capacity) "{'kind': 'query', 'box': " WIDE ", 'capacity': " #capacity "}"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): cases and paths are joined from macros
static const char *const names[] = {"box-on-plane", "box-leafs", "world"};

static void the_engine_and_the_reference_give_these_answers(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"box-on-plane", "'box': {'mins': [-16, -16, -16]}, 'plane': {'normal': [1, 0, 0]}",
         "axial {'sides': 2}"},
        {"box-on-plane", "'box': {'mins': [-16, 0, 0]}, 'plane': {'normal': [1, 0, 0], 'type': 3}",
         "oblique {'sides': 3}"},
        {"box-on-plane", "'box': " SMALL ", 'plane': {'type': 3, 'sign_bits': 200, 'distance': 1}",
         "oblique {'sides': 2}"},
        {"box-leafs", THREE_SLABS ", 'box': " WIDE ", 'capacity': 3",
         "{'leafs': [2, 3, 1], 'count': 3, 'overflowed': 0, 'last_leaf': 1, 'check_count': 1}"},
        {"box-leafs", THREE_SLABS ", 'box': " WIDE ", 'capacity': 1",
         "{'leafs': [2], 'count': 1, 'overflowed': 1, 'last_leaf': 1,"},
        {"box-leafs", THREE_SLABS ", 'box': " WIDE ", 'capacity': -1",
         "{'leafs': [], 'count': 0, 'overflowed': 1,"},
        {"world",
         WORLD(
             "'steps': [{'contents': 1, 'box': {'mins': [-15, -15, -24], 'maxs': [15, 15, 32]}}]"),
         "'solid': '0x40180f', 'absmin': [-16.0, -16.0, -25.0], 'absmax': [16.0, 16.0, 33.0], "
         "'area': 2, 'area2': 0, 'cluster_count': 3, 'clusters': [2, 1, 0, 'unwritten'"},
        {"world",
         WORLD("'steps': [{'brush_model': 1, 'angles': [0, 90, 0], 'box': {'maxs': [3, 4, 12]}}]"),
         "'solid': '0xffffff', 'absmin': [-14.0, -14.0, -14.0]"},
        {"world", WORLD("'state': 1, 'steps': [" LINK(2) "]"), "touching 3 areas"},
        {"world",
         WORLD("'steps': [" LINK(0) ", " LINK(1) ", " LINK(2) ", " LINK(1) ", " QUERY(-1) "]"),
         "query {'entities': [1, 2, 0], 'count': 3}"},
        {"world",
         WORLD("'steps': [" LINK(3) ", {'kind': 'move', 'entity': 3, 'origin': [99, 99, 0]}]"),
         "lists {'sectors': [{'sector': 8, 'entities': [3]}]}"},
        {"world", WORLD("'steps': [" LINK(0) ", " QUERY(0) "]"), "MAXCOUNT"},
        {"world", WORLD("'steps': [" LINK(0) ", {'kind': 'clear'}, {'kind': 'unlink'}]"),
         "not found in worldSector"},
        {"world", WORLD("'ending': 'link', 'ending_number': 1024"), "bad gEnt"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *expected = g_strdelimit(g_strdup(rows[i][2]), "'", '"');
        const char *path = case_file(rows[i][0], rows[i][1]);
        assert_contains(SLICEFUZZ(0, "run", path, "--image", DEBIAN_IMAGE)->out, expected);
    }
}

// Beside 2^26, a 1 is lost unless the two large terms cancel first.
static void the_reference_sums_in_the_order_of_4_3_2(void **state) {
    (void)state;
    g_auto(Sides) sides = {0};
    assert_true(sides_open(&(SidesChoice){0}, false, false, &sides, NULL));
    g_autoptr(Pair) pair = pair_open(target_named("box-on-plane", NULL), &sides, NULL);
    // For each sign pattern, the sides with the 1 on x, y and z.
    static const int32_t expected[8][3] = {{1, 2, 2}, {3, 2, 0}, {2, 0, 3}, {2, 0, 3},
                                           {2, 3, 0}, {2, 3, 0}, {0, 2, 3}, {1, 2, 2}};
    for (int32_t signs = 0; signs < 8; signs++)
        for (int axis = 0; axis < 3; axis++) {
            sf_box box;
            for (int i = 0; i < 3; i++)
                box.mins[(axis + i) % 3] = box.maxs[(axis + i) % 3] =
                    (float[]){1, 0x1p26F, -0x1p26F}[i];
            sf_plane plane = {{1, 1, 1}, 0.5F, 3, signs};
            assert_int_equal(PORT_FUNCTION(pair->port, slicefuzz_box_on_plane)(&box, &plane),
                             expected[signs][axis]);
        }
}

static void assert_cases_agree(SidesChoice options, const char *name, int count) {
    g_auto(Sides) sides = {0};
    assert_true(sides_open(&options, true, false, &sides, NULL));
    const Target *target = target_named(name, NULL);
    g_autoptr(Pair) pair = pair_open(target, &sides, NULL);
    assert_non_null(pair);
    Mutator mutator = {target, options.floats, {1}, .assets = sides.assets};
    for (int i = 0; i < count; i++) {
        if (i % 8 == 0)
            case_generate(&mutator, pair->input, i / 8 % 20);
        case_mutate(&mutator, pair->input);
        assert_int_equal(pair_run(pair), VERDICT_AGREE);
        if (options.assets[ASSET_MAP])
            assert_int_equal(((Tree *)pair->input)->map.length, MAP_HASH_LENGTH);
    }
}

static void debian_agrees_on_exact_floats(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        for (Cpu cpu = CPU_UNICORN; cpu <= CPU_NATIVE; cpu++)
            assert_cases_agree(
                (SidesChoice){.image = DEBIAN_IMAGE, .cpu = cpu, .floats = FLOATS_EXACT}, names[i],
                3000);
}

static void exact_floats_leave_out_a_radius_off_the_grid(void **state) {
    (void)state;
    const char *path =
        case_file("world", "'steps': [{'brush_model': 1, 'angles': [1, 0, 0], 'box': " SMALL "}]");
    assert_contains(SLICEFUZZ(2, "run", path, "--image", DEBIAN_IMAGE, "--floats", "exact")->err,
                    "--floats leaves out");
}

static void the_official_server_agrees_on_all_floats(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_cases_agree((SidesChoice){.image = image}, names[i], 10000);
}

static void a_32_bit_build_has_no_axial_shortcut(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.i386");
    const char *path =
        case_file("box-on-plane", "'box': {'mins': [-16, 0, 0]}, 'plane': {'normal': [1, 0, 0]}");
    const Run *run = run_command((const char *[]){PROGRAM, "run", path, "--image", image, NULL});
    assert_contains(run->out, "axial {\"sides\": 3}");
    assert_contains(run->out, "axial {\"sides\": 2}");
}

static void any_bytes_are_a_tree_with_every_node_in_it(void **state) {
    (void)state;
    const Target *target = target_named("box-leafs", NULL);
    g_autofree Tree *tree = g_malloc(target->case_size);
    g_autofree uint32_t *words = g_malloc(target->case_size);
    Random random = {2};
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < target->case_size / 4; i++)
            words[i] = random_word(&random);
        case_decode(target, FLOATS_ALL, words, target->case_size, tree);
        sf_node nodes[TREE_MAX_NODES];
        uint8_t parents[TREE_MAX_NODES] = {1};
        tree_build(tree, nodes);
        for (int32_t i = 0; i < 2 * (int32_t)tree->nodes.count; i++) {
            int32_t child = nodes[i / 2].children[i % 2];
            assert_true(child == ~i || (child > i / 2 && child < (int32_t)tree->nodes.count));
            if (child >= 0)
                parents[child]++;
        }
        for (uint32_t i = 0; i < tree->nodes.count; i++)
            assert_int_equal(parents[i], 1);
    }
}

static void all_1024_entities_link(void **state) {
    (void)state;
    g_autoptr(GString) members = g_string_new("'last_entity': 1023, 'steps': [");
    for (int i = 0; i < SF_MAX_ENTITIES; i++)
        g_string_append_printf(members, "{'entity': %d}, ", i);
    g_string_append(members, QUERY(1024) ", {'kind': 'unlink'}, " QUERY(1022) "]");
    const char *out =
        SLICEFUZZ(0, "run", case_file("world", members->str), "--image", DEBIAN_IMAGE)->out;
    assert_non_null(strstr(out, " 2, 1, 0], \"count\": 1024}"));
    assert_non_null(strstr(out, " 3, 2], \"count\": 1022}"));
}

static void a_write_to_a_far_entity_shows_in_small_and_large_worlds(void **state) {
    (void)state;
    // The store to `linked` goes 64 KiB further.
    const char *image = plant_fault(
        DEBIAN_IMAGE, (Fault){"SV_UnlinkEntity", "^mov .*0x1[aA]0\\], ", 0, -6, 1}, NULL);
    static const char *const cpus[] = {"unicorn", "native"};
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
        const char *path = case_file("world", "'steps': [{'kind': 'unlink'}]");
        assert_contains(SLICEFUZZ(1, "run", path, "--image", image, "--cpu", cpus[i])->out,
                        "original: fault");
        path = case_file("world", "'last_entity': 16, 'steps': [{'kind': 'unlink'}]");
        assert_contains(SLICEFUZZ(1, "run", path, "--image", image, "--cpu", cpus[i])->out,
                        "stray_write");
    }
}

static void faults_in_a_port_are_found(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {FAULTY_PORT("plane_tie"), "box-on-plane", "box-on-plane/oblique.sides"},
        {FAULTY_PORT("plane_tie"), "box-leafs", "box-leafs/query."},
        {FAULTY_PORT("sector_tie"), "world", "world/entity.sector"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_contains(SLICEFUZZ(1, "fuzz", rows[i][1], "--image", DEBIAN_IMAGE, "--floats",
                                  "exact", "--port", rows[i][0], "--first", "--no-corpus", "--jobs",
                                  "1", "--time", "60s", "--out", scratch_path("campaign"))
                            ->out,
                        rows[i][2]);
}

static const char *chain_map(int32_t nodes, size_t bytes_left_out) {
    g_autoptr(Bsp) map = bsp_builder_chain(nodes);
    g_autoptr(GBytes) file = bsp_builder_write(map);
    const char *path = scratch_path("chain.bsp");
    assert_true(sf_file_replace(path, g_bytes_get_data(file, NULL),
                                g_bytes_get_size(file) - bytes_left_out, NULL));
    return path;
}

static void a_case_runs_only_on_the_map_that_it_names(void **state) {
    (void)state;
    const char *path = chain_map(3, 0);
    g_autoptr(Bsp) map = bsp_open(path, NULL);
    g_autofree char *members =
        g_strdup_printf("'tree': {'map': '%s'}, 'box': " WIDE ", 'capacity': 9", map->sha256);
    const char *file = case_file("box-leafs", members);
    assert_contains(SLICEFUZZ(0, "run", file, "--image", DEBIAN_IMAGE, "--map", path)->out,
                    "\"leafs\": [0, 1, 2, 3]");
    assert_contains(SLICEFUZZ(2, "run", file, "--image", DEBIAN_IMAGE)->err, map->sha256);
    assert_contains(
        SLICEFUZZ(2, "run", file, "--image", DEBIAN_IMAGE, "--map", chain_map(4, 0))->err,
        "--map names another");
    assert_contains(
        SLICEFUZZ(3, "triage", file, "--image", DEBIAN_IMAGE, "--out", scratch_path("triage"))->err,
        "names a map that was not given");
    file = case_file("box-leafs", THREE_SLABS ", 'box': " WIDE ", 'capacity': 9");
    assert_contains(SLICEFUZZ(2, "run", file, "--image", DEBIAN_IMAGE, "--map", path)->err,
                    "no case would run on this --map");
    assert_contains(SLICEFUZZ(2, "run", case_file("world", "'tree': {'map': 'oa_dm1'}"))->err,
                    "64 hexadecimal digits");
}

static void a_finding_on_a_map_says_how_to_reproduce_it(void **state) {
    (void)state;
    const char *path = chain_map(BSP_MAX_DEPTH, 0), *out = scratch_path("campaign");
    const Run *run = SLICEFUZZ(1, "fuzz", "world", "--image", DEBIAN_IMAGE, "--floats", "exact",
                               "--port", FAULTY_PORT("sector_tie"), "--map", path, "--first",
                               "--jobs", "1", "--time", "60s", "--out", out, "--json");
    const char *file =
        sf_json_text_of(json_array_get(json_object_get(run->json, "findings"), 0), "case");
    g_autoptr(json_t) saved = json_load_file(file, 0, NULL);
    assert_contains(sf_json_text_of(json_object_get(saved, "finding"), "command"), path);
    assert_contains(SLICEFUZZ(2, "fuzz", "world", "--image", DEBIAN_IMAGE, "--floats", "exact",
                              "--port", FAULTY_PORT("sector_tie"), "--out", out)
                        ->err,
                    "another --map");
}

static void a_damaged_map_is_refused_by_name(void **state) {
    (void)state;
    const char *path = chain_map(3, 9);
    assert_contains(
        SLICEFUZZ(2, "fuzz", "world", "--image", DEBIAN_IMAGE, "--map", path, "--time", "1s")->err,
        path);
}

// A map's own planes are off the exact grid, so only the modelled build agrees on every box.
static void openarena_maps_agree(void **state) {
    (void)state;
    if (!g_file_test(OPENARENA_MAPS, G_FILE_TEST_EXISTS))
        skip();
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    char *const maps[] = {OPENARENA_MAPS ":oa_dm1", OPENARENA_MAPS ":oa_dm5"};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
        assert_cases_agree((SidesChoice){.image = image, .assets[ASSET_MAP] = maps[i]}, "box-leafs",
                           3000);
        assert_cases_agree((SidesChoice){.image = image, .assets[ASSET_MAP] = maps[i]}, "world",
                           500);
    }
}

static void aimed_boxes_meet_three_areas_and_the_fallback_in_a_real_map(void **state) {
    (void)state;
    if (!g_file_test(OPENARENA_MAPS, G_FILE_TEST_EXISTS))
        skip();
    g_auto(Sides) sides = {0};
    const SidesChoice options = {.image = DEBIAN_IMAGE,
                                 .assets[ASSET_MAP] = OPENARENA_MAPS ":oa_dm5"};
    assert_true(sides_open(&options, true, false, &sides, NULL));
    g_autoptr(Pair) pair = pair_open(target_named("world", NULL), &sides, NULL);
    Mutator mutator = {pair->target, FLOATS_ALL, {1}, .assets = sides.assets};
    WorldCase *c = pair->input;
    tree_bind(c, &sides.assets);
    c->state = 1;
    c->steps.count = 1;
    unsigned warnings = 0, fallbacks = 0;
    for (int i = 0; i < 10000; i++) {
        aim_box_at_tree(&mutator, &c->tree, &c->steps.items[0].box);
        pair_run(pair);
        const Observation *seen = pair->left;
        for (const uint32_t *event = seen->words; event < seen->words + seen->used;
             event = event_next(event)) {
            warnings += event_type(event) == EVENT_MESSAGE;
            fallbacks +=
                event_type(event) == WORLD_ENTITY && ((const sf_link *)(event + 2))->last_cluster;
        }
    }
    assert_true(warnings > 0 && fallbacks > 0);
}

// NOLINTEND(bugprone-suspicious-missing-comma)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_engine_and_the_reference_give_these_answers),
        cmocka_unit_test(the_reference_sums_in_the_order_of_4_3_2),
        cmocka_unit_test(debian_agrees_on_exact_floats),
        cmocka_unit_test(exact_floats_leave_out_a_radius_off_the_grid),
        cmocka_unit_test(the_official_server_agrees_on_all_floats),
        cmocka_unit_test(a_32_bit_build_has_no_axial_shortcut),
        cmocka_unit_test(any_bytes_are_a_tree_with_every_node_in_it),
        cmocka_unit_test(all_1024_entities_link),
        cmocka_unit_test(a_write_to_a_far_entity_shows_in_small_and_large_worlds),
        cmocka_unit_test(faults_in_a_port_are_found),
        cmocka_unit_test(a_case_runs_only_on_the_map_that_it_names),
        cmocka_unit_test(a_finding_on_a_map_says_how_to_reproduce_it),
        cmocka_unit_test(a_damaged_map_is_refused_by_name),
        cmocka_unit_test(openarena_maps_agree),
        cmocka_unit_test(aimed_boxes_meet_three_areas_and_the_fallback_in_a_real_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
