#include "harness/pack/keep.h"

void *keep(void *memory) {
    static GPtrArray *kept; // so that leak checkers find it in use
    kept = kept ? kept : g_ptr_array_new();
    g_ptr_array_add(kept, memory);
    return memory;
}
