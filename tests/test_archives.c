// A pk3 alone means each of its maps in turn, for each command that takes --map.
#include "tests/support/bsp_builder.h"
#include "tests/support/ports.h"

#define SIDES "--image", DEBIAN_IMAGE, "--floats", "exact"
#define BRIEFLY "--jobs", "1", "--engine", "libfuzzer", "--no-corpus"
#define FAULTY "--port", FAULTY_PORT("four_nodes")

// NOLINTBEGIN(bugprone-suspicious-missing-comma): paths are joined from macros
typedef struct {
    const char *path;
    char hashes[2][65];
} Pak;

// The first map has that many nodes, and no clusters. The second has one more node, and a name that
// messages escape.
static Pak make_pak(int32_t nodes) {
    static const char *const names[] = {"maps/solid.bsp", "maps\\caf\xc3\xa9.bsp"};
    Pak pak = {scratch_path("my maps.pk3")};
    for (int i = 0; i < 2; i++) {
        g_autoptr(Bsp) map = bsp_builder_chain(nodes + i);
        for (int32_t leaf = 0; leaf < map->leaf_count; leaf++)
            map->leafs[leaf].cluster = i ? leaf : -1;
        g_autoptr(GBytes) file = bsp_builder_write(map);
        g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file);
        g_strlcpy(pak.hashes[i], hash, sizeof pak.hashes[i]);
        pk3_builder_add(pak.path, names[i], file);
    }
    return pak;
}

static void add_damaged(const char *path, const char *member) {
    g_autoptr(GBytes) file = g_bytes_new_static("no map", 6);
    pk3_builder_add(path, member, file);
}

// A case for each digit of `maps`, whose box meets more leafs than it has room for.
static const char *cases_on(const Pak *pak, const char *maps) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *maps; maps++)
        g_string_append_printf(text,
                               "{'format': 1, 'target': 'box-leafs', 'case': {'tree': {'map': "
                               "'%s'}, 'box': {'mins': [-9, 0, 0], 'maxs': [9, 0, 0]}, "
                               "'capacity': 2}}\n",
                               pak->hashes[*maps - '0']);
    return scratch_file("cases.jsonl", g_strdelimit(text->str, "'", '"'));
}

static const json_t *first_of(const Run *run, const char *key) {
    return json_array_get(json_object_get(run->json, key), 0);
}

static json_int_t integer_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static void fuzz_runs_on_every_map_however_short_its_time(void **state) {
    (void)state;
    Pak pak = make_pak(3);
    const Run *run = SLICEFUZZ(0, "fuzz", "box-leafs", "leaf-store", SIDES, BRIEFLY, "--map",
                               pak.path, "--time", "0.01s", "--json");
    const json_t *by_target = json_object_get(run->json, "executions_by_member");
    assert_int_equal(json_object_size(by_target), 1); // leaf-store takes no map
    const json_t *members = json_object_get(json_object_get(run->json, "map"), "members");
    for (int i = 0; i < 2; i++) {
        assert_string_equal(sf_json_text_of(json_array_get(members, i), "sha256"), pak.hashes[i]);
        assert_true(json_integer_value(json_array_get(json_object_get(by_target, "box-leafs"), i)));
    }
}

static void assert_command_names_second_map(const Run *run) {
    g_autofree char *command = g_strdup(first_finding(run, "command"));
    assert_contains(command, "my maps.pk3:maps\\\\caf");
    assert_contains(SHELL(1, "slicefuzz() { \"$0\" \"$@\"; }; eval \"$1\"", command)->out,
                    "last_leaf");
}

static void a_finding_names_its_own_map_and_the_campaign_goes_on(void **state) {
    (void)state;
    Pak pak = make_pak(3);
    const char *out = scratch_path("campaign");
#define FUZZ "fuzz", "box-leafs", SIDES, BRIEFLY, "--first", "--out", out
    SLICEFUZZ(1, FUZZ, FAULTY, "--map", pak.path, "--time", "60s");
    assert_command_names_second_map(SLICEFUZZ(1, "triage", out, "--json"));
    assert_contains(SLICEFUZZ(1, FUZZ, FAULTY, "--map", pak.path)->out, "still there");
    assert_command_names_second_map(SLICEFUZZ(1, "triage", out, "--json"));
    assert_contains(SLICEFUZZ(2, FUZZ, FAULTY, "--map", make_pak(5).path)->err, "another --map");
    assert_contains(
        SLICEFUZZ(0, FUZZ, "--port", FAULTY_PORT("capacity"), "--map", pak.path, "--time", "0.01s")
            ->out,
        "fixed");
}

static void a_stored_case_finds_its_map(void **state) {
    (void)state;
    Pak pak = make_pak(3), other = make_pak(7);
    const Run *run = SLICEFUZZ(0, "run", cases_on(&pak, "1"), SIDES, "--map", pak.path, "--json");
    assert_string_equal(sf_json_text_of(json_object_get(run->json, "map"), "sha256"),
                        pak.hashes[1]);
    assert_contains(SLICEFUZZ(2, "run", cases_on(&pak, "1"), SIDES, "--map", other.path)->err,
                    pak.hashes[1]);

    const char *cases = cases_on(&pak, "01010");
    run = SLICEFUZZ(1, "replay", cases, SIDES, FAULTY, "--map", pak.path, "--json");
    assert_int_equal(run_integer(run, "agree"), 3);
    assert_int_equal(run_integer(run, "diverge"), 2);
    assert_contains(sf_json_text_of(first_of(run, "groups"), "case"), "cases.jsonl:2");

    run = SLICEFUZZ(1, "triage", cases, SIDES, FAULTY, "--map", pak.path, "--json");
    assert_int_equal(run_integer(run, "agreeing"), 3);
    assert_command_names_second_map(run);

    run = SLICEFUZZ(0, "fuzz", "box-leafs", SIDES, BRIEFLY, "--map", pak.path, "--corpus", cases,
                    "--time", "0.01s", "--json");
    assert_int_equal(run_integer(run, "corpus_cases"), 5);
}

static json_int_t directions_reached(const Pak *pak, const char *maps) {
    const Run *run = SLICEFUZZ(0, "coverage", "box-leafs", "--image", DEBIAN_IMAGE, "--corpus",
                               cases_on(pak, maps), "--map", pak->path, "--json");
    assert_int_equal(integer_of(first_of(run, "targets"), "cases"), strlen(maps));
    return integer_of(json_object_get(first_of(run, "targets"), "directions"), "reached");
}

static void coverage_is_of_all_the_maps(void **state) {
    (void)state;
    Pak pak = make_pak(3);
    json_int_t both = directions_reached(&pak, "01");
    assert_true(both > directions_reached(&pak, "0"));
    assert_true(both > directions_reached(&pak, "1"));
}

static void new_cases_run_on_each_map(void **state) {
    (void)state;
    Pak pak = make_pak(3);
    g_autofree char *first = g_strconcat(pak.path, ":maps/solid.bsp", NULL);
#define SWEEP "sweep", "box-leafs", SIDES, FAULTY, "--jobs", "1", "--json", "--vary", "tree.nodes=1"
    json_int_t alone =
        integer_of(first_of(SLICEFUZZ(0, SWEEP, "--map", first), "targets"), "cases");
    const json_t *swept = first_of(SLICEFUZZ(1, SWEEP, "--map", pak.path), "targets");
    assert_int_equal(integer_of(swept, "agree") + integer_of(swept, "diverge"), 2 * alone);
    assert_int_equal(integer_of(swept, "cases"), 2 * alone);

    const char *images = scratch_path("images");
    SHELL(0, "mkdir \"$1\"; cp \"$2\" \"$1\"", images, DEBIAN_IMAGE);
    SLICEFUZZ(1, "matrix", images, "box-leafs", "--floats", "exact", FAULTY, "--map", pak.path);
    assert_contains(
        SLICEFUZZ(2, "mutate", "box-leafs", "--image", DEBIAN_IMAGE, "--map", pak.path)->err,
        first);
}

static void a_corpus_records_each_case_on_its_map(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    Pak pak = make_pak(3);
    const char *const verbs[][3] = {{"add", "--name", "both"}, {"minimize"}};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        const char *out = scratch_path("corpus");
        SLICEFUZZ(0, "corpus", verbs[i][0], cases_on(&pak, "10"), "--image", image, "--map",
                  pak.path, "--out", out, verbs[i][1], verbs[i][2]);
        assert_int_equal(
            run_integer(SLICEFUZZ(0, "replay", out, "--map", pak.path, "--json"), "agree"), 2);
    }
}

static void a_damaged_map_is_reported_and_the_rest_run(void **state) {
    (void)state;
    Pak pak = make_pak(3);
    add_damaged(pak.path, "maps/broken.bsp");
    const Run *run =
        SLICEFUZZ(3, "fuzz", "box-leafs", SIDES, BRIEFLY, "--map", pak.path, "--time", "0.01s");
    assert_contains(run->err, "broken.bsp: not a BSP");
    assert_contains(run->out, "on each of the 2 in --map");
    assert_contains(last_line(run), "incomplete: 1 damaged in --map");
    run = SLICEFUZZ(1, "replay", cases_on(&pak, "1"), SIDES, FAULTY, "--map", pak.path, "--json");
    assert_int_equal(json_array_size(json_object_get(json_object_get(run->json, "map"), "damaged")),
                     1);

    const char *ruined = scratch_path("ruined.pk3");
    add_damaged(ruined, "a.bsp");
    add_damaged(ruined, "b.bsp");
    assert_contains(SLICEFUZZ(2, "fuzz", "box-leafs", SIDES, "--map", ruined)->err,
                    "no map in it can be read");
}
// NOLINTEND(bugprone-suspicious-missing-comma)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fuzz_runs_on_every_map_however_short_its_time),
        cmocka_unit_test(a_finding_names_its_own_map_and_the_campaign_goes_on),
        cmocka_unit_test(a_stored_case_finds_its_map),
        cmocka_unit_test(coverage_is_of_all_the_maps),
        cmocka_unit_test(new_cases_run_on_each_map),
        cmocka_unit_test(a_corpus_records_each_case_on_its_map),
        cmocka_unit_test(a_damaged_map_is_reported_and_the_rest_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
