#include "harness/pack/load.h"

#include "harness/base/paths.h"

#include <dlfcn.h>

bool pack_load(const char *path, GError **error) {
    if (path)
        return sf_error_set(error, "%s: only the built-in pack can be loaded", path);
    g_autofree char *file = paths_installed(BUILT_IN_PACK);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    pack = library ? dlsym(library, "slicefuzz_pack") : NULL;
    return pack || sf_error_set(error, "%s", dlerror());
}
