// The C library, as far as slices reach it. A function here serves every import of its name.
// Whole words are moved where possible, since each guest store is costly.
#include "slicefuzz/guest.h"

typedef uintptr_t __attribute__((may_alias, aligned(1))) Word;

enum { PAGE = 4096 };

static inline bool has_nul(Word word) {
    const Word ones = (Word)-1 / 0xff;
    return (word - ones) & ~word & ones << 7;
}

// A word that crosses a page could fault where the text's own bytes would not.
static inline bool is_whole_word(const char *text) {
    return (uintptr_t)text % PAGE <= PAGE - sizeof(Word) && !has_nul(*(const Word *)text);
}

size_t strlen(const char *text) {
    for (const char *end = text;; end++) {
        while (is_whole_word(end))
            end += sizeof(Word);
        if (!*end)
            return end - text;
    }
}

void *memset(void *memory, int byte, size_t size) {
    char *to = memory;
    for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word))
        *(Word *)to = (Word)-1 / 0xff * (uint8_t)byte;
    while (size--)
        *to++ = (char)byte;
    return memory;
}

void *memcpy(void *memory, const void *source, size_t size) {
    char *to = memory;
    const char *from = source;
    for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word), from += sizeof(Word))
        *(Word *)to = *(const Word *)from;
    while (size--)
        *to++ = *from++;
    return memory;
}

char *strcpy(char *to, const char *from) {
    return memcpy(to, from, strlen(from) + 1);
}

char *strncpy(char *to, const char *from, size_t size) {
    size_t done = 0;
    for (; size - done >= sizeof(Word) && is_whole_word(from + done); done += sizeof(Word))
        *(Word *)(to + done) = *(const Word *)(from + done);
    for (; done < size && from[done]; done++)
        to[done] = from[done];
    memset(to + done, 0, size - done);
    return to;
}

float sqrtf(float value) {
    return __builtin_sqrtf(value);
}

double sqrt(double value) {
    return __builtin_sqrt(value);
}

_Noreturn void __stack_chk_fail(void) {
    __builtin_trap();
}

// MinGW links its own sqrt, which sets errno for a NaN. No slice reads it.
int *_errno(void) {
    return (int *)&mailbox->values[0];
}
