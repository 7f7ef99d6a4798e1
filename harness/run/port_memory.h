// The memory of a loaded library. `library` is from dlopen().
#pragma once

#include <glib.h>
#include <link.h>
#include <stdint.h>

typedef struct {
    uint8_t *start;
    size_t size;
} Span;

struct dl_phdr_info port_memory_layout(void *library);

// Its data (Span) that stays writable once it is loaded.
GArray *port_memory_writable(void *library);

// This thread's copy of its thread-local data, which may be empty.
Span port_memory_of_thread(void *library);

// The PROT_ flags that the loader gives that address; none if it is not the library's.
int port_memory_access(const struct dl_phdr_info *layout, const void *address);

// Writes to memory that has that access, and keeps it.
void port_memory_patch(void *address, int access, const void *bytes, size_t size);

// Inaccessible pages that cost nothing, far from any library.
uint8_t *port_memory_reserve(size_t size);
void port_memory_protect(void *address, size_t size, int access);

// Not memcpy(), which a sanitizer would stop at the gaps between a port's variables.
static inline void port_memory_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size)::"memory");
}
