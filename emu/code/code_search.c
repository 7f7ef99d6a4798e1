#include "slicefuzz/code_search.h"

enum { MAX_MATCHES = 16 };

GArray *sf_code_find_text(const Image *image, const char *text) {
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        if (segment->access & ACCESS_WRITE || segment->file_size == 0)
            continue;
        const uint8_t *bytes = segment->bytes, *end = bytes + segment->file_size;
        for (const uint8_t *at = bytes;
             matches->len < MAX_MATCHES && (at = memmem(at, end - at, text, strlen(text))); at++) {
            uint64_t match = segment->address + (at - bytes);
            g_array_append_val(matches, match);
        }
    }
    return matches;
}

// Assembly routines often have a name, but no mark that they are functions.
static Symbol *start_function(Image *image, uint64_t address) {
    Symbol bounds = sf_code_bounds(image, address);
    Symbol function = {.address = address, .size = bounds.address + bounds.size - address};
    Symbol *holder = (Symbol *)sf_image_function_at(image, address);
    if (holder && holder->address == address)
        return holder;
    if (holder)
        holder->size -= function.size;
    unsigned index = sf_code_function_index(image, address);
    g_array_insert_val(image->functions, index, function);
    return &g_array_index(image->functions, Symbol, index);
}

static void add_variable(Image *image, Symbol variable) {
    if (sf_image_variable_at(image, variable.address))
        return;
    unsigned index = 0;
    while (index < image->variables->len &&
           g_array_index(image->variables, Symbol, index).address < variable.address)
        index++;
    if (index < image->variables->len) {
        const Symbol *next = &g_array_index(image->variables, Symbol, index);
        variable.size = MIN(variable.size, next->address - variable.address);
    }
    g_array_insert_val(image->variables, index, variable);
}

void sf_code_name(Image *image, const char *name, uint64_t address, uint64_t size) {
    Symbol symbol = {g_string_chunk_insert(image->names, name), address, size, true};
    if (size == 0) {
        Symbol *function = start_function(image, address);
        function->name = symbol.name;
        symbol = *function;
    } else {
        add_variable(image, symbol);
    }
    g_hash_table_replace(image->symbols, (char *)symbol.name, g_memdup2(&symbol, sizeof symbol));
}
