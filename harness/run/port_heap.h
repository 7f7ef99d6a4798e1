// Stands between a port and malloc(). What the port gets while it loads or sets up comes from an
// arena, whose pages hold nothing else and so can be saved and put back like its data.
#pragma once

#include "harness/run/port_memory.h"

#include <stdbool.h>

typedef struct PortHeap PortHeap;

typedef enum {
    HEAP_SETTING_UP, // blocks come from the arena
    HEAP_PLAIN,      // they come from malloc(), and those of the arena outlive a free()
    HEAP_TRACKING,   // likewise, and they are noted
} HeapMode;

// It is setting up. It lasts as long as the process, like the library that uses it.
PortHeap *port_heap_new(bool has_red_zones);

// What the port should call in place of the C library's function of that name, or NULL.
void *port_heap_function(const char *name);

// Those functions serve this heap from now on.
void port_heap_select(PortHeap *heap);

void port_heap_set_mode(PortHeap *heap, HeapMode mode);
Span port_heap_arena(const PortHeap *heap);
void port_heap_free_tracked(PortHeap *heap);

// Resetting takes back every block that came after the mark. The caller restores what the arena
// held at the mark.
void port_heap_mark(PortHeap *heap);
void port_heap_reset(PortHeap *heap);
