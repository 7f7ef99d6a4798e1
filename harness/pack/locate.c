#include "harness/pack/locate.h"

#include "harness/pack/hooks.h"
#include "slicefuzz/code.h"
#include "slicefuzz/code_search.h"

bool symbol_is_variant(const char *symbol, const char *name, bool is_function) {
    size_t length = strlen(name);
    const char *dot = symbol ? strchr(symbol, '.') : NULL;
    if (!dot)
        return false;
    return (strncmp(symbol, name, length) == 0 && symbol[length] == '.' &&
            (is_function || g_ascii_isdigit(symbol[length + 1]))) ||
           (!is_function && strncmp(dot + 1, name, length) == 0 && strchr(".", dot[1 + length]));
}

static uint64_t start_of_text(const Image *image, uint64_t address) {
    for (uint64_t byte; sf_code_read(image, address - 1, 1, &byte) &&
                        (g_ascii_isprint(byte) || g_ascii_isspace(byte));)
        address--;
    return address;
}

static uint64_t find_printer(const Declaration *own, Image *image, GError **error) {
    enum { MOST_CHOICES_SHOWN = 8 };
    g_autoptr(GArray) texts = sf_code_find_text(image, own->prints);
    g_autoptr(GArray) references = sf_code_references(image);
    g_autoptr(GArray) users = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < texts->len; i++) {
        uint64_t last = g_array_index(texts, uint64_t, i), first = start_of_text(image, last);
        for (unsigned j = 0; j < references->len; j++) {
            const Step *step = &g_array_index(references, Step, j);
            bool uses =
                step->memory - first <= last - first || step->immediate - first <= last - first;
            uint64_t entry = uses ? sf_code_bounds(image, step->address).address : 0;
            if (entry && !sf_code_list_has(users, entry))
                g_array_append_val(users, entry);
        }
    }
    if (users->len == 1)
        return g_array_index(users, uint64_t, 0);
    g_autoptr(GString) choices = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(users->len, MOST_CHOICES_SHOWN); i++)
        g_string_append_printf(choices, "%s0x%lx", i ? ", " : "; give SF_AT one such as ",
                               g_array_index(users, uint64_t, i) - image->bias);
    sf_error_set(error, "%s was not found: %u functions use the text of its SF_PRINTS%s", own->name,
                 users->len, choices->str);
    return 0;
}

// A static variable of a function, if only one has that name.
static uint64_t find_static(const Image *image, const char *name) {
    uint64_t found = 0;
    for (unsigned i = 0, count = 0; i < image->variables->len; i++) {
        const Symbol *variable = &g_array_index(image->variables, Symbol, i);
        if (symbol_is_variant(variable->name, name, false))
            found = count++ ? 0 : variable->address;
    }
    return found;
}

static uint64_t find(const Declared *declared, const Declaration *own, const Binary *binary,
                     GError **error) {
    Image *image = binary->image;
    uint64_t (*search)(const Image *image) = hooks_find(declared->hooks, "find", own->name);
    uint64_t address = search ? search(image) : 0;
    if (address || own->has_address)
        return address ? address : own->address + image->bias;
    if (own->prints)
        return find_printer(own, image, error);
    const Symbol *symbol = sf_image_symbol(image, own->symbol);
    address = symbol ? symbol->address : own->is_function ? 0 : find_static(image, own->symbol);
    if (!address)
        sf_error_set(
            error, "%s was not found: the image has no such symbol; %s can say where it is",
            own->symbol, own->is_function ? "SF_SYMBOL, SF_AT or SF_PRINTS" : "SF_SYMBOL or SF_AT");
    return address;
}

uint64_t locate(const Declared *declared, const Declaration *own, const Binary *binary,
                GError **error) {
    const Image *image = binary->image;
    uint64_t address = find(declared, own, binary, error);
    if (!address || (own->is_function ? sf_image_is_code(image, address)
                                      : sf_image_segment_at(image, address) != NULL))
        return address;
    sf_error_set(error, "%s, at 0x%lx, is not in the image's %s", own->name, address - image->bias,
                 own->is_function ? "code" : "data");
    return 0;
}

bool locate_state(const Declared *declared, const Declaration *own, const Binary *binary,
                  GArray *extents, GError **error) {
    const Image *image = binary->image;
    if (own->has_address || hooks_find(declared->hooks, "find", own->name)) {
        Extent extent = {locate(declared, own, binary, error), own->value.size};
        g_array_append_val(extents, extent);
        return extent.address &&
               (extent.size ||
                shape_refuse(&own->value, error, "with no symbol, its type must give its size"));
    }
    const Symbol *named = sf_image_symbol(image, own->symbol);
    for (unsigned i = 0; i < image->variables->len; i++) {
        const Symbol *variable = &g_array_index(image->variables, Symbol, i);
        if ((named && named->address == variable->address) ||
            g_strcmp0(variable->name, own->symbol) == 0 ||
            symbol_is_variant(variable->name, own->symbol, false))
            g_array_append_vals(extents, &(Extent){variable->address, variable->size}, 1);
    }
    return true;
}

bool locate_slice(const Declared *declared, const Declaration *own, const Binary *binary,
                  GArray *sites, GError **error) {
    const Image *image = binary->image;
    bool are_offsets = own->has_symbol || own->has_address || own->prints ||
                       hooks_find(declared->hooks, "find", own->name);
    uint64_t base = are_offsets ? locate(declared, own, binary, error) : image->bias;
    if (are_offsets && !base)
        return false;
    for (unsigned i = 0; i < own->slice_count; i++) {
        uint64_t site = base + own->slice[i];
        const Symbol *function = sf_image_function_at(image, site);
        g_autoptr(GArray) instructions =
            function ? sf_code_function(image, function->address) : NULL;
        if (!sf_image_is_code(image, site) || (function && !sf_code_list_has(instructions, site)))
            return sf_error_set(error,
                                "no instruction of the image begins at 0x%lx, which SF_SLICE names",
                                site - image->bias);
        g_array_append_val(sites, site);
    }
    return true;
}

bool locate_check_image(const Declaration *target, const Image *image, GError **error) {
    for (const char **hash = target->images; hash && *hash; hash++)
        if (g_str_has_prefix(image->sha256, *hash))
            return true;
    return !target->images || sf_error_set(error, "its SF_IMAGE names other files");
}
