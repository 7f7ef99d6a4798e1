// For a target whose sides keep state in their own form, as a loaded file: it is set up once, and
// then only the pages that a case has written are put back.
#pragma once

#include "slicefuzz/original.h"
#include "slicefuzz/port_side.h"

// For prepare(): the original may write all of the image's data, and none of that is compared or
// counts as filler.
void sf_original_open_state(Original *original);

// For start(): saves that data, and `size` bytes at the start of a heap.
void sf_original_save_state(Original *original, Record heap, size_t size);
void sf_original_restore_state(Original *original);

// For start_port(): saves the port's data and malloc() blocks, and those pages of the target's.
void sf_port_save_state(PortSide *side, void *pages, size_t size);
void sf_port_restore_state(PortSide *side);
