// A message is recorded with all of its arguments, or the case is inconclusive.
#include "tests/support/program.h"

static const char *const engines[] = {BUILD_DIR "/tests/machine-fixtures/talking64",
                                      BUILD_DIR "/tests/machine-fixtures/talking32"};

// What the original did, for a choice of fixtures/talking_engine.c.
static json_t *observe_choice(int status, const char *engine, int choice) {
    g_autofree char *text = g_strdup_printf(
        "{\"target\": \"leaf-access\", \"case\": {\"accessor\": \"area\", \"leaf\": %d}}", choice);
    const Run *run =
        SLICEFUZZ(status, "run", scratch_file("case.json", text), "--image", engine, "--json");
    return json_object_get(json_object_get(run->json, "observations"), "original");
}

static json_t *first_event(const char *engine, int choice, const char *type) {
    json_t *events = json_object_get(observe_choice(1, engine, choice), "events");
    return json_object_get(json_array_get(events, 0), type);
}

static void assert_member(const json_t *event, const char *key, const char *wanted) {
    g_autofree char *text = json_dumps(json_object_get(event, key), JSON_ENCODE_ANY);
    assert_string_equal(text, wanted);
}

static void arguments_come_from_every_register_and_the_stack(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(engines); i++) {
        const json_t *event =
            first_event(engines[i / 2], i % 2 ? -2 : -1, i % 2 ? "error" : "message");
        assert_member(event, "integers", "[1, 2, 3, 4, 5, 6, 8, 9]");
        assert_member(event, "reals", "[1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 10.5]");
        assert_member(event, "texts", "[\"seven\"]");
    }
}

static void widths_precisions_and_sizes_are_followed(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        const json_t *event = first_event(engines[i], -3, "message");
        assert_member(event, "text", "\"%*d %.*s %.2s %d %d %d %hd 100%%\"");
        assert_member(event, "integers", "[4, 5, 3, -6, 4, -7, 8]");
        assert_member(event, "texts", "[\"abc\", \"xy\"]");
    }
}

static void a_long_text_is_kept_to_its_end(void **state) {
    (void)state;
    json_t *texts = json_object_get(first_event(engines[0], -4, "message"), "texts");
    assert_int_equal(json_string_length(json_array_get(texts, 0)), 9999);
    assert_true(g_str_has_suffix(json_string_value(json_array_get(texts, 0)), "az"));
}

static void what_cannot_be_recorded_is_inconclusive(void **state) {
    (void)state;
    const char *const reasons[] = {"too long a text", "too long a format",  "beyond 32 bits",
                                   "an address",      "too many arguments", "unusual conversion"};
    for (int i = 0; i < 2 * (int)G_N_ELEMENTS(reasons); i++) {
        const char *detail =
            sf_json_text_of(observe_choice(3, engines[i % 2], -5 - i / 2), "detail");
        assert_contains(detail, reasons[i / 2]);
    }
}

static void an_engine_for_a_later_cpu_runs_or_is_inconclusive(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        assert_member(first_event(engines[i], -11, "message"), "integers", "[29, 3]");
        assert_member(observe_choice(3, engines[i], -12), "detail",
                      "\"gf2p8mulb cannot be emulated faithfully\"");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_come_from_every_register_and_the_stack),
        cmocka_unit_test(widths_precisions_and_sizes_are_followed),
        cmocka_unit_test(a_long_text_is_kept_to_its_end),
        cmocka_unit_test(what_cannot_be_recorded_is_inconclusive),
        cmocka_unit_test(an_engine_for_a_later_cpu_runs_or_is_inconclusive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
