#include "harness/run/port_exports.h"

#include "harness/run/port_linker.h"

#include <dlfcn.h>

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
    const PortInterface *interface = &pack->port_interface;
    if (g_strcmp0(name, interface->native_version_function) == 0)
        return name;
    const char *nearest = interface->version_function;
    for (const Target *const *target = pack->targets; *target; target++)
        if (g_str_has_prefix((*target)->port_function, interface->prefix) &&
            edit_distance(name, (*target)->port_function) < edit_distance(name, nearest))
            nearest = (*target)->port_function;
    return nearest;
}

// The name in the source, if `symbol` is a C++ function's outside any namespace. Otherwise a copy.
static char *plain_name(const char *symbol) {
    char *after_length = NULL;
    size_t length = g_str_has_prefix(symbol, "_Z") ? strtoul(symbol + 2, &after_length, 10) : 0;
    return length ? g_strndup(after_length, strnlen(after_length, length)) : g_strdup(symbol);
}

// A misspelt function would leave its target out, and the rest could agree.
static bool check_name(const Port *port, const char *symbol, GError **error) {
    const PortInterface *interface = &pack->port_interface;
    g_autofree char *name = plain_name(symbol);
    if (g_ascii_strncasecmp(name, interface->prefix, strlen(interface->prefix)) != 0 ||
        !dlsym(port->library, symbol))
        return true;
    const char *nearest = nearest_function(name);
    if (!g_str_equal(name, nearest))
        return sf_error_set(error,
                            "%s: it exports %s, which is no function of %s; the nearest is %s",
                            port->path, name, interface->header, nearest);
    return dlsym(port->library, name) ||
           sf_error_set(error, "%s: its %s has a C++ name; declare it as %s does", port->path, name,
                        interface->header);
}

static bool check_names(const Port *port, GError **error) {
    GHashTableIter symbols;
    g_hash_table_iter_init(&symbols, port->image->symbols);
    for (char *name; g_hash_table_iter_next(&symbols, (void **)&name, NULL);)
        if (!check_name(port, name, error))
            return false;
    return true;
}

static bool covers_any(const Port *port) {
    for (const Target *const *target = pack->targets; *target; target++)
        if (port_covers(port, *target))
            return true;
    return false;
}

// C++ and Rust both write a name as its length and its text.
static bool is_mangled_from(const char *symbol, const char *name) {
    g_autofree char *part = g_strdup_printf("%zu%s", strlen(name), name);
    const char *at = strstr(symbol, part);
    return (g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R")) && at &&
           !g_ascii_isdigit(at[-1]);
}

// NULL if the port shows no sign of that function.
static const char *why_unexported(const PortSymbols *symbols, const char *name) {
    g_autoptr(GPtrArray) own = port_symbols_definitions(symbols, name);
    if (own->len)
        return port_symbol_is_data(own->pdata[0])
                   ? "is a variable"
                   : "is hidden or static; give it default visibility";
    for (unsigned i = 0; i < symbols->symbols->len; i++) {
        const PortSymbol *symbol = &g_array_index(symbols->symbols, PortSymbol, i);
        if (symbol->is_defined && is_mangled_from(symbol->name, name))
            return "has a C++ or Rust name; declare it extern \"C\", in Rust with #[no_mangle]";
    }
    return port_symbols_dynamic(symbols, name) ? "is only imported" : NULL;
}

static bool refuse_for_no_target(const Port *port, GError **error) {
    for (const Target *const *target = pack->targets; *target; target++) {
        const char *name = (*target)->port_function;
        const char *cause = why_unexported(port_link_symbols(port->link), name);
        if (cause)
            return sf_error_set(error, "%s: it covers no target: its %s %s", port->path, name,
                                cause);
    }
    return sf_error_set(error, "%s: it covers no target: it exports no function such as %s",
                        port->path,
                        *pack->targets ? (*pack->targets)->port_function : "a target's");
}

bool port_has_native_functions(const Image *image) {
    const PortInterface *interface = &pack->port_interface;
    if (!interface->header)
        return true;
    return interface->native_version_function &&
           (!sf_image_symbol(image, interface->version_function) ||
            sf_image_symbol(image, interface->native_version_function));
}

static bool check_version(const Port *port, const char *function, GError **error) {
    uint32_t (*version)(void) = function ? (uint32_t(*)(void))dlsym(port->library, function) : NULL;
    return !version || version() == pack->port_interface.version ||
           sf_error_set(error, "%s: built for port interface %u, but this slicefuzz has %u",
                        port->path, version(), pack->port_interface.version);
}

// Only the interface's own functions need its version.
static bool is_all_native(const Port *port) {
    for (const Target *const *target = pack->targets; *target; target++)
        if (g_str_has_prefix((*target)->port_function, pack->port_interface.prefix) &&
            port_covers(port, *target))
            return false;
    return covers_any(port);
}

// The version comes first, since another interface may have other names.
bool port_check_exports(const Port *port, GError **error) {
    const PortInterface *interface = &pack->port_interface;
    if (!interface->header)
        return covers_any(port) || refuse_for_no_target(port, error);
    if (!check_version(port, interface->version_function, error) ||
        !check_version(port, interface->native_version_function, error) ||
        !check_names(port, error))
        return false;
    if (!dlsym(port->library, interface->version_function) && !is_all_native(port))
        return sf_error_set(error, "%s: not a port: it does not export %s", port->path,
                            interface->version_function);
    return covers_any(port) ||
           sf_error_set(error, "%s: it covers no target: %s lists their functions", port->path,
                        interface->header);
}
