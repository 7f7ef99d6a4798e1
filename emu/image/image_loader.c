#include "emu/image/image_loader.h"

enum { MAX_SEGMENTS = 256, USER_ADDRESS_BITS = 47 };

bool loader_truncated(Loader *loader, const char *part) {
    return sf_error_set(loader->error, "%s: truncated: the file ends before the end of %s",
                        loader->image->path, part);
}

bool loader_damaged(Loader *loader, const char *cause) {
    return sf_error_set(loader->error, "%s: damaged: %s", loader->image->path, cause);
}

bool loader_unsupported(Loader *loader, const char *what) {
    return sf_error_set(loader->error, "%s: unsupported: %s", loader->image->path, what);
}

int loader_access(uint64_t flags, uint64_t read, uint64_t write, uint64_t execute) {
    return (flags & read ? ACCESS_READ : 0) | (flags & write ? ACCESS_WRITE : 0) |
           (flags & execute ? ACCESS_EXECUTE : 0);
}

const char *loader_c_name(const char *name) {
    return name && name[0] == '_' ? name + 1 : name;
}

bool loader_require(Loader *loader, uint64_t offset, uint64_t size, const char *part) {
    return !size || !reader_part(&loader->file, offset, size).failed ||
           loader_truncated(loader, part);
}

const char *loader_keep_name(Loader *loader, const char *name, const char *terminators) {
    size_t size = name ? strlen(name) + 1 : 0;
    if (!name || size > loader->name_budget) {
        loader_damaged(loader, name ? "its names add up to several times the size of the file"
                                    : "a name lies outside its table");
        return NULL;
    }
    loader->name_budget -= size;
    return g_string_chunk_insert_len(loader->image->names, name, strcspn(name, terminators));
}

static bool check_placement(Loader *loader, const Segment *segment) {
    const Image *image = loader->image;
    uint64_t limit = 1ULL << (image->pointer_size == 4 ? 32 : USER_ADDRESS_BITS);
    bool has_wrapped = image->format != IMAGE_PE && segment->address < image->bias;
    if (has_wrapped || segment->address > limit || segment->size > limit - segment->address)
        return loader_damaged(loader, "a segment lies outside the address space");
    unsigned count = image->segments->len;
    const Segment *earlier = (const Segment *)image->segments->data;
    if (count == MAX_SEGMENTS)
        return loader_unsupported(loader, "more than 256 segments");
    if (count && segment->address < earlier[count - 1].address + earlier[count - 1].size)
        return loader_damaged(loader, "segments overlap or are out of order");
    if (segment->address + segment->size - (count ? earlier : segment)->address > IMAGE_MAX_SPAN)
        return sf_error_set(loader->error, "%s: its segments span more than the limit of %d MiB",
                            image->path, IMAGE_MAX_SPAN >> 20);
    return true;
}

bool loader_add_segment(Loader *loader, Segment segment) {
    if (!loader_require(loader, segment.file_offset, segment.file_size, "a segment"))
        return false;
    if (segment.file_size > segment.size)
        return loader_damaged(loader, "a segment is larger in the file than in memory");
    if (!segment.size)
        return true;
    if (!check_placement(loader, &segment))
        return false;
    Reader contents = reader_part(&loader->file, segment.file_offset, segment.file_size);
    segment.bytes = g_memdup2(contents.bytes, contents.size);
    g_array_append_val(loader->image->segments, segment);
    return true;
}

Reader loader_memory(const Loader *loader, uint64_t address) {
    size_t available;
    const uint8_t *bytes = sf_image_bytes(loader->image, address, &available);
    return (Reader){.bytes = bytes, .size = available, .failed = !bytes};
}

bool loader_store(Loader *loader, uint64_t address, uint64_t value, unsigned width) {
    size_t available;
    uint8_t *bytes = sf_image_bytes(loader->image, address, &available);
    if (available < width)
        return loader_damaged(loader, "a relocation lies outside the segments");
    value = GUINT64_TO_LE(value);
    memcpy(bytes, &value, width);
    return true;
}

bool loader_add_bias(Loader *loader, uint64_t address, unsigned width) {
    Reader memory = loader_memory(loader, address);
    return loader_store(loader, address, reader_number(&memory, width) + loader->image->bias,
                        width);
}

bool loader_add_import(Loader *loader, const char *name, uint64_t slot) {
    if (loader_memory(loader, slot).size < loader->image->pointer_size)
        return loader_damaged(loader, "an import's slot lies outside the segments");
    Import import = {loader_keep_name(loader, name, "@$"), slot};
    if (import.name)
        g_array_append_val(loader->image->imports, import);
    return import.name != NULL;
}

bool loader_define(Loader *loader, Definition definition) {
    Symbol *symbol = &definition.symbol;
    if (definition.scope != SCOPE_UNNAMED) {
        bool is_microsoft_cpp = symbol->name && symbol->name[0] == '?'; // `@` is part of those
        symbol->name = loader_keep_name(loader, symbol->name, is_microsoft_cpp ? "" : "@");
        if (!symbol->name)
            return false;
        if (!symbol->name[0])
            return true;
    }
    // Linkers also define marks outside the segments, and leave entries for discarded code.
    const Segment *segment = sf_image_segment_at(loader->image, symbol->address);
    if (!segment)
        return true;
    definition.is_function = definition.is_function && segment->access & ACCESS_EXECUTE;
    if (!symbol->size && (definition.is_function || !definition.ends_at_next)) {
        definition.ends_at_next = true;
        symbol->size = segment->size;
    }
    symbol->size = MIN(symbol->size, segment->address + segment->size - symbol->address);
    g_array_append_val(loader->definitions, definition);
    return true;
}

static void add_extent(GArray *extents, uint64_t address, uint64_t size) {
    if (address + size > address)
        g_array_append_vals(extents, &(Extent){address, size}, 1);
}

void loader_add_constants(Loader *loader, uint64_t address, uint64_t size) {
    add_extent(loader->image->constants, address, size);
}

void loader_add_code(Loader *loader, uint64_t address, uint64_t size) {
    add_extent(loader->image->code, address, size);
}

static int compare_extents(const void *left, const void *right) {
    const Extent *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void join_extents(GArray *list) {
    g_array_sort(list, compare_extents);
    Extent *extents = (Extent *)list->data;
    unsigned count = 0;
    for (unsigned i = 0; i < list->len; i++) {
        Extent *last = count ? &extents[count - 1] : NULL;
        if (last && extents[i].address - last->address <= last->size)
            last->size = MAX(last->size, extents[i].address - last->address + extents[i].size);
        else
            extents[count++] = extents[i];
    }
    g_array_set_size(list, count);
}

static int compare_definitions(const void *left, const void *right) {
    const Definition *a = left, *b = right;
    if (a->symbol.address != b->symbol.address)
        return a->symbol.address < b->symbol.address ? -1 : 1;
    return (int)a->scope - (int)b->scope;
}

// One function per address, with the preferred name and the first size that is known.
static void collect_functions(GArray *functions, const GArray *definitions) {
    Symbol *last = NULL;
    bool last_is_open = false;
    for (unsigned i = 0; i < definitions->len; i++) {
        const Definition *definition = &g_array_index(definitions, Definition, i);
        const Symbol *symbol = &definition->symbol;
        if (!definition->is_function)
            continue;
        if (!last || last->address != symbol->address) {
            if (last && last_is_open)
                last->size = MIN(last->size, symbol->address - last->address);
            g_array_append_val(functions, *symbol);
            last = &g_array_index(functions, Symbol, functions->len - 1);
            last_is_open = definition->ends_at_next;
        } else if (last_is_open && !definition->ends_at_next) {
            last->size = symbol->size;
            last->is_unbounded = last_is_open = false;
        }
    }
}

// Linkers put marks such as __bss_start at the address of a variable.
static bool is_better_variable(const Definition *definition, const Definition *chosen) {
    if (definition->ends_at_next != chosen->ends_at_next)
        return chosen->ends_at_next;
    return chosen->symbol.name[0] == '_' && definition->symbol.name[0] != '_';
}

// An unnamed definition only ends the variable before it. A label without a size is no variable if
// it lies in a function, or in a variable that has one.
static void collect_variables(Image *image, const GArray *definitions) {
    GArray *variables = image->variables;
    const Definition *chosen = NULL;
    for (unsigned i = 0; i < definitions->len; i++) {
        const Definition *definition = &g_array_index(definitions, Definition, i);
        const Symbol *symbol = &definition->symbol;
        Symbol *last = chosen ? &g_array_index(variables, Symbol, variables->len - 1) : NULL;
        bool is_inside = last && symbol->address - last->address < last->size;
        if (is_inside && symbol->address != last->address && chosen->ends_at_next) {
            last->size = symbol->address - last->address;
            is_inside = false;
        }
        if (definition->is_function || !symbol->name || !symbol->size ||
            (definition->ends_at_next && sf_image_function_at(image, symbol->address)))
            continue;
        if (!is_inside) {
            g_array_append_val(variables, *symbol);
            chosen = definition;
        } else if (symbol->address == last->address && is_better_variable(definition, chosen)) {
            *last = *symbol;
            chosen = definition;
        }
    }
}

static void index_names(Image *image, const GArray *definitions, Scope scope) {
    for (unsigned i = 0; i < definitions->len; i++) {
        const Definition *definition = &g_array_index(definitions, Definition, i);
        if (definition->scope != scope || sf_image_symbol(image, definition->symbol.name))
            continue;
        Symbol *symbol = g_memdup2(&definition->symbol, sizeof *symbol);
        if (definition->is_function) {
            const Symbol *function = sf_image_function_at(image, symbol->address);
            symbol->size = function->size;
            symbol->is_unbounded = function->is_unbounded;
        } else if (definition->ends_at_next) {
            symbol->size = 0;
        }
        g_hash_table_insert(image->symbols, (char *)symbol->name, symbol);
    }
}

void loader_index_definitions(Loader *loader) {
    g_array_sort(loader->definitions, compare_definitions);
    collect_functions(loader->image->functions, loader->definitions);
    collect_variables(loader->image, loader->definitions);
    join_extents(loader->image->constants);
    join_extents(loader->image->code);
    index_names(loader->image, loader->definitions, SCOPE_GLOBAL);
    index_names(loader->image, loader->definitions, SCOPE_LOCAL);
}
