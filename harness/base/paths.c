#include "harness/base/paths.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdlib.h>

char *paths_installed(const char *relative) {
    Dl_info library;
    dladdr((void *)paths_installed, &library);
    // This library is PREFIX/lib/slicefuzz/libslicefuzz.so.
    g_autofree char *real = realpath(library.dli_fname, NULL);
    g_autofree char *prefix = g_canonicalize_filename("../../..", real);
    return g_build_filename(prefix, relative, NULL);
}

char *paths_default_image(void) {
    g_autofree char *official = g_build_filename(g_get_user_cache_dir(), "slicefuzz", "images",
                                                 "Quake3-UrT-Ded.x86_64", NULL);
    const char *const choices[] = {official, "/usr/lib/ioquake3/ioq3ded"};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_file_test(choices[i], G_FILE_TEST_EXISTS))
            return g_strdup(choices[i]);
    return NULL;
}
