// cvar-register and qvm-registry. The literal traces hold for the reference and for the original.
#include "harness/run/pair.h"
#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"
#include "packs/urt/qvm/registry.h"
#include "packs/urt/qvm/sample.h"
#include "packs/urt/sides.h"
#include "tests/support/packs.h"

#define SERVER "Quake3-UrT-Ded.x86_64"

static void load_case(Pair *pair, const char *fields) {
    g_autoptr(GPtrArray) documents = documents_new();
    g_autoptr(GError) error = NULL;
    if (!documents_read(documents, case_file(pair->target->name, fields), &error))
        fail_msg("%s", error->message);
    case_unpack(pair->target, ((Document *)documents->pdata[0])->input, pair->input);
}

static Pair *open_pair(const char *target, const SidesChoice *options, Sides *sides) {
    g_autoptr(GError) error = NULL;
    assert_true(sides_open(options, false, false, sides, NULL));
    Pair *pair = pair_open(target_named(target, NULL), sides, &error);
    if (!pair)
        fail_msg("%s", error->message);
    return pair;
}

// The values of each event that `wanted` names, as compact JSON with ' for ". A mirror's string is
// left out.
static char *trace_of(const Pair *pair, const Observation *seen, const char *wanted) {
    g_autoptr(json_t) observation = observation_to_json(pair->target, seen);
    GString *trace = g_string_new("");
    size_t index;
    json_t *event, *value;
    json_array_foreach (json_object_get(observation, "events"), index, event) {
        const char *name = json_object_iter_key(json_object_iter(event)), *key;
        if (!strstr(wanted, name))
            continue;
        g_string_append(trace, name);
        json_object_foreach (json_object_get(event, name), key, value) {
            char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
            if (strcmp(text, "[]") != 0 && (*name != 'm' || strcmp(key, "string") != 0))
                g_string_append_printf(trace, " %s", g_strdelimit(text, "\"", '\''));
            free(text);
        }
        g_string_append(trace, "; ");
    }
    return g_string_free(trace, false);
}

// A cvar is: handle, name, string, default, [latched], flags, modified, count, value, integer.
static const struct {
    const char *target, *fields, *wanted, *trace;
} contracts[] = {
    {"cvar-register",
     "'steps':[{'operation':'set2','name':'Fps','value':'30.5x'},"
     "{'name':'fPS','value':'20','flags':4}]",
     "cvar step",
     "cvar 0 'Fps' '30.5x' '30.5x' '0x80' 1 1 30.5 30; step 0 1 '0x80'; "
     "cvar 0 'Fps' '30.5x' '20' 4 1 1 30.5 30; step 0 1 '0x84'; "},
    {"cvar-register",
     "'steps':[{'name':'a','value':'1','flags':32},"
     "{'operation':'set2','name':'A','value':'2'},"
     "{'operation':'set','name':'a','value':'2','clear_modified':1},{'name':'a'}]",
     "cvar message",
     "cvar 0 'a' '1' '1' '0x20' 1 1 1.0 1; "
     "message 'console' '%s will be changed upon reloading.\\n' ['A']; "
     "cvar 0 'a' '1' '1' ['2'] '0x20' 1 2 1.0 1; cvar 0 'a' '1' '1' ['2'] '0x20' 0 2 1.0 1; "
     "cvar 0 'a' '2' '1' '0x20' 1 3 2.0 2; "},
    {"cvar-register",
     "'steps':[{'name':'a','flags':512},"
     "{'operation':'set2','name':'a','value':'1','clear_modified':1}]",
     "message step",
     "step 0 1 '0x200'; message 'console' '%s is cheat protected.\\n' ['a']; step 0 1 '0x200'; "},
    {"cvar-register", "'steps':[{'operation':'set','nulls':'name','value':'4294967297'}]",
     "message cvar",
     "message 'console' 'invalid cvar name string: %s\\n' ['(null)']; "
     "cvar 0 'BADNAME' '4294967297' '4294967297' 0 1 1 4294967296.0 1; "},
    {"cvar-register", "'empty_slots':2047,'steps':[{'name':'a'},{'name':'b'}]", "step error",
     "step 2047 2048 0; error 0 'MAX_CVARS'; "},
    {"qvm-registry",
     "'steps':[{'operation':'set2','name':'AUTH_VERBOSITY','value':'2'},"
     "{'operation':'register'}]",
     "step mirror",
     "step 0 1 '0x80'; step -1 4 '0xc5'; mirror 0 1 2.0 2; mirror 2 1 0.0 0; mirror 3 1 800.5 800; "
     "mirror 0 1 2.0 2; mirror 2 1 0.0 0; mirror 3 1 800.5 800; "},
};

static void check_contracts(char *image) {
    for (size_t i = 0; i < G_N_ELEMENTS(contracts); i++) {
        g_auto(Sides) sides;
        g_autoptr(Pair) pair =
            open_pair(contracts[i].target, &(SidesChoice){.image = image}, &sides);
        load_case(pair, contracts[i].fields);
        pair_run(pair);
        g_autofree char *trace =
            trace_of(pair, image ? pair->left : pair->right, contracts[i].wanted);
        assert_string_equal(trace, contracts[i].trace);
    }
}

static void the_reference_keeps_the_contracts(void **state) {
    (void)state;
    check_contracts(NULL);
}

static void the_original_keeps_the_contracts(void **state) {
    (void)state;
    g_autofree char *image = official_image(SERVER);
    check_contracts(image);
}

static void assert_random_cases_agree(const char *target, const SidesChoice *options,
                                      uint32_t count) {
    g_auto(Sides) sides;
    g_autoptr(Pair) pair = open_pair(target, options, &sides);
    Mutator mutator = {pair->target, FLOATS_ALL, {1}, .assets = sides.assets};
    for (uint32_t i = 0; i < count; i++) {
        case_generate(&mutator, pair->input, i % 12);
        assert_int_equal(pair_run(pair), VERDICT_AGREE);
    }
}

// One machine runs them all, so state that outlived a case would show.
static void random_cases_agree_on_both_cpus(void **state) {
    (void)state;
    g_autofree char *image = official_image(SERVER);
    for (Cpu cpu = CPU_UNICORN; cpu <= CPU_NATIVE; cpu++) {
        assert_random_cases_agree("cvar-register", &(SidesChoice){.image = image, .cpu = cpu},
                                  5000);
        assert_random_cases_agree("qvm-registry", &(SidesChoice){.image = image, .cpu = cpu}, 1000);
    }
}

static void a_32_bit_long_saturates(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.i386");
    g_auto(Sides) sides;
    g_autoptr(Pair) pair = open_pair("cvar-register", &(SidesChoice){.image = image}, &sides);
    load_case(pair, "'steps':[{'name':'a','value':'4294967297'}]");
    assert_int_equal(pair_run(pair), VERDICT_DIVERGE);
    g_autofree char *trace = trace_of(pair, pair->left, "cvar");
    assert_contains(trace, " 4294967296.0 2147483647; ");
}

// Runs a change of a cvar on an original whose `callee` is another guest function.
static void assert_fault_shows(Site callee, const char *replacement, const char *trace) {
    g_autofree char *image = official_image(SERVER);
    g_auto(Sides) sides;
    g_autoptr(Pair) pair = open_pair("cvar-register", &(SidesChoice){.image = image}, &sides);
    serve_site_in_guest(pair->original, callee, replacement);
    load_case(pair,
              "'steps':[{'name':'a','value':'1'},{'operation':'set','name':'a','value':'2'}]");
    assert_int_equal(pair_run(pair), VERDICT_DIVERGE);
    g_autofree char *seen = trace_of(pair, pair->left, "memory_fault");
    assert_contains(seen, trace);
}

static void faults_of_allocation_show(void **state) {
    (void)state;
    assert_fault_shows(SITE_Z_Free, "strlen", "memory_fault 'leak'; ");
    // tolower gives back what is no letter, so the table then holds the caller's own texts.
    assert_fault_shows(SITE_CopyString, "tolower", "'dangling_text'; memory_fault 'bad_free'; ");
}

static void debians_rules_are_refused(void **state) {
    (void)state;
    const char *path = case_file("cvar-register", "");
    assert_contains(SLICEFUZZ(2, "run", path, "--image", DEBIAN_IMAGE)->err, "later rules");
}

static void a_case_needs_the_game_that_it_names(void **state) {
    (void)state;
    const Target *target = target_named("qvm-registry", NULL);
    g_autofree void *input = g_malloc0(target->case_size);
    Assets given = {.of[ASSET_GAME] = {.contents = qvm_sample()}}, none = {0};
    assert_null(target->lacks(input, &none));
    target->bind(input, &given);
    assert_null(target->lacks(input, &given));
    g_autofree char *lack = target->lacks(input, &none);
    assert_contains(lack, game_of(&given)->sha256);
}

static void too_many_rows_are_refused(void **state) {
    (void)state;
    QvmSampleRow rows[QVM_REGISTRY_MAX_ROWS + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        rows[i] = (QvmSampleRow){"a", "1"};
    g_autoptr(QvmAssembler) assembler =
        qvm_sample_game(&(QvmSampleTable){rows, G_N_ELEMENTS(rows), 16});
    g_autoptr(GBytes) file = qvm_assembler_write(assembler, QVM_MAGIC);
    g_autoptr(Qvm) game = qvm_parse(file, "large", NULL);
    g_autoptr(GError) error = NULL;
    assert_null(qvm_registry(game, &error));
    assert_contains(error->message, "large: its cvar table has more than 512 rows");
}

// Invasion announces a change to each of sv_maxclients clients, however many that is.
static void assert_reactions_do_not_run(const SidesChoice *options) {
    g_auto(Sides) sides;
    g_autoptr(Pair) pair = open_pair("qvm-registry", options, &sides);
    load_case(pair, "'steps':[{'operation':'set','name':'sv_maxclients','value':'2147483647'},"
                    "{'operation':'register'},{'operation':'set','name':'dmflags','value':'1'},"
                    "{'operation':'update'}]");
    pair->target->bind(pair->input, &sides.assets);
    assert_int_equal(pair_run(pair), VERDICT_AGREE);
}

static void invasion_registers_its_table(void **state) {
    (void)state;
    g_autofree char *game =
        g_build_filename(g_get_user_cache_dir(), "slicefuzz/qvm/invasion-qagame.qvm", NULL);
    if (!g_file_test(game, G_FILE_TEST_EXISTS)) {
        g_clear_pointer(&game, g_free);
        skip();
    }
    g_autofree char *image = official_image(SERVER);
    const SidesChoice options = {.image = image, .assets[ASSET_GAME] = game};
    assert_random_cases_agree("qvm-registry", &options, 200);
    assert_reactions_do_not_run(&options);

    g_autoptr(json_t) rows =
        json_incref(json_object_get(SLICEFUZZ(0, "qvm", game, "--json")->json, "rows"));
    const json_t *calls = json_object_get(
        SLICEFUZZ(0, "qvm", game, "--image", image, "--call", "483", "--json")->json, "calls");
    assert_int_equal(json_array_size(rows), 51);
    assert_int_equal(json_array_size(calls), 51);
    for (size_t i = 0; i < 51; i++) {
        int trap, mirror, flags;
        const char *name, *default_value;
        assert_int_equal(json_unpack(json_array_get(calls, i), "{si s[{si}{ss}{ss}{si}!]}", "trap",
                                     &trap, "arguments", "value", &mirror, "text", &name, "text",
                                     &default_value, "value", &flags),
                         0);
        const json_t *row = json_array_get(rows, i);
        assert_int_equal(trap, 3);
        assert_int_equal(mirror, json_integer_value(json_object_get(row, "mirror")));
        assert_string_equal(name, sf_json_text_of(row, "name"));
        assert_string_equal(default_value, sf_json_text_of(row, "default"));
        assert_int_equal(flags, json_integer_value(json_object_get(row, "flags")));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_keeps_the_contracts),
        cmocka_unit_test(the_original_keeps_the_contracts),
        cmocka_unit_test(random_cases_agree_on_both_cpus),
        cmocka_unit_test(a_32_bit_long_saturates),
        cmocka_unit_test(faults_of_allocation_show),
        cmocka_unit_test(debians_rules_are_refused),
        cmocka_unit_test(a_case_needs_the_game_that_it_names),
        cmocka_unit_test(too_many_rows_are_refused),
        cmocka_unit_test(invasion_registers_its_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
