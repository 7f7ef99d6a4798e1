// A guest address space. The host may always write; `access` binds the guest.
#pragma once

#include "slicefuzz/image.h"

static inline uint64_t page_floor(uint64_t address) {
    return address & ~(uint64_t)(PAGE_BYTES - 1);
}

static inline uint64_t page_ceiling(uint64_t address) {
    return page_floor(address + PAGE_BYTES - 1);
}

typedef struct {
    uint64_t address, size;
    uint8_t *host;
    uint8_t *access; // of each page
    bool borrowed;
} Region;

typedef struct Memory {
    Region regions[16];
    unsigned count;
} Memory;

// Zeroed pages between two inaccessible ones. They stay shared across fork(), and can be aliased.
void *pages_allocate(size_t size);
void pages_free(void *pages, size_t size);
const void *pages_alias_read_only(void *pages, size_t size);

// Maps `host` (from pages_allocate), or new pages if that is NULL. Returns the host's view, or
// NULL if the range is taken.
uint8_t *memory_map(Memory *memory, uint64_t address, size_t size, int access, void *host);
bool memory_map_image(Memory *memory, const Image *image, int access_mask);
void memory_grant(Memory *memory, uint64_t address, size_t size, int access);
// Of whole pages in one region.
void memory_set_access(Memory *memory, uint64_t address, size_t size, int access);
void memory_free(Memory *memory);

int memory_access(const Memory *memory, uint64_t address);

// How many of `most` bytes from `address` the guest may access so. They are in one region.
uint64_t memory_extent(const Memory *memory, uint64_t address, uint64_t most, int access);

// NULL unless the whole range is in one region.
uint8_t *memory_at(const Memory *memory, uint64_t address, size_t size);

// NULL unless the guest could read the text and its NUL.
const char *memory_text(const Memory *memory, uint64_t address);

// Calls `visit` for each longest run of pages with the same, non-zero access, until one fails.
typedef bool MemoryVisitor(void *context, uint64_t address, size_t size, uint8_t *host, int access);
bool memory_visit(const Memory *memory, MemoryVisitor *visit, void *context);
