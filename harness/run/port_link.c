#include "emu/machine/memory.h"
#include "harness/run/port_code.h"
#include "harness/run/port_detour.h"
#include "harness/run/port_heap.h"
#include "harness/run/port_linker.h"
#include "harness/run/port_scope.h"
#include "harness/run/snapshot.h"
#include "slicefuzz/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

// For each of the port's references.
typedef struct {
    uintptr_t linked, current; // what it held when the port was loaded, and what it was last given
} Slot;

// A global that the port does not define.
typedef struct {
    Span pages;
    size_t size;
} Provided;

struct PortLink {
    char *path;
    PortSymbols *symbols;
    Placeholders placeholders;
    struct dl_phdr_info layout;
    bool is_deeply_bound;
    Slot *slots;
    GHashTable *provided; // a name to its Provided
    GSList *detours;      // the latest first
    PortHeap *heap;
    Snapshot *snapshot;
};

// A library that is in the process already serves others, so the port is a copy of it.
static char *path_to_load(const char *path, GBytes *contents) {
    if (!dlopen(path, RTLD_LAZY | RTLD_NOLOAD))
        return g_strdup(path);
    int file = sf_file_in_memory("port");
    size_t size;
    const void *bytes = g_bytes_get_data(contents, &size);
    if (write(file, bytes, size) != (ssize_t)size)
        g_error("cannot copy the port: %s", g_strerror(errno));
    return port_scope_path_of(file);
}

// A weak name may stay undefined, and one with a version is a library's.
static GPtrArray *names_unknown_here(const PortSymbols *symbols) {
    GPtrArray *names = g_ptr_array_new();
    for (unsigned i = 0; i < symbols->symbols->len; i++) {
        const PortSymbol *symbol = &g_array_index(symbols->symbols, PortSymbol, i);
        if (symbol->is_dynamic && !symbol->is_defined && !symbol->is_local && !symbol->is_weak &&
            !symbol->is_versioned && symbol->type != STT_TLS && !dlsym(RTLD_DEFAULT, symbol->name))
            g_ptr_array_add(names, (char *)symbol->name);
    }
    return names;
}

PortLink *port_link_new(const char *path, bool has_red_zones, GError **error) {
    PortSymbols *symbols = port_symbols_read(path, error);
    if (!symbols)
        return NULL;
    g_autoptr(GPtrArray) names = names_unknown_here(symbols);
    PortLink *link = g_new(PortLink, 1);
    *link = (PortLink){path_to_load(path, symbols->file), symbols,
                       .slots = g_new0(Slot, symbols->references->len),
                       .provided = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       .heap = port_heap_new(has_red_zones)};
    link->placeholders = port_scope_placeholders(link->path, names);
    return link;
}

static void drop_detours_and_snapshot(PortLink *link) {
    g_clear_pointer(&link->snapshot, snapshot_free);
    g_clear_slist(&link->detours, (GDestroyNotify)detour_free);
}

void port_link_free(PortLink *link) {
    drop_detours_and_snapshot(link);
    port_heap_free_tracked(link->heap);
    g_hash_table_unref(link->provided);
    g_free(link->slots);
    g_ptr_array_unref(link->placeholders.names);
    port_symbols_free(link->symbols);
    g_free(link->path);
    g_free(link);
}

static uint8_t *address_of(const PortLink *link, uint64_t offset) {
    return (uint8_t *)(link->layout.dlpi_addr + offset);
}

static const PortReference *reference_at(const PortLink *link, unsigned index) {
    return &g_array_index(link->symbols->references, PortReference, index);
}

static uintptr_t read_slot(const PortLink *link, unsigned index) {
    uintptr_t value = 0;
    port_memory_copy(&value, address_of(link, reference_at(link, index)->offset), sizeof value);
    return value;
}

static void write_slot(PortLink *link, unsigned index, uintptr_t value) {
    uint8_t *slot = address_of(link, reference_at(link, index)->offset);
    if (read_slot(link, index) != value)
        port_memory_patch(slot, port_memory_access(&link->layout, slot), &value, sizeof value);
    link->slots[index].current = value;
}

// A slot may be one of the port's variables, to which a constructor has given another value.
static void bind_name(PortLink *link, const char *name, const void *address) {
    for (unsigned i = 0; i < link->symbols->references->len; i++)
        if (g_str_equal(reference_at(link, i)->symbol.name, name) &&
            read_slot(link, i) == link->slots[i].current)
            write_slot(link, i, (uintptr_t)address + reference_at(link, i)->addend);
}

static bool is_allocator(const char *name) {
    static const char *const operators[] = {"_Znw", "_Zna", "_Zdl", "_Zda"};
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (g_str_has_prefix(name, operators[i]))
            return true;
    return port_heap_function(name) && !strstr(name, "dup");
}

// Without RTLD_DEEPBIND, the loader gives a port the process's definition of a name. That is right
// only for the allocator, which is then a sanitizer's. Returns 0 if the loader's choice stands.
static uintptr_t own_definition(const struct dl_phdr_info *layout, const PortSymbol *symbol) {
    if (!symbol->is_defined || is_allocator(symbol->name))
        return 0;
    uintptr_t own = layout->dlpi_addr + symbol->offset;
    return symbol->type == STT_GNU_IFUNC ? ((uintptr_t(*)(void))own)() : own;
}

bool port_rebind(const Port *port, Rebinding *choose, GError **error) {
    PortSymbols *symbols = port_symbols_read(port->path, error);
    if (!symbols)
        return false;
    struct dl_phdr_info layout = port_memory_layout(port->library);
    for (unsigned i = 0; i < symbols->references->len; i++) {
        const PortReference *reference = &g_array_index(symbols->references, PortReference, i);
        uintptr_t *slot = (uintptr_t *)(layout.dlpi_addr + reference->offset), bound = 0;
        int access = port_memory_access(&layout, slot);
        if (!access) // the file has been replaced since it was loaded
            continue;
        port_memory_copy(&bound, slot, sizeof bound);
        uintptr_t chosen = choose(&layout, &reference->symbol, bound - reference->addend);
        if (chosen)
            port_memory_patch(slot, access, &(uintptr_t){chosen + reference->addend},
                              sizeof chosen);
    }
    port_symbols_free(symbols);
    return true;
}

static uintptr_t own_for_process_definition(const struct dl_phdr_info *layout,
                                            const PortSymbol *symbol, uintptr_t bound) {
    uintptr_t own = own_definition(layout, symbol);
    return own && bound && bound == (uintptr_t)dlsym(RTLD_DEFAULT, symbol->name) ? own : 0;
}

bool port_bind_own_names(const Port *port, GError **error) {
    return port_rebind(port, own_for_process_definition, error);
}

static uintptr_t definition_for(const PortLink *link, void *library, const PortSymbol *symbol,
                                uintptr_t bound) {
    if (!link->is_deeply_bound) {
        uintptr_t own = own_definition(&link->layout, symbol);
        if (!own && !symbol->is_versioned && !is_allocator(symbol->name))
            own = (uintptr_t)port_scope_find(library, symbol->name);
        if (own)
            return own;
    }
    void *function = port_heap_function(symbol->name);
    return function && bound == (uintptr_t)dlsym(RTLD_DEFAULT, symbol->name) ? (uintptr_t)function
                                                                             : bound;
}

static void on_relocated(void *library, void *context) {
    PortLink *link = context;
    link->layout = port_memory_layout(library);
    for (unsigned i = 0; i < link->symbols->references->len; i++) {
        const PortReference *reference = reference_at(link, i);
        uintptr_t bound = read_slot(link, i) - reference->addend;
        link->slots[i].linked =
            definition_for(link, library, &reference->symbol, bound) + reference->addend;
        write_slot(link, i, link->slots[i].linked);
    }
}

void *port_link_load(PortLink *link, int flags) {
    link->is_deeply_bound = flags & RTLD_DEEPBIND;
    port_link_enter(link);
    void *library = port_scope_open(link->path, flags, &link->placeholders, on_relocated, link);
    port_link_end_set_up(link);
    return library;
}

const PortSymbols *port_link_symbols(const PortLink *link) {
    return link->symbols;
}

const char *port_link_missing_at(const PortLink *link, uint64_t address) {
    const char *name = placeholder_at(&link->placeholders, address);
    return name && !g_hash_table_contains(link->provided, name) ? name : NULL;
}

void port_link_save(PortLink *link, PortState *fresh) {
    port_heap_mark(link->heap);
    port_state_add(fresh, port_heap_arena(link->heap));
}

void port_link_make_fresh(PortLink *link, const PortState *fresh) {
    drop_detours_and_snapshot(link);
    for (unsigned i = 0; i < link->symbols->references->len; i++)
        if (link->slots[i].current != link->slots[i].linked)
            write_slot(link, i, link->slots[i].linked);
    port_heap_reset(link->heap);
    port_heap_set_mode(link->heap, HEAP_PLAIN);
    port_state_restore(fresh);
    GHashTableIter variables;
    g_hash_table_iter_init(&variables, link->provided);
    for (void *name, *value; g_hash_table_iter_next(&variables, &name, &value);) {
        Span pages = ((const Provided *)value)->pages;
        madvise(pages.start, pages.size, MADV_DONTNEED);
        bind_name(link, name, pages.start);
    }
}

void port_link_enter(PortLink *link) {
    port_heap_select(link->heap);
}

void port_link_begin_set_up(PortLink *link) {
    port_heap_set_mode(link->heap, HEAP_SETTING_UP);
}

void port_link_end_set_up(PortLink *link) {
    port_heap_set_mode(link->heap, link->snapshot ? HEAP_TRACKING : HEAP_PLAIN);
}

void *port_function(const Port *port, const char *name) {
    if (port->link) {
        const PortSymbol *symbol = port_symbols_dynamic(port->link->symbols, name);
        if (!port_symbol_is_exported(symbol) || port_symbol_is_data(symbol))
            return NULL;
    }
    return dlsym(port->library, name);
}

static uint8_t *own_variable(const Port *port, const PortSymbol *symbol, size_t size,
                             GError **error) {
    bool is_per_thread = symbol->type == STT_TLS;
    uint8_t *address = is_per_thread ? port_memory_of_thread(port->library).start + symbol->offset
                                     : address_of(port->link, symbol->offset);
    if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
        sf_error_set(error, "%s: its %s is a function, not a variable", port->path, symbol->name);
    else if (symbol->size < size)
        sf_error_set(error, "%s: its %s has %lu bytes, but is declared with %zu", port->path,
                     symbol->name, symbol->size, size);
    else if (!is_per_thread && !(port_memory_access(&port->link->layout, address) & PROT_WRITE))
        sf_error_set(error, "%s: its %s is read-only, so a case cannot set it", port->path,
                     symbol->name);
    else
        return address;
    return NULL;
}

// Its placeholder serves if it is large enough, since a constructor may have kept that address.
static const Provided *provide(PortLink *link, const char *name, size_t size) {
    Span pages = {placeholder_named(&link->placeholders, name), page_ceiling(MAX(size, 1))};
    if (!pages.start || pages.size >= PLACEHOLDER_BYTES - PLACEHOLDER_OFFSET)
        pages.start = port_memory_reserve(pages.size + 2UL * PAGE_BYTES) + PAGE_BYTES;
    port_memory_protect(pages.start, pages.size, PROT_READ | PROT_WRITE);
    bind_name(link, name, pages.start);
    Provided *provided = g_new(Provided, 1);
    *provided = (Provided){pages, size};
    g_hash_table_insert(link->provided, g_strdup(name), provided);
    return provided;
}

static bool may_hide(const PortSymbols *symbols, const char *name) {
    for (unsigned i = 0; i < symbols->symbols->len; i++)
        if (!g_array_index(symbols->symbols, PortSymbol, i).is_dynamic)
            return false;
    return !port_symbols_dynamic(symbols, name);
}

bool port_defines(const Port *port, const char *name) {
    g_autoptr(GPtrArray) own = port_symbols_definitions(port->link->symbols, name);
    return own->len;
}

uint8_t *port_variable(Port *port, const char *name, size_t size, GError **error) {
    g_autoptr(GPtrArray) own = port_symbols_definitions(port->link->symbols, name);
    if (own->len == 1)
        return own_variable(port, own->pdata[0], size, error);
    if (own->len) {
        sf_error_set(error, "%s: %u of its files have a static %s; rename all but one", port->path,
                     own->len, name);
        return NULL;
    }
    if (may_hide(port->link->symbols, name)) {
        sf_error_set(error,
                     "%s: it is stripped, and does not name %s, so a case cannot reach a static "
                     "one; keep its symbols, or give the global an SF_FOR",
                     port->path, name);
        return NULL;
    }
    const Provided *provided = g_hash_table_lookup(port->link->provided, name);
    if (!provided)
        provided = provide(port->link, name, size);
    if (provided->size >= size)
        return provided->pages.start;
    sf_error_set(error, "%s is declared with %zu bytes, and also with %zu", name, provided->size,
                 size);
    return NULL;
}

// An alias usually holds the name, as "__name" and "name.localalias" do.
static const char *function_merged_with(const PortSymbols *symbols, const PortSymbol *function,
                                        const char *name) {
    for (unsigned i = 0; i < symbols->symbols->len; i++) {
        const PortSymbol *other = &g_array_index(symbols->symbols, PortSymbol, i);
        if (other->is_defined && other->type == STT_FUNC && other->offset == function->offset &&
            !strstr(other->name, name))
            return other->name;
    }
    return NULL;
}

bool port_can_redirect(const Port *port, const char *name, GError **error) {
    g_autoptr(GPtrArray) own = port_symbols_definitions(port->link->symbols, name);
    for (unsigned i = 0; i < own->len; i++) {
        const PortSymbol *symbol = own->pdata[i];
        const uint8_t *entry = address_of(port->link, symbol->offset);
        if (port_symbol_is_data(symbol) ||
            !(port_memory_access(&port->link->layout, entry) & PROT_EXEC))
            return sf_error_set(error, "%s: its %s is a variable, not a function", port->path,
                                name);
        if (symbol->type == STT_GNU_IFUNC)
            return sf_error_set(error,
                                "%s: its %s is an indirect function, which cannot be supplied; "
                                "build it in one version",
                                port->path, name);
        const char *other = function_merged_with(port->link->symbols, symbol, name);
        if (other)
            return sf_error_set(error,
                                "%s: its %s and %s are the same code, so their calls cannot be "
                                "told apart; leave %s undefined, or do not merge functions",
                                port->path, name, other, name);
    }
    return true;
}

void port_redirect_with_results(Port *port, const char *name, void *replacement, unsigned results) {
    PortLink *link = port->link;
    bind_name(link, name, replacement);
    // A constructor may have kept its address, and a library of the port's may call it too.
    uint8_t *placeholder = placeholder_named(&link->placeholders, name);
    if (placeholder)
        link->detours = g_slist_prepend(
            link->detours, detour_new(placeholder, PAGE_BYTES, PROT_NONE, replacement, ~0U));
    g_autoptr(GPtrArray) own = port_symbols_definitions(link->symbols, name);
    for (unsigned i = 0; i < own->len; i++) {
        const PortSymbol *symbol = own->pdata[i];
        uint8_t *entry = address_of(link, symbol->offset);
        Detour *detour = detour_new(entry, port_code_room(port->image, symbol),
                                    port_memory_access(&link->layout, entry), replacement,
                                    results | port_code_results(port->image, symbol));
        link->detours = g_slist_prepend(link->detours, detour);
    }
}

void port_redirect(Port *port, const char *name, void *replacement) {
    port_redirect_with_results(port, name, replacement, 0);
}

bool port_may_have_inlined(const Port *port, const char *function, const char *callee) {
    return port_code_may_have_inlined(port->image, port->link->symbols, function, callee);
}

void port_snapshot_take(Port *port, Span more) {
    PortLink *link = port->link;
    g_clear_pointer(&link->snapshot, snapshot_free);
    g_autoptr(GArray) spans = port_memory_writable(port->library);
    Span arena = port_heap_arena(link->heap);
    g_array_append_val(spans, arena);
    GHashTableIter variables;
    g_hash_table_iter_init(&variables, link->provided);
    for (Provided *provided; g_hash_table_iter_next(&variables, NULL, (void **)&provided);)
        g_array_append_val(spans, provided->pages);
    if (more.size)
        g_array_append_val(spans, more);
    g_autoptr(GArray) watched = g_array_new(false, false, sizeof(Watched));
    for (unsigned i = 0; i < spans->len; i++)
        g_array_append_vals(watched, &(Watched){g_array_index(spans, Span, i)}, 1);
    link->snapshot = snapshot_take(watched, port_memory_of_thread(port->library),
                                   (Span){port->counters, port->counter_count});
    port_link_end_set_up(link);
}

void port_snapshot_restore(Port *port) {
    if (!port->link->snapshot)
        return;
    port_heap_free_tracked(port->link->heap);
    snapshot_restore(port->link->snapshot);
}

bool port_link_has_snapshot(const PortLink *link) {
    return link->snapshot != NULL;
}
