// Stand-ins for functions inside Unicorn. cmake/Unicorn.cmake sends its calls of them here.
#include "emu/unicorn_mends.h"

#include <stdint.h>
#include <unicorn/unicorn.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define INTERNAL __attribute__((visibility("hidden")))

// A real x87 makes a signalling NaN quiet as it loads it. Unicorn does not, so a float that a
// 32-bit build copies through the x87 would wrongly keep its bits.
typedef struct {
    uint64_t fraction;
    uint16_t sign_and_exponent;
} Extended;

INTERNAL Extended float32_to_floatx80_x86_64(uint32_t bits, void *status);
INTERNAL Extended float64_to_floatx80_x86_64(uint64_t bits, void *status);

static Extended quiet(Extended real) {
    if ((real.sign_and_exponent & 0x7fff) == 0x7fff && real.fraction << 1)
        real.fraction |= UINT64_C(1) << 62;
    return real;
}

Extended __wrap_float32_to_floatx80_x86_64(uint32_t bits, void *status) {
    return quiet(float32_to_floatx80_x86_64(bits, status));
}

Extended __wrap_float64_to_floatx80_x86_64(uint64_t bits, void *status) {
    return quiet(float64_to_floatx80_x86_64(bits, status));
}

bool unicorn_keeps_slow_stores;

// On every guest store, 2.0 allocates a lock and searches for translated code to drop. A machine's
// guest cannot write to code, so there is never any.
#if UC_API_MAJOR == 2 && UC_API_MINOR == 0
INTERNAL void *page_collection_lock_x86_64(void *engine, uint64_t start, uint64_t end);
INTERNAL void page_collection_unlock_x86_64(void *pages);
INTERNAL void tb_invalidate_phys_page_fast_x86_64(void *engine, void *pages, uint64_t start,
                                                  int size, uintptr_t caller);

void *__wrap_page_collection_lock_x86_64(void *engine, uint64_t start, uint64_t end) {
    return unicorn_keeps_slow_stores ? page_collection_lock_x86_64(engine, start, end) : NULL;
}

void __wrap_tb_invalidate_phys_page_fast_x86_64(void *engine, void *pages, uint64_t start, int size,
                                                uintptr_t caller) {
    if (pages)
        tb_invalidate_phys_page_fast_x86_64(engine, pages, start, size, caller);
}

void __wrap_page_collection_unlock_x86_64(void *pages) {
    if (pages)
        page_collection_unlock_x86_64(pages);
}
#endif
