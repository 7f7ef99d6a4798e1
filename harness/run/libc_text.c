// <string.h> and <strings.h>. Most of this works out which bytes the host's function will touch.
#include "harness/run/libc_call.h"

#include <ctype.h>
#include <strings.h>

#define ALL UINT64_MAX
#define TEXT_AT(n) libc_read_text(call, WORD(n), ALL)

static uint64_t move(LibcCall *call, uint64_t to, uint64_t from, uint64_t size) {
    libc_check_room(call, size);
    const void *source = libc_read(call, from, size);
    memmove(libc_write(call, to, size), source, size);
    return to;
}

static uint64_t fill(LibcCall *call, int byte, uint64_t size) {
    memset(libc_write_output(call, 0, size), byte, size);
    return WORD(0);
}

static uint64_t length_of(LibcCall *call, uint64_t address, uint64_t most) {
    return strnlen(libc_read_text(call, address, most), most);
}

// Puts `length` bytes and then `nuls` NULs in the first argument. Returns where the NULs start.
static uint64_t put(LibcCall *call, uint64_t offset, const char *text, size_t length, size_t nuls) {
    char *to = libc_write_output(call, offset, length + nuls);
    memmove(to, text, length);
    memset(to + length, 0, nuls);
    return WORD(0) + offset + length;
}

// From the second argument. C leaves an overlap undefined, and libraries differ on all but a whole
// one.
static uint64_t put_second(LibcCall *call, uint64_t offset, const char *text, size_t length,
                           size_t nuls) {
    uint64_t to = WORD(0) + offset, from = WORD(1);
    if (to != from && length && to < from + length && from < to + length + nuls)
        libc_refuse(call, "a copy of a text between buffers that overlap");
    return put(call, offset, text, length, nuls);
}

static uint64_t copy(LibcCall *call, uint64_t offset, uint64_t most) {
    const char *text = libc_read_text(call, WORD(1), most);
    return put_second(call, offset, text, strnlen(text, most), 1);
}

static uint64_t copy_padded(LibcCall *call) {
    const char *text = libc_read_text(call, WORD(1), WORD(2));
    size_t length = strnlen(text, WORD(2));
    return put_second(call, 0, text, length, WORD(2) - length);
}

// strlcpy and strlcat, which the host's glibc may lack.
static uint64_t copy_truncated(LibcCall *call, uint64_t offset) {
    libc_check_room(call, WORD(2));
    const char *text = TEXT_AT(1);
    size_t length = strlen(text);
    if (offset < WORD(2))
        put_second(call, offset, text, MIN(length, WORD(2) - offset - 1), 1);
    return offset + length;
}

static uint64_t duplicate(LibcCall *call, uint64_t most) {
    const char *text = libc_read_text(call, WORD(0), most);
    size_t length = strnlen(text, most);
    WORD(0) = libc_allocate(call, length + 1);
    put(call, 0, text, length, 1);
    return WORD(0);
}

static int compare(LibcCall *call, uint64_t most, bool ignores_case) {
    const uint8_t *one = (const uint8_t *)libc_peek_text(call, WORD(0), most),
                  *other = (const uint8_t *)libc_peek_text(call, WORD(1), most);
    size_t same = 0;
    while (same < most && one[same] &&
           (ignores_case ? tolower(one[same]) == tolower(other[same]) : one[same] == other[same]))
        same++;
    size_t size = same + (same < most);
    const char *first = libc_read(call, WORD(0), size), *second = libc_read(call, WORD(1), size);
    return (ignores_case ? strncasecmp : strncmp)(first, second, size);
}

static int compare_bytes(LibcCall *call) {
    const void *first = libc_read(call, WORD(0), WORD(2));
    return memcmp(first, libc_read(call, WORD(1), WORD(2)), WORD(2));
}

// Of a place in the host's view of the first argument.
static uint64_t address_of(LibcCall *call, const void *view, const void *place) {
    return place ? WORD(0) + ((const char *)place - (const char *)view) : 0;
}

static uint64_t find_in(LibcCall *call, uint64_t size, void *(*find)(const void *, int, size_t)) {
    const void *bytes = libc_read(call, WORD(0), size);
    return address_of(call, bytes, find(bytes, INT(1), size));
}

static uint64_t find_byte(LibcCall *call, uint64_t most) {
    uint64_t readable = libc_readable(call, WORD(0), most);
    const uint8_t *bytes = memory_at(&call->machine->memory, WORD(0), 0),
                  *found = readable ? memchr(bytes, INT(1), readable) : NULL;
    return find_in(call, found ? found - bytes + 1UL : most, memchr);
}

static uint64_t size_up_to_character(LibcCall *call) {
    const char *text = libc_peek_text(call, WORD(0), ALL);
    return strchrnul(text, INT(1)) - text + 1;
}

static uint64_t find_character_or_end(LibcCall *call) {
    const char *text = libc_read(call, WORD(0), size_up_to_character(call));
    return address_of(call, text, strchrnul(text, INT(1)));
}

static uint64_t find_text(LibcCall *call, char *(*find)(const char *, const char *)) {
    const char *wanted = TEXT_AT(1), *text = libc_peek_text(call, WORD(0), ALL);
    const char *found = find(text, wanted);
    const char *read = libc_read_text(call, WORD(0), found ? found - text + strlen(wanted) : ALL);
    if (call->machine->tracer.read) // it may have changed the bytes
        found = find(text = read, wanted);
    return address_of(call, text, found);
}

// The address of the first character that ends a span. `last` gets that character.
static uint64_t skip(LibcCall *call, uint64_t address, size_t (*span)(const char *, const char *),
                     char *last) {
    const char *set = TEXT_AT(1);
    size_t length = span(libc_peek_text(call, address, ALL), set);
    const char *text = libc_read(call, address, length + 1);
    if (call->machine->tracer.read)
        length = span(text, set);
    *last = text[length];
    return address + length;
}

static uint64_t find_any(LibcCall *call) {
    char last;
    uint64_t end = skip(call, WORD(0), strcspn, &last);
    return last ? end : 0;
}

// Ends the token at `*next`, and moves that past it. Returns whether a delimiter ended it.
static bool cut_token(LibcCall *call, uint64_t *next) {
    char last;
    *next = skip(call, *next, strcspn, &last);
    if (last)
        libc_write_integer(call, (*next)++, 0, 1);
    return last;
}

static uint64_t next_token(LibcCall *call, uint64_t *next) {
    char first;
    uint64_t token = *next = skip(call, WORD(0) ? WORD(0) : *next, strspn, &first);
    if (first)
        cut_token(call, next);
    return first ? token : 0;
}

static uint64_t next_token_of_caller(LibcCall *call) {
    unsigned word = call->libc->pointer_size;
    uint64_t next = WORD(0) ? 0 : libc_read_integer(call, WORD(2), word);
    uint64_t token = next_token(call, &next);
    libc_write_integer(call, WORD(2), next, word);
    return token;
}

static uint64_t separate(LibcCall *call) {
    unsigned word = call->libc->pointer_size;
    uint64_t token = libc_read_integer(call, WORD(0), word), next = token;
    if (token)
        libc_write_integer(call, WORD(0), cut_token(call, &next) ? next : 0, word);
    return token;
}

static uint64_t change_case(LibcCall *call, int (*change)(int)) {
    const uint8_t *text = (const uint8_t *)TEXT_AT(0);
    for (size_t i = 0; text[i]; i++)
        if (change(text[i]) != text[i])
            libc_write_integer(call, WORD(0) + i, change(text[i]), 1);
    return WORD(0);
}

// Darwin's compilers turn loops into this.
static uint64_t fill_with_pattern(LibcCall *call, size_t size) {
    const char *pattern = libc_read(call, WORD(1), size);
    char *to = libc_write(call, WORD(0), WORD(2));
    for (size_t done = 0; done < WORD(2); done += size)
        memmove(to + done, pattern, MIN(size, WORD(2) - done));
    return 0;
}

// The first rows are in the order that libc_gate.h numbers them.
#define FUNCTIONS(F, ALSO)                                                                         \
    F(memmove, "memcpy", "ppp", move(call, WORD(0), WORD(1), WORD(2)))                             \
    F(memset, "", "pip", fill(call, INT(1), WORD(2)))                                              \
    F(strlen, "", "p", length_of(call, WORD(0), ALL))                                              \
    F(strncpy, "", "ppp", (copy_padded(call), WORD(0)))                                            \
    F(strchr, "index", "pi", find_in(call, size_up_to_character(call), memchr))                    \
    F(strcmp, "strcoll", "pp", compare(call, ALL, false))                                          \
    F(mempcpy, "__mempcpy", "ppp", move(call, WORD(0), WORD(1), WORD(2)) + WORD(2))                \
    F(bcopy, "", "ppp", move(call, WORD(1), WORD(0), WORD(2)))                                     \
    F(bzero, "__bzero explicit_bzero", "pp", fill(call, 0, WORD(1)))                               \
    F(memset_pattern4, "", "ppp", fill_with_pattern(call, 4))                                      \
    F(memset_pattern8, "", "ppp", fill_with_pattern(call, 8))                                      \
    F(memset_pattern16, "", "ppp", fill_with_pattern(call, 16))                                    \
    F(memcmp, "bcmp __memcmpeq", "ppp", compare_bytes(call))                                       \
    F(memchr, "", "pip", find_byte(call, WORD(2)))                                                 \
    F(rawmemchr, "__rawmemchr", "pi", find_byte(call, ALL))                                        \
    F(memrchr, "", "pip", find_in(call, WORD(2), memrchr))                                         \
    F(strnlen, "", "pp", length_of(call, WORD(0), WORD(1)))                                        \
    F(strcpy, "", "pp", (copy(call, 0, ALL), WORD(0)))                                             \
    F(stpcpy, "__stpcpy", "pp", copy(call, 0, ALL))                                                \
    F(stpncpy, "", "ppp", copy_padded(call))                                                       \
    F(strcat, "", "pp", (copy(call, length_of(call, WORD(0), ALL), ALL), WORD(0)))                 \
    F(strncat, "", "ppp", (copy(call, length_of(call, WORD(0), ALL), WORD(2)), WORD(0)))           \
    F(strlcpy, "", "ppp", copy_truncated(call, 0))                                                 \
    F(strlcat, "", "ppp", copy_truncated(call, length_of(call, WORD(0), WORD(2))))                 \
    F(strdup, "__strdup _strdup", "p", duplicate(call, ALL))                                       \
    F(strndup, "__strndup", "pp", duplicate(call, WORD(1)))                                        \
    F(strncmp, "", "ppp", compare(call, WORD(2), false))                                           \
    F(strcasecmp, "_stricmp stricmp _strcmpi _stricoll", "pp", compare(call, ALL, true))           \
    F(strncasecmp, "_strnicmp strnicmp", "ppp", compare(call, WORD(2), true))                      \
    F(strchrnul, "", "pi", find_character_or_end(call))                                            \
    F(strrchr, "rindex", "pi", find_in(call, length_of(call, WORD(0), ALL) + 1, memrchr))          \
    F(strstr, "", "pp", find_text(call, strstr))                                                   \
    F(strcasestr, "", "pp", find_text(call, strcasestr))                                           \
    F(strspn, "", "pp", skip(call, WORD(0), strspn, &(char){0}) - WORD(0))                         \
    F(strcspn, "", "pp", skip(call, WORD(0), strcspn, &(char){0}) - WORD(0))                       \
    F(strpbrk, "", "pp", find_any(call))                                                           \
    F(strtok, "", "pp", next_token(call, &call->libc->next_token))                                 \
    F(strtok_r, "__strtok_r strtok_s", "ppp", next_token_of_caller(call))                          \
    F(strsep, "", "pp", separate(call))                                                            \
    F(_strlwr, "strlwr", "p", change_case(call, tolower))                                          \
    F(_strupr, "strupr", "p", change_case(call, toupper))                                          \
    ALSO(memmove, "__memmove_chk __memcpy_chk", "pppo")                                            \
    ALSO(mempcpy, "__mempcpy_chk", "pppo")                                                         \
    ALSO(memset, "__memset_chk", "pipo")                                                           \
    ALSO(bzero, "__explicit_bzero_chk", "ppo")                                                     \
    ALSO(strcpy, "__strcpy_chk", "ppo")                                                            \
    ALSO(stpcpy, "__stpcpy_chk", "ppo")                                                            \
    ALSO(strncpy, "__strncpy_chk", "pppo")                                                         \
    ALSO(stpncpy, "__stpncpy_chk", "pppo")                                                         \
    ALSO(strcat, "__strcat_chk", "ppo")                                                            \
    ALSO(strncat, "__strncat_chk", "pppo")                                                         \
    ALSO(strlcpy, "__strlcpy_chk", "pppo")                                                         \
    ALSO(strlcat, "__strlcat_chk", "pppo")

LIBC_TABLE(libc_text_functions, FUNCTIONS);
