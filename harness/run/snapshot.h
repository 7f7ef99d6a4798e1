// A copy of memory that is put back at a cost that follows the pages that were written.
#pragma once

#include "harness/run/port_memory.h"

typedef struct Snapshot Snapshot;

// It has its pages to itself.
typedef struct {
    Span span;
    uint8_t *alias; // another writable view of them, or NULL
} Watched;

// `watched` is of Watched. `unwatched` is copied whole each time. `spared` is never put back.
Snapshot *snapshot_take(const GArray *watched, Span unwatched, Span spared);
void snapshot_restore(Snapshot *snapshot);

// The memory stays as it is, and is writable again.
void snapshot_free(Snapshot *snapshot);
