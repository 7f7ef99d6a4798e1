// The sites and registers of SV_ClipMoveToEntities where the compiler made three lanes of its loop.
#pragma once

#include "slicefuzz/image.h"

enum { LANE_COUNT = 3 };

typedef struct Engine Engine;

typedef struct {
    uint64_t after_query, lookup_call, after_lookup, count_gate, cleanup;
    uint64_t entries[LANE_COUNT], continuations[LANE_COUNT];
    // Registers, numbered as x86 encodes them (rax 0, rcx 1 ... r15 15).
    struct {
        unsigned clip, count, counter, base, pointer, second_pointer;
    } registers;
    // Offsets from the stack pointer.
    struct {
        uint32_t size, candidates, count, related, end_pointer;
    } frame;
} Lanes;

// Fails, with the reason, for a build of another shape.
bool lanes_find(const Engine *engine, Lanes *lanes, GError **error);
