// The bytes of a map, which may be damaged, and what a script needs to know of them.
#pragma once

#include "packs/urt/asset/bsp_format.h"

#include <stddef.h>

typedef struct {
    const uint8_t *bytes; // NULL if there is no such file
    size_t size;
} MapFile;

// The records of a lump, or 0 if it is not all in the file.
uint32_t map_file_count(const MapFile *file, Lump lump);

// What the visibility data says; or without any, one more than the highest of a leaf.
int32_t map_file_clusters(const MapFile *file);

// Moves the patches' points by a few units in the last place, and those numbers of planes that are
// not round. Equal numbers stay equal.
void map_file_move_floats(void *bytes, size_t size, uint32_t seed);
