// Every convention and declaration, on each platform: the same source as an image and as a port
// must agree, and each fault that is planted in it must show.
#include "harness/explore/generator.h"
#include "harness/pack/load.h"
#include "harness/pack/shape.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"
#include "harness/schema/json.h"
#include "tests/support/packs.h"

enum { AGREEING_CASES = 1500, AUDITED_CASES = 20, MOST_CASES_FOR_A_FAULT = 100000 };

static void load(const char *header) {
    g_autoptr(GError) error = NULL;
    if (!pack_load(header, &error))
        fail_msg("%s", error->message);
}

// Returns the first verdict that is not agreement, with its reason.
static Verdict run_cases(const Target *target, const Sides *sides, unsigned count, char **reason) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pair) pair = pair_open(target, sides, &error);
    if (!pair)
        g_error("%s: %s", target->name, error->message);
    g_auto(Generator) generator;
    generator_init(&generator, (Mutator){target, FLOATS_ALL, {1}}, pair->input);
    for (unsigned i = 0; i < count; i++) {
        if (i % 8)
            generator_mutate(&generator);
        else
            generator_generate(&generator, i / 8 % 9);
        pair->audits_all = i < AUDITED_CASES;
        Verdict verdict = pair_run(pair);
        if (verdict != VERDICT_AGREE) {
            *reason = verdict == VERDICT_DIVERGE ? describe_symptom(pair, describe_earliest(pair))
                                                 : describe_inconclusive(pair);
            return verdict;
        }
    }
    return VERDICT_AGREE;
}

static void expect_of_each_target(Verdict expected, SidesChoice choice) {
    g_autoptr(GError) error = NULL;
    g_auto(Sides) sides = {0};
    if (!sides_open(&choice, true, false, &sides, &error))
        fail_msg("%s", error->message);
    for (const Target *const *target = pack->targets; *target; target++) {
        g_autofree char *reason = NULL;
        Verdict verdict =
            run_cases(*target, &sides,
                      expected == VERDICT_AGREE ? AGREEING_CASES : MOST_CASES_FOR_A_FAULT, &reason);
        if (verdict != expected)
            fail_msg("%s in %s: %s", (*target)->name, choice.image, reason ? reason : "it agrees");
    }
}

// ASan's shadow memory has the addresses of the files that cannot move.
static bool runs_natively(const char *image) {
    return strstr(strrchr(image, '/'), __has_feature(address_sanitizer) ? "elf64" : "64");
}

#define EXPECT(verdict, name, library, on)                                                         \
    do {                                                                                           \
        load(PACK_HEADER(name));                                                                   \
        FOR_EACH_PLATFORM(image, name)                                                             \
        if ((on) == CPU_UNICORN || runs_natively(image))                                           \
            expect_of_each_target(                                                                 \
                verdict,                                                                           \
                (SidesChoice){(char *)image, .port = PACK_FIXTURE(name, library), .cpu = (on)});   \
    } while (0)

static void conventions_agree(void **state) {
    (void)state;
    EXPECT(VERDICT_AGREE, "conventions", "port.so", CPU_UNICORN);
}

static void declarations_agree(void **state) {
    (void)state;
    EXPECT(VERDICT_AGREE, "declarations", "port.so", CPU_UNICORN);
}

static void slices_agree(void **state) {
    (void)state;
    EXPECT(VERDICT_AGREE, "slices", "port.so", CPU_UNICORN);
}

static void all_agree_on_the_host_cpu(void **state) {
    (void)state;
    EXPECT(VERDICT_AGREE, "conventions", "port.so", CPU_NATIVE);
    EXPECT(VERDICT_AGREE, "declarations", "port.so", CPU_NATIVE);
    EXPECT(VERDICT_AGREE, "slices", "port.so", CPU_NATIVE);
}

static void each_planted_fault_shows(void **state) {
    (void)state;
    EXPECT(VERDICT_DIVERGE, "declarations", "faulty.so", CPU_UNICORN);
    EXPECT(VERDICT_DIVERGE, "slices", "faulty.so", CPU_UNICORN);
}

static void each_planted_fault_shows_on_the_host_cpu(void **state) {
    (void)state;
    EXPECT(VERDICT_DIVERGE, "declarations", "faulty.so", CPU_NATIVE);
    EXPECT(VERDICT_DIVERGE, "slices", "faulty.so", CPU_NATIVE);
}

static void builds_agree_with_each_other(void **state) {
    (void)state;
    load(PACK_HEADER("declarations"));
    expect_of_each_target(VERDICT_AGREE, (SidesChoice){PACK_FIXTURE("declarations", "pe64.exe"),
                                                       PACK_FIXTURE("declarations", "elf32.so")});
}

// Agreement alone would not show two sides that both got the wrong arguments.
static void answers_are_the_known_ones(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"integers", "'g': '0x100000000', 'l': -1", "4495371345"},
        {"reals", "'which': 11, 'k': 1, 'l': '0.1000000000000001'", "0.1000000000000001"},
        {"narrow", "'a': 1024", "-128"},
        {"make_turned", "'x': 2.5, 'a': '-9007199254740993'",
         "\"a\": \"-9007199254740993\", \"x\": 2.5"},
        {"make_vector", "'a': {'x': 1, 'y': 2}, 'z': 3", "[3.0, 2.0, 1.0]"},
        {"small_records", "'g': {'a': '0x7fc00001'}", "0xfffffff8"},
        {"by_fastcall", "'b': -1, 'c': 2, 'd': 3", "-7623"},
    };
    FOR_EACH_PLATFORM(image, "conventions")
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_contains(SLICEFUZZ(0, "run", case_file(rows[i][0], rows[i][1]), "--pack",
                                  PACK_HEADER("conventions"), "--image", image)
                            ->out,
                        rows[i][2]);
}

// No linker here makes such a file. Its records come back as on Windows, but the callee pops the
// hidden pointer as on Linux.
static void darwin_32_returns_records_by_its_own_rule(void **state) {
    (void)state;
    Signature signature = {PLATFORM_DARWIN32, .result = {VALUE_RECORD, .size = 8, .alignment = 4}};
    g_auto(CallLayout) small, large;
    assert_true(call_layout_of(&signature, &small, NULL));
    assert_int_equal(small.outputs->len, 2);
    assert_int_equal(g_array_index(small.outputs, Piece, 1).location.number, RDX);
    signature.result.size = 12;
    assert_true(call_layout_of(&signature, &large, NULL));
    assert_true(g_array_index(large.inputs, Piece, 0).is_result);
    assert_int_equal(large.popped_bytes, 4);
}

static void check_codecs(const Target *target) {
    g_autofree void *input = g_malloc0(target->case_size), *again = g_malloc0(target->case_size);
    Mutator mutator = {target, FLOATS_ALL, {7}};
    for (unsigned i = 0; i < 200; i++) {
        uint32_t noise[64];
        for (size_t k = 0; k < G_N_ELEMENTS(noise); k++)
            noise[k] = random_word(&mutator.random) >> random_below(&mutator.random, 32);
        if (i % 2)
            case_mutate(&mutator, input);
        else
            case_decode(target, FLOATS_ALL, noise, sizeof noise, input);
        g_autoptr(GBytes) packed = case_pack(target, input);
        case_unpack(target, packed, again);
        g_autoptr(GBytes) repacked = case_pack(target, again);
        assert_true(g_bytes_equal(packed, repacked));

        const uint32_t *words = g_bytes_get_data(packed, NULL);
        g_autoptr(json_t) json = json_from_record(target->fields, &words, true);
        g_autofree char *text = json_to_text(json, false);
        g_autoptr(json_t) parsed = json_loads(text, JSON_ALLOW_NUL, NULL);
        g_autoptr(GArray) read = g_array_new(false, false, sizeof(uint32_t));
        g_autoptr(GPtrArray) path = g_ptr_array_new_with_free_func(g_free);
        JsonReader reader = {.words = read, .path = path};
        if (!json_read_record(&reader, target->fields, parsed))
            fail_msg("%s: %s: %s", target->name, reader.problem, text);
        words = (const uint32_t *)read->data;
        g_autoptr(json_t) reread = json_from_record(target->fields, &words, true);
        assert_true(json_equal(json, reread));
        // A file leaves out what the other kinds of step would have got.
        if (!strstr(text, "\"call\""))
            assert_memory_equal(read->data, g_bytes_get_data(packed, NULL),
                                g_bytes_get_size(packed));
    }
}

static void declared_cases_survive_their_codecs(void **state) {
    (void)state;
    const char *const headers[] = {PACK_HEADER("conventions"), PACK_HEADER("declarations")};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        load(headers[i]);
        for (const Target *const *target = pack->targets; *target; target++)
            check_codecs(*target);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conventions_agree),
        cmocka_unit_test(declarations_agree),
        cmocka_unit_test(slices_agree),
        cmocka_unit_test(all_agree_on_the_host_cpu),
        cmocka_unit_test(each_planted_fault_shows),
        cmocka_unit_test(each_planted_fault_shows_on_the_host_cpu),
        cmocka_unit_test(builds_agree_with_each_other),
        cmocka_unit_test(answers_are_the_known_ones),
        cmocka_unit_test(darwin_32_returns_records_by_its_own_rule),
        cmocka_unit_test(declared_cases_survive_their_codecs),
    };
    return cmocka_run_group_tests(tests, use_scratch_cache, NULL);
}
