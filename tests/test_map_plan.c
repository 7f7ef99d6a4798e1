#include "harness/schema/mutate.h"
#include "harness/schema/shrink.h"
#include "packs/urt/map/aim.h"
#include "packs/urt/map/geometry.h"
#include "tests/support/support.h"

typedef struct {
    MapPlan map;
    MapDamage damage;
} Case;

static void aim(void *input, Mutator *mutator) {
    aim_map(mutator, input);
    aim_damage(mutator, input, &((Case *)input)->damage);
}

static const Field case_fields[] = {{SCALAR(Case, map, RECORD), .members = map_plan_fields},
                                    {SCALAR(Case, damage, RECORD), .members = map_damage_fields},
                                    {0}};

static const Target plans = {
    .fields = case_fields, .case_size = sizeof(Case), .constrain = map_plan_constrain, .aim = aim};

// A cube with one edge cut off, and an arch above it.
static const MapPlan wedge_and_arch = {
    .brushes = {1, {{{{0, 0, 0}, {64, 64, 64}}, {1, {{{1, 0, 1}, 96}}}, 5, 0x100}}},
    .surfaces = {1,
                 {{PLAN_PATCH,
                   3,
                   3,
                   {0, 0, 128},
                   {32, 0, 0},
                   {0, 32, 0},
                   {3, {{{0}}, {{0, 0, 64}}, {{0}}}},
                   2,
                   0x200}}},
};

static GByteArray *bytes_of(const MapPlan *plan) {
    GByteArray *bytes = g_byte_array_new();
    map_write(plan, bytes);
    return bytes;
}

static Bsp *parse_plan(const MapPlan *plan) {
    g_autoptr(GBytes) file = g_byte_array_free_to_bytes(bytes_of(plan));
    g_autoptr(GError) error = NULL;
    Bsp *map = bsp_parse(file, "plan", &error);
    if (!map)
        fail_msg("%s", error->message);
    return map;
}

static void assert_solids_are_whole(const MapPlan *plan, const Geometry *geometry) {
    BrushShape brush;
    for (int32_t i = 0; i < (int32_t)plan->brushes.count; i++)
        assert_true(geometry_brush(geometry, i, &brush));
    int32_t patches = 0;
    for (int32_t i = 0; i < (int32_t)plan->surfaces.count; i++) {
        g_autofree Mesh *mesh = geometry_patch(geometry, i);
        patches += (mesh != NULL) - (plan->surfaces.items[i].type == PLAN_PATCH);
    }
    assert_int_equal(patches, 0);
}

static void any_plan_is_a_sound_map(void **state) {
    (void)state;
    g_autofree Case *c = g_new0(Case, 1);
    Mutator mutator = {&plans, .random = {1}};
    for (int round = 0; round < 1000; round++, case_mutate(&mutator, c)) {
        g_autoptr(Bsp) map = parse_plan(&c->map);
        MapCounts counts = map_counts(&c->map, &mutator.assets);
        assert_int_equal(map->model_count, counts.models);
        assert_int_equal(map->leaf_count, counts.leafs);
        assert_int_equal(map->cluster_count, counts.clusters);
        assert_int_equal(map->area_count, counts.areas);
        Geometry geometry =
            geometry_of(g_bytes_get_data(map->file, NULL), g_bytes_get_size(map->file));
        assert_solids_are_whole(&c->map, &geometry);
    }
}

// Each leaf's brushes as digits, with a space after each leaf.
static void assert_listed(const MapPlan *plan, const char *expected) {
    g_autoptr(GByteArray) file = bytes_of(plan);
    Geometry geometry = geometry_of(file->data, file->len);
    g_autoptr(GString) text = g_string_new("");
    IbspLeaf leaf;
    for (int i = 0; geometry_record(&geometry, LUMP_LEAFS, i, &leaf); i++) {
        for (int32_t brush, at = 0; at < leaf.brushes.count; at++) {
            assert_true(
                geometry_record(&geometry, LUMP_LEAF_BRUSHES, leaf.brushes.first + at, &brush));
            g_string_append_printf(text, "%d", brush);
        }
        g_string_append_c(text, ' ');
    }
    assert_string_equal(text->str, expected);
}

static void leafs_list_brushes_as_the_plan_says(void **state) {
    (void)state;
    g_autofree MapPlan *plan = g_new0(MapPlan, 1);
    plan->splits.items[plan->splits.count++] = (PlanSplit){.copies = 1, .step = 100};
    plan->brushes.count = 2;
    plan->brushes.items[0].box = (sf_box){{-8}, {8}};
    plan->brushes.items[1].box = (sf_box){{50}, {60}};
    assert_listed(plan, "0 01  ");
    plan->reversed = true;
    assert_listed(plan, "0 10  ");
    static const char *const lists[] = {[LISTED_TOUCHING] = "0 10  ",
                                        [LISTED_TWICE] = "0 101  ",
                                        [LISTED_EVERYWHERE] = "10 10 1 ",
                                        [LISTED_NOWHERE] = "0 0  ",
                                        [LISTED_IN_ONE] = "0 0 1 "};
    plan->brushes.items[1].leaf = 5;
    for (int32_t listing = 0; listing < (int32_t)G_N_ELEMENTS(lists); listing++) {
        plan->brushes.items[1].listing = listing;
        assert_listed(plan, lists[listing]);
    }
    plan->submodels.count = plan->brushes.items[0].model = 1; // which puts it last in the file
    assert_listed(plan, "  0 ");
}

static void assert_vector(Vector vector, float x, float y, float z) {
    assert_true(vector_length(vector - (Vector){x, y, z}) < 1e-5);
}

static void geometry_gives_faces_and_facets(void **state) {
    (void)state;
    g_autoptr(GByteArray) file = bytes_of(&wedge_and_arch);
    Geometry geometry = geometry_of(file->data, file->len);
    BrushShape brush;
    assert_true(geometry_brush(&geometry, 0, &brush));
    assert_int_equal(brush.contents, 5);
    assert_int_equal(brush.side_count, 7);
    for (int32_t side = 0; side < brush.side_count; side++) {
        Face face;
        assert_true(geometry_face(&brush, side, &face));
        assert_int_equal(brush.flags[side], 0x100 + side);
        assert_int_equal(face.count, side / 2 == 1 ? 5 : 4);
        Vector *corners = face.corners, normal = vector_of(brush.planes[side].normal);
        assert_true(
            vector_dot(vector_cross(corners[1] - corners[0], corners[2] - corners[0]), normal) > 0);
        for (int32_t i = 0; i < 2 * face.count; i++) { // both ends of each edge
            const IbspPlane *beside = &brush.planes[face.neighbours[i / 2]];
            assert_true(vector_dot(corners[(i + 1) / 2 % face.count], vector_of(beside->normal)) ==
                        beside->distance);
        }
    }
    g_autofree Mesh *control = geometry_patch(&geometry, 0), *mesh = mesh_tessellate(control);
    assert_int_equal(mesh->flags, 0x200);
    assert_int_equal(mesh->width, 3);
    assert_int_equal(mesh->height, 2);
    assert_vector(mesh->points[1], 32, 0, 160);
    assert_vector(mesh->points[5], 64, 64, 128);

    Vector axes[3];
    geometry_axes((float[]){90, 90, 0}, axes);
    assert_vector(axes[0], 0, 0, -1);
    assert_vector(axes[1], -1, 0, 0);
    geometry_axes((float[]){0, 0, 90}, axes);
    assert_vector(axes[1], 0, 0, 1);
}

// Returns how many faces and patches it found.
static int read_all_shapes(const Geometry *geometry) {
    int found = 0;
    for (int32_t i = -1; i <= MIN(geometry->counts[LUMP_BRUSHES], 4); i++) {
        BrushShape brush;
        Face face;
        assert_in_range(geometry_owner(geometry, LUMP_BRUSHES, i), 0,
                        geometry->counts[LUMP_MODELS]);
        bool exists = geometry_brush(geometry, i, &brush);
        for (int32_t side = 0; exists && side < brush.side_count; side++) {
            found += geometry_face(&brush, side, &face);
            for (int32_t corner = 0; corner < face.count; corner++)
                assert_true(isfinite(vector_length(face.corners[corner])));
        }
    }
    for (int32_t i = -1; i <= MIN(geometry->counts[LUMP_SURFACES], 2); i++) {
        g_autofree Mesh *control = geometry_patch(geometry, i);
        g_autofree Mesh *mesh = control ? mesh_tessellate(control) : NULL;
        assert_true(!mesh || MAX(mesh->width, mesh->height) <= IBSP_MAX_PATCH_SIDE);
        found += mesh != NULL;
    }
    return found;
}

static void geometry_takes_any_bytes(void **state) {
    (void)state;
    g_autofree Case *c = g_new0(Case, 1);
    Mutator mutator = {&plans, .random = {2}};
    Random *random = &mutator.random;
    int found = 0;
    for (int round = 0; round < 1000; round++, case_mutate(&mutator, c)) {
        g_autoptr(GByteArray) file = bytes_of(&c->map);
        for (uint32_t left = random_below(random, 32); left; left--)
            file->data[random_below(random, file->len)] = random_word(random);
        map_damage_apply(&c->damage, file);
        g_autofree void *exact = g_memdup2(file->data, file->len); // for the sanitizer
        Geometry geometry = geometry_of(exact, file->len);
        found += read_all_shapes(&geometry);
    }
    assert_true(found > 1000);
}

static void damage_changes_the_word_that_it_names(void **state) {
    (void)state;
    g_autoptr(GByteArray) sound = bytes_of(&wedge_and_arch);
    const IbspHeader *header = (IbspHeader *)sound->data;
    const struct {
        Damage change;
        uint32_t at, word;
    } rows[] = {
        {{DAMAGE_MAGIC, .value = 7}, 0, 7},
        {{DAMAGE_VERSION, .adds = true, .value = 1}, 4, 47},
        {{DAMAGE_OFFSET, LUMP_SHADERS, .value = 9}, 16, 9},
        {{DAMAGE_SIZE, LUMP_BRUSHES, .adds = true, .value = -1}, 76, 11},
        {{DAMAGE_WORD, LUMP_SIDES, -1, 3, .value = 99}, header->lumps[LUMP_SIDES].offset + 52, 99},
        {{DAMAGE_PATCH_WIDTH, .record = 5, .value = 4},
         header->lumps[LUMP_SURFACES].offset + 96,
         4},
        {{DAMAGE_WORD, LUMP_VISIBILITY, .value = 1}, 4, 46}, // there is none
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GByteArray) file = bytes_of(&wedge_and_arch),
                              expected = bytes_of(&wedge_and_arch);
        memcpy(expected->data + rows[i].at, &rows[i].word, sizeof rows[i].word);
        map_damage_apply(&(MapDamage){{1, {rows[i].change}}}, file);
        assert_memory_equal(file->data, expected->data, sound->len);
    }
    map_damage_apply(
        &(MapDamage){{2, {{DAMAGE_FILE_SIZE, .value = 10}, {DAMAGE_FILE_SIZE, .value = 20}}}},
        sound);
    assert_int_equal(sound->len, 10);
}

// The same map, planned and then as a file.
static void traces_are_aimed_at_either_kind_of_map(void **state) {
    (void)state;
    g_autoptr(Bsp) map = parse_plan(&wedge_and_arch);
    g_autofree MapPlan *empty = g_new0(MapPlan, 1);
    for (int is_real = 0; is_real < 2; is_real++) {
        Mutator mutator = {&plans, .random = {3},
                           .assets.of[ASSET_MAP].contents = is_real ? map : NULL};
        int at_epsilon = 0, beside_epsilon = 0, ties = 0, at_patch = 0, at_rest = 0;
        for (int round = 0; round < 100; round++) {
            TraceQuery queries[MAX_TRACE_QUERIES];
            aim_traces(&mutator, is_real ? empty : &wedge_and_arch, queries, MAX_TRACE_QUERIES);
            for (const TraceQuery *q = queries; q < queries + MAX_TRACE_QUERIES; q++) {
                if (q->call != QUERY_TRACE || q->against != AGAINST_MODEL || q->capsule)
                    continue;
                // How far the box is from the cube's -x and -y sides.
                Vector start = -(vector_of(q->start) + vector_of(q->box.maxs));
                Vector end = -(vector_of(q->end) + vector_of(q->box.maxs));
                at_epsilon += end[0] == 0.125;
                beside_epsilon += end[0] != 0.125 && fabsf(end[0] - 0.125F) < 1e-5;
                ties += start[0] == start[1] && end[0] == end[1] && start[0] > 1 && end[0] < 0;
                at_patch += q->mask == 2;
                at_rest += vector_length(end - start) == 0;
            }
        }
        assert_true(at_epsilon && beside_epsilon && ties && at_patch && at_rest);
    }
}

static void assert_floats_fit(const Field *fields, void *record, FloatMode floats) {
    g_autoptr(GArray) spots = case_spots(&(Target){.fields = fields}, record);
    for (const Spot *spot = (Spot *)spots->data; spot < (Spot *)spots->data + spots->len; spot++)
        if (spot_is_number(spot))
            assert_int_equal(sf_field_fit(spot->field, floats, *(uint32_t *)spot->at),
                             *(uint32_t *)spot->at);
}

static void aimed_values_fit_their_fields_and_the_float_mode(void **state) {
    (void)state;
    for (FloatMode floats = FLOATS_ALL; floats <= FLOATS_EXACT; floats++) {
        g_autofree Case *c = g_new0(Case, 1);
        Mutator mutator = {&plans, floats, {4}};
        case_generate(&mutator, c, 0);
        for (int round = 0; round < 300; round++) {
            case_mutate(&mutator, c);
            aim(c, &mutator);
            assert_floats_fit(case_fields, c, floats);
            map_plan_thin(c, &mutator.random);
            assert_floats_fit(case_fields, c, floats);
            TraceQuery queries[4];
            aim_traces(&mutator, &c->map, queries, G_N_ELEMENTS(queries));
            aim_point(&mutator, &c->map, queries[0].start);
            for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
                assert_floats_fit(trace_query_fields, &queries[i], floats);
        }
    }
}

static void only_a_patch_that_overflows_counts_as_nan(void **state) {
    (void)state;
    g_autofree MapPlan *plan = g_new0(MapPlan, 1);
    PlanSurface *patch = &plan->surfaces.items[plan->surfaces.count++];
    patch->across[0] = 0x1.fffffep30F;
    assert_false(map_plan_replace_overflows(plan, NULL, 5));
    patch->offsets.items[patch->offsets.count++].by[2] = -0x1p31F;
    assert_true(map_plan_replace_overflows(plan, NULL, 5));
    assert_true(patch->offsets.items[0].by[2] == -5 && patch->across[0] == 0x1.fffffep30F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_patch_that_overflows_counts_as_nan),
        cmocka_unit_test(any_plan_is_a_sound_map),
        cmocka_unit_test(leafs_list_brushes_as_the_plan_says),
        cmocka_unit_test(geometry_gives_faces_and_facets),
        cmocka_unit_test(geometry_takes_any_bytes),
        cmocka_unit_test(damage_changes_the_word_that_it_names),
        cmocka_unit_test(traces_are_aimed_at_either_kind_of_map),
        cmocka_unit_test(aimed_values_fit_their_fields_and_the_float_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
