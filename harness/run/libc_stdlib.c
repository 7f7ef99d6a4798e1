// Allocation, sorting, errno, and the ways to abort.
#include "harness/run/libc_call.h"

#include <stdlib.h>

static uint64_t times(uint64_t count, uint64_t size) {
    uint64_t product;
    return __builtin_mul_overflow(count, size, &product) ? UINT64_MAX : product;
}

static uint64_t allocate_zeros(LibcCall *call, uint64_t size) {
    uint64_t block = libc_allocate(call, size);
    memset(memory_at(&call->machine->memory, block, size), 0, size);
    return block;
}

static HeapBlock *block_at(LibcCall *call, uint64_t address) {
    HeapBlock *block = heap_block(&call->libc->heap, address);
    if (!block)
        libc_fault(call, "bad free", address);
    return block;
}

static int release(LibcCall *call, uint64_t address) {
    if (address) {
        libc_hold_time_limit(call);
        heap_release(&call->libc->heap, block_at(call, address));
    }
    return 0;
}

static uint64_t reallocate(LibcCall *call, uint64_t size) {
    if (!WORD(0))
        return libc_allocate(call, size);
    uint64_t kept = MIN(block_at(call, WORD(0))->size, size);
    uint64_t block = size ? libc_allocate(call, size) : 0;
    const void *bytes = libc_read(call, WORD(0), kept);
    memcpy(libc_write(call, block, kept), bytes, kept);
    release(call, WORD(0));
    return block;
}

static int compare_elements(const void *one, const void *other, void *context) {
    LibcCall *call = context;
    return libc_call_back(call, WORD(3), *(const uint64_t *)one, *(const uint64_t *)other);
}

// The host sorts the elements' addresses, with the comparisons that it would make of the elements.
static int sort(LibcCall *call) {
    uint64_t count = WORD(1), size = WORD(2);
    if (count < 2 || !size)
        return 0;
    uint64_t total = times(count, size), readable = libc_readable(call, WORD(0), total);
    if (readable < total)
        libc_fault(call, "bad read", WORD(0) + readable);
    libc_charge(call, count);
    uint64_t *order = libc_buffer(call, count * sizeof *order);
    for (uint64_t i = 0; i < count; i++)
        order[i] = WORD(0) + i * size;
    qsort_r(order, count, sizeof *order, compare_elements, call);
    if (call->state == CALL_ABANDONED)
        return 0;
    libc_charge_bytes(call, total);
    uint8_t *sorted = libc_buffer(call, total);
    for (uint64_t i = 0; i < count; i++)
        memcpy(sorted + i * size, libc_read(call, order[i], size), size);
    memcpy(libc_write(call, WORD(0), total), sorted, total);
    return 0;
}

static int compare_with_key(const void *key, const void *element) {
    LibcCall *call = (LibcCall *)key;
    return libc_call_back(call, WORD(4), WORD(0), (uintptr_t)element);
}

// The host only computes with the guest's addresses.
static uint64_t search(LibcCall *call) {
    if (!WORD(2))
        return 0;
    if (!WORD(1) || times(WORD(2), WORD(3)) > UINT32_MAX)
        libc_fault(call, "bad read", WORD(1));
    return (uintptr_t)bsearch(call, (const void *)WORD(1), WORD(2), WORD(3), compare_with_key);
}

static uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

#define FUNCTIONS(F, ALSO)                                                                         \
    F(malloc, "", "p", libc_allocate(call, WORD(0)))                                               \
    F(calloc, "", "pp", allocate_zeros(call, times(WORD(0), WORD(1))))                             \
    F(realloc, "", "pp", reallocate(call, WORD(1)))                                                \
    F(reallocarray, "", "ppp", reallocate(call, times(WORD(1), WORD(2))))                          \
    F(free, "", "p", release(call, WORD(0)))                                                       \
    F(qsort, "", "pppp", sort(call))                                                               \
    F(bsearch, "", "ppppp", search(call))                                                          \
    F(abs, "", "i", magnitude(INT(0)))                                                             \
    F(labs, "", "l", magnitude(LONG(0)))                                                           \
    F(llabs, "imaxabs _abs64", "q", magnitude(LONG(0)))                                            \
    F(__errno_location, "__error _errno", "", libc_data(call, LIBC_ERRNO))                         \
    F(abort, "", "", libc_fault(call, "abort", 0))                                                 \
    F(__assert_fail, "__assert_rtn _assert _wassert", "", libc_fault(call, "failed assertion", 0)) \
    F(__stack_chk_fail, "", "", libc_fault(call, "stack smashing", 0))                             \
    F(__chk_fail, "", "", libc_fault(call, "buffer overflow", 0))

LIBC_TABLE(libc_stdlib_functions, FUNCTIONS);
