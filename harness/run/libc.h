// The C library of an original: the host's own, behind the image's imports.
#pragma once

#include "slicefuzz/original.h"

// Maps the heap and links the imports. Fails if the heap's addresses are taken.
bool libc_open(Original *original);
void libc_close(Original *original);

// Answers HOST_LIBC and HOST_NUMBER.
void libc_serve(Original *original, Mailbox *mailbox);

bool libc_serves(const char *function);

// Where guest code finds a function or a variable of the library, or 0 if that is not served.
uint64_t libc_address(const Original *original, const char *name);

// For a target's prepare(), once it has declared its slices and served callees. Serves the copies
// of printf, scanf and strtod that MinGW links into an image, which keep locks and lists in
// globals.
void libc_replace_static_copies(Original *original);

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
