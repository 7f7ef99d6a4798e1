// Dense, collision-free edge counters. Each jump, call and return has two: counter 2n is "went on
// to the next instruction" and 2n + 1 is "went elsewhere". The numbering depends on the code alone.
#pragma once

#include "slicefuzz/image.h"

typedef struct {
    uint64_t address, end;
    bool conditional, through_table;
} Branch;

enum { EDGES_UNCOUNTED = 2 }; // the first counters take the blocks that end in no known branch

typedef struct {
    const GArray *instructions; // the caller's
    GArray *branches;           // branch i has the counters from EDGES_UNCOUNTED + 2i
    uint8_t *counters;          // they saturate at 255; whoever reads them clears them
    size_t size;                // a multiple of 64
} Edges;

// The caller may have set `branches`, with ends of 0, to those of code that it counts by itself.
void edges_init(Edges *edges, const Image *image, const GArray *instructions);
void edges_free(Edges *edges);

// The first counter of the block that ends at `end`.
uint32_t edges_of_block(const Edges *edges, uint64_t end);

// Whether the block with that first counter ends in a jump through a table, and `target` is none of
// the instructions: its index was out of the table's bounds.
bool edges_is_wild_jump(const Edges *edges, uint32_t counter, uint64_t target);
