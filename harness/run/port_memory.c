#include "harness/run/port_memory.h"

#include "emu/machine/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

void *__tls_get_addr(size_t module_and_offset[2]);

static int find_layout(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct dl_phdr_info *layout = context;
    if (object->dlpi_name != layout->dlpi_name)
        return 0;
    *layout = *object;
    return 1;
}

struct dl_phdr_info port_memory_layout(void *library) {
    struct link_map *map;
    dlinfo(library, RTLD_DI_LINKMAP, (void *)&map);
    struct dl_phdr_info layout = {.dlpi_name = map->l_name};
    dl_iterate_phdr(find_layout, &layout);
    return layout;
}

static Span span_of(const struct dl_phdr_info *layout, const ElfW(Phdr) * header) {
    return (Span){(uint8_t *)(layout->dlpi_addr + header->p_vaddr), header->p_memsz};
}

static Span span_of_type(const struct dl_phdr_info *layout, unsigned type) {
    for (unsigned i = 0; i < layout->dlpi_phnum; i++)
        if (layout->dlpi_phdr[i].p_type == type)
            return span_of(layout, &layout->dlpi_phdr[i]);
    return (Span){0};
}

// The pages that the loader makes read-only once it has relocated them.
static Span relocated_pages(const struct dl_phdr_info *layout) {
    Span span = span_of_type(layout, PT_GNU_RELRO);
    uintptr_t start = page_floor((uintptr_t)span.start);
    return (Span){(uint8_t *)start, page_floor((uintptr_t)span.start + span.size) - start};
}

static bool holds(Span span, const void *address) {
    return (uintptr_t)address - (uintptr_t)span.start < span.size;
}

static void add_span(GArray *spans, uint8_t *start, const uint8_t *end) {
    if (start < end)
        g_array_append_vals(spans, &(Span){start, end - start}, 1);
}

GArray *port_memory_writable(void *library) {
    struct dl_phdr_info layout = port_memory_layout(library);
    Span fixed = relocated_pages(&layout);
    GArray *spans = g_array_new(false, false, sizeof(Span));
    for (unsigned i = 0; i < layout.dlpi_phnum; i++) {
        if (layout.dlpi_phdr[i].p_type != PT_LOAD || !(layout.dlpi_phdr[i].p_flags & PF_W))
            continue;
        Span span = span_of(&layout, &layout.dlpi_phdr[i]);
        uint8_t *end = span.start + span.size;
        if (fixed.size) {
            add_span(spans, span.start, MIN(end, fixed.start));
            span.start = MAX(span.start, fixed.start + fixed.size);
        }
        add_span(spans, span.start, end);
    }
    return spans;
}

Span port_memory_of_thread(void *library) {
    struct dl_phdr_info layout = port_memory_layout(library);
    size_t size = span_of_type(&layout, PT_TLS).size;
    return (Span){size ? __tls_get_addr((size_t[]){layout.dlpi_tls_modid, 0}) : NULL, size};
}

int port_memory_access(const struct dl_phdr_info *layout, const void *address) {
    if (holds(relocated_pages(layout), address))
        return PROT_READ;
    for (unsigned i = 0; i < layout->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &layout->dlpi_phdr[i];
        if (header->p_type == PT_LOAD && holds(span_of(layout, header), address))
            return PROT_READ | (header->p_flags & PF_W ? PROT_WRITE : 0) |
                   (header->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return PROT_NONE;
}

void port_memory_protect(void *address, size_t size, int access) {
    uintptr_t start = page_floor((uintptr_t)address);
    if (mprotect((void *)start, (uintptr_t)address + size - start, access) != 0)
        g_error("cannot change the access to a port's memory: %s", g_strerror(errno));
}

void port_memory_patch(void *address, int access, const void *bytes, size_t size) {
    if (!(access & PROT_WRITE))
        port_memory_protect(address, size, PROT_READ | PROT_WRITE);
    port_memory_copy(address, bytes, size);
    if (!(access & PROT_WRITE))
        port_memory_protect(address, size, access);
}

// The room near a library is kept for what its code must reach with a 32-bit jump.
uint8_t *port_memory_reserve(size_t size) {
    static uintptr_t hint = 0x200000000000;
    void *pages =
        mmap((void *)hint, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        g_error("cannot map memory for a port: %s", g_strerror(errno));
    hint += page_ceiling(size);
    return pages;
}
