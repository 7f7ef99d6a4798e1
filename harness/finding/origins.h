// Follows a traced run, and knows for each byte of memory and of a register which instruction its
// value comes from. Registers have the addresses of slicefuzz/original.h.
#pragma once

#include "harness/run/original.h"
#include "slicefuzz/code.h"

typedef enum {
    ORIGIN_COPY,     // of an input; the instruction is the last that moved it
    ORIGIN_CONSTANT, // the instruction holds it
    ORIGIN_ROOM,     // a half of a register that it has cleared
    ORIGIN_COMPUTED,
} OriginKind;

typedef struct {
    uint64_t instruction; // 0 if none has written it
    OriginKind kind;
} Origin;

typedef struct Origins Origins;

Origins *origins_new(const struct Machine *machine);
void origins_free(Origins *origins);

Origin origins_at(const Origins *origins, uint64_t address);

// Before the instruction runs.
void origins_step(Origins *origins, const Instruction *instruction);

// For each write to memory. Any that is not the last instruction's own gets `otherwise`.
void origins_write(Origins *origins, uint64_t address, unsigned size, Origin otherwise);

// Code that is not traced has run. Each register that may hold its result gets `origin`.
void origins_set_results(Origins *origins, Origin origin);
void origins_forget_registers(Origins *origins);
