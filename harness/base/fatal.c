#include "harness/base/fatal.h"

#include "slicefuzz/terminal.h"

#include <glib.h>
#include <jansson.h>
#include <unistd.h>

static char *file; // escaped beforehand, since that takes memory

void fatal_set_file(const char *path) {
    g_clear_pointer(&file, g_free);
    file = path ? sf_terminal_escape(path) : NULL;
}

static _Noreturn void fail(const char *cause) {
    (void)fprintf(stderr, "slicefuzz: %s%s%s\n", file ? file : "", file ? ": " : "", cause);
    _exit(2);
}

static void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        fail("not enough memory");
    return memory;
}

static void on_error(const char *domain, GLogLevelFlags level, const char *message, void *context) {
    (void)level, (void)context;
    fail(domain && strstr(message, "failed to allocate") ? "not enough memory" : message);
}

void fatal_install(void) {
    const GLogLevelFlags levels = G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL;
    json_set_alloc_funcs(allocate, free);
    g_log_set_handler(NULL, levels, on_error, NULL);
    g_log_set_handler("GLib", levels, on_error, NULL);
}
