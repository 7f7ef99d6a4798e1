#include "harness/base/paths.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdlib.h>

char *paths_installed(const char *relative) {
    if (!relative || g_path_is_absolute(relative))
        return g_strdup(relative);
    Dl_info library;
    dladdr((void *)paths_installed, &library);
    // This library is PREFIX/lib/slicefuzz/libslicefuzz.so.
    g_autofree char *real = realpath(library.dli_fname, NULL);
    g_autofree char *prefix = g_canonicalize_filename("../../..", real);
    return g_build_filename(prefix, relative, NULL);
}
