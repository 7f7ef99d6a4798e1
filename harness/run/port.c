// Loading a port's library.
#include "harness/run/port.h"

#include "emu/base/guard.h"
#include "emu/machine/memory.h"
#include "harness/base/child.h"
#include "harness/run/port_detach.h"
#include "harness/run/port_dwarf.h"
#include "harness/run/port_exports.h"
#include "harness/run/port_intercept.h"
#include "harness/run/port_linker.h"
#include "harness/run/sanitizer_coverage.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOAD_SECONDS = 20 };

// Holds the user's own LD_PRELOAD while the program starts again.
#define SAVED_PRELOAD "SLICEFUZZ_SAVED_PRELOAD"

static char *sanitizer_preload;

static bool imports_from(const Image *image, const char *prefix) {
    for (unsigned i = 0; image && i < image->imports->len; i++)
        if (g_str_has_prefix(g_array_index(image->imports, Import, i).name, prefix))
            return true;
    return false;
}

static bool is_sanitized(const Image *image) {
    return imports_from(image, "__asan_") || imports_from(image, "__ubsan_");
}

static bool has_runtime_for(const Image *image) {
    return dlsym(RTLD_DEFAULT,
                 imports_from(image, "__asan_") ? "__asan_init" : "__ubsan_handle_add_overflow");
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

static void prepend_to_variable(const char *name, const char *value) {
    g_autofree char *joined = g_strjoin(":", value, g_getenv(name), NULL);
    g_setenv(name, joined, true);
}

// Other programs that this one starts must not inherit the runtime.
static void restore_preload(const char *saved) {
    sanitizer_preload = g_strdup(g_getenv("LD_PRELOAD"));
    if (*saved)
        g_setenv("LD_PRELOAD", saved, true);
    else
        g_unsetenv("LD_PRELOAD");
    g_unsetenv(SAVED_PRELOAD);
}

void port_preload_sanitizers(const char *path, char **argv) {
    if (g_getenv(SAVED_PRELOAD)) {
        restore_preload(g_getenv(SAVED_PRELOAD));
        return;
    }
    g_autoptr(Image) image = sf_image_open(path, NULL);
    if (!is_sanitized(image))
        return;
    const char *own = g_getenv("LD_PRELOAD");
    g_setenv(SAVED_PRELOAD, own ? own : "", true);
    if (!has_runtime_for(image))
        prepend_to_variable("LD_PRELOAD", sanitizer_runtime(image));
    // This library precedes the runtime, whose coverage callbacks would otherwise hide ours.
    prepend_to_variable("LD_PRELOAD", "libslicefuzz.so");
    // Ours come first, so that the user's own settings win.
    prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0:halt_on_error=1:"
                                        "abort_on_error=1:symbolize=0");
    prepend_to_variable("UBSAN_OPTIONS", "halt_on_error=1:abort_on_error=1:symbolize=0");
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    execv(program, argv);
}

const char *port_worker_preload(void) {
    return sanitizer_preload ? sanitizer_preload : g_getenv("LD_PRELOAD");
}

// A port's own names come before this program's, unless that would hide a runtime's malloc().
static int binding_of(const Port *port) {
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    bool is_plain =
        !is_sanitized(port->image) && dlsym(libc, "malloc") == dlsym(RTLD_DEFAULT, "malloc");
    return is_plain ? RTLD_DEEPBIND : 0;
}

static bool load(Port *port, GError **error) {
    if (is_sanitized(port->image) && !has_runtime_for(port->image))
        return sf_error_set(error,
                            "%s: its sanitizer's runtime is missing: %s; name one in LD_PRELOAD",
                            port->path, sanitizer_runtime(port->image));

    int flags = RTLD_NOW | RTLD_LOCAL | binding_of(port);
    port->library = port->link ? port_link_load(port->link, flags) : dlopen(port->path, flags);
    if (!port->library)
        return sf_error_set(error, "%s: cannot be loaded as a port: %s", port->path, dlerror());
    return (port->link || flags & RTLD_DEEPBIND || port_bind_own_names(port, error)) &&
           (port->link || port_intercept_once(port, error)) && port_check_exports(port, error);
}

static void try_loading(void *port) {
    load(port, NULL);
}

// Loading runs the port's constructors, and an exit(0) there would read as agreement.
static bool survives_loading(Port *port, GError **error) {
    struct {
        bool survived;
        uint64_t fault_address;
    } *trial = pages_allocate(sizeof *trial);
    pid_t child = child_fork();
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        alarm(LOAD_SECONDS);
        trial->survived = guard_run(try_loading, port, LOAD_SECONDS * 1000) == GUARD_RETURNED;
        trial->fault_address = guard_fault_address();
        _exit(0);
    }
    child_wait(child);
    bool loaded = trial->survived;
    const char *missing =
        port->link ? port_link_missing_at(port->link, trial->fault_address) : NULL;
    pages_free(trial, sizeof *trial);
    if (!loaded && missing)
        return sf_error_set(error, "%s: a constructor uses %s, which nothing defines; link it in",
                            port->path, missing);
    return loaded ||
           sf_error_set(error, "%s: it crashed, exited or hung while loading", port->path);
}

int port_divert_output(void) {
    int results = dup(STDOUT_FILENO);
    (void)fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return results;
}

void port_restore_output(int results) {
    (void)fflush(stdout);
    dup2(results, STDOUT_FILENO);
    close(results);
}

__attribute__((weak)) void __lsan_do_leak_check(void);

// A port's destructor could crash, print, or end with a status of its own.
static void exit_before_destructors(int status, void *unused) {
    (void)unused;
    (void)fflush(NULL);
    if (__lsan_do_leak_check) // its own exit handler is skipped too
        __lsan_do_leak_check();
    _exit(status);
}

// A constructor may print, or change the directory that the user's paths start from.
static bool load_with_care(Port *port, GError **error) {
    if (!survives_loading(port, error))
        return false;
    int results = port_divert_output(), directory = open(".", O_PATH | O_CLOEXEC);
    bool loaded = load(port, error);
    port->float_control = port->fresh_float_control = float_control_take();
    (void)!fchdir(directory);
    close(directory);
    port_restore_output(results);
    on_exit(exit_before_destructors, NULL);
    return loaded;
}

static struct timespec time_of_change(const char *path) {
    struct stat status = {0};
    stat(path, &status);
    return status.st_ctim;
}

// The file is read more than once, and what runs must be what was hashed and linked.
static bool is_unchanged_since(const Port *port, struct timespec then, GError **error) {
    struct timespec now = time_of_change(port->path);
    return (now.tv_sec == then.tv_sec && now.tv_nsec == then.tv_nsec) ||
           sf_error_set(error, "%s: the port changed while it was being loaded", port->path);
}

// The loader lists libraries in the order in which they came.
static GArray *find_libraries(void *library) {
    GArray *spans = g_array_new(false, false, sizeof(Span));
    struct link_map *map;
    for (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map); map; map = map->l_next) {
        struct dl_phdr_info layout = port_memory_layout(map);
        Span span = {(uint8_t *)layout.dlpi_addr};
        for (unsigned i = 0; i < layout.dlpi_phnum; i++)
            span.size = MAX(span.size, layout.dlpi_phdr[i].p_vaddr + layout.dlpi_phdr[i].p_memsz);
        g_array_append_val(spans, span);
    }
    return spans;
}

static Port *open_without_coverage(const char *path, bool isolated, GError **error) {
    g_autoptr(Port) port = g_new0(Port, 1);
    port->path = g_canonicalize_filename(path, NULL);
    port->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    port->hung_cases =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct timespec changed = time_of_change(port->path);
    // Read first: dlopen() would crash on a truncated file.
    port->image = sf_image_open(port->path, error);
    if (!port->image)
        return NULL;
    if (port->image->format != IMAGE_ELF || port->image->pointer_size != sizeof(void *)) {
        sf_error_set(error, "%s: a port must be a shared library for x86-64 Linux, and this is %s",
                     port->path, sf_image_kind(port->image));
        return NULL;
    }
    port->isolated = isolated || is_sanitized(port->image);
    if (port_has_native_functions(port->image) &&
        !(port->link = port_link_new(port->path, imports_from(port->image, "__asan_"), error)))
        return NULL;
    if (!load_with_care(port, error))
        return NULL;
    port_detach(port->library);
    if (!is_unchanged_since(port, changed, error))
        return NULL;
    port->libraries = find_libraries(port->library);
    port->fresh = port->isolated && !guard_is_debugged() ? NULL : port_state_save(port->library);
    if (port->fresh && port->link)
        port_link_save(port->link, port->fresh);
    return g_steal_pointer(&port);
}

Port *port_open_copy(const Port *port) {
    return port->link ? open_without_coverage(port->image->path, port->isolated, NULL) : NULL;
}

Port *port_open(const char *path, bool isolated, GError **error) {
    Port *port = open_without_coverage(path, isolated, error);
    if (!port)
        return NULL;
    struct link_map *map;
    dlinfo(port->library, RTLD_DI_LINKMAP, (void *)&map);
    const void *inside = map->l_ld;
    if (imports_from(port->image, "__sanitizer_cov_trace_pc"))
        sanitizer_coverage_expect_pcs(inside);
    sanitizer_coverage_of(inside, &port->counters, &port->counter_count);
    return port;
}

// The library stays loaded: a fuzzer may still hold its counters.
void port_close(Port *port) {
    g_clear_pointer(&port->copy, port_close);
    g_clear_pointer(&port->link, port_link_free);
    g_clear_pointer(&port->fresh, port_state_free);
    g_clear_pointer(&port->image, sf_image_close);
    g_clear_pointer(&port->libraries, g_array_unref);
    g_clear_pointer(&port->sources, port_dwarf_close);
    g_hash_table_unref(port->places);
    g_hash_table_unref(port->hung_cases);
    g_free(port->path);
    g_free(port);
}

void port_make_fresh(Port *port) {
    if (port->fresh && port->link)
        port_link_make_fresh(port->link, port->fresh);
    else if (port->fresh)
        port_state_restore(port->fresh);
    port->float_control = port->fresh_float_control;
    port->set_up_by = NULL;
    port->is_used = false;
}

const char *port_lacks(const Port *port, const Target *target) {
    if (!port_function(port, target->port_function))
        return target->port_function;
    for (const char *const *name = target->port_needs; name && *name; name++)
        if (!port_function(port, *name))
            return *name;
    return port->link || g_str_has_prefix(target->port_function, pack->port_interface.prefix)
               ? NULL
               : pack->port_interface.native_version_function;
}

bool death_is_among(const char *kinds, const char *detail) {
    size_t length = death_kind_length(detail);
    for (const char *line = kinds; line && *line; line += *line == '\n') {
        const char *end = strchrnul(line, '\n');
        if ((size_t)(end - line) == length && memcmp(line, detail, length) == 0)
            return true;
        line = end;
    }
    return false;
}

bool death_add_kind(char *kinds, size_t size, const char *detail) {
    size_t used = strlen(kinds), length = death_kind_length(detail);
    if (death_is_among(kinds, detail))
        return true;
    if (used + length + 2 > size)
        return false;
    g_snprintf(kinds + used, size - used, "%.*s\n", (int)length, detail);
    return true;
}
