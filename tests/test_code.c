#include "slicefuzz/code.h"
#include "slicefuzz/code_search.h"
#include "tests/support/support.h"

static const char *const SAMPLES[] = {"elf64-pie", "elf64",   "elf32",    "elf32-pie",
                                      "pe32.exe",  "macho64", "pe64.exe", "pe32-moved.dll"};

static Image *open_sample(const char *name) {
    g_autofree char *path = g_build_filename(BUILD_DIR, "tests", "code-fixtures", name, NULL);
    g_autoptr(GError) error = NULL;
    Image *image = sf_image_open(path, &error);
    if (!image)
        fail_msg("%s", error->message);
    return image;
}

static uint64_t address_of(const Image *image, const char *name) {
    assert_non_null(sf_image_symbol(image, name));
    return sf_image_symbol(image, name)->address;
}

static GArray *list_of(const Image *image, const char *name) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (name)
        g_array_append_vals(list, &(uint64_t){address_of(image, name)}, 1);
    return list;
}

static GArray *reach(const Image *image, const char *barrier, const char *dead_end) {
    g_autoptr(GArray) entries = list_of(image, "start");
    g_autoptr(GArray) barriers = list_of(image, barrier);
    g_autoptr(GArray) dead_ends = list_of(image, dead_end);
    return sf_code_reachable(image, (CodeRoots){entries, barriers, dead_ends});
}

// The names of the functions that hold `instructions`, sorted.
static void assert_functions(const Image *image, GArray *instructions, const char *expected) {
    GList *names = NULL;
    for (unsigned i = 0; i < instructions->len; i++) {
        const Symbol *function =
            sf_image_function_at(image, g_array_index(instructions, uint64_t, i));
        assert_true(function && function->name);
        if (!g_list_find(names, function->name))
            names = g_list_insert_sorted(names, (char *)function->name, (GCompareFunc)strcmp);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GList *name = names; name; name = name->next)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", (char *)name->data);
    g_list_free(names);
    g_array_unref(instructions);
    assert_string_equal(text->str, expected);
}

static void follows_calls_tables_and_pointers(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autoptr(Image) image = open_sample(SAMPLES[i]);
        assert_functions(image, reach(image, NULL, NULL),
                         "case_0 case_1 case_2 case_3 case_4 case_5 choose compares ends_in_call "
                         "first give_up start taken");
        assert_functions(image, reach(image, "choose", NULL),
                         "compares ends_in_call first give_up start taken");
        assert_functions(image, reach(image, "choose", "ends_in_call"),
                         "ends_in_call first give_up start taken");
        assert_functions(image, sf_code_function(image, address_of(image, "choose")), "choose");
    }
}

static bool reaches(const Image *image, const char *barrier, const char *dead_end,
                    const char *name) {
    g_autoptr(GArray) instructions = reach(image, barrier, dead_end);
    return sf_code_list_has(instructions, address_of(image, name));
}

static void follows_a_librarys_stubs_to_its_own_functions(void **state) {
    (void)state;
    const char *const libraries[] = {"elf64-shared", "elf64-no-plt", "elf32-shared"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        g_autoptr(Image) image = open_sample(libraries[i]);
        assert_true(reaches(image, NULL, NULL, "case_5"));
        assert_true(reaches(image, NULL, NULL, "taken"));
        assert_false(reaches(image, NULL, NULL, "never_called"));
        assert_false(reaches(image, "choose", NULL, "choose"));
        assert_false(reaches(image, "choose", NULL, "case_5"));
        assert_true(reaches(image, "choose", NULL, "compares"));
        assert_false(reaches(image, NULL, "ends_in_call", "compares"));
    }
}

static void reaches_zlibs_own_function_behind_its_stub(void **state) {
    (void)state;
    g_autoptr(Image) image = sf_image_open("/usr/lib/x86_64-linux-gnu/libz.so.1", NULL);
    assert_non_null(image);
    g_autoptr(GArray) entries = list_of(image, "adler32");
    g_autoptr(GArray) barriers = list_of(image, "adler32_z");
    g_autoptr(GArray) all = sf_code_reachable(image, (CodeRoots){entries});
    g_autoptr(GArray) barred = sf_code_reachable(image, (CodeRoots){entries, barriers});
    assert_true(sf_code_list_has(all, address_of(image, "adler32_z")));
    assert_in_range(barred->len, 1, 9);
}

static void assert_same_list(GArray *list, GArray *expected) {
    assert_int_equal(list->len, expected->len);
    assert_memory_equal(list->data, expected->data, list->len * sizeof(uint64_t));
    g_array_unref(list);
    g_array_unref(expected);
}

static void walks_from_an_address_without_symbols_or_bounds(void **state) {
    (void)state;
    const char *const pairs[][2] = {{"elf32", "elf32-stripped"},
                                    {"elf64", "elf64-stripped"},
                                    {"pe32.exe", "pe32-stripped.exe"},
                                    {"pe64.exe", "pe64-stripped.exe"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(Image) named = open_sample(pairs[i][0]);
        g_autoptr(Image) stripped = open_sample(pairs[i][1]);
        assert_null(sf_image_symbol(stripped, "start"));
        g_autoptr(GArray) entries = list_of(named, "start");
        g_autoptr(GArray) dead_ends = list_of(named, "give_up");
        CodeRoots roots = {entries, .dead_ends = dead_ends};
        assert_same_list(sf_code_reachable(stripped, roots), sf_code_reachable(named, roots));
        const char *const names[] = {"start", "choose", "case_2", "give_up"};
        for (size_t n = 0; n < G_N_ELEMENTS(names); n++)
            assert_same_list(sf_code_function(stripped, address_of(named, names[n])),
                             sf_code_function(named, address_of(named, names[n])));
    }
}

static void follows_microsofts_tables_and_chained_entries(void **state) {
    (void)state;
    g_autoptr(Image) image = open_sample("microsoft.exe");
    g_autoptr(GArray) choose = sf_code_function(image, address_of(image, "choose"));
    g_autoptr(GArray) split = sf_code_function(image, address_of(image, "split"));
    assert_int_equal(choose->len, 10);
    assert_int_equal(split->len, 3);
}

static void prints_a_moved_files_own_addresses(void **state) {
    (void)state;
    g_autoptr(Image) image = open_sample("pe32-moved.dll");
    g_autoptr(GArray) code = sf_code_function(image, address_of(image, "start"));
    g_autoptr(GString) listing = g_string_new(NULL);
    for (unsigned i = 0; i < code->len; i++) {
        Instruction instruction;
        assert_true(sf_code_decode(image, g_array_index(code, uint64_t, i), &instruction));
        g_autofree char *text = sf_code_format(image, &instruction);
        g_string_append_printf(listing, "%s\n", text);
    }
    g_autofree char *store =
        g_strdup_printf("[0x%x], 0x%x\n", (unsigned)(address_of(image, "hook") - image->bias),
                        (unsigned)(address_of(image, "taken") - image->bias));
    assert_contains(store, "[0x6000");
    assert_contains(listing->str, store);
}

static char *hash_of(const Image *image) {
    g_autoptr(GArray) instructions = reach(image, NULL, NULL);
    return sf_code_hash(image, instructions);
}

static void hash_ignores_addresses_and_order(void **state) {
    (void)state;
    g_autoptr(Image) image = open_sample("elf64");
    g_autoptr(Image) moved = open_sample("elf64-moved");
    assert_non_null(sf_image_segment_at(moved, 0xffffff));
    assert_true(address_of(moved, "case_0") > address_of(moved, "case_5"));
    g_autofree char *hash = hash_of(image), *moved_hash = hash_of(moved);
    assert_string_equal(hash, moved_hash);
}

static void assert_byte_counts(Image *image, const char *hash, uint64_t address) {
    uint8_t *byte = sf_image_bytes(image, address, NULL);
    *byte ^= 1;
    g_autofree char *changed = hash_of(image);
    *byte ^= 1;
    if (strcmp(hash, changed) == 0)
        fail_msg("%s: the byte at %s does not count", image->path,
                 sf_code_symbolize(image, address));
}

static void hash_sees_every_byte_of_logic(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autoptr(Image) image = open_sample(SAMPLES[i]);
        sf_code_name(image, "counter", address_of(image, "counter"), sizeof(int32_t));
        g_autofree char *hash = hash_of(image);
        const char *const functions[] = {"choose", "ends_in_call", "case_3"};
        for (size_t name = 0; name < G_N_ELEMENTS(functions); name++) {
            g_autoptr(GArray) code = sf_code_function(image, address_of(image, functions[name]));
            for (unsigned at = 0; at < code->len; at++) {
                Step step;
                assert_true(sf_code_step(image, g_array_index(code, uint64_t, at), &step));
                for (unsigned byte = 0; byte < step.length; byte++)
                    assert_byte_counts(image, hash, step.address + byte);
            }
        }
        g_autoptr(GArray) texts = sf_code_find_text(image, "a text to find");
        assert_int_equal(texts->len, 1);
        assert_byte_counts(image, hash, g_array_index(texts, uint64_t, 0) + 5);
    }
}

static void lists_immediates_and_read_only_words(void **state) {
    (void)state;
    g_autoptr(Image) image = open_sample("elf64");
    g_autoptr(GArray) instructions = reach(image, NULL, NULL);
    g_autoptr(GArray) constants = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    sf_code_constants(image, instructions, constants);
    const uint32_t expected[] = {4242, 0xffffff, 7, -7U, 0x40200000 /* 2.5 */};
    unsigned found = 0;
    for (unsigned i = 0; i < constants->len; i++) {
        uint32_t constant = g_array_index(constants, uint32_t, i);
        assert_int_not_equal(constant, address_of(image, "taken"));
        for (size_t j = 0; j < G_N_ELEMENTS(expected); j++)
            found += constant == expected[j];
    }
    assert_int_equal(found, G_N_ELEMENTS(expected));
}

static void prints_addresses_without_the_bias(void **state) {
    (void)state;
    g_autoptr(Image) image = open_sample("elf64-pie");
    uint64_t address = address_of(image, "ends_in_call");
    Instruction call;
    for (; sf_code_decode(image, address, &call); address += call.decoded.length)
        if (call.decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
            break;
    uint64_t callee = address_of(image, "give_up");
    assert_int_equal(sf_code_branch_target(&call), callee);
    g_autofree char *expected = g_strdup_printf("call 0x%x", (unsigned)(callee - IMAGE_BIAS));
    g_autofree char *text = sf_code_format(image, &call);
    assert_string_equal(text, expected);
    g_autofree char *inside = sf_code_symbolize(image, callee + 2),
                    *none = sf_code_symbolize(image, 1);
    assert_string_equal(inside, "give_up+0x2");
    assert_string_equal(none, "");
}

static void finds_functions_without_symbols_or_unwind_tables(void **state) {
    (void)state;
    g_autoptr(Image) named = open_sample("elf32");
    g_autoptr(Image) stripped = open_sample("elf32-stripped");
    assert_null(sf_image_function_at(stripped, address_of(named, "choose")));
    g_array_unref(sf_code_references(stripped));
    const char *const names[] = {"case_0", "case_5", "taken", "ends_in_call", "choose", "start"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_true(sf_code_is_function(stripped, address_of(named, names[i])));
    const Symbol *choose = sf_image_symbol(named, "choose");
    assert_int_equal(sf_image_function_at(stripped, choose->address)->size, choose->size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_calls_tables_and_pointers),
        cmocka_unit_test(follows_a_librarys_stubs_to_its_own_functions),
        cmocka_unit_test(reaches_zlibs_own_function_behind_its_stub),
        cmocka_unit_test(walks_from_an_address_without_symbols_or_bounds),
        cmocka_unit_test(follows_microsofts_tables_and_chained_entries),
        cmocka_unit_test(prints_a_moved_files_own_addresses),
        cmocka_unit_test(hash_ignores_addresses_and_order),
        cmocka_unit_test(hash_sees_every_byte_of_logic),
        cmocka_unit_test(lists_immediates_and_read_only_words),
        cmocka_unit_test(prints_addresses_without_the_bias),
        cmocka_unit_test(finds_functions_without_symbols_or_unwind_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
