// The instruction that a finding names.
#include "tests/support/packs.h"

// The first finding's instruction must match `pattern`, which starts at its mnemonic.
static void assert_blamed(const Run *run, const char *role, const char *pattern) {
    const json_t *finding = json_array_get(json_object_get(run->json, "findings"), 0);
    const json_t *blamed = json_array_get(json_object_get(finding, "instructions"), 0);
    g_autofree char *whole = g_strconcat("^=> +[0-9a-f]+  ", pattern, NULL);
    size_t index;
    json_t *line;
    json_array_foreach (json_object_get(blamed, "disassembly"), index, line)
        if (g_regex_match_simple(whole, json_string_value(line), 0, 0)) {
            assert_string_equal(sf_json_text_of(blamed, "role"), role);
            return;
        }
    fail_msg("%s is not blamed in %s", pattern, run->out);
}

static void a_declared_output_is_followed_to_what_produced_it(void **state) {
    assert_int_equal(use_scratch_cache(state), 0);
    const char *const images[] = {PACK_FIXTURE("origins", "elf64.so"),
                                  PACK_FIXTURE("origins", "elf32.so")};
    const struct {
        const char *target, *fields, *role, *pattern;
    } outputs[] = {
        {"product", "'a': 3, 'b': 5", "computed it", "imul"},
        {"high_half", "'a': 3, 'b': 5", "computed it", "imul"},
        {"quotient", "'a': 3, 'b': 5", "computed it", "(divss|fdiv)"},
        {"second_on_stack", "'a': 3, 'b': 5", "computed it", "(mulsd|fmul)"},
        {"constant", "", "wrote it", "(mov|push) .*0x2a$"},
        {"copy_in_record", "'a': 3, 'b': 5", "wrote it", "mov"},
        {"product_in_record", "'a': 3, 'b': 5", "computed it", "imul"},
        {"scale", "'four': [1, 2, 3, 4], 'by': 2", "computed it", "(mulss|fmul)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(outputs); k++)
            assert_blamed(SLICEFUZZ(1, "triage", case_file(outputs[k].target, outputs[k].fields),
                                    "--pack", PACK_HEADER("origins"), "--image", images[i],
                                    "--port", PACK_FIXTURE("origins", "faulty.so"), "--json"),
                          outputs[k].role, outputs[k].pattern);
}

static void an_output_of_a_slice_is_followed_too(void **state) {
    assert_int_equal(use_scratch_cache(state), 0);
    FOR_EACH_PLATFORM(image, "slices")
    assert_blamed(SLICEFUZZ(1, "triage", case_file("advance", ""), "--pack", PACK_HEADER("slices"),
                            "--image", image, "--port", PACK_FIXTURE("slices", "faulty.so"),
                            "--json"),
                  "computed it", "add .si, 0x0?4");
}

static void a_result_in_a_register_is_not_put_down_to_the_return(void **state) {
    (void)state;
    const char *tie = case_file("box-on-plane", "'plane': {'type': 3}");
    assert_blamed(SLICEFUZZ(1, "triage", tie, "--image", DEBIAN_IMAGE, "--port",
                            FAULTY_PORT("plane_tie"), "--json"),
                  "computed it", "(set|or|cmov|lea|add)");
}

static void a_field_of_a_cvar_is_followed_too(void **state) {
    (void)state;
    g_autofree char *image = official_image("Quake3-UrT-Ded.x86_64");
    const char *get = case_file("cvar-register", "'steps': [{'name': 'a', 'value': '010'}]");
    assert_blamed(
        SLICEFUZZ(1, "triage", get, "--image", image, "--port", FAULTY_PORT("creation"), "--json"),
        "wrote it", "mov dword ptr .*0x28\\], 0x1$");
    assert_blamed(SLICEFUZZ(1, "triage", get, "--image", image, "--port",
                            FAULTY_PORT("flag_and_number"), "--json"),
                  "computed it", "call");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_in_a_register_is_not_put_down_to_the_return),
        cmocka_unit_test(a_field_of_a_cvar_is_followed_too),
        cmocka_unit_test(a_declared_output_is_followed_to_what_produced_it),
        cmocka_unit_test(an_output_of_a_slice_is_followed_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
