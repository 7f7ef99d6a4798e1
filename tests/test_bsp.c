#include "packs/urt/asset/pk3.h"
#include "tests/support/bsp_builder.h"
#include "tests/support/program.h"

#include <math.h>
#include <zip.h>

static Bsp *reread(const Bsp *map, GError **error) {
    g_autoptr(GBytes) file = bsp_builder_write(map);
    return bsp_parse(file, "test.bsp", error);
}

static void assert_file_refused(GBytes *file, const char *cause) {
    g_autoptr(GError) error = NULL;
    assert_null(bsp_parse(file, "test.bsp", &error));
    assert_contains(error->message, "test.bsp: ");
    assert_contains(error->message, cause);
}

static void assert_refused(const Bsp *map, const char *cause) {
    g_autoptr(GBytes) file = bsp_builder_write(map);
    assert_file_refused(file, cause);
}

static void random_trees_read_back(void **state) {
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 100; round++) {
        g_autoptr(Bsp) map = bsp_builder_random(random, g_rand_int_range(random, 1, 300));
        g_autoptr(Bsp) read = reread(map, NULL);
        assert_non_null(read);
        assert_int_equal(read->plane_count, map->plane_count);
        assert_int_equal(read->node_count, map->node_count);
        assert_int_equal(read->leaf_count, map->leaf_count);
        assert_int_equal(read->cluster_count, map->leaf_count);
        assert_memory_equal(read->nodes, map->nodes, map->node_count * sizeof(BspNode));
        assert_memory_equal(read->leafs, map->leafs, map->leaf_count * sizeof(BspLeaf));
        for (int32_t i = 0; i < map->plane_count; i++)
            assert_memory_equal(&read->planes[i], &map->planes[i], offsetof(BspPlane, type));
    }
}

static void planes_and_bounds_are_the_engines(void **state) {
    (void)state;
    static const BspPlane planes[] = {
        {{1, 0, 0}, 0, 0, 0},           {{0, 1, 0}, 0, 1, 0},   {{-0.0F, 0, 1}, 0, 2, 0},
        {{-1, 0, 0}, 0, 3, 1},          {{0, -1, -1}, 0, 3, 6}, {{-5, 1, 1}, 0, 1, 1},
        {{0.99999994F}, 0, 3, 0},       {{0, NAN, 1}, 0, 1, 2}, {{1, 0, NAN}, 0, 0, 4},
        {{INFINITY, -1e-45F}, 0, 3, 2},
    };
    g_autoptr(Bsp) map = bsp_builder_chain(G_N_ELEMENTS(planes));
    memcpy(map->planes, planes, sizeof planes);
    g_autoptr(Bsp) read = reread(map, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(planes); i++) {
        assert_int_equal(read->planes[i].type, planes[i].type);
        assert_int_equal(read->planes[i].sign_bits, planes[i].sign_bits);
    }
    static const float mins[] = {-4097, -2049, -1025}, maxs[] = {4097, 2049, 1025};
    assert_memory_equal(read->mins, mins, sizeof mins);
    assert_memory_equal(read->maxs, maxs, sizeof maxs);
}

static void damaged_lumps_are_refused(void **state) {
    (void)state;
    static const struct {
        size_t word;
        int32_t value;
        const char *cause;
    } damages[] = {
        {0, 0, "not a BSP"},     {1, 47, "version 47"},    {6, -4, "lump 2 lies outside"},
        {7, -16, "lump 2 lies"}, {8, 8, "lump 3 lies"},    {9, 35, "not a multiple of 36"},
        {11, 0, "has no leafs"}, {17, 0, "has no models"}, {35, 1 << 20, "lump 16 lies"},
    };
    g_autoptr(Bsp) map = bsp_builder_chain(3);
    g_autoptr(GBytes) file = bsp_builder_write(map);
    size_t size = g_bytes_get_size(file);
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        int32_t *words = g_memdup2(g_bytes_get_data(file, NULL), size);
        words[damages[i].word] = damages[i].value;
        g_autoptr(GBytes) damaged = g_bytes_new_take(words, size);
        assert_file_refused(damaged, damages[i].cause);
    }
    while (size--) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(file, 0, size);
        assert_file_refused(start, size < 4 ? "not a BSP" : size < 144 ? "cut short" : "outside");
    }
}

static void bad_trees_are_refused(void **state) {
    (void)state;
    static const struct {
        int index;
        BspNode node;
        const char *cause;
    } damages[] = {
        {1, {3, {-1, 2}}, "names plane 3"},
        {1, {-1, {-1, 2}}, "names plane -1"},
        {1, {0, {3, 2}}, "names node 3"},
        {1, {0, {-5, 2}}, "names leaf 4"},
        {1, {0, {INT32_MIN, 2}}, "leaf 2147483647"},
        {2, {0, {-1, 0}}, "cycle"},
        {2, {0, {2, -1}}, "cycle"},
        {1, {0, {2, 2}}, "node 2 is shared"},
        {0, {0, {2, 1}}, "node 2 is shared"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        g_autoptr(Bsp) map = bsp_builder_chain(3);
        map->nodes[damages[i].index] = damages[i].node;
        assert_refused(map, damages[i].cause);
    }
    g_autoptr(Bsp) map = bsp_builder_chain(3);
    map->leafs[2].area = -2;
    assert_refused(map, "leaf 2 has cluster 2 and area -2");
    map->leafs[2] = (BspLeaf){INT32_MAX, 0};
    assert_refused(map, "leaf 2 has cluster 2147483647");
}

static void limits_are_exact(void **state) {
    (void)state;
    g_autoptr(Bsp) deepest = bsp_builder_chain(BSP_MAX_DEPTH);
    g_autoptr(Bsp) deepest_read = reread(deepest, NULL);
    assert_int_equal(deepest_read->depth, BSP_MAX_DEPTH);
    g_autoptr(Bsp) too_deep = bsp_builder_chain(BSP_MAX_DEPTH + 1);
    assert_refused(too_deep, "deeper than the limit of 1024");

    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(Bsp) largest = bsp_builder_random(random, BSP_MAX_LEAFS - 1);
    g_autoptr(Bsp) largest_read = reread(largest, NULL);
    assert_int_equal(largest_read->leaf_count, BSP_MAX_LEAFS);
    g_autoptr(Bsp) too_large = bsp_builder_random(random, BSP_MAX_LEAFS);
    assert_refused(too_large, "131073 leafs, more than the limit");
}

static const AssetFormat small_maps = {.extension = ".bsp", .limit = 1 << 20};

// Each member holds its own name.
static char *make_pk3(const char *const *members) {
    char *path = g_build_filename(scratch_directory(), "my maps: 1.PK3", NULL);
    for (; *members; members++) {
        g_autoptr(GBytes) contents = g_bytes_new(*members, strlen(*members));
        pk3_builder_add(path, *members, contents);
    }
    return path;
}

// The contents of PATH + SUFFIX, or else the error.
static void assert_read_gives(const char *path, const char *suffix, const char *text) {
    g_autofree char *source = g_strconcat(path, suffix, NULL), *name = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = pk3_read(source, &small_maps, &name, &error);
    if (bytes)
        assert_string_equal(g_bytes_get_data(bytes, NULL), text);
    else if (!g_str_has_prefix(error->message, path) || !g_str_has_suffix(error->message, text) ||
             text[0] != ':')
        fail_msg("wanted \"%s\", got: %s", text, error->message);
}

static void members_are_found_by_any_name(void **state) {
    (void)state;
    g_autofree char *path = make_pk3((const char *[]){
        "maps/Dm1.bsp", "maps/dm1.aas", "maps/dm10.bsp", "maps/a:b c.bsp", "old/dm10.bsp", NULL});
    const char *names[] = {":dm1", ":DM1.BSP", ":maps/dm1", ":MAPS/dm1.bsp", ":maps/Dm1.bsp"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_read_gives(path, names[i], "maps/Dm1.bsp");
    assert_read_gives(path, ":a:b c", "maps/a:b c.bsp");
    assert_read_gives(path, ":old/dm10", "old/dm10.bsp");
    assert_read_gives(path, ":dm10",
                      ": 2 members fit; name one after a colon: maps/dm10.bsp, old/dm10.bsp");
    assert_read_gives(path, "", ": maps/Dm1.bsp, maps/dm10.bsp, maps/a:b c.bsp, old/dm10.bsp");

    g_autofree char *single = make_pk3((const char *[]){"readme", "\033[2J.bsp", NULL});
    assert_read_gives(single, "", "\033[2J.bsp");
    assert_read_gives(single, ":dm", ": has no member \"dm\"; it holds \\033[2J.bsp");
    g_autofree char *none = make_pk3((const char *[]){"readme", NULL});
    assert_read_gives(none, "", ": holds no .bsp file");

    g_autofree char *plain = g_strconcat(path, ":dm1", NULL);
    assert_read_gives(plain, "", "maps/Dm1.bsp");
    assert_true(sf_file_replace(plain, "a file wins", 11, NULL));
    assert_read_gives(plain, "", "a file wins");
}

static void names_are_read_as_the_engine_reads_them(void **state) {
    (void)state;
    g_autofree char *twice = make_pk3((const char *[]){"maps/a.bsp", "MAPS/A.BSP", NULL});
    g_autofree char *slanted = make_pk3((const char *[]){"maps\\a.bsp", NULL});
    g_autofree char *both = make_pk3((const char *[]){"Maps\\a.bsp", "b.bsp", "maps/a.bsp", NULL});
    const char *names[] = {":a",          ":a.bsp",       ":maps/a",
                           ":maps/a.bsp", ":maps\\a.bsp", ":Maps\\a.bsp"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_read_gives(twice, names[i], "MAPS/A.BSP");
        assert_read_gives(slanted, names[i], "maps\\a.bsp");
        assert_read_gives(both, names[i], "maps/a.bsp");
    }
    assert_read_gives(twice, "", "MAPS/A.BSP");
    assert_read_gives(slanted, "", "maps\\a.bsp");
    assert_read_gives(both, "", ": 2 members fit; name one after a colon: maps/a.bsp, b.bsp");
}

static void a_later_member_hides_an_earlier_map(void **state) {
    (void)state;
    g_autoptr(Bsp) map = bsp_builder_chain(3);
    g_autoptr(GBytes) sound = bsp_builder_write(map);
    g_autoptr(GBytes) damaged = g_bytes_new_static("no map", 6);
    g_autofree char *path = make_pk3((const char *[]){NULL});
    pk3_builder_add(path, "maps/a.bsp", sound);
    pk3_builder_add(path, "MAPS\\A.BSP", damaged);
    g_autofree char *source = g_strconcat(path, ":maps/a.bsp", NULL);
    assert_contains(
        SLICEFUZZ(2, "fuzz", "box-leafs", "--image", DEBIAN_IMAGE, "--map", source)->err,
        "A.BSP: not a BSP");
}

// Changes a byte of the only member's entries in both the local header and the directory.
static void flip_entry_byte(const char *path, size_t local_offset) {
    g_autofree char *bytes = NULL;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    char *directory = memmem(bytes, size, "PK\1\2", 4);
    bytes[local_offset] ^= 1;
    directory[local_offset + 2] ^= 1;
    assert_true(sf_file_replace(path, bytes, size, NULL));
}

static void bad_archives_are_refused(void **state) {
    (void)state;
    enum { CRC = 14, INFLATED_SIZE = 22 };
    g_autofree char *path = make_pk3((const char *[]){NULL});
    assert_read_gives(path, "", ": No such file or directory");
    g_autoptr(GBytes) zeros = g_bytes_new_take(g_malloc0(1000), 1000);
    pk3_builder_add(path, "a.bsp", zeros);
    flip_entry_byte(path, CRC);
    assert_read_gives(path, "", ":a.bsp: damaged member: CRC error");
    flip_entry_byte(path, CRC);
    flip_entry_byte(path, INFLATED_SIZE + 1);
    assert_read_gives(path, "", ": its size is not the stated one");
    flip_entry_byte(path, INFLATED_SIZE + 3);
    assert_read_gives(path, "", ":a.bsp: larger than the limit of 1 MiB");
    assert_true(sf_file_replace(path, "not an archive, though long enough", 34, NULL));
    assert_read_gives(path, ":a", ": cannot be read as a pk3: Not a zip archive");
}

static void openarena_maps_load(void **state) {
    (void)state;
    zip_t *archive = zip_open(OPENARENA_MAPS, ZIP_RDONLY, NULL);
    if (!archive)
        skip();
    int maps = 0, with_three_areas = 0, fewest = INT32_MAX, most = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        g_autofree char *source =
            g_strconcat(OPENARENA_MAPS ":", zip_get_name(archive, i, 0), NULL);
        if (!g_str_has_suffix(source, ".bsp"))
            continue;
        g_autoptr(Bsp) map = bsp_open(source, NULL);
        assert_non_null(map);
        maps++;
        with_three_areas += map->area_count >= 3;
        fewest = MIN(fewest, map->leaf_count);
        most = MAX(most, map->leaf_count);
    }
    zip_discard(archive);
    assert_int_equal(maps, 50);
    assert_int_equal(with_three_areas, 15);
    assert_int_equal(fewest, 129);
    assert_int_equal(most, 5144);

    g_autoptr(Bsp) map = bsp_open(OPENARENA_MAPS ":OA_DM1", NULL);
    assert_string_equal(map->name, OPENARENA_MAPS ":maps/oa_dm1.bsp");
    assert_string_equal(map->sha256,
                        "f85923431211409e6b3fce3d0711e74bf472829570c303e525e590ca2e266030");
    assert_read_gives(
        OPENARENA_MAPS, "",
        ": maps/aggressor.bsp, maps/am_galmevish.bsp, "
        "maps/cbctf1.bsp, maps/ce1m7.bsp, maps/ctf_compromise.bsp, maps/ctf_gate1.bsp and 44 more");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_trees_read_back),
        cmocka_unit_test(planes_and_bounds_are_the_engines),
        cmocka_unit_test(damaged_lumps_are_refused),
        cmocka_unit_test(bad_trees_are_refused),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(members_are_found_by_any_name),
        cmocka_unit_test(names_are_read_as_the_engine_reads_them),
        cmocka_unit_test(a_later_member_hides_an_earlier_map),
        cmocka_unit_test(bad_archives_are_refused),
        cmocka_unit_test(openarena_maps_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
