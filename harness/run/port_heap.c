#include "harness/run/port_heap.h"

#include "emu/machine/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { ARENA_BITS = 34, ALIGNMENT = 16 };

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);

// It lies just before its block. A block and its header are in a chunk of 2^bits bytes.
typedef struct Header {
    uint8_t *chunk;
    size_t size, bits;
    struct Header *next_free;
} Header;

typedef struct {
    size_t used;
    Header *free[ARENA_BITS + 1];
} Chunks;

struct PortHeap {
    PortHeap *next;
    uint8_t *arena;
    Chunks chunks, marked;
    GHashTable *tracked;
    HeapMode mode;
    bool has_red_zones;
    int lock; // a port may have threads
};

static PortHeap *heaps, *selected;

// A header is in its block's red zone.
static Header read_header(const void *block) {
    Header header;
    port_memory_copy(&header, (const Header *)block - 1, sizeof header);
    return header;
}

static void write_header(void *block, Header header) {
    port_memory_copy((Header *)block - 1, &header, sizeof header);
}

static void lock(PortHeap *heap) {
    while (!g_atomic_int_compare_and_exchange(&heap->lock, 0, 1))
        g_thread_yield();
}

static void unlock(PortHeap *heap) {
    g_atomic_int_set(&heap->lock, 0);
}

static PortHeap *owner_of(const void *block) {
    PortHeap *heap = heaps;
    while (heap && ((uintptr_t)block - (uintptr_t)heap->arena) >> ARENA_BITS)
        heap = heap->next;
    return heap;
}

static uint8_t *take_chunk(PortHeap *heap, size_t bits, bool *is_zero) {
    Chunks *chunks = &heap->chunks;
    *is_zero = !chunks->free[bits];
    if (chunks->free[bits]) {
        Header header = read_header(chunks->free[bits] + 1);
        chunks->free[bits] = header.next_free;
        return header.chunk;
    }
    size_t end = chunks->used + (1UL << bits), usable = page_ceiling(chunks->used);
    if (end >> ARENA_BITS ||
        (end > usable && mprotect(heap->arena + usable, end - usable, PROT_READ | PROT_WRITE) != 0))
        return NULL;
    chunks->used = end;
    return heap->arena + end - (1UL << bits);
}

static void *arena_allocate(size_t size, size_t alignment, bool zeroed) {
    PortHeap *heap = selected;
    alignment = MAX(alignment, ALIGNMENT);
    uint8_t *chunk = NULL;
    size_t bits = g_bit_storage(sizeof(Header) + alignment + size - 1);
    bool is_zero;
    if (!((size | alignment) >> (ARENA_BITS - 2))) {
        lock(heap);
        chunk = take_chunk(heap, bits, &is_zero);
        unlock(heap);
    }
    if (!chunk) {
        errno = ENOMEM;
        return NULL;
    }
    uint8_t *block = chunk + sizeof(Header);
    block += (alignment - (uintptr_t)block % alignment) % alignment;
    write_header(block, (Header){chunk, size, bits});
    if (heap->has_red_zones) {
        __asan_poison_memory_region(chunk, 1UL << bits);
        __asan_unpoison_memory_region(block, size);
    }
    if (zeroed && !is_zero)
        memset(block, 0, size);
    return block;
}

static void arena_free(PortHeap *heap, void *block) {
    Header header = read_header(block);
    if (!header.chunk || header.size == SIZE_MAX) // as free() would, for one that is no block
        abort();
    if (heap->mode != HEAP_SETTING_UP)
        return;
    if (heap->has_red_zones)
        __asan_poison_memory_region(header.chunk, 1UL << header.bits);
    lock(heap);
    write_header(block,
                 (Header){header.chunk, SIZE_MAX, header.bits, heap->chunks.free[header.bits]});
    heap->chunks.free[header.bits] = (Header *)block - 1;
    unlock(heap);
}

static void *track(void *block) {
    if (selected->mode == HEAP_TRACKING && block) {
        lock(selected);
        g_hash_table_add(selected->tracked, block);
        unlock(selected);
    }
    return block;
}

static bool untrack(void *block) {
    if (selected->mode != HEAP_TRACKING)
        return false;
    lock(selected);
    bool was_tracked = g_hash_table_remove(selected->tracked, block);
    unlock(selected);
    return was_tracked;
}

static bool is_setting_up(void) {
    return selected->mode == HEAP_SETTING_UP;
}

static void *heap_malloc(size_t size) {
    return is_setting_up() ? arena_allocate(size, 0, false) : track(malloc(size));
}

static size_t product(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static void *heap_calloc(size_t count, size_t size) {
    return is_setting_up() ? arena_allocate(product(count, size), 0, true)
                           : track(calloc(count, size));
}

static void heap_free(void *block) {
    PortHeap *owner = owner_of(block);
    if (owner) {
        arena_free(owner, block);
        return;
    }
    untrack(block);
    free(block);
}

static size_t heap_malloc_usable_size(void *block) {
    return owner_of(block) ? read_header(block).size : malloc_usable_size(block);
}

static void *heap_realloc(void *block, size_t size) {
    if (!block)
        return heap_malloc(size);
    if (!owner_of(block)) {
        bool was_tracked = untrack(block);
        void *moved = realloc(block, size);
        if (!moved && size && was_tracked)
            track(block);
        return track(moved);
    }
    void *moved = size ? heap_malloc(size) : NULL;
    if (moved)
        memcpy(moved, block, MIN(size, read_header(block).size));
    if (moved || !size)
        heap_free(block);
    return moved;
}

static void *heap_reallocarray(void *block, size_t count, size_t size) {
    return heap_realloc(block, product(count, size));
}

static void *heap_memalign(size_t alignment, size_t size) {
    return is_setting_up() ? arena_allocate(size, alignment, false)
                           : track(memalign(alignment, size));
}

static void *heap_valloc(size_t size) {
    return heap_memalign(PAGE_BYTES, size);
}

static int heap_posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *block = heap_memalign(alignment, size);
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

static char *heap_strndup(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    char *copy = heap_malloc(length + 1);
    if (copy)
        *(char *)mempcpy(copy, text, length) = 0;
    return copy;
}

static char *heap_strdup(const char *text) {
    return heap_strndup(text, strlen(text));
}

void *port_heap_function(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"malloc", heap_malloc},
        {"calloc", heap_calloc},
        {"realloc", heap_realloc},
        {"reallocarray", heap_reallocarray},
        {"free", heap_free},
        {"malloc_usable_size", heap_malloc_usable_size},
        {"memalign", heap_memalign},
        {"aligned_alloc", heap_memalign},
        {"posix_memalign", heap_posix_memalign},
        {"valloc", heap_valloc},
        {"strdup", heap_strdup},
        {"__strdup", heap_strdup},
        {"strndup", heap_strndup},
        {"__strndup", heap_strndup},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(name, functions[i].name))
            return functions[i].function;
    return NULL;
}

PortHeap *port_heap_new(bool has_red_zones) {
    PortHeap *heap = g_new(PortHeap, 1);
    *heap = (PortHeap){heaps, port_memory_reserve(1UL << ARENA_BITS),
                       .tracked = g_hash_table_new(NULL, NULL),
                       .has_red_zones = has_red_zones && __asan_poison_memory_region};
    return heaps = heap;
}

void port_heap_select(PortHeap *heap) {
    selected = heap;
}

void port_heap_set_mode(PortHeap *heap, HeapMode mode) {
    heap->mode = mode;
}

Span port_heap_arena(const PortHeap *heap) {
    return (Span){heap->arena, page_ceiling(heap->chunks.used)};
}

static gboolean free_block(void *block, void *value, void *context) {
    (void)value, (void)context;
    free(block);
    return true;
}

void port_heap_free_tracked(PortHeap *heap) {
    heap->lock = 0; // a case that hung may have held it
    if (g_hash_table_size(heap->tracked))
        g_hash_table_foreach_remove(heap->tracked, free_block, NULL);
}

void port_heap_mark(PortHeap *heap) {
    heap->marked = heap->chunks;
}

void port_heap_reset(PortHeap *heap) {
    port_heap_free_tracked(heap);
    size_t kept = page_ceiling(heap->marked.used);
    madvise(heap->arena + kept, page_ceiling(heap->chunks.used) - kept, MADV_DONTNEED);
    heap->chunks = heap->marked;
}
