// Sends whatever reaches a function's entry to another function.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Detour Detour;

// `room` bytes at `entry` may be overwritten; their PROT_ flags are `access`. The caller finds
// every register as it left it, but for `results` (PORT_RESULT_ flags).
Detour *detour_new(uint8_t *entry, size_t room, int access, void *replacement, unsigned results);

// Puts the entry back. Of two on one entry, the later must go first.
void detour_free(Detour *detour);
