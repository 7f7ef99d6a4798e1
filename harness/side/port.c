// Loading a port's library.
#include "harness/side/port.h"

#include "harness/side/sanitizer_coverage.h"

#include <dlfcn.h>
#include <unistd.h>

static bool imports_from(const Image *image, const char *prefix) {
    for (unsigned i = 0; image && i < image->imports->len; i++)
        if (g_str_has_prefix(g_array_index(image->imports, Import, i).name, prefix))
            return true;
    return false;
}

static bool is_sanitized(const Image *image) {
    return imports_from(image, "__asan_") || imports_from(image, "__ubsan_");
}

// The runtime that the port names, or else clang's, whose libraries name none by default.
static const char *sanitizer_runtime(const Image *image) {
    bool address = imports_from(image, "__asan_");
    for (unsigned i = 0; i < image->libraries->len; i++) {
        const char *name = image->libraries->pdata[i];
        if (strstr(name, address ? "asan" : "ubsan") && !g_str_has_prefix(name, "libclang_rt"))
            return name;
    }
    return address ? CLANG_ASAN_RUNTIME : CLANG_UBSAN_RUNTIME;
}

// Ours come first, so that the user's own settings win.
static void prepend_to_variable(const char *name, const char *value) {
    g_autofree char *joined = g_strjoin(":", value, g_getenv(name), NULL);
    g_setenv(name, joined, true);
}

void port_preload_sanitizers(const char *path, char **argv) {
    g_autoptr(Image) image = image_open(path, NULL);
    if (!is_sanitized(image) || g_getenv("SLICEFUZZ_PRELOADED") ||
        dlsym(RTLD_DEFAULT, "__asan_init"))
        return;
    // This library precedes the runtime, whose coverage callbacks would otherwise hide ours.
    g_autofree char *preload = g_strconcat("libslicefuzz.so:", sanitizer_runtime(image), NULL);
    prepend_to_variable("LD_PRELOAD", preload);
    prepend_to_variable("ASAN_OPTIONS",
                        "verify_asan_link_order=0:detect_leaks=0:abort_on_error=1:symbolize=0");
    prepend_to_variable("UBSAN_OPTIONS", "halt_on_error=1:abort_on_error=1:symbolize=0");
    g_setenv("SLICEFUZZ_PRELOADED", "1", true);
    execv("/proc/self/exe", argv);
}

static bool check_version(const Port *port, GError **error) {
    uint32_t (*version)(void) = (uint32_t(*)(void))dlsym(port->library, "slicefuzz_port_version");
    if (!version)
        return error_set(error, "%s: not a port: it does not export slicefuzz_port_version",
                         port->path);
    if (version() != SLICEFUZZ_PORT_VERSION)
        return error_set(error, "%s: built for port interface %u, but this slicefuzz has %d",
                         port->path, version(), SLICEFUZZ_PORT_VERSION);
    return true;
}

Port *port_open(const char *path, bool isolated, GError **error) {
    g_autoptr(Port) port = g_new0(Port, 1);
    port->path = g_canonicalize_filename(path, NULL);
    // Read first: dlopen() would crash on a truncated file.
    port->image = image_open(port->path, error);
    if (!port->image)
        return NULL;
    port->isolated = isolated || is_sanitized(port->image);
    port->library = dlopen(port->path, RTLD_NOW | RTLD_LOCAL);
    if (!port->library) {
        error_set(error, "%s: cannot be loaded as a port: %s", port->path, dlerror());
        return NULL;
    }
    if (!check_version(port, error))
        return NULL;
    sanitizer_coverage_of(dlsym(port->library, "slicefuzz_port_version"), &port->counters,
                          &port->counter_count);
    return g_steal_pointer(&port);
}

// The library stays loaded: a fuzzer may still hold its counters.
void port_close(Port *port) {
    g_clear_pointer(&port->image, image_close);
    g_free(port->path);
    g_free(port);
}

bool port_covers(const Port *port, const Target *target) {
    return dlsym(port->library, target->port_function) != NULL;
}
