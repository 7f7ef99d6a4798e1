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
Access lesson_locate(const Side *side, uint64_t instruction, uint64_t address, bool is_write);
bool lesson_is_inside(const Access *access);

// "0x1234 (f+0x10): mov eax, [rdi]"
char *lesson_describe_instruction(const Original *original, uint64_t instruction);

// Adds a line if the address is just beside a global that is an array.
void lesson_advise_on_array(GString *advice, const Arena *global, uint64_t address);

// Each of the rest is a sentence on "it", perhaps with a second line that says what to declare.

char *lesson_teach(const Original *original, const Access *access, const char *what,
                   const char *advice);
char *lesson_on_object(const Original *original, const Access *access);
char *lesson_on_nowhere(const Original *original, const Access *access, bool is_null);
char *lesson_on_written_input(const Original *original, const Access *access);
char *lesson_on_unset_slot(const Original *original, const Access *access, bool is_slice);
char *lesson_on_unset_member(const Original *original, const Access *access);
char *lesson_on_budget(const Original *original, uint64_t instruction, int64_t budget);

// For the image's own code.
char *lesson_on_access(const OriginalSide *state, const Access *access);
char *lesson_on_filler(const OriginalSide *state, const Access *access);
char *lesson_on_register(const OriginalSide *state, Location location);
char *lesson_on_stop(const OriginalSide *state, uint64_t instruction); // or NULL
