// coverage and mutate.
#include "harness/evidence/coverage.h"
#include "harness/evidence/liveness.h"
#include "tests/support/engine_changes.h"
#include "tests/support/packs.h"

#define ON_DEBIAN "--image", DEBIAN_IMAGE, "--json"

// It passes the guard of one of the two accessors.
#define GOOD_LEAF "{\"target\": \"leaf-access\", \"case\": {\"leaf_count\": 2, \"leaf\": 1}}\n"
#define NEGATIVE_LEAF "{\"target\": \"leaf-access\", \"case\": {\"leaf\": -1}}\n"

static json_t *entry_of(const Run *run) {
    return json_array_get(json_object_get(run->json, "targets"), 0);
}

static json_int_t count_of(const json_t *entry, const char *key) {
    const json_t *member = json_object_get(entry, key);
    assert_non_null(member);
    return json_integer_value(member) + (json_int_t)json_array_size(member);
}

static json_int_t tally_of(const Run *run, const char *part, const char *state) {
    return count_of(json_object_get(entry_of(run), part), state);
}

static const char *make_corpus(const char *cases, const char *excuses) {
    const char *directory = scratch_directory();
    const char *files[][2] = {{"leaf-access.jsonl", cases}, {EXCUSES_FILE, excuses}};
    for (size_t i = 0; i < G_N_ELEMENTS(files) && files[i][1]; i++) {
        g_autofree char *path = g_build_filename(directory, files[i][0], NULL);
        assert_true(g_file_set_contents(path, files[i][1], -1, NULL));
    }
    return directory;
}

static const Run *cover(int status, const char *cases, const char *excuses) {
    return SLICEFUZZ(status, "coverage", "leaf-access", "--corpus", make_corpus(cases, excuses),
                     ON_DEBIAN);
}

// The start of a file with excuses for Debian's leaf-access, and then `lines`.
static char *excuses_with(const char *lines) {
    return g_strdup_printf("format\t1\ncode\tleaf-access\t%s\n%s",
                           sf_json_text_of(entry_of(cover(0, GOOD_LEAF, NULL)), "code"), lines);
}

static void lists_every_direction_not_reached(void **state) {
    (void)state;
    const Run *run = cover(0, GOOD_LEAF, NULL);
    assert_int_equal(tally_of(run, "directions", "total"), 8);
    assert_int_equal(tally_of(run, "directions", "reached"), 2);
    assert_int_equal(count_of(entry_of(run), "not_reached"), 6);
    assert_in_range(tally_of(run, "instructions", "reached"), 5,
                    tally_of(run, "instructions", "total") / 2);
    run = SLICEFUZZ(0, "coverage", "leaf-access", ON_DEBIAN);
    assert_int_equal(tally_of(run, "directions", "reached"), 8);
    assert_int_equal(tally_of(run, "instructions", "missed"), 0);
}

static void an_excuse_covers_what_lies_behind_it(void **state) {
    (void)state;
    json_int_t missed = tally_of(cover(0, GOOD_LEAF, NULL), "instructions", "missed");
    g_autofree char *text = excuses_with("taken\tCM_LeafArea+0x0..0x30\tNo bad <leaf>.\n");
    const Run *run = cover(0, GOOD_LEAF, text);
    assert_int_equal(tally_of(run, "directions", "excused"), 2);
    json_int_t excused = tally_of(run, "instructions", "excused");
    assert_true(excused > 0);
    assert_int_equal(tally_of(run, "instructions", "missed"), missed - excused);
    assert_contains(run->out, "No bad <leaf>.");

    const char *page = scratch_file("coverage.html", "");
    SLICEFUZZ(0, "coverage", "leaf-access", "--corpus", make_corpus(GOOD_LEAF, text), "--html",
              page, ON_DEBIAN);
    g_autofree char *html = NULL;
    assert_true(g_file_get_contents(page, &html, NULL, NULL));
    assert_contains(html, "never taken: No bad &lt;leaf&gt;.");

    run = cover(1, GOOD_LEAF NEGATIVE_LEAF, text);
    assert_int_equal(count_of(entry_of(run), "wrong_excuses"), 1);
    assert_contains(run->out, EXCUSES_FILE ":3");
}

static void excuses_hold_only_for_their_code(void **state) {
    (void)state;
    const char *text = "format\t1\ncode\tleaf-access\t00\ntaken\tCM_LeafArea+0x0..0x30\tNo.\n";
    assert_int_equal(tally_of(cover(0, GOOD_LEAF, text), "directions", "excused"), 0);
}

static void reads_excuses_as_people_save_them(void **state) {
    (void)state;
    g_autofree char *plain = excuses_with("\n# Why.\n Taken \t CM_LeafArea+0X0..0x30 \tNo.");
    g_autoptr(GString) text = g_string_prepend(g_string_new(plain), "\xef\xbb\xbf");
    g_string_replace(text, "\n", "\r\n", 0);
    assert_int_equal(tally_of(cover(0, GOOD_LEAF, text->str), "directions", "excused"), 2);
}

static void refuses_bad_excuses(void **state) {
    (void)state;
    const char *cases[][2] = {{"taken\tCM_LeafArea+0x4\n", "3: expected 3 columns"},
                              {"tken\tCM_LeafArea+0x4\tNo.\n", "3: \"tken\""},
                              {"taken\t+0x4\tNo.\n", "3: \"+0x4\" is not a place"},
                              {"taken\tF+0x8..0x4\tNo.\n", "is not a place"},
                              {"code\tleaf\t00\n", "no target is named"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = excuses_with(cases[i][0]);
        const Run *run = cover(2, GOOD_LEAF, text);
        assert_contains(run->err, cases[i][1]);
    }
    const Run *run = cover(2, GOOD_LEAF, "format\t2\n");
    assert_contains(run->err, EXCUSES_FILE ":1: expected \"format\"");
}

typedef struct {
    Engine *engine;
    GArray *instructions;
} Snippet;

// Puts code over the start of a long function.
static Snippet snippet_of(const char *hexadecimal) {
    Snippet snippet = {open_engine(DEBIAN_IMAGE), g_array_new(false, false, sizeof(uint64_t))};
    uint64_t address = snippet.engine->sites[SITE_SV_LinkEntity];
    size_t available;
    g_auto(GStrv) instructions = g_strsplit(hexadecimal, " ", 0);
    for (char **text = instructions; *text; text++) {
        g_array_append_val(snippet.instructions, address);
        for (const char *at = *text; *at; at += 2)
            *sf_image_bytes(snippet.engine->image, address++, &available) =
                g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1]);
    }
    return snippet;
}

static void snippet_clear(Snippet *snippet) {
    engine_free(snippet->engine);
    g_array_unref(snippet->instructions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snippet, snippet_clear)

static bool mutate_at(const Snippet *snippet, unsigned index, MutantKind kind, Mutant *mutant) {
    Instruction instruction;
    assert_true(sf_code_decode(snippet->engine->image,
                               g_array_index(snippet->instructions, uint64_t, index),
                               &instruction));
    return mutant_make(snippet->engine->image, &instruction, kind, mutant);
}

static void makes_each_kind_of_mutant(void **state) {
    (void)state;
    g_auto(Snippet) snippet = snippet_of("7c10 0f4fc1 83f87f 897708 48897708 4863c7 8b0500100000");
    const struct {
        unsigned index;
        MutantKind kind;
        const char *start; // of its text; NULL if there is no such mutant
    } cases[] = {
        {0, MUTANT_NEGATE, "jnl "},
        {0, MUTANT_BOUNDARY, "jle "},
        {0, MUTANT_SIGNEDNESS, "jb "},
        {0, MUTANT_CONSTANT_UP, NULL},
        {1, MUTANT_BOUNDARY, "cmovnl eax, ecx"},
        {1, MUTANT_SIGNEDNESS, "cmovnbe eax, ecx"},
        {2, MUTANT_CONSTANT_DOWN, "cmp eax, 0x7e"},
        {2, MUTANT_CONSTANT_UP, NULL},
        {2, MUTANT_SIZE, "cmp al, 0x7f"},
        {2, MUTANT_DROP, NULL},
        {3, MUTANT_OFFSET_UP, "mov dword ptr [rdi+0xc], esi"},
        {3, MUTANT_OFFSET_DOWN, "mov dword ptr [rdi+0x4], esi"},
        {3, MUTANT_SIZE, NULL}, // sil needs a prefix
        {3, MUTANT_DROP, "nop"},
        {4, MUTANT_SIZE, "mov dword ptr [rdi+0x8], esi"},
        {5, MUTANT_SIGNEDNESS, "mov eax, edi"},
        {6, MUTANT_SIZE, "mov al, byte ptr ["},
    };
    const Image *image = snippet.engine->image;
    Instruction changed = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Mutant mutant;
        assert_int_equal(mutate_at(&snippet, cases[i].index, cases[i].kind, &mutant),
                         cases[i].start != NULL);
        if (!cases[i].start)
            continue;
        changed = mutant_decode(image, &mutant);
        g_autofree char *text = sf_code_format(image, &changed);
        assert_contains(text, cases[i].start);
    }
    assert_int_equal(sf_code_operand_address(image, &changed, 1), changed.address + 6 + 0x1000);
}

static void proves_only_unread_results_dead(void **state) {
    (void)state;
    const struct {
        const char *code;
        bool is_dead;
    } cases[] = {
        {"b901000000 89c1 c3", true},       // ecx is overwritten
        {"b901000000 88c1 c3", false},      // only in part
        {"b901000000 0f44c8 c3", false},    // or only sometimes
        {"b901000000 8b01 89c1 c3", false}, // it is an address first
        {"b901000000 7402 89c1 c3", false}, // one path keeps it
        {"83f801 85db 7400 c3", true},      // the flags are overwritten
        {"83f801 ffc3 7200 c3", false},     // but inc keeps the carry
        {"83f801 d3e3 7400 c3", false},     // and a shift by 0 keeps all
        {"c70701000000 c3", false},         // a store
        {"b901000000", false},              // the slice ends
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Snippet) snippet = snippet_of(cases[i].code);
        Mutant mutant;
        assert_true(mutate_at(&snippet, 0, MUTANT_CONSTANT_UP, &mutant));
        if (liveness_is_dead(snippet.engine->image, snippet.instructions, &mutant) !=
            cases[i].is_dead)
            fail_msg("wrong for %s", cases[i].code);
    }
}

// The time is too short to matter, so each survivor gets the least number of cases.
static const Run *mutate(int status, const char *corpus, const char *jobs) {
    return SLICEFUZZ(status, "mutate", "leaf-access", "--corpus", corpus, "--jobs", jobs, "--seed",
                     "1", "--time", "0.001s", ON_DEBIAN);
}

static void a_better_corpus_scores_higher(void **state) {
    (void)state;
    json_t *entry = entry_of(mutate(0, make_corpus(GOOD_LEAF, NULL), "2"));
    json_int_t mutants = count_of(entry, "mutants"), killed = count_of(entry, "killed");
    assert_in_range(killed, 2, mutants / 2);
    assert_true(count_of(entry, "killed_by_fuzzing") > 0);
    assert_int_equal(killed + count_of(entry, "killed_by_fuzzing") + count_of(entry, "survivors") +
                         count_of(entry, "equivalent"),
                     mutants);
    assert_int_equal(count_of(entry_of(mutate(0, make_corpus(GOOD_LEAF, NULL), "1")), "killed"),
                     killed);
    // Two mutants widen a leaf's number, which has passed the guard, without its sign.
    assert_int_equal(count_of(entry_of(mutate(0, SOURCE_DIR "/corpus", "2")), "killed"),
                     mutants - 2);
}

static void a_killed_mutant_shows_its_excuse_wrong(void **state) {
    (void)state;
    g_autofree char *text = excuses_with("negate\tCM_LeafArea+0x0..0x30\tNo.\n");
    const Run *run = mutate(1, make_corpus(GOOD_LEAF, text), "2");
    assert_int_equal(count_of(entry_of(run), "wrong_excuses"), 2);
}

static void unproved_reasons_are_counted_apart(void **state) {
    (void)state;
    json_t *entry = entry_of(mutate(0, make_corpus(GOOD_LEAF, NULL), "2")), *survivor;
    assert_int_equal(count_of(entry, "unproved"), 0);
    json_int_t proved = count_of(entry, "proved"), unproved = 0;
    g_autoptr(GString) lines = g_string_new("");
    size_t index;
    json_array_foreach (json_object_get(entry, "survivors"), index, survivor)
        if (g_str_has_prefix(sf_json_text_of(survivor, "text"), "movsxd")) {
            g_string_append_printf(lines, "%s\t%s\tIt has passed the guard.\n",
                                   sf_json_text_of(survivor, "what"),
                                   sf_json_text_of(survivor, "symbol"));
            unproved++;
        }
    assert_int_equal(unproved, 2);
    g_autofree char *text = excuses_with(lines->str);
    const char *corpus = make_corpus(GOOD_LEAF, text);
    entry = entry_of(mutate(0, corpus, "2"));
    assert_int_equal(count_of(entry, "unproved"), unproved);
    assert_int_equal(count_of(entry, "equivalent"), proved + unproved);
    g_autofree char *summary = g_strdup_printf("%lld proved, and %lld on the", proved, unproved);
    const Run *run = SLICEFUZZ(0, "mutate", "leaf-access", "--corpus", corpus, "--time", "0.001s",
                               "--image", DEBIAN_IMAGE);
    assert_contains(run->out, summary);
}

// With no room for files, each process dies as it writes its result.
static void a_mutant_whose_process_dies_is_undecided(void **state) {
    (void)state;
    // The reference needs a file to load, and a pack has none. The first run puts it in the cache.
    json_t *entry = entry_of(SHELL(3,
                                   "export XDG_CACHE_HOME=$PWD/cache; \"$0\" \"$@\" >/dev/null\n"
                                   "ulimit -c 0; ulimit -f 0; exec \"$0\" \"$@\"",
                                   "mutate", "halve", "--pack", PACK_HEADER("floats"), "--image",
                                   PACK_FIXTURE("floats", "elf64.so"), "--corpus",
                                   case_file("halve", "'n': 7"), "--time", "0.001s", "--json"));
    assert_true(count_of(entry, "undecided") > 0);
    assert_int_equal(count_of(entry, "undecided") + count_of(entry, "proved"),
                     count_of(entry, "mutants"));
    assert_int_equal(count_of(entry, "unproved"), 0);
    assert_int_equal(count_of(entry, "killed"), 0);
}

static void saved_killers_raise_the_score(void **state) {
    (void)state;
    const char *corpus = make_corpus(GOOD_LEAF, NULL);
    const Run *run = SLICEFUZZ(2, "mutate", "leaf-access", "--out", corpus, ON_DEBIAN);
    assert_contains(run->err, "may record answers");
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
#define MUTATE "mutate", "leaf-access", "--corpus", corpus, "--image", image, "--json"
    json_t *entry = entry_of(SLICEFUZZ(0, MUTATE, "--out", corpus));
    json_int_t found = count_of(entry, "killed") + count_of(entry, "killed_by_fuzzing");
    assert_true(count_of(entry, "added") > 0);
    SLICEFUZZ(0, "corpus", "minimize", "--out", corpus, "--image", image);
    assert_true(count_of(entry_of(SLICEFUZZ(0, MUTATE)), "killed") >= found - 2);
}

static void the_corpus_takes_every_reachable_direction(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const Run *run = SLICEFUZZ(0, "coverage", "--image", image, "--json");
    assert_int_equal(count_of(run->json, "skipped"), 0);
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(run->json, "targets"), index, entry) {
        assert_int_equal(count_of(json_object_get(entry, "directions"), "missed"), 0);
        assert_int_equal(count_of(json_object_get(entry, "instructions"), "missed"), 0);
    }
}

static void the_corpus_kills_every_mutant_of_the_core_targets(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const Run *run = SLICEFUZZ(0, "mutate", "leaf-metadata", "leaf-store", "clip-loop", "--time",
                               "0.1s", "--image", image, "--json");
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(run->json, "targets"), index, entry)
        assert_int_equal(count_of(entry, "killed") + count_of(entry, "equivalent"),
                         count_of(entry, "mutants"));
    assert_int_equal(index, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_every_direction_not_reached),
        cmocka_unit_test(an_excuse_covers_what_lies_behind_it),
        cmocka_unit_test(excuses_hold_only_for_their_code),
        cmocka_unit_test(reads_excuses_as_people_save_them),
        cmocka_unit_test(refuses_bad_excuses),
        cmocka_unit_test(makes_each_kind_of_mutant),
        cmocka_unit_test(proves_only_unread_results_dead),
        cmocka_unit_test(a_better_corpus_scores_higher),
        cmocka_unit_test(a_killed_mutant_shows_its_excuse_wrong),
        cmocka_unit_test(unproved_reasons_are_counted_apart),
        cmocka_unit_test(a_mutant_whose_process_dies_is_undecided),
        cmocka_unit_test(saved_killers_raise_the_score),
        cmocka_unit_test(the_corpus_takes_every_reachable_direction),
        cmocka_unit_test(the_corpus_kills_every_mutant_of_the_core_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
