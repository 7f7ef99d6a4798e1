// SPDX-License-Identifier: MIT
// A map's file, read no further than the executable reads it.
#pragma once

#include "map.h"

#pragma GCC visibility push(hidden)

typedef struct {
    const uint8_t *bytes; // with a NUL after them
    int32_t size;
} BspFile;

// Lumps, by their place in the header.
typedef enum {
    LUMP_ENTITIES = 0,
    LUMP_SHADERS = 1,
    LUMP_PLANES = 2,
    LUMP_NODES = 3,
    LUMP_LEAFS = 4,
    LUMP_LEAF_SURFACES = 5,
    LUMP_LEAF_BRUSHES = 6,
    LUMP_MODELS = 7,
    LUMP_BRUSHES = 8,
    LUMP_SIDES = 9,
    LUMP_VERTICES = 10,
    LUMP_SURFACES = 13,
    LUMP_VISIBILITY = 16,
} LumpNumber;

// Nothing says that its records are in the file, or that their count is positive.
typedef struct {
    const BspFile *file;
    int32_t offset, count, record_size;
} Lump;

int32_t bsp_version(const BspFile *file);

// Raises the engine's error if the lump's size is no multiple of a record's.
Lump bsp_lump(const BspFile *file, LumpNumber number, int32_t record_size);

// Each calls undefined() for bytes outside the file. A `word` is four bytes of a record.
void lump_copy(const Lump *lump, int64_t start, int64_t size, void *to);
int32_t lump_integer(const Lump *lump, int64_t record, int word);
float lump_float(const Lump *lump, int64_t record, int word);

// Fills `map`, which arrives empty, or raises the engine's error.
void bsp_load_lumps(const BspFile *file);

// The four words of the file's MD4 digest, combined by exclusive or.
int32_t bsp_checksum(const BspFile *file);

#pragma GCC visibility pop
