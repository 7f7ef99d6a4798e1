#include "harness/evidence/domain.h"
#include "harness/schema/codec.h"
#include "tests/support/program.h"

#define ON_DEBIAN "--image", DEBIAN_IMAGE, "--json"

static json_t *member_of(const Run *run, const char *key) {
    return json_object_get(json_array_get(json_object_get(run->json, "targets"), 0), key);
}

static void the_example_has_every_area_sequence(void **state) {
    (void)state;
    g_autoptr(Domain) domain = domain_new(target_named("leaf-metadata", NULL), FLOATS_ALL);
    assert_int_equal(domain->root.size, 2 * (((1 << 22) - 1) / 3)); // 2 (4^0 + ... + 4^10)
}

// With a count that is right, no two cases alike means that none is left out.
static void each_target_has_distinct_valid_cases(void **state) {
    (void)state;
    enum { SAMPLES = 15000 };
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autoptr(Domain) domain = domain_new(*target, FLOATS_EXACT);
        assert_in_range(domain->root.size, 1000, 10000000);
        g_autofree void *input = g_malloc((*target)->case_size);
        g_autofree void *packed = g_malloc((*target)->case_size);
        g_autoptr(GHashTable) seen =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
        uint64_t count = MIN(domain->root.size, SAMPLES);
        for (uint64_t i = 0; i < count; i++) {
            domain_write(domain, (domain->root.size - 1) * i / (count - 1), input);
            size_t size = case_encode(*target, input, packed);
            assert_true(g_hash_table_add(seen, g_bytes_new(packed, size)));
            assert_null(case_decode(*target, FLOATS_ALL, packed, size, input));
        }
    }
}

static void runs_and_states_the_chosen_domain(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "sweep", "leaf-metadata", "--vary", "leafs=0..2,4", "--vary",
                               "Leafs.Cluster=-1,7", "--jobs", "3", ON_DEBIAN);
    const int cases = 2 * (1 + 8 + 64 + 4096);
    assert_int_equal(json_integer_value(member_of(run, "cases")), cases);
    assert_int_equal(json_integer_value(member_of(run, "agree")), cases);
    assert_string_equal(sf_json_text_of(member_of(run, "domain"), "leafs.cluster"), "-1,7");
    assert_string_equal(sf_json_text_of(member_of(run, "domain"), "link_count"), "0");
}

static const Run *sweep_port(int status, const char *port, const char *lengths) {
    return SLICEFUZZ(status, "sweep", "leaf-metadata", "--vary", lengths, "--port", port, "--out",
                     scratch_directory(), ON_DEBIAN);
}

static void finds_a_fault_exactly_where_it_shows(void **state) {
    (void)state;
    sweep_port(0, FAULTY_PORT("areas"), "leafs=0..2");
    const Run *run = sweep_port(1, FAULTY_PORT("areas"), "leafs=0..3");
    // The orders of three different areas, with both state words.
    assert_int_equal(json_integer_value(member_of(run, "diverge")), 6 * 2);
    assert_int_equal(json_array_size(member_of(run, "findings")), 1);
    g_autofree char *path =
        g_strdup(sf_json_text_of(json_array_get(member_of(run, "findings"), 0), "case"));
    SLICEFUZZ(1, "replay", path, "--port", FAULTY_PORT("areas"), ON_DEBIAN);
}

static void goes_on_when_the_port_ends_its_process(void **state) {
    (void)state;
    const Run *run = sweep_port(1, FAULTY_PORT("exit"), "leafs=2..3");
    assert_int_equal(json_integer_value(member_of(run, "agree")), 2 * 16);
    assert_int_equal(json_integer_value(member_of(run, "diverge")), 2 * 64);
}

static void refuses_bad_terms(void **state) {
    (void)state;
    const char *cases[][2] = {{"leafs", "FIELD=VALUES"},
                              {"leaves=1", "no field \"leaves\""},
                              {"leafs=129", "0 to 128 items"},
                              {"leafs=-1", "0 to 128 items"},
                              {"leafs=100", "more than 1000000000000 cases"},
                              {"state=", "neither a 32-bit integer"},
                              {"state=0x100000000", "neither a 32-bit integer"},
                              {"state=3..1", "nor a range"},
                              {"state=0..2000000000", "at most"},
                              {"state=1,0..2", "twice"},
                              {"negative_count=1", "to 0"},
                              {"entity.mins=1x", "not a float"},
                              {"entity.mins=nan", "--floats leaves out"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Run *run = SLICEFUZZ(2, "sweep", "leaf-metadata", "--vary", cases[i][0], "--floats",
                                   "finite", ON_DEBIAN);
        assert_contains(run->err, cases[i][1]);
    }
    SLICEFUZZ(2, "sweep", "--vary", "state=1", ON_DEBIAN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_has_every_area_sequence),
        cmocka_unit_test(each_target_has_distinct_valid_cases),
        cmocka_unit_test(runs_and_states_the_chosen_domain),
        cmocka_unit_test(finds_a_fault_exactly_where_it_shows),
        cmocka_unit_test(goes_on_when_the_port_ends_its_process),
        cmocka_unit_test(refuses_bad_terms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
