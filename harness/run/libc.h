// The C library of an original: the host's own, behind the image's imports.
#pragma once

#include "slicefuzz/original.h"

// Maps the heap. Fails if its addresses are taken.
bool libc_open(Original *original);
void libc_close(Original *original);

// Drops the last case's blocks.
void libc_begin_case(Original *original);

// Ends the set-up: the blocks so far last, and each later case starts from here. On a machine that
// has allocated nothing, it takes up the kept pages that were copied there from another.
void libc_keep_heap(Original *original);
// The kept heap is GUEST_HEAP up to this, in whole pages. Of those, the library itself changes none
// in a case, but as the guest asks it to.
uint64_t libc_heap_end(const Original *original);

// Whether an address of the heap's range is in a live block or in the library's own data.
bool libc_owns(const Original *original, uint64_t address);
