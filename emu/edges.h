// Dense, collision-free edge counters. Each jump, call and return has two: counter 2n is "went on
// to the next instruction" and 2n + 1 is "went elsewhere". The numbering depends on the code alone.
#pragma once

#include "emu/image.h"

typedef struct {
    uint64_t address, end;
    bool conditional;
} Branch;

enum { EDGES_UNCOUNTED = 2 }; // the first counters take the blocks that end in no known branch

typedef struct {
    GArray *branches;  // branch i has the counters from EDGES_UNCOUNTED + 2i
    uint8_t *counters; // they saturate at 255; whoever reads them clears them
    size_t size;       // a multiple of 64
} Edges;

void edges_init(Edges *edges, const Image *image, const GArray *instructions);
void edges_free(Edges *edges);

// The first counter of the block that ends at `end`.
uint32_t edges_of_block(const Edges *edges, uint64_t end);
