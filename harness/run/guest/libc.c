// The busiest functions of the C library, for which a call of the host would cost more than the
// work. A function here stands in for the host's of its name, and leaves large work to the host,
// which charges the budget. Whole words are moved where possible, since each guest store is costly.
#include "harness/run/guest/libc_gate.h"
#include "slicefuzz/guest.h"

typedef uintptr_t __attribute__((may_alias, aligned(1))) Word;

enum { PAGE = 4096, LARGE = 1024 };

void libc_stubs(void);
#define ON_HOST(function, number)                                                                  \
    ((__typeof__(&(function)))((uintptr_t)libc_stubs + (uintptr_t)(number)*LIBC_STUB_SIZE))

static inline bool has_nul(Word word) {
    const Word ones = (Word)-1 / 0xff;
    return (word - ones) & ~word & ones << 7;
}

// A word that crosses a page could fault where the text's own bytes would not.
static inline bool is_whole_word(const char *text) {
    return (uintptr_t)text % PAGE <= PAGE - sizeof(Word) && !has_nul(*(const Word *)text);
}

size_t strlen(const char *text) {
    uintptr_t last_word = ((uintptr_t)text | (PAGE - 1)) + 1 - sizeof(Word);
    for (const char *end = text; (uintptr_t)end <= last_word; end += sizeof(Word))
        if (has_nul(*(const Word *)end)) {
            while (*end)
                end++;
            return end - text;
        }
    return ON_HOST(strlen, LIBC_STRLEN)(text);
}

void *memset(void *memory, int byte, size_t size) {
    if (size > LARGE)
        return ON_HOST(memset, LIBC_MEMSET)(memory, byte, size);
    char *to = memory;
#pragma unroll 8
    for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word))
        *(Word *)to = (Word)-1 / 0xff * (uint8_t)byte;
    while (size--)
        *to++ = (char)byte;
    return memory;
}

// As with glibc's, the two may overlap.
void *memcpy(void *memory, const void *source, size_t size) {
    if (size > LARGE || (uintptr_t)memory - (uintptr_t)source < size)
        return ON_HOST(memcpy, LIBC_MEMMOVE)(memory, source, size);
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
    if (size > LARGE || (uintptr_t)to - (uintptr_t)from < size)
        return ON_HOST(strncpy, LIBC_STRNCPY)(to, from, size);
    size_t done = 0;
    for (; size - done >= sizeof(Word) && is_whole_word(from + done); done += sizeof(Word))
        *(Word *)(to + done) = *(const Word *)(from + done);
    for (; done < size && from[done]; done++)
        to[done] = from[done];
    memset(to + done, 0, size - done);
    return to;
}

char *strchr(const char *text, int wanted) {
#pragma unroll 4
    for (size_t i = 0; i < LARGE; i++) {
        if (text[i] == (char)wanted)
            return (char *)text + i;
        if (!text[i])
            return NULL;
    }
    return ON_HOST(strchr, LIBC_STRCHR)(text, wanted);
}

int strcmp(const char *one, const char *other) {
#pragma unroll 4
    for (size_t i = 0; i < LARGE; i++)
        if (!one[i] || one[i] != other[i])
            return (uint8_t)one[i] - (uint8_t)other[i];
    return ON_HOST(strcmp, LIBC_STRCMP)(one, other);
}

#define asked ((volatile LibcNumber *)mailbox->values)

static inline bool read_number(const char *text, char **end, int base, bool is_real) {
    asked->text = (uintptr_t)text;
    asked->base = base;
    asked->is_real = is_real;
    guest_ask_host(HOST_NUMBER);
    int32_t length = asked->length;
    if (end && length >= 0)
        *end = (char *)text + length;
    return length >= 0;
}

double strtod(const char *text, char **end) {
    return read_number(text, end, 0, true) ? *(volatile double *)&asked->number
                                           : ON_HOST(strtod, LIBC_STRTOD)(text, end);
}

long strtol(const char *text, char **end, int base) {
    return read_number(text, end, base, false) ? (long)asked->number
                                               : ON_HOST(strtol, LIBC_STRTOL)(text, end, base);
}

double __strtod_internal(const char *text, char **end) __attribute__((alias("strtod")));
long __strtol_internal(const char *text, char **end, int base) __attribute__((alias("strtol")));

double atof(const char *text) {
    return strtod(text, NULL);
}

int atoi(const char *text) {
    return (int)strtol(text, NULL, 10);
}

// In glibc a signed character maps to its unsigned twin. -1 is EOF.
#define LOWER(c)                                                                                   \
    ((c) >= 'A' && (c) <= 'Z' ? (c) - 'A' + 'a' : (c) >= -128 && (c) < -1 ? (c) + 256 : (c))

int tolower(int character) {
    return LOWER(character);
}

int __tolower(int character) __attribute__((alias("tolower")));

#define ENTRIES_4(c) LOWER(c), LOWER((c) + 1), LOWER((c) + 2), LOWER((c) + 3)
#define ENTRIES_16(c) ENTRIES_4(c), ENTRIES_4((c) + 4), ENTRIES_4((c) + 8), ENTRIES_4((c) + 12)
#define ENTRIES_64(c)                                                                              \
    ENTRIES_16(c), ENTRIES_16((c) + 16), ENTRIES_16((c) + 32), ENTRIES_16((c) + 48)

const int32_t *const *__ctype_tolower_loc(void) {
    static const int32_t table[] = {ENTRIES_64(-128), ENTRIES_64(-64), ENTRIES_64(0),
                                    ENTRIES_64(64),   ENTRIES_64(128), ENTRIES_64(192)};
    static const int32_t *const at_zero = table + 128;
    return &at_zero;
}
