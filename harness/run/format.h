// printf for arguments that lie in another program's memory. The host's snprintf makes the digits.
#pragma once

#include <glib.h>
#include <locale.h>
#include <stdint.h>

enum {
    FORMAT_MAX_OUTPUT = 1 << 20, // of one call
    FORMAT_MAX_DIGITS = 2048,    // the precision of a number
};

// Each call of `integer` or `real` takes the next argument. `size` is 4 or 8, and bits above it are
// ignored. A text needs no NUL if it has `most` bytes.
typedef struct {
    uint64_t (*integer)(void *context, unsigned size);
    double (*real)(void *context);
    const char *(*text)(void *context, uint64_t address, size_t most); // NULL if unreadable
    unsigned long_size, pointer_size;
    void *context;
} FormatArguments;

// Returns NULL, or what it could not format: "an address (%p)". `out` then has what came before.
const char *format_append(GString *out, const char *format, const FormatArguments *arguments);

// Reads a length modifier such as `ll`, and returns the size of the integer that it stands for.
unsigned format_read_size(const char **format, unsigned long_size, unsigned pointer_size);

// For uselocale(), since a port may have set another.
locale_t format_c_locale(void);
