// sscanf. The host's takes one directive at a time, so that what each stores can be checked.
#include "harness/run/format.h"
#include "harness/run/libc_call.h"

#include <stdio.h>

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

enum { BYTES_PER_BLOCK = 64, BLOCKS_PER_DIRECTIVE = 2 };

typedef struct {
    LibcCall *call;
    const char *input;
    size_t input_length, used;
    char *directive; // for the host, with a %n at its end
    char *value;
    int stored;
    bool has_run_out;
} Scan;

// `end` is where the directive ends. Returns whether it matched.
static bool match(Scan *scan, char *end, bool has_value) {
    libc_charge(scan->call,
                BLOCKS_PER_DIRECTIVE + (scan->input_length - scan->used) / BYTES_PER_BLOCK);
    memcpy(end, "%n", sizeof "%n");
    int length = -1;
    const char *rest = scan->input + scan->used;
    scan->has_run_out = (has_value ? sscanf(rest, scan->directive, scan->value, &length)
                                   : sscanf(rest, scan->directive, &length)) == EOF;
    scan->used += MAX(length, 0);
    return length >= 0;
}

// Takes the text from a conversion's letter, and returns that after the conversion.
static const char *conversion_end(LibcCall *call, const char *letter) {
    if (!*letter || !strchr("diouxXaAeEfFgGscn[%", *letter))
        libc_refuse(call, "a scanf format with an address or an unknown conversion");
    if (*letter != '[')
        return letter + 1;
    const char *first = letter + 1 + (letter[1] == '^');
    const char *last = *first ? strchr(first + 1, ']') : NULL;
    if (!last)
        libc_refuse(call, "a scanf format with an open bracket");
    return last + 1;
}

static void store(Scan *scan, const void *value, size_t size) {
    LibcCall *call = scan->call;
    memcpy(libc_write(call, libc_next_integer(call, call->libc->pointer_size), size), value, size);
}

static bool convert(Scan *scan, const char **format) {
    LibcCall *call = scan->call;
    const char *start = *format;
    bool is_stored = start[1] != '*';
    const char *modifier = start + 1 + !is_stored;
    modifier += strspn(modifier, "0123456789");
    const char *letter = modifier;
    size_t size = format_read_size(&letter, call->libc->long_size, call->libc->pointer_size);
    *format = conversion_end(call, letter);
    bool is_integer = strchr("diouxXn", *letter), is_real = strchr("aAeEfFgG", *letter);
    bool is_double = is_real && *modifier == 'l' && letter == modifier + 1;
    if (letter != modifier && !is_integer && !is_double)
        libc_refuse(call, "a scanf format with a long double or a wide character");
    if (*letter == 'n') {
        if (is_stored)
            store(scan, &(uint64_t){scan->used}, size);
        return true;
    }
    char *end = mempcpy(scan->directive, start, modifier - start);
    end = stpcpy(end, is_integer ? "ll" : is_double ? "l" : "");
    size_t before = scan->used;
    is_stored &= *letter != '%';
    if (!match(scan, mempcpy(end, letter, *format - letter), is_stored))
        return false;
    if (is_stored)
        store(scan, scan->value,
              is_double               ? sizeof(double)
              : is_integer || is_real ? size
              : *letter == 'c'        ? scan->used - before
                                      : strlen(scan->value) + 1);
    scan->stored += is_stored;
    return true;
}

static int scan_text(LibcCall *call, uint64_t address, uint64_t most, uint64_t format_address) {
    const char *text = libc_read_text(call, address, most);
    const char *format = libc_read_text(call, format_address, UINT64_MAX);
    size_t length = strnlen(text, most);
    Scan scan = {call, memcpy(libc_buffer(call, length + 1), text, length), length,
                 .directive = libc_buffer(call, strlen(format) + sizeof "ll%n"),
                 .value = libc_buffer(call, length + sizeof(uint64_t))};
    // A store may change the guest's copy.
    format = memcpy(libc_buffer(call, strlen(format) + 1), format, strlen(format));
    for (bool matches = true; matches && *format;) {
        size_t plain = strcspn(format, "%");
        matches = plain ? match(&scan, mempcpy(scan.directive, format, plain), false)
                        : convert(&scan, &format);
        format += plain;
    }
    return scan.has_run_out && !scan.stored ? EOF : scan.stored;
}

#define FUNCTIONS(F, ALSO)                                                                         \
    F(sscanf, "__isoc99_sscanf __isoc23_sscanf __mingw_sscanf", "pp",                              \
      scan_text(call, WORD(0), UINT64_MAX, WORD(1)))                                               \
    F(__stdio_common_vsscanf, "", "qppp_v", scan_text(call, WORD(1), WORD(2), WORD(3)))            \
    ALSO(sscanf, "vsscanf __isoc99_vsscanf __isoc23_vsscanf __mingw_vsscanf", "ppv")

LIBC_TABLE(libc_scanf_functions, FUNCTIONS);
