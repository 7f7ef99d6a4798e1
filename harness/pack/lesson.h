// What the original did outside its declaration, and the line that would declare it.
#pragma once

#include "harness/pack/declared_original.h"

typedef struct {
    uint64_t instruction, address;
    bool is_write;
    size_t object_size; // of the object that the address is in or near, if `arena` is set
    int64_t offset;     // from that
    const Arena *arena;
} Access;

// Notes what the address is near to, while the case's objects are there.
Access lesson_locate(const OriginalSide *state, uint64_t instruction, uint64_t address,
                     bool is_write);

// Each of these is a sentence on "it", perhaps with a second line that says what to declare.
char *lesson_on_access(const OriginalSide *state, const Access *access);
char *lesson_on_written_input(const OriginalSide *state, const Access *access);
char *lesson_on_filler(const OriginalSide *state, const Access *access);
char *lesson_on_register(const OriginalSide *state, Location location);
char *lesson_on_stop(const OriginalSide *state, uint64_t instruction); // or NULL
