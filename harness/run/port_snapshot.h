// A copy of memory that is put back at a cost that follows the pages that were written.
#pragma once

#include "harness/run/port_memory.h"

typedef struct Snapshot Snapshot;

// `spans` (of Span) have their pages to themselves, and are watched for writes. `unwatched` is
// copied whole each time. `spared` is never put back.
Snapshot *snapshot_take(const GArray *spans, Span unwatched, Span spared);
void snapshot_restore(Snapshot *snapshot);

// The memory stays as it is, and is writable again.
void snapshot_free(Snapshot *snapshot);
