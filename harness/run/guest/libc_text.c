// More of the C library: comparing texts, letter case in the C locale, and reading numbers.
#include "slicefuzz/guest.h"

size_t strlen(const char *text);

char *strchr(const char *text, int wanted) {
    for (;; text++) {
        if (*text == (char)wanted)
            return (char *)text;
        if (!*text)
            return NULL;
    }
}

int strcmp(const char *one, const char *other) {
    while (*one && *one == *other)
        one++, other++;
    return (uint8_t)*one - (uint8_t)*other;
}

#define LOWER(c) ((c) >= 'A' && (c) <= 'Z' ? (c) - 'A' + 'a' : (c))

int tolower(int character) {
    return LOWER(character);
}

int __tolower(int character) __attribute__((alias("tolower")));

// glibc's table starts at -128, where a signed character maps to its unsigned twin. -1 is EOF.
#define ENTRY(c) ((c) < -1 ? (c) + 256 : LOWER(c))
#define ENTRIES_4(c) ENTRY(c), ENTRY((c) + 1), ENTRY((c) + 2), ENTRY((c) + 3)
#define ENTRIES_16(c) ENTRIES_4(c), ENTRIES_4((c) + 4), ENTRIES_4((c) + 8), ENTRIES_4((c) + 12)
#define ENTRIES_64(c)                                                                              \
    ENTRIES_16(c), ENTRIES_16((c) + 16), ENTRIES_16((c) + 32), ENTRIES_16((c) + 48)

const int32_t *const *__ctype_tolower_loc(void) {
    static const int32_t table[] = {ENTRIES_64(-128), ENTRIES_64(-64), ENTRIES_64(0),
                                    ENTRIES_64(64),   ENTRIES_64(128), ENTRIES_64(192)};
    static const int32_t *const at_zero = table + 128;
    return &at_zero;
}

static uint64_t read_number(uint32_t request, const char *text, char **end, int base) {
    (void)((const volatile char *)text)[strlen(text)]; // a bad text faults here, not in the host
    mailbox->values[0] = (uintptr_t)text;
    mailbox->values[1] = base;
    uint64_t number = guest_ask_host(request);
    if (end)
        *end = (char *)text + mailbox->values[1];
    return number;
}

double strtod(const char *text, char **end) {
    union {
        uint64_t bits;
        double real;
    } number = {read_number(HOST_STRTOD, text, end, 0)};
    return number.real;
}

long strtol(const char *text, char **end, int base) {
    int64_t number = (int64_t)read_number(HOST_STRTOL, text, end, base);
    return number > __LONG_MAX__    ? __LONG_MAX__
           : number < -__LONG_MAX__ ? -__LONG_MAX__ - 1
                                    : number;
}

// Their last argument, for digit groups, is 0 in the C locale.
double __strtod_internal(const char *text, char **end) __attribute__((alias("strtod")));
long __strtol_internal(const char *text, char **end, int base) __attribute__((alias("strtol")));

double atof(const char *text) {
    return strtod(text, NULL);
}

int atoi(const char *text) {
    return (int)strtol(text, NULL, 10);
}
