// The target's end of AFL++'s fork-server protocol. AFL++'s own runtime is Apache-2.0, which may
// not be linked with Unicorn's GPL-2.0.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AFL_MAP_VARIABLE "__AFL_SHM_ID"

typedef struct {
    uint32_t size;
    uint8_t bytes[];
} AflCase;

// The segments that AFL++ shares, or NULL if it has given none.
uint8_t *afl_attach_map(void);
const AflCase *afl_attach_case(void);

// Tells AFL++ the map's size, and asks for cases in shared memory. Returns false if nothing
// listens.
bool afl_greet(size_t map_size);

// Returns false once AFL++ has gone.
bool afl_wait_for_case(void);

// Around each case. This process runs them all, as a persistent target does.
void afl_begin_case(void);
void afl_end_case(void);
