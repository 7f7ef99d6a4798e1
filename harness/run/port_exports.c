#include "harness/run/port_exports.h"

#include <dlfcn.h>

#define PREFIX "slicefuzz_"

// Levenshtein's.
static size_t edit_distance(const char *one, const char *other) {
    size_t length = strlen(other);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *one; one++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (*one != other[i - 1]);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static const char *nearest_function(const char *name) {
    const char *nearest = PORT_VERSION_FUNCTION;
    for (const Target *const *target = targets; *target; target++)
        if (edit_distance(name, (*target)->port_function) < edit_distance(name, nearest))
            nearest = (*target)->port_function;
    return nearest;
}

// A misspelt function would leave its target out, and the rest could agree.
static bool check_name(const Port *port, const char *symbol, GError **error) {
    char *after_length = NULL;
    size_t length = g_str_has_prefix(symbol, "_Z") ? strtoul(symbol + 2, &after_length, 10) : 0;
    g_autofree char *name =
        length ? g_strndup(after_length, strnlen(after_length, length)) : g_strdup(symbol);
    if (g_ascii_strncasecmp(name, PREFIX, strlen(PREFIX)) != 0 || !dlsym(port->library, symbol))
        return true;
    const char *nearest = nearest_function(name);
    if (!g_str_equal(name, nearest))
        return error_set(error,
                         "%s: it exports %s, which is no function of slicefuzz_port.h; the "
                         "nearest is %s",
                         port->path, name, nearest);
    return dlsym(port->library, name) ||
           error_set(error, "%s: its %s has a C++ name; declare it as slicefuzz_port.h does",
                     port->path, name);
}

static bool check_names(const Port *port, GError **error) {
    GHashTableIter symbols;
    g_hash_table_iter_init(&symbols, port->image->symbols);
    for (char *name; g_hash_table_iter_next(&symbols, (void **)&name, NULL);)
        if (!check_name(port, name, error))
            return false;
    return true;
}

static bool check_targets(const Port *port, GError **error) {
    for (const Target *const *target = targets; *target; target++)
        if (port_covers(port, *target))
            return true;
    return error_set(error, "%s: it covers no target: slicefuzz_port.h lists their functions",
                     port->path);
}

// The version comes first, since another interface may have other names.
bool port_check_exports(const Port *port, GError **error) {
    uint32_t (*version)(void) = (uint32_t(*)(void))dlsym(port->library, PORT_VERSION_FUNCTION);
    if (version && version() != SLICEFUZZ_PORT_VERSION)
        return error_set(error, "%s: built for port interface %u, but this slicefuzz has %d",
                         port->path, version(), SLICEFUZZ_PORT_VERSION);
    if (!check_names(port, error))
        return false;
    if (!version)
        return error_set(error, "%s: not a port: it does not export " PORT_VERSION_FUNCTION,
                         port->path);
    return check_targets(port, error);
}
