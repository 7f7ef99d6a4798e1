// The mutator of both fuzzers, on packed cases. It holds the last case in both forms, so that one
// which comes straight back is not decoded again.
#pragma once

#include "harness/schema/mutate.h"
#include "harness/explore/status.h"

typedef struct {
    Mutator mutator;
    Status *status;
    void *input, *other;
    uint8_t *packed;
    uint32_t *size; // of `packed`
    bool decoded;   // `input` is `packed`; clear it after changing either
} Breeder;

// It works in `input` and in the status's current case, or in memory of its own if that is NULL.
void breeder_init(Breeder *breeder, Status *status, Assets assets, void *input);

// Makes these bytes the case.
void breeder_load(Breeder *breeder, const uint8_t *bytes, size_t size);

// Changes the case, now and then with a part of `other`, which may be NULL. Returns its new size.
size_t breeder_mutate(Breeder *breeder, const uint8_t *other, size_t other_size);
