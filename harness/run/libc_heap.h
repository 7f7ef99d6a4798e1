// The blocks behind a guest's malloc. No address is used twice in a case.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Places are offsets from GUEST_HEAP.
typedef struct {
    uint32_t start, size, is_live;
} HeapBlock;

typedef struct {
    uint8_t *bytes;
    uint32_t size, top;
    uint32_t kept_end, kept_blocks;
    GArray *blocks;     // of HeapBlock, ascending
    GArray *freed_kept; // indexes of the kept blocks that this case has freed
} Heap;

void heap_init(Heap *heap, uint8_t *bytes, uint32_t size);
void heap_clear(Heap *heap);

// Returns the address of a block filled with the pattern, or 0 if there is no room.
uint64_t heap_allocate(Heap *heap, uint64_t size);
// The live block that starts at `address`, or NULL. It lasts until the next allocation.
HeapBlock *heap_block(const Heap *heap, uint64_t address);
void heap_release(Heap *heap, HeapBlock *block);
bool heap_owns(const Heap *heap, uint64_t address);

void heap_keep(Heap *heap);
// Goes back to the blocks that were kept.
void heap_rewind(Heap *heap);
