#include "tests/support/support.h"

#include "harness/schema/targets.h"

#include <stdlib.h>

__attribute__((constructor)) static void choose_test(void) {
    pack = &slicefuzz_pack;
    cmocka_set_test_filter(g_getenv("ONLY_TEST"));
}

char *official_image(const char *name) {
    char *path = g_build_filename(g_get_user_cache_dir(), "slicefuzz", "images", name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_clear_pointer(&path, g_free);
        skip();
    }
    return path;
}

static GPtrArray *scratch_directories;

static void remove_scratch_directories(void) {
    for (unsigned i = 0; i < scratch_directories->len; i++)
        sf_file_remove_tree(scratch_directories->pdata[i]);
}

const char *scratch_directory(void) {
    if (!scratch_directories) {
        scratch_directories = g_ptr_array_new();
        atexit(remove_scratch_directories);
    }
    char *path = g_dir_make_tmp("slicefuzz test-XXXXXX", NULL);
    assert_non_null(path);
    g_ptr_array_add(scratch_directories, path);
    return path;
}
