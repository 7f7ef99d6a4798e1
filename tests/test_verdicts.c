// What the comparator must and must not let pass, on Debian's image.
#include "harness/run/pair.h"
#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"
#include "tests/support/program.h"

#define FIXTURES BUILD_DIR "/tests/machine-fixtures/"
#define ONE_LEAF                                                                                   \
    "{\"target\": \"leaf-metadata\", \"case\": {\"leafs\": [{\"area\": 4, \"cluster\": 5}]}}"

static void on_each_pair(void (*check)(Pair *pair)) {
    g_auto(Sides) sides;
    assert_true(sides_open(&(SidesChoice){.image = DEBIAN_IMAGE}, true, false, &sides, NULL));
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autoptr(Pair) pair = pair_open(*target, &sides, NULL);
        if (pair)
            check(pair);
    }
}

// A case that loads a map takes as long as hundreds of others.
static void generate(Mutator *mutator, void *input, uint32_t size) {
    case_generate(mutator, input, size);
    if (mutator->target->effort)
        mutator->target->thin(input, &mutator->random);
}

static GBytes *observed(Pair *pair, const Observation *seen, GBytes *input) {
    case_unpack(pair->target, input, pair->input);
    pair_run(pair);
    return g_bytes_new(seen->words, seen->used * sizeof *seen->words);
}

static void check_independence(Pair *pair) {
    Mutator mutator = {pair->target, FLOATS_ALL, {1}};
    for (int round = 0; round < 8; round++) {
        g_autoptr(Pair) fresh = pair_open(pair->target, pair->sides, NULL);
        for (int earlier = 0; earlier < (pair->target->effort ? 12 : 100); earlier++) {
            generate(&mutator, pair->input, earlier % 20);
            pair_run(pair);
        }
        generate(&mutator, pair->input, round);
        g_autoptr(GBytes) input = case_pack(pair->target, pair->input);
        g_autoptr(GBytes) after_others = observed(pair, pair->left, input);
        g_autoptr(GBytes) alone = observed(fresh, fresh->left, input);
        assert_true(g_bytes_equal(after_others, alone));
    }
}

static void no_state_leaks_between_cases(void **state) {
    (void)state;
    on_each_pair(check_independence);
}

static bool is_nan(uint32_t word) {
    return (word & 0x7f800000) == 0x7f800000;
}

static void check_every_word(Pair *pair) {
    Mutator mutator = {pair->target, FLOATS_EXACT, {2}};
    for (int round = 0; round < 20; round++) {
        generate(&mutator, pair->input, 3);
        if (pair_run(pair) == VERDICT_SKIPPED)
            continue;
        if (pair->left->outcome > OUTCOME_ERROR)
            fail_msg("%s: %s", pair->target->name, pair->left->detail);
        sf_observation_copy(pair->right, pair->left);
        for (uint32_t i = 0; i < pair->right->used; i++) {
            pair->right->words[i] ^= 0x10000;
            if (!is_nan(pair->right->words[i]) && !is_nan(pair->right->words[i + 1]))
                assert_int_equal(compare_verdict(&pair->comparator, pair->left, pair->right),
                                 VERDICT_DIVERGE);
            pair->right->words[i] ^= 0x10000;
        }
    }
}

static void a_change_in_any_word_diverges(void **state) {
    (void)state;
    on_each_pair(check_every_word);
}

static Verdict compare_floats(FieldType type, uint32_t left, uint32_t right) {
    const Target target = {"test", .concern = "all",
                           .events = (EventType[]){{"event", FIELDS({"real", type})}, {0}}};
    Comparator comparator;
    comparator_init(&comparator, &target);
    Observation *sides[] = {pages_allocate(sizeof(Observation)),
                            pages_allocate(sizeof(Observation))};
    observe_word(sides[0], EVENT_FIRST_OWN, left);
    observe_word(sides[1], EVENT_FIRST_OWN, right);
    return compare_verdict(&comparator, sides[0], sides[1]);
}

static void only_computed_nans_are_equal(void **state) {
    (void)state;
    assert_int_equal(compare_floats(FIELD_RESULT, 0x7fc00001, 0xffc00002), VERDICT_AGREE);
    assert_int_equal(compare_floats(FIELD_FLOAT, 0x7fc00001, 0x7fc00002), VERDICT_DIVERGE);
    assert_int_equal(compare_floats(FIELD_RESULT, 0x7fc00001, 0x7f800000), VERDICT_DIVERGE);
    assert_int_equal(compare_floats(FIELD_RESULT, 0, 0x80000000), VERDICT_DIVERGE);
}

static void a_write_to_a_neighbouring_field_shows(void **state) {
    (void)state;
    const char *image =
        plant_fault(DEBIAN_IMAGE,
                    (Fault){"SV_LinkEntity", "mov dword.*0x12c\\], 0xffffffff", 0, 2, 0x1c}, NULL);
    const Run *run = SLICEFUZZ(1, "run", scratch_file("case.json", ONE_LEAF), "--image", image);
    assert_contains(run->out, "stray_write {\"near\": \"server entity\", \"offset\": 304");
    assert_contains(run->out, "link.area2: original unwritten, reference -1");
}

static void a_fault_diverges_and_two_faults_prove_nothing(void **state) {
    (void)state;
    const char *image =
        plant_fault(DEBIAN_IMAGE,
                    (Fault){"SV_LinkEntity", "mov dword.*0x12c\\], 0xffffffff", 0, 5, 0x40}, NULL);
    const char *input = scratch_file("case.json", ONE_LEAF);
    assert_contains(SLICEFUZZ(1, "run", input, "--image", image)->out, "original fault (bad write");
    assert_contains(SLICEFUZZ(3, "run", input, "--image", image, "--versus", image)->out,
                    "inconclusive");
}

static void an_unknown_import_is_inconclusive(void **state) {
    (void)state;
    const char *input =
        scratch_file("case.json", "{\"target\": \"leaf-store\", \"case\": {\"calls\": [{}]}}");
    assert_contains(SLICEFUZZ(3, "run", input, "--image", FIXTURES "unknown-import")->out,
                    "unknown_import");
}

static void debian_agrees_with_the_corpus_but_for_known_findings(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(3, "replay", "--image", DEBIAN_IMAGE, "--json");
    assert_int_equal(json_integer_value(json_object_get(run->json, "inconclusive")), 0);
    assert_int_equal(json_array_size(json_object_get(run->json, "incomplete")), 2);
    assert_true(json_integer_value(json_object_get(run->json, "agree")) > 200);
}

static void each_platform_gives_the_recorded_answers(void **state) {
    (void)state;
    const char *const engines[] = {FIXTURES "engines/elf64", FIXTURES "engines/elf32",
                                   FIXTURES "engines/pe32.exe", FIXTURES "engines/macho64"};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const Run *run =
            SLICEFUZZ(0, "replay", SOURCE_DIR "/corpus/leaf-access.jsonl",
                      SOURCE_DIR "/corpus/leaf-store.jsonl", "--image", engines[i], "--json");
        assert_true(
            json_equal(json_object_get(run->json, "agree"), json_object_get(run->json, "cases")));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_state_leaks_between_cases),
        cmocka_unit_test(a_change_in_any_word_diverges),
        cmocka_unit_test(only_computed_nans_are_equal),
        cmocka_unit_test(a_write_to_a_neighbouring_field_shows),
        cmocka_unit_test(a_fault_diverges_and_two_faults_prove_nothing),
        cmocka_unit_test(an_unknown_import_is_inconclusive),
        cmocka_unit_test(debian_agrees_with_the_corpus_but_for_known_findings),
        cmocka_unit_test(each_platform_gives_the_recorded_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
