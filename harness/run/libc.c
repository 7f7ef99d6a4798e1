#include "harness/run/libc.h"

#include "emu/machine/machine.h"
#include "harness/run/libc_heap.h"

typedef struct Libc {
    Heap heap;
} Libc;

bool libc_open(Original *original) {
    uint8_t *bytes = memory_map(&original->machine->memory, GUEST_HEAP, GUEST_HEAP_SIZE,
                                ACCESS_READ | ACCESS_WRITE, NULL);
    if (!bytes)
        return false;
    original->libc = g_new0(Libc, 1);
    heap_init(&original->libc->heap, bytes, GUEST_HEAP_SIZE);
    return true;
}

void libc_close(Original *original) {
    if (original->libc)
        heap_clear(&original->libc->heap);
    g_free(original->libc);
}

void libc_begin_case(Original *original) {
    heap_rewind(&original->libc->heap);
}

void libc_keep_heap(Original *original) {
    heap_keep(&original->libc->heap);
}

uint64_t libc_heap_end(const Original *original) {
    return GUEST_HEAP + original->libc->heap.kept_end;
}

bool libc_owns(const Original *original, uint64_t address) {
    return heap_owns(&original->libc->heap, address);
}
