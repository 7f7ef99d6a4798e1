// Numbers read from texts.
#include "harness/run/format.h"
#include "harness/run/libc_call.h"

#include <errno.h>

#define SPACES " \t\n\v\f\r"

typedef enum { SIGNED, UNSIGNED, DOUBLE, FLOAT } Kind;

typedef struct {
    uint64_t integer;
    double real;
    size_t length;
} Number;

static Number parse(const char *text, Kind kind, int base) {
    char *end = (char *)text; // a bad base leaves it
    Number number = {0};
    locale_t locale = format_c_locale();
    if (kind == SIGNED)
        number.integer = strtoll_l(text, &end, base, locale);
    else if (kind == UNSIGNED)
        number.integer = strtoull_l(text, &end, base, locale);
    else
        number.real = kind == DOUBLE ? strtod_l(text, &end, locale) : strtof_l(text, &end, locale);
    number.length = end - text;
    return number;
}

// What a library with 32-bit longs gives.
static uint64_t narrow(uint64_t number, Kind kind, bool is_negated) {
    if (kind == SIGNED ? (int64_t)number == (int32_t)number
                       : errno != ERANGE && (is_negated ? -number : number) <= UINT32_MAX)
        return number;
    errno = ERANGE;
    return kind == UNSIGNED ? UINT32_MAX : (int64_t)number < 0 ? (uint64_t)INT32_MIN : INT32_MAX;
}

static Number read_number(LibcCall *call, Kind kind, unsigned size, uint64_t end, int base) {
    const char *text = libc_peek_text(call, WORD(0), UINT64_MAX);
    Number number = parse(text, kind, base);
    size_t spaces = strspn(text, SPACES), looked_at = MAX(number.length, spaces) + 1;
    libc_charge(call, looked_at / 64);
    const char *read = libc_read(call, WORD(0), looked_at);
    if (call->machine->tracer.read) // it may have changed the bytes
        number = parse(read, kind, base);
    if (size == sizeof(int32_t))
        number.integer = narrow(number.integer, kind, read[spaces] == '-');
    if (end)
        libc_write_integer(call, end, WORD(0) + number.length, call->libc->pointer_size);
    return number;
}

void libc_read_short_number(const Libc *libc, LibcNumber *asked) {
    enum { SHORT = 1024 };
    const Memory *memory = &libc->machine->memory;
    uint64_t readable = memory_extent(memory, asked->text, SHORT, ACCESS_READ);
    const char *text = (const char *)memory_at(memory, asked->text, 0);
    asked->length = -1;
    if (!readable || !memchr(text, 0, readable))
        return;
    errno = 0;
    Number number = parse(text, asked->is_real ? DOUBLE : SIGNED, asked->base);
    if (asked->is_real)
        memcpy(&asked->number, &number.real, sizeof number.real);
    else
        asked->number =
            libc->long_size == 4 ? narrow(number.integer, SIGNED, false) : number.integer;
    libc_pass_errno(libc);
    asked->length = (int32_t)number.length;
}

#define LONG_SIZE call->libc->long_size

// The first rows are in the order that libc_gate.h numbers them.
// The __*_internal forms have one more argument, for digit groups, which the C locale lacks.
#define FUNCTIONS(F, ALSO)                                                                         \
    F(strtol, "__strtol_internal __isoc23_strtol", "ppi",                                          \
      read_number(call, SIGNED, LONG_SIZE, WORD(1), INT(2)).integer)                               \
    F(strtod, "__strtod_internal __strtod __mingw_strtod", "pp",                                   \
      read_number(call, DOUBLE, 0, WORD(1), 0).real)                                               \
    F(strtoul, "__strtoul_internal __isoc23_strtoul", "ppi",                                       \
      read_number(call, UNSIGNED, LONG_SIZE, WORD(1), INT(2)).integer)                             \
    F(strtoll, "__strtoll_internal __isoc23_strtoll strtoimax __isoc23_strtoimax _strtoi64",       \
      "ppi", read_number(call, SIGNED, 8, WORD(1), INT(2)).integer)                                \
    F(strtoull, "__strtoull_internal __isoc23_strtoull strtoumax __isoc23_strtoumax _strtoui64",   \
      "ppi", read_number(call, UNSIGNED, 8, WORD(1), INT(2)).integer)                              \
    F(strtof, "__strtof_internal", "pp", (float)read_number(call, FLOAT, 0, WORD(1), 0).real)      \
    F(atoi, "", "p", (uint32_t)read_number(call, SIGNED, LONG_SIZE, 0, 10).integer)                \
    F(atol, "", "p", read_number(call, SIGNED, LONG_SIZE, 0, 10).integer)                          \
    F(atoll, "_atoi64", "p", read_number(call, SIGNED, 8, 0, 10).integer)                          \
    F(atof, "", "p", read_number(call, DOUBLE, 0, 0, 0).real)

LIBC_TABLE(libc_number_functions, FUNCTIONS);
