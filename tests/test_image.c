#include "slicefuzz/image.h"
#include "tests/support/support.h"

static const struct {
    const char *name, *kind;
    uint64_t bias;
} fixtures[] = {
    {"elf64", "ELF64"},
    {"elf64-pie", "ELF64", IMAGE_BIAS},
    {"elf64-packed", "ELF64", IMAGE_BIAS},
    {"elf64-shared", "ELF64", IMAGE_BIAS},
    {"elf32", "ELF32"},
    {"elf32-shared", "ELF32", IMAGE_BIAS},
    {"pe32.exe", "PE32"},
    {"pe32-moved.dll", "PE32", IMAGE_BIAS - 0x60000000ULL},
    {"pe64.exe", "PE32+"},
    {"pe64-moved.dll", "PE32+", IMAGE_BIAS - 0x2a0000000ULL},
    {"macho64.dylib", "Mach-O x86-64", IMAGE_BIAS},
    {"macho32", "Mach-O i386"},
    {"macho64", "Mach-O x86-64"},
    {"universal32", "Mach-O i386"},
    {"universal64", "Mach-O x86-64"},
};

static Image *open_path(const char *path) {
    g_autoptr(GError) error = NULL;
    Image *image = sf_image_open(path, &error);
    if (!image)
        fail_msg("%s", error->message);
    return image;
}

static Image *open_fixture(const char *name) {
    g_autofree char *path = g_build_filename(BUILD_DIR, "tests", "loader-fixtures", name, NULL);
    return open_path(path);
}

static GByteArray *read_file_of(const Image *image) {
    return g_bytes_unref_to_array(sf_file_read(image->path, IMAGE_MAX_FILE_SIZE, NULL));
}

static void for_each_fixture(void (*check)(const Image *image)) {
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++) {
        g_autoptr(Image) image = open_fixture(fixtures[i].name);
        assert_string_equal(sf_image_kind(image), fixtures[i].kind);
        assert_int_equal(image->bias, fixtures[i].bias);
        check(image);
    }
}

static uint64_t address_of(const Image *image, const char *name) {
    const Symbol *symbol = sf_image_symbol(image, name);
    if (!symbol)
        fail_msg("%s has no symbol %s", image->path, name);
    return symbol ? symbol->address : 0;
}

static uint64_t value_of(const Image *image, const char *name, size_t width) {
    uint64_t value = 0;
    size_t available;
    const uint8_t *bytes = sf_image_bytes(image, address_of(image, name), &available);
    assert_true(available >= width);
    memcpy(&value, bytes, width);
    return value;
}

static uint64_t slot_of(const Image *image, const char *name) {
    for (unsigned i = 0; i < image->imports->len; i++)
        if (strcmp(g_array_index(image->imports, Import, i).name, name) == 0)
            return g_array_index(image->imports, Import, i).slot;
    return 0;
}

static void assert_refused(const void *bytes, size_t size, const char *cause) {
    g_autoptr(GError) error = NULL;
    g_autofree uint8_t *exact = g_memdup2(bytes, size); // so that ASan sees a read past the end
    if (sf_image_parse("some file", exact, size, &error))
        fail_msg("%zu bytes were accepted, but should give: %s", size, cause);
    assert_contains(error->message, "some file: ");
    assert_contains(error->message, cause);
}

static void check_data(const Image *image) {
    assert_int_equal(value_of(image, "initialised", 4), 0x12345678);
    assert_int_equal(value_of(image, "shared_name", 4), 2);
    assert_int_equal(value_of(image, "pointer", image->pointer_size),
                     address_of(image, "initialised"));
    assert_int_equal(value_of(image, "function_pointer", image->pointer_size),
                     address_of(image, "local_function"));
    uint64_t last_zero = address_of(image, "zero_filled") + 99999;
    assert_int_equal(sf_image_segment_at(image, last_zero)->access, ACCESS_READ | ACCESS_WRITE);
    assert_null(sf_image_bytes(image, last_zero, NULL));
    assert_null(sf_image_segment_at(image, 0));
}

static void test_data_is_loaded_and_relocated(void **state) {
    (void)state;
    for_each_fixture(check_data);
}

static void check_variables(const Image *image) {
    uint64_t zeros = address_of(image, "zero_filled"), number = address_of(image, "initialised");
    assert_string_equal(sf_image_variable_at(image, zeros + 99999)->name, "zero_filled");
    assert_string_equal(sf_image_variable_at(image, number + 3)->name, "initialised");
    assert_in_range(sf_image_variable_at(image, number)->size, 4, 8);
    assert_null(sf_image_variable_at(image, address_of(image, "start")));
    assert_null(sf_image_variable_at(image, 0));
    unsigned namesakes = 0;
    for (unsigned i = 0; i < image->variables->len; i++)
        namesakes += strcmp(g_array_index(image->variables, Symbol, i).name, "shared_name") == 0;
    assert_int_equal(namesakes, 2);

    assert_false(sf_image_is_constant(image, number));
    assert_false(sf_image_is_constant(image, zeros));

    assert_false(sf_image_is_constant(image, 0));
    assert_true(sf_image_is_constant(image, address_of(image, "start")));
    assert_true(sf_image_is_constant(image, slot_of(image, "imported_function")));
    assert_true(sf_image_is_constant(image, slot_of(image, "imported_data")));
    if (strcmp(sf_image_kind(image), "Mach-O i386") == 0)
        return; // it is written in assembly, and its pointers are all the loader's
    assert_true(sf_image_is_constant(image, address_of(image, "constant_pointer")));
    assert_false(sf_image_is_constant(image, address_of(image, "function_pointer")));
}

static void test_variables_have_bounds_and_some_are_constant(void **state) {
    (void)state;
    for_each_fixture(check_variables);
}

static void check_functions(const Image *image) {
    const char *names[] = {"local_function", "specialised.constprop.3", "start"};
    g_autoptr(GByteArray) file = read_file_of(image);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        uint64_t address = address_of(image, names[i]),
                 size = sf_image_symbol(image, names[i])->size;
        assert_in_range(size, 1, 100);
        assert_string_equal(sf_image_function_at(image, address)->name, names[i]);
        assert_string_equal(sf_image_function_at(image, address + size - 1)->name, names[i]);
        const Segment *code = sf_image_segment_at(image, address);
        assert_int_equal(code->access, ACCESS_READ | ACCESS_EXECUTE);
        if (!image->bias || image->is_position_independent) // else the code is relocated
            assert_memory_equal(code->bytes, file->data + code->file_offset, code->file_size);
    }
    assert_null(sf_image_function_at(image, address_of(image, "initialised")));
    assert_null(sf_image_function_at(image, 0));
}

static void test_functions_have_names_and_bounds(void **state) {
    (void)state;
    for_each_fixture(check_functions);
    g_autoptr(Image) image = open_fixture("macho32");
    assert_int_equal(sf_image_symbol(image, "start")->size, 1); // it ends with its section
}

static void check_imports(const Image *image) {
    uint64_t function = slot_of(image, "imported_function"), data = slot_of(image, "imported_data");
    assert_non_null(sf_image_bytes(image, function, NULL));
    assert_non_null(sf_image_bytes(image, data, NULL));
    assert_int_not_equal(function, data);
    assert_int_equal(slot_of(image, "second_data"), 0);
    if (image->format == IMAGE_PE)
        assert_int_equal(function,
                         address_of(image, image->pointer_size == 4 ? "_imp__imported_function"
                                                                    : "__imp_imported_function"));
    if (image->format == IMAGE_ELF) {
        assert_int_equal(image->libraries->len, 1);
        assert_string_equal(image->libraries->pdata[0], "libimported.so");
    }
}

static void test_imports_have_slots(void **state) {
    (void)state;
    for_each_fixture(check_imports);
}

static void test_stripped_file_has_the_same_bounds(void **state) {
    (void)state;
    g_autoptr(Image) full = open_fixture("elf64-pie");
    g_autoptr(Image) stripped = open_fixture("elf64-stripped");
    assert_int_equal(stripped->functions->len, 3);
    for (unsigned i = 0; i < stripped->functions->len; i++) {
        const Symbol *bound = &g_array_index(stripped->functions, Symbol, i);
        assert_null(bound->name);
        assert_int_equal(bound->address, g_array_index(full->functions, Symbol, i).address);
        assert_int_equal(bound->size, g_array_index(full->functions, Symbol, i).size);
    }
}

static void test_exports_name_a_pe_file_without_symbols(void **state) {
    (void)state;
    const char *const pairs[][2] = {{"exports32.dll", "exports32-stripped.dll"},
                                    {"exports64.exe", "exports64-stripped.exe"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(Image) full = open_fixture(pairs[i][0]);
        g_autoptr(Image) stripped = open_fixture(pairs[i][1]);
        const char *const names[] = {"plain", "standard", "fast", "_underscored"};
        for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
            uint64_t address = address_of(full, names[n]);
            assert_string_equal(sf_image_function_at(full, address)->name, names[n]);
            assert_string_equal(sf_image_function_at(stripped, address)->name, names[n]);
        }
        assert_int_equal(value_of(stripped, "exported_data", 4), 7);
        assert_null(sf_image_function_at(stripped, address_of(stripped, "exported_data")));
        assert_null(sf_image_symbol(stripped, "hidden"));
        const Symbol *hidden = sf_image_function_at(stripped, address_of(full, "hidden"));
        assert_int_equal(hidden->address, address_of(full, "hidden"));
        assert_false(hidden->is_unbounded);
        assert_int_equal(*sf_image_bytes(stripped, hidden->address + hidden->size - 1, NULL), 0xc3);
    }
}

static void assert_cuts_refused(const Image *image, size_t step) {
    g_autoptr(GByteArray) file = read_file_of(image);
    // lld pads a PE file after its last table, and no header tells of the padding.
    size_t end = file->len;
    while (image->format == IMAGE_PE && !file->data[end - 1] && !file->data[end - 2])
        end--;
    for (ptrdiff_t size = end - 1; size > 0; size -= step)
        assert_refused(file->data, size, "truncated");
}

static void check_every_cut(const Image *image) {
    assert_cuts_refused(image, 1);
}

static void test_truncation_anywhere_is_refused(void **state) {
    (void)state;
    for_each_fixture(check_every_cut);
}

static void test_other_kinds_of_file_are_refused(void **state) {
    (void)state;
    assert_refused("", 0, "empty");
    assert_refused("#!/bin/sh\n", 10, "not an ELF, PE or Mach-O");
    assert_refused("\xca\xfe\xba\xbe\0\0\0\x34", 8, "Java");
    const char *paths[] = {SOURCE_DIR "/absent", SOURCE_DIR};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(sf_image_open(paths[i], &error));
        assert_contains(error->message, paths[i]);
    }
}

static void test_foreign_and_damaged_headers_are_refused(void **state) {
    (void)state;
    enum { PE = 0x78, FIRST_LOAD = 64 + 2 * 56 }; // where lld puts them
    static const struct {
        const char *fixture;
        size_t offset;
        uint8_t value;
        const char *cause;
    } changes[] = {
        {"elf64", 18, 183, "processor"}, // AArch64
        {"elf32", 18, 40, "processor"},  // ARM
        {"elf32", 18, 62, "processor"},  // x32
        {"elf64", 4, 3, "header is invalid"},
        {"elf64", 16, 1, "no executable"},
        {"elf64", 60, 0, "without a section table"},
        {"elf64", FIRST_LOAD + 23, 0xff, "address space"},
        {"elf64", FIRST_LOAD + 41, 0, "larger in the file"},
        {"elf64", FIRST_LOAD + 42, 1, "overlap"},
        {"elf64", FIRST_LOAD + 43, 0x40, "512 MiB"},
        {"pe32.exe", PE, 'N', "DOS"},
        {"pe32.exe", PE + 4, 0xc4, "processor"}, // ARM
        {"pe32.exe", PE + 25, 2, "optional header"},
        {"pe32-moved.dll", PE + 22, 3, "without relocations"},
        {"macho64", 4, 12, "processor"}, // ARM64
        {"macho64", 12, 1, "no executable"},
        {"macho32", 32, 0, "load command"},
        {"universal32", 11, 12, "without a part"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(Image) image = open_fixture(changes[i].fixture);
        g_autoptr(GByteArray) file = read_file_of(image);
        file->data[changes[i].offset] = changes[i].value;
        assert_refused(file->data, file->len, changes[i].cause);
    }
}

static void test_debian_server_has_bounds_and_imports(void **state) {
    (void)state;
    g_autoptr(Image) image = open_path(DEBIAN_IMAGE);
    assert_true(image->functions->len > 1000);
    assert_int_not_equal(slot_of(image, "strlen"), 0);
    assert_cuts_refused(image, 9973);
}

// Each line of the list holds a blob, a SHA-256 and a name.
static void check_official_builds(bool whole_history) {
    g_autoptr(GBytes) list = sf_file_read(SOURCE_DIR "/scripts/images.txt", 1 << 20, NULL);
    g_auto(GStrv) lines = g_strsplit(g_bytes_get_data(list, NULL), "\n", -1);
    unsigned count = 0;
    for (char **line = lines; **line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 3);
        if (**line == '#' || g_str_has_prefix(fields[2], "all/") != whole_history)
            continue;
        g_autofree char *path = official_image(fields[2]);
        g_autoptr(Image) image = open_path(path);
        assert_string_equal(image->sha256, fields[1]);
        assert_string_equal(sf_image_function_at(image, address_of(image, "SV_LinkEntity"))->name,
                            "SV_LinkEntity");
        const char *globals[] = {"sv", "cm", "cvar_indexes"};
        for (size_t i = 0; i < G_N_ELEMENTS(globals); i++)
            assert_true(sf_image_segment_at(image, address_of(image, globals[i]))->access &
                        ACCESS_WRITE);
        assert_int_not_equal(slot_of(image, "strlen"), 0);
        if (!whole_history)
            assert_cuts_refused(image, 49999);
        count++;
    }
    assert_int_equal(count, whole_history ? 277 : 7);
}

static void test_release_builds_open(void **state) {
    (void)state;
    g_free(official_image("Quake3-UrT-Ded.exe")); // a skip later on would leak
    check_official_builds(false);
}

static void test_all_official_builds_open(void **state) {
    (void)state;
    g_free(official_image("all"));
    check_official_builds(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_data_is_loaded_and_relocated),
        cmocka_unit_test(test_variables_have_bounds_and_some_are_constant),
        cmocka_unit_test(test_functions_have_names_and_bounds),
        cmocka_unit_test(test_imports_have_slots),
        cmocka_unit_test(test_stripped_file_has_the_same_bounds),
        cmocka_unit_test(test_exports_name_a_pe_file_without_symbols),
        cmocka_unit_test(test_truncation_anywhere_is_refused),
        cmocka_unit_test(test_other_kinds_of_file_are_refused),
        cmocka_unit_test(test_foreign_and_damaged_headers_are_refused),
        cmocka_unit_test(test_debian_server_has_bounds_and_imports),
        cmocka_unit_test(test_release_builds_open),
        cmocka_unit_test(test_all_official_builds_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
