#include "emu/machine/memory.h"

#include <errno.h>
#include <sys/mman.h>

static void *checked(void *mapping) {
    if (mapping == MAP_FAILED)
        g_error("cannot map memory: %s", g_strerror(errno));
    return mapping;
}

static uint8_t *reserve_fenced(size_t size) {
    uint8_t *fence = checked(mmap(NULL, page_ceiling(size) + 2UL * PAGE_BYTES, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    return fence + PAGE_BYTES;
}

void *pages_allocate(size_t size) {
    return checked(mmap(reserve_fenced(size), size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0));
}

const void *pages_alias_read_only(void *pages, size_t size) {
    void *alias =
        checked(mremap(pages, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, reserve_fenced(size)));
    mprotect(alias, size, PROT_READ);
    return alias;
}

void pages_free(void *pages, size_t size) {
    if (pages)
        munmap((uint8_t *)pages - PAGE_BYTES, page_ceiling(size) + 2UL * PAGE_BYTES);
}

static const Region *region_at(const Memory *memory, uint64_t address) {
    for (const Region *region = memory->regions; region < memory->regions + memory->count; region++)
        if (address - region->address < region->size)
            return region;
    return NULL;
}

uint8_t *memory_map(Memory *memory, uint64_t address, size_t size, int access, void *host) {
    size = page_ceiling(size);
    for (const Region *other = memory->regions; other < memory->regions + memory->count; other++)
        if (address < other->address + other->size && other->address < address + size)
            return NULL;
    g_assert(memory->count < G_N_ELEMENTS(memory->regions));
    Region *region = &memory->regions[memory->count++];
    *region = (Region){address, size, host ? host : pages_allocate(size),
                       g_malloc(size / PAGE_BYTES), host != NULL};
    memset(region->access, access, size / PAGE_BYTES);
    return region->host;
}

bool memory_map_image(Memory *memory, const Image *image, int access_mask) {
    const Segment *first = (const Segment *)image->segments->data;
    const Segment *last = first + image->segments->len - 1;
    uint64_t base = page_floor(first->address);
    uint8_t *host = memory_map(memory, base, last->address + last->size - base, 0, NULL);
    if (!host)
        return false;
    for (const Segment *segment = first; segment <= last; segment++) {
        if (segment->file_size)
            memcpy(host + (segment->address - base), segment->bytes, segment->file_size);
        memory_grant(memory, segment->address, segment->size, segment->access & access_mask);
    }
    return true;
}

void memory_grant(Memory *memory, uint64_t address, size_t size, int access) {
    for (uint64_t page = page_floor(address); page < address + size; page += PAGE_BYTES) {
        const Region *region = region_at(memory, page);
        if (region)
            region->access[(page - region->address) / PAGE_BYTES] |= access;
    }
}

void memory_set_access(Memory *memory, uint64_t address, size_t size, int access) {
    const Region *region = region_at(memory, address);
    if (region)
        memset(region->access + (address - region->address) / PAGE_BYTES, access,
               size / PAGE_BYTES);
}

void memory_free(Memory *memory) {
    for (Region *region = memory->regions; region < memory->regions + memory->count; region++) {
        if (!region->borrowed)
            pages_free(region->host, region->size);
        g_free(region->access);
    }
    memory->count = 0;
}

int memory_access(const Memory *memory, uint64_t address) {
    const Region *region = region_at(memory, address);
    return region ? region->access[(address - region->address) / PAGE_BYTES] : 0;
}

uint64_t memory_extent(const Memory *memory, uint64_t address, uint64_t most, int access) {
    const Region *region = region_at(memory, address);
    if (!region)
        return 0;
    uint64_t start = address - region->address, end = start + MIN(most, region->size - start);
    for (uint64_t at = start; at < end; at = page_floor(at) + PAGE_BYTES)
        if (!(region->access[at / PAGE_BYTES] & access))
            return at - start;
    return end - start;
}

uint8_t *memory_at(const Memory *memory, uint64_t address, size_t size) {
    const Region *region = region_at(memory, address);
    if (!region || size > region->size - (address - region->address))
        return NULL;
    return region->host + (address - region->address);
}

const char *memory_text(const Memory *memory, uint64_t address) {
    const Region *region = region_at(memory, address);
    if (!region)
        return NULL;
    uint64_t start = address - region->address;
    for (uint64_t at = start; at < region->size && region->access[at / PAGE_BYTES];
         at = page_floor(at) + PAGE_BYTES)
        if (memchr(region->host + at, 0, PAGE_BYTES - at % PAGE_BYTES))
            return (const char *)region->host + start;
    return NULL;
}

bool memory_visit(const Memory *memory, MemoryVisitor *visit, void *context) {
    for (const Region *region = memory->regions; region < memory->regions + memory->count;
         region++) {
        size_t pages = region->size / PAGE_BYTES;
        for (size_t first = 0, end = 0; first < pages; first = end) {
            int access = region->access[first];
            while (end < pages && region->access[end] == access)
                end++;
            size_t offset = first * PAGE_BYTES;
            if (access && !visit(context, region->address + offset, (end - first) * PAGE_BYTES,
                                 region->host + offset, access))
                return false;
        }
    }
    return true;
}
