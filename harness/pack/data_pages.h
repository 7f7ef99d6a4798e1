// An image's writable data, for a declared target. Pages that hold nothing declared are closed, and
// after a case only those that it could write are checked and put back.
#pragma once

#include "harness/pack/side.h"

typedef enum {
    DATA_UNDECLARED,
    DATA_PADDING,  // a part of a declared global that is left undeclared
    DATA_SLACK,    // or that has no value yet
    DATA_INPUT,    // of a const global
    DATA_OUTPUT,   // of any other
    DATA_STATE,    // the original's own, or its heap's
    DATA_CONSTANT, // and all that is not the image's writable data
} DataKind;

typedef struct DataPages DataPages;

// `state` (of Extent) is taken over. The side's globals are in place. `is_audited` leaves every
// page open, and the caller must then call data_pages_before_write().
DataPages *data_pages_open(Machine *machine, const Side *side, GArray *state, bool is_audited);
void data_pages_close(DataPages *pages);

// Once the machine has started.
void data_pages_start(DataPages *pages);

DataKind data_pages_kind(const DataPages *pages, uint64_t address);
bool data_pages_are_closed(const DataPages *pages, uint64_t address);

// After the case's globals are put, and before the original runs.
void data_pages_begin_case(DataPages *pages);
// Puts all back. Returns the first address that has changed and should not have, or 0.
uint64_t data_pages_end_case(DataPages *pages);

// A write there has faulted. Returns whether that was state, which is now writable. Each `attempt`
// at one case opens more pages.
bool data_pages_allow_state(DataPages *pages, uint64_t address, unsigned attempt);

void data_pages_before_write(DataPages *pages, uint64_t address, size_t size);

// Sorts extents, and joins those that touch.
void extents_join(GArray *extents);
