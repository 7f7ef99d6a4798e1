// Writes a copy of a machine's counted x86-64 instructions, in which each branch counts its edges.
#pragma once

#include "emu/machine/machine.h"

enum { JUMP_BYTES = 5, OPCODE_JUMP = 0xe9 };

// The copy's code refers to it, so it must lie within 2 GiB.
typedef struct {
    uint64_t saved, target;
    uint64_t first, span; // of the instructions in the image
    int32_t *distances;   // from each of those addresses to its copy, or 0; then one more 0
    _Alignas(64) uint8_t counters[];
} CopyData;

typedef struct {
    const Machine *machine;
    CopyData *data;
    uint8_t *code; // code_copy_room() bytes
    size_t used;
    GArray *links;
    GHashTable *targets; // of its direct calls and jumps
    int64_t next_counts; // the guest's table
    bool has_indirect_jump;
} CodeCopy;

size_t code_copy_room(const Machine *machine);

// The caller has set the first three members. Fails if an instruction cannot be moved there.
bool code_copy_write(CodeCopy *copy);
void code_copy_clear(CodeCopy *copy);

// Where an instruction's copy runs. Any other address stays as it is.
uint64_t code_copy_place(const CodeCopy *copy, uint64_t address);
