// The guest can write anywhere in the heap, so the host works from a list of its own. The kept
// pages hold a copy of it, which another machine can read.
#include "harness/run/libc_heap.h"

#include "emu/machine/memory.h"
#include "slicefuzz/guest.h"

enum { ALIGNMENT = 16, GAP = 64 };

// At the start of the heap.
typedef struct {
    uint32_t list, count;
} KeptHeader;

void heap_init(Heap *heap, uint8_t *bytes, uint32_t size) {
    *heap = (Heap){bytes,
                   size,
                   PAGE_BYTES,
                   PAGE_BYTES,
                   0,
                   g_array_new(false, false, sizeof(HeapBlock)),
                   g_array_new(false, false, sizeof(uint32_t))};
}

void heap_clear(Heap *heap) {
    g_array_unref(heap->blocks);
    g_array_unref(heap->freed_kept);
}

// Leaves room for the list to be kept.
static bool has_room(const Heap *heap, uint64_t size) {
    uint64_t list = (heap->blocks->len + 1UL) * sizeof(HeapBlock);
    return size < heap->size && heap->top + size + 2UL * GAP + ALIGNMENT + list <= heap->size;
}

uint64_t heap_allocate(Heap *heap, uint64_t size) {
    if (!has_room(heap, size))
        return 0;
    HeapBlock block = {heap->top + GAP, size, true};
    uint32_t end = (block.start + size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + GAP;
    memset(heap->bytes + heap->top, PATTERN_BYTE, end - heap->top);
    heap->top = end;
    g_array_append_val(heap->blocks, block);
    return GUEST_HEAP + block.start;
}

static int compare_place(const void *key, const void *element) {
    uint64_t place = *(const uint64_t *)key;
    const HeapBlock *block = element;
    return place < block->start ? -1 : place - block->start >= MAX(block->size, 1);
}

static HeapBlock *live_block_around(const Heap *heap, uint64_t address) {
    uint64_t place = address - GUEST_HEAP;
    const GArray *blocks = heap->blocks;
    HeapBlock *block =
        blocks->len ? bsearch(&place, blocks->data, blocks->len, sizeof *block, compare_place)
                    : NULL;
    return block && block->is_live ? block : NULL;
}

HeapBlock *heap_block(const Heap *heap, uint64_t address) {
    HeapBlock *block = live_block_around(heap, address);
    return block && GUEST_HEAP + block->start == address ? block : NULL;
}

void heap_release(Heap *heap, HeapBlock *block) {
    uint32_t index = block - (HeapBlock *)heap->blocks->data;
    block->is_live = false;
    if (index < heap->kept_blocks)
        g_array_append_val(heap->freed_kept, index);
}

bool heap_owns(const Heap *heap, uint64_t address) {
    const HeapBlock *block = live_block_around(heap, address);
    return block && block->size;
}

static void write_list(Heap *heap) {
    size_t size = heap->blocks->len * sizeof(HeapBlock);
    KeptHeader header = {MIN(heap->top, heap->size - size), heap->blocks->len};
    memcpy(heap->bytes, &header, sizeof header);
    memcpy(heap->bytes + header.list, heap->blocks->data, size);
    heap->top = header.list + size;
}

static void read_list(Heap *heap) {
    KeptHeader header;
    memcpy(&header, heap->bytes, sizeof header);
    uint64_t end = header.list + (uint64_t)header.count * sizeof(HeapBlock);
    if (header.list < PAGE_BYTES || end > heap->size)
        return;
    g_array_append_vals(heap->blocks, heap->bytes + header.list, header.count);
    heap->top = end;
}

void heap_keep(Heap *heap) {
    if (!heap->blocks->len)
        read_list(heap);
    else if (heap->blocks->len > heap->kept_blocks || heap->freed_kept->len)
        write_list(heap);
    heap->kept_end = heap->top = page_ceiling(heap->top);
    heap->kept_blocks = heap->blocks->len;
    g_array_set_size(heap->freed_kept, 0);
}

void heap_rewind(Heap *heap) {
    if (heap->top == heap->kept_end && !heap->freed_kept->len)
        return;
    for (unsigned i = 0; i < heap->freed_kept->len; i++)
        g_array_index(heap->blocks, HeapBlock, g_array_index(heap->freed_kept, uint32_t, i))
            .is_live = true;
    g_array_set_size(heap->freed_kept, 0);
    g_array_set_size(heap->blocks, heap->kept_blocks);
    memset(heap->bytes + heap->kept_end, 0, heap->top - heap->kept_end);
    heap->top = heap->kept_end;
}
