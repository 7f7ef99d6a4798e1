// The accept file, and ports that decline.
#include "harness/run/accept.h"
#include "harness/schema/limit.h"
#include "harness/schema/mutate.h"
#include "tests/support/packs.h"
#include "tests/support/ports.h"

#define DEBIAN "--image", DEBIAN_IMAGE
#define FLOATS(port)                                                                               \
    "--pack", PACK_HEADER("floats"), "--image", PACK_FIXTURE("floats", "elf64.so"), "--port",      \
        PACK_FIXTURE("floats", port)
#define DELIBERATE                                                                                 \
    "[quiet]\nreason = no log\nignore = message\n"                                                 \
    "[full]\nreason = unused\ntarget = leaf-store box-leafs\n"                                     \
    "ignore = list.overflowed query.overflowed\n"                                                  \
    "[idle]\nreason = none\nignore = error.text\n"
#define THREE_AREAS "'state': 1, 'leafs': [{'area': 1}, {'area': 2}, {'area': 3}]"

static const char *accept_file(const char *text) {
    return scratch_file("accept.ini", text);
}

static const char *limit_file(const char *terms) {
    g_autofree char *text = g_strdup_printf("[bounds]\nreason = a test\nlimit = %s\n", terms);
    return accept_file(text);
}

static json_int_t cases_of(const Run *run, const char *list, size_t index) {
    const json_t *entry = json_array_get(json_object_get(run->json, list), index);
    assert_non_null(entry);
    return json_integer_value(json_object_get(entry, "cases"));
}

static void each_command_accepts_and_counts(void **state) {
    (void)state;
    const char *accept = accept_file(DELIBERATE), *images = scratch_directory();
    expect_status(0, run_command((const char *[]){"cp", DEBIAN_IMAGE, images, NULL}));
#define SIDES "--port", FAULTY_PORT("deliberate"), "--accept", accept
    SLICEFUZZ(1, "replay", "--port", FAULTY_PORT("deliberate"));
    const char *file = case_file("leaf-metadata", THREE_AREAS);
    const char *const commands[][16] = {
        {PROGRAM, "replay", SIDES},
        {PROGRAM, "run", file, DEBIAN, SIDES},
        {PROGRAM, "triage", file, DEBIAN, SIDES},
        {PROGRAM, "matrix", images, "leaf-metadata", SIDES},
        {PROGRAM, "sweep", "leaf-metadata", DEBIAN, SIDES, "--vary", "leafs=3"},
        {PROGRAM, "fuzz", "leaf-metadata", DEBIAN, SIDES, "--time", "0.1", "--engine", "libfuzzer"},
        {PROGRAM, "fuzz", "leaf-metadata", DEBIAN, SIDES, "--time", "0.1", "--engine", "afl"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const Run *run = expect_status(0, run_command(commands[i]));
        assert_true(g_regex_match_simple("accepted \\[quiet\\]: excused [1-9]", run->out, 0, 0));
        assert_contains(run->out, "accepted [idle]: excused nothing\n");
    }
    assert_true(cases_of(SLICEFUZZ(0, "replay", SIDES, "--json"), "accepted", 1) > 0);
}

static void a_mask_hides_nothing_else_in_its_case(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(1, "run", case_file("leaf-metadata", THREE_AREAS), DEBIAN, "--port",
                               FAULTY_PORT("deliberate_and_wrong"), "--accept",
                               accept_file(DELIBERATE), "--json");
    assert_string_equal(sf_json_text_of(run->json, "signature"), "leaf-metadata/link.area2");
    assert_int_equal(cases_of(run, "accepted", 0), 1);
}

// Flips each word of an answer in turn. Just those under the path may pass.
static void a_nested_mask_covers_its_field_alone(void **state) {
    (void)state;
    const Target *target = target_named("world", NULL);
    g_autoptr(Accept) accept =
        accept_open("a", "[a]\nreason = b\nignore = World.sectors.distance", NULL);
    Comparator comparator;
    comparator_init(&comparator, target);
    comparator_set_masks(&comparator, accept_rules(accept, target)->masks);
    enum { SECTORS = 31, SECTOR_WORDS = 4, DISTANCE = 1, WORDS = 1 + SECTORS * SECTOR_WORDS };
    g_autofree Observation *left = g_new0(Observation, 1), *right = g_new0(Observation, 1);
    observe(left, EVENT_FIRST_OWN, WORDS);
    uint32_t *words = observe(right, EVENT_FIRST_OWN, WORDS);
    words[1 + DISTANCE] = 7;
    for (unsigned i = 0; i < WORDS; i++) {
        words[i] ^= 0x100;
        assert_int_equal(compare_verdict(&comparator, left, right),
                         i && (i - 1) % SECTOR_WORDS == DISTANCE ? VERDICT_AGREE : VERDICT_DIVERGE);
        words[i] ^= 0x100;
    }
}

static void limits_steer_both_fuzzers(void **state) {
    (void)state;
    static const char *const engines[] = {"libfuzzer", "afl"};
    const char *accept = limit_file("leafs=0..2,4..8"); // three leafs crash the port
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const char *out = scratch_directory();
        const Run *run = SLICEFUZZ(0, "fuzz", "leaf-metadata", DEBIAN, "--port",
                                   FAULTY_PORT("crash"), "--accept", accept, "--engine", engines[i],
                                   "--time", "0.3", "--out", out, "--json");
        assert_true(cases_of(run, "accepted", 0) > 0);
    }
    const char *file = case_file("leaf-metadata", "'leafs': [{}, {}, {}]");
    assert_contains(
        SLICEFUZZ(3, "run", file, DEBIAN, "--port", FAULTY_PORT("crash"), "--accept", accept)->out,
        "excluded: it is outside the limit of [bounds]");
    const Run *run = SLICEFUZZ(0, "sweep", "leaf-metadata", DEBIAN, "--port", FAULTY_PORT("crash"),
                               "--accept", accept, "--vary", "leafs=2,3", "--json");
    const json_t *sweep = json_array_get(json_object_get(run->json, "targets"), 0);
    assert_int_equal(json_integer_value(json_object_get(sweep, "skipped")), 2 * 4 * 4 * 4);
}

// A steered case is within the limit, is valid, and stays as it is. One that was within is
// unchanged.
static void enforcing_a_limit_gives_an_allowed_case(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"cvar-register", "steps=2,5..7"},
        {"cvar-register", "steps.operation=SET,update"},
        {"cvar-register", "steps.flags=&0x231,0x1000"},
        {"cvar-register", "steps.force=-5..-3,0x80000000..0xffffff00"},
        {"cvar-register", "steps.name=,a*80,[^a-z\\x2c]*2..9"},
        {"box-on-plane", "box.mins=-0.1..1e9,nan"},
        {"leaf-metadata", "leafs.leaf=index"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Target *target = target_named(rows[i][0], NULL);
        g_autoptr(Term) limit = term_parse(target, FLOATS_ALL, rows[i][1], NULL);
        assert_non_null(limit);
        g_autofree void *input = g_malloc0(target->case_size);
        Mutator mutator = {target, FLOATS_ALL, {i}};
        unsigned steered = 0;
        for (unsigned round = 0; round < 300; round++) {
            case_generate(&mutator, input, round % 10);
            bool was_allowed = limit_allows(limit, input);
            g_autoptr(GBytes) before = case_pack(target, input);
            steered += limit_enforce(limit, FLOATS_ALL, input);
            g_autoptr(GBytes) after = case_pack(target, input);
            assert_int_equal(g_bytes_equal(before, after), was_allowed);
            case_unpack_as_stored(target, after, input);
            assert_true(limit_allows(limit, input));
            g_autoptr(GBytes) again = case_pack(target, input);
            assert_true(g_bytes_equal(after, again));
        }
        assert_true(steered > 0);
    }
}

static void a_bad_file_names_its_section_and_cause(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"[a]\nreason = b\nignore = mesage", "[a]: \"mesage\" is not"},
        {"[a]\nreason = b\nignore = query.overflow", "\"query.overflow\" is not"},
        {"[a]\nreason = b\ntarget = world\nignore = query.overflowed", "field of world"},
        {"[a]\nreason = b\ntarget = wrold\nignore = nan", "no target is named \"wrold\""},
        {"[a]\nreason = b\nignor = nan", "no key is named \"ignor\""},
        {"[a]\nignore = nan", "[a]: it has no reason"},
        {"[a]\nreason =\nignore = nan", "its reason is empty"},
        {"[a]\nreason = b", "one of ignore and limit"},
        {"[a]\nreason = b\nignore = nan\nlimit = steps=1", "one of ignore and limit"},
        {"[a]\nreason = b\nignore = nan\n[a]\nreason = c\nignore = message", "twice"},
        {"[a]\nreason = b\nlimit = stepz=1", "\"stepz=1\" names no field"},
        {"[a]\nreason = b\nlimit = steps.operation=gte", "\"gte\" is none of get, set"},
        {"[a]\nreason = b\nlimit = steps=0..99", "cvar-register: steps: it has 0 to 32 items"},
        {"[a]\nreason = b\nlimit = steps.name=[z-a]*1..2", "steps.name: "},
        {"[a]\nreason = b\nlimit = steps", "not of the form FIELD=VALUES"},
        {"ignore = nan", "group"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *path = accept_file(rows[i][0]);
        const Run *run = SLICEFUZZ(2, "replay", "--accept", path);
        assert_contains(run->err, path);
        assert_contains(run->err, rows[i][1]);
    }
    g_autoptr(GString) many = g_string_new(NULL);
    for (int i = 0; i <= ACCEPT_MAX_SECTIONS_OF_TARGET; i++)
        g_string_append_printf(many, "[%d]\nreason = b\nignore = nan\n", i);
    assert_contains(SLICEFUZZ(2, "replay", "--accept", accept_file(many->str))->err,
                    "more than 64 sections");
}

static void a_file_as_windows_saves_it_reads_alike(void **state) {
    (void)state;
    const char *accept = accept_file("\xef\xbb\xbf# why\r\n\r\n[quiet]\r\nReason=no log \r\n"
                                     "TARGET = Leaf-Metadata, World\r\n  IGNORE = Message \r\n");
    SLICEFUZZ(0, "replay", "leaf-metadata", "--port", FAULTY_PORT("deliberate"), "--accept",
              accept);
}

static void declined_cases_are_counted_and_never_agree(void **state) {
    (void)state;
    const char *file = case_file("halve", "'n': -2");
    assert_contains(SLICEFUZZ(3, "run", file, FLOATS("port.so"))->out,
                    "declined: it is \\x1bnegative");
    const char *out = scratch_directory();
    const Run *run;
    UNTIL(json_array_size(json_object_get(run->json, "declined")) == 2,
          run = SLICEFUZZ(0, "fuzz", "halve", "halvings", FLOATS("port.so"), "--time", "0.2",
                          "--out", out, "--json"));
    assert_true(cases_of(run, "declined", 0) > 0);
    run = SLICEFUZZ(0, "replay", out, FLOATS("port.so"), "--json");
    assert_int_equal(run_integer(run, "agree"), run_integer(run, "cases")); // none was bred from
    run = SLICEFUZZ(3, "fuzz", "halve", FLOATS("faulty.so"), "--time", "0.1");
    assert_contains(run->out, "of halve: not ported\n");
    assert_contains(last_line(run), "declined; incomplete: halve");
    SLICEFUZZ(3, "replay", file, FLOATS("faulty.so"));
    SLICEFUZZ(3, "sweep", "halve", FLOATS("faulty.so"));
}

static void a_case_without_a_call_does_not_vouch_for_a_port(void **state) {
    (void)state;
    const char *empty = case_file("halvings", "'steps': []");
    SLICEFUZZ(0, "run", empty, FLOATS("faulty.so"));
    assert_contains(last_line(SLICEFUZZ(3, "sweep", "halvings", FLOATS("faulty.so"))), "declined");
    assert_contains(
        last_line(SLICEFUZZ(3, "sweep", "leaf-store", DEBIAN, "--port", FAULTY_PORT("declines"))),
        "declined");
}

static void triage_offers_a_section_that_accepts_the_finding(void **state) {
    (void)state;
    const char *file = case_file("leaf-metadata", THREE_AREAS), *port = FAULTY_PORT("deliberate");
    const Run *run = SLICEFUZZ(1, "triage", file, DEBIAN, "--port", port, "--json");
    g_autoptr(GString) section = g_string_new(first_finding(run, "accept"));
    assert_contains(section->str, "\ntarget = leaf-metadata\nignore = message");
    assert_int_equal(g_string_replace(section, "reason =", "reason = no log", 0), 1);
    SLICEFUZZ(0, "run", file, DEBIAN, "--port", port, "--accept", accept_file(section->str));
    assert_contains(SLICEFUZZ(1, "triage", file, DEBIAN, "--port", port)->out, "ignore = message");
    // No `ignore` covers a crash.
    run = SLICEFUZZ(1, "triage", case_file("leaf-access", "'accessor': 'cluster', 'leaf_count': 1"),
                    DEBIAN, "--port", FAULTY_PORT("no_clusters"), "--json");
    assert_contains(first_finding(run, "accept"), "\nlimit = accessor=area");
}

static void a_campaign_goes_on_under_a_new_section(void **state) {
    (void)state;
    const char *out = scratch_directory(), *accept = accept_file(DELIBERATE);
#define CAMPAIGN                                                                                   \
    "fuzz", "leaf-metadata", DEBIAN, "--port", FAULTY_PORT("deliberate"), "--out", out, "--time",  \
        "0.1"
    SLICEFUZZ(1, CAMPAIGN);
    assert_contains(SLICEFUZZ(0, CAMPAIGN, "--accept", accept)->out,
                    "accepted     leaf-metadata/message");
    SLICEFUZZ(1, CAMPAIGN, "--no-corpus");
}

static void a_finding_reproduces_with_its_accept_file(void **state) {
    (void)state;
    const Run *run = SLICEFUZZ(1, "triage", case_file("leaf-metadata", THREE_AREAS), DEBIAN,
                               "--port", FAULTY_PORT("deliberate_and_wrong"), "--accept",
                               accept_file(DELIBERATE), "--json");
    assert_contains(first_finding(run, "command"), "/accept.ini'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_command_accepts_and_counts),
        cmocka_unit_test(a_mask_hides_nothing_else_in_its_case),
        cmocka_unit_test(a_nested_mask_covers_its_field_alone),
        cmocka_unit_test(limits_steer_both_fuzzers),
        cmocka_unit_test(enforcing_a_limit_gives_an_allowed_case),
        cmocka_unit_test(a_bad_file_names_its_section_and_cause),
        cmocka_unit_test(a_file_as_windows_saves_it_reads_alike),
        cmocka_unit_test(declined_cases_are_counted_and_never_agree),
        cmocka_unit_test(a_case_without_a_call_does_not_vouch_for_a_port),
        cmocka_unit_test(triage_offers_a_section_that_accepts_the_finding),
        cmocka_unit_test(a_campaign_goes_on_under_a_new_section),
        cmocka_unit_test(a_finding_reproduces_with_its_accept_file),
    };
    return cmocka_run_group_tests(tests, use_scratch_cache, NULL);
}
