// Unicorn before 2.1 searches for translated code to drop on every guest store, under a lock that
// it allocates each time. cmake/Unicorn.cmake sends those three calls here. A machine's guest
// cannot write to code, so there is never any to drop.
#include "emu/unicorn_stores.h"

#include <stdint.h>
#include <unicorn/unicorn.h>

bool unicorn_keeps_slow_stores;

#if UC_API_MAJOR == 2 && UC_API_MINOR == 0
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define INTERNAL __attribute__((weak, visibility("hidden")))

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
