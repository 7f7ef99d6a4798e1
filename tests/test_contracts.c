// The contracts' stated values, asserted on the answers recorded from 4.3.2. Replay ties both sides
// to those answers, so they cannot be wrong together.
#include "tests/support/program.h"

static GPtrArray *corpus;

static int read_corpus(void **state) {
    (void)state;
    corpus = documents_new();
    return !documents_read(corpus, SOURCE_DIR "/corpus", NULL);
}

// The answer of a named case, as one line of JSON without quotation marks.
G_GNUC_PRINTF(1, 2) static const char *answer(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (unsigned i = 0; i < corpus->len; i++) {
        if (g_strcmp0(((Document *)corpus->pdata[i])->name, name) != 0)
            continue;
        g_autoptr(json_t) json = document_to_json(corpus->pdata[i], false);
        g_autofree char *line = json_to_text(json_object_get(json, "answer"), false);
        g_autoptr(GString) text = g_string_new(line);
        g_string_replace(text, "\"", "", 0);
        return g_intern_string(text->str);
    }
    fail_msg("the corpus has no case named %s", name);
    return "";
}

static unsigned occurrences(const char *text, const char *part) {
    unsigned count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void the_corpus_has_all_431_probes(void **state) {
    (void)state;
    const struct {
        const char *prefix;
        unsigned count;
    } kinds[] = {{"probe/metadata/", 104},     {"probe/accessor/", 30},
                 {"probe/store/", 36},         {"probe/entry/", 36},
                 {"probe/normalization/", 10}, {"probe/continuation/", 180},
                 {"probe/scheduling/", 35}};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        unsigned count = 0;
        for (unsigned i = 0; i < corpus->len; i++) {
            const Document *document = corpus->pdata[i];
            count += document->name && document->answer &&
                     g_str_has_prefix(document->name, kinds[kind].prefix);
        }
        assert_int_equal(count, kinds[kind].count);
    }
}

static void the_first_area_stays_and_the_second_is_replaced(void **state) {
    (void)state;
    assert_contains(answer("probe/metadata/absent/count=8/state=1"),
                    "area:-1,area2:-1,cluster_count:0");
    assert_contains(answer("probe/metadata/repeated/count=8/state=1"), "area:7,area2:-1");
    assert_contains(answer("probe/metadata/mixed/count=8/state=0"), "area:3,area2:9");
    const char *warned = answer("probe/metadata/unique/count=128/state=1");
    assert_contains(warned, "area:0,area2:127");
    assert_int_equal(occurrences(warned, "leaf_area"), 128);
    assert_int_equal(
        occurrences(warned, "{channel:developer,text:Object %d touching 3 areas at %f %f %f\\n,"
                            "integers:[5],reals:[-1.0,-1.0,-1.0]"),
        126);
    assert_true(g_strrstr(warned, "leaf_area") < strstr(warned, "leaf_cluster"));
    assert_int_equal(occurrences(answer("probe/metadata/unique/count=128/state=0"), "message"), 0);
}

static void the_sixteenth_cluster_asks_for_the_fallback(void **state) {
    (void)state;
    assert_contains(
        answer("probe/metadata/repeated/count=15/state=0"),
        "cluster_count:15,clusters:[7,7,7,7,7,7,7,7,7,7,7,7,7,7,7,unwritten],last_cluster:0");
    const int counts[] = {16, 17, 128};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        const char *full = answer("probe/metadata/repeated/count=%d/state=0", counts[i]);
        assert_contains(full, "{leaf_cluster:{leaf:15}},{leaf_cluster:{leaf:1000}},{link:");
        assert_contains(
            full, "cluster_count:16,clusters:[7,7,7,7,7,7,7,7,7,7,7,7,7,7,7,7],last_cluster:777");
    }
    assert_contains(answer("probe/metadata/absent/count=128/state=0"), "last_cluster:0,linked:1");
    assert_contains(answer("probe/metadata/absent/count=0/state=0"),
                    "linked:unwritten,link_count:0,sector:-1");
}

static void accessors_guard_their_index(void **state) {
    (void)state;
    const int counts[] = {0, 1, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        for (int leaf = -1; leaf <= 3; leaf++) {
            bool valid = leaf >= 0 && leaf < counts[i];
            g_autofree char *area = g_strdup_printf("{result:{value:%d}}", 200 + leaf);
            g_autofree char *cluster = g_strdup_printf("{result:{value:%d}}", 100 + leaf);
            assert_contains(answer("probe/accessor/area/count=%d/leaf=%d", counts[i], leaf),
                            valid ? area : "{error:{code:1,text:CM_LeafArea: bad number,");
            assert_contains(answer("probe/accessor/cluster/count=%d/leaf=%d", counts[i], leaf),
                            valid ? cluster : "{error:{code:1,text:CM_LeafCluster: bad number,");
        }
}

static void the_last_leaf_is_stored_before_capacity_is_tested(void **state) {
    (void)state;
    assert_contains(answer("probe/store/leaf=2/cluster=7/count=128/capacity=128"),
                    "{count:128,capacity:128,overflowed:1,last_leaf:2}},{slots:{window:[unwritten,"
                    "unwritten,unwritten,");
    assert_contains(answer("probe/store/leaf=2/cluster=-1/count=127/capacity=128"),
                    "{count:128,capacity:128,overflowed:0,last_leaf:99}},{slots:{window:[unwritten,"
                    "unwritten,2,unwritten,");
    assert_contains(answer("probe/store/leaf=1/cluster=-1/count=0/capacity=0"),
                    "{count:0,capacity:0,overflowed:1,last_leaf:99}");
}

static void parity_picks_the_first_lane(void **state) {
    (void)state;
    const struct {
        int count;
        const char *next;
    } entries[] = {{-1, "done"},     {0, "done"},      {1, "lane_0"},
                   {2, "lane_2"},    {3, "lane_0"},    {4, "lane_2"},
                   {1023, "lane_0"}, {1024, "lane_2"}, {INT32_MIN, "done"}};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        assert_contains(answer("probe/entry/count=%d/status=0", entries[i].count), entries[i].next);
        assert_contains(answer("probe/entry/count=%d/status=4", entries[i].count), "next:done");
    }
    assert_contains(answer("probe/entry/count=3/status=0"), "counter:0,pointer:0");
}

static void only_lane_0_looks_at_the_count_and_only_for_equality(void **state) {
    (void)state;
    assert_contains(answer("probe/continuation/lane=0/count=3/counter=2/status=0"),
                    "next:done,counter:3");
    assert_contains(answer("probe/continuation/lane=0/count=1/counter=4/status=0"),
                    "next:lane_1,counter:5,pointer:16,second_pointer:20");
    assert_contains(answer("probe/continuation/lane=1/count=2/counter=1/status=0"),
                    "next:lane_0,counter:2,pointer:8");
    assert_contains(answer("probe/continuation/lane=2/count=1/counter=0/status=0"),
                    "next:lane_0,counter:1,pointer:4");
    for (int lane = 0; lane < 3; lane++)
        assert_contains(answer("probe/continuation/lane=%d/count=4/counter=1/status=4", lane),
                        "next:done,counter:2");
}

static void both_sentinels_give_minus_one(void **state) {
    (void)state;
    assert_null(strstr(answer("probe/normalization/pass=1023"), "entity"));
    assert_contains(answer("probe/normalization/pass=1023"), "related:-1");
    assert_contains(answer("probe/normalization/pass=-1"), "{entity:{number:-1}}");
    assert_contains(answer("probe/normalization/owner=1023"), "related:-1");
    assert_contains(answer("probe/normalization/owner=1022"), "related:1022");
}

static void candidates_are_visited_in_order_until_a_stop(void **state) {
    (void)state;
    assert_contains(answer("probe/scheduling/count=3/stop=none"),
                    "capacity:1024,misuse:0}},{entity:{number:0}},{entity:{number:2}},{entity:{"
                    "number:4}},{result:");
    for (unsigned count = 1023; count <= 1024; count++) {
        assert_int_equal(
            occurrences(answer("probe/scheduling/count=%u/stop=first", count), "{entity:"), 1);
        assert_int_equal(
            occurrences(answer("probe/scheduling/count=%u/stop=final", count), "{entity:"), count);
    }
}

static void the_mirror_takes_255_bytes_and_its_count_even_in_error(void **state) {
    (void)state;
    assert_contains(answer("boundary/length=1"),
                    "modification_count:3,value:1.5,integer:1,string:[x,0]");
    assert_contains(answer("boundary/length=255"), "outcome:returned");
    const char *refused = answer("boundary/length=256");
    assert_contains(
        refused,
        "{code:1,text:Cvar_Update: src %s length %d exceeds MAX_CVAR_VALUE_STRING,integers:[256]");
    assert_contains(refused, "integer:unwritten,string:[,165]");
    assert_contains(refused, "modification_count:3");
    assert_contains(answer("boundary/count=2/handle=-1"),
                    "{code:1,text:Cvar_Update: handle out of range");
    assert_contains(answer("boundary/null-string"), "modification_count:0");
}

static void the_reference_gives_the_recorded_answers(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(0, "replay", "--json");
    assert_int_equal(json_integer_value(json_object_get(run->json, "agree")), corpus->len);
}

static void both_official_images_give_the_recorded_answers(void **state) {
    (void)state;
    const char *const names[] = {"Quake3-UrT-Ded.x86_64", "Quake3-UrT.x86_64"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(names); i++) {
        g_autofree char *image = official_image(names[i % 2]);
        const Run *run = SLICEFUZZ(0, "replay", "--json", "--image", image, "--cpu",
                                   i < 2 ? "unicorn" : "native");
        assert_int_equal(json_integer_value(json_object_get(run->json, "agree")), corpus->len);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_corpus_has_all_431_probes),
        cmocka_unit_test(the_first_area_stays_and_the_second_is_replaced),
        cmocka_unit_test(the_sixteenth_cluster_asks_for_the_fallback),
        cmocka_unit_test(accessors_guard_their_index),
        cmocka_unit_test(the_last_leaf_is_stored_before_capacity_is_tested),
        cmocka_unit_test(parity_picks_the_first_lane),
        cmocka_unit_test(only_lane_0_looks_at_the_count_and_only_for_equality),
        cmocka_unit_test(both_sentinels_give_minus_one),
        cmocka_unit_test(candidates_are_visited_in_order_until_a_stop),
        cmocka_unit_test(the_mirror_takes_255_bytes_and_its_count_even_in_error),
        cmocka_unit_test(the_reference_gives_the_recorded_answers),
        cmocka_unit_test(both_official_images_give_the_recorded_answers),
    };
    return cmocka_run_group_tests(tests, read_corpus, NULL);
}
