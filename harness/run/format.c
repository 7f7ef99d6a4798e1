#include "harness/run/format.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

#define FLAGS "-+ #0'"
#define TOO_LONG "more than 1 MiB of output"

typedef struct {
    char flags[sizeof FLAGS];
    int width, precision; // as a `*` would give them
    unsigned size;
    bool has_size;
    char letter;
} Conversion;

locale_t format_c_locale(void) {
    static locale_t locale;
    if (G_UNLIKELY(!locale))
        locale = newlocale(LC_ALL_MASK, "C", NULL);
    return locale;
}

unsigned format_read_size(const char **format, unsigned long_size, unsigned pointer_size) {
    const struct {
        char text[4];
        unsigned size;
    } sizes[] = {
        {"hh", 1},  {"h", 2},           {"ll", 8},           {"l", long_size},    {"L", 8},
        {"q", 8},   {"j", 8},           {"z", pointer_size}, {"t", pointer_size}, {"I64", 8},
        {"I32", 4}, {"I", pointer_size}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (**format == sizes[i].text[0] && g_str_has_prefix(*format, sizes[i].text)) {
            *format += strlen(sizes[i].text);
            return sizes[i].size;
        }
    return sizeof(int32_t);
}

static int read_number(const char **format, const FormatArguments *arguments) {
    if (**format == '*') {
        ++*format;
        return (int32_t)arguments->integer(arguments->context, sizeof(int32_t));
    }
    int64_t number = 0;
    for (; g_ascii_isdigit(**format); ++*format)
        number = MIN(number * 10 + (**format - '0'), INT32_MAX);
    return (int)number;
}

// Takes the text after a '%', and leaves it at the conversion's letter.
static Conversion read_conversion(const char **format, const FormatArguments *arguments) {
    Conversion conversion = {.precision = -1};
    for (; **format && strchr(FLAGS, **format); ++*format)
        if (!strchr(conversion.flags, **format))
            conversion.flags[strlen(conversion.flags)] = **format;
    conversion.width = read_number(format, arguments);
    if (**format == '.') {
        ++*format;
        conversion.precision = read_number(format, arguments);
    }
    const char *modifier = *format;
    conversion.size = format_read_size(format, arguments->long_size, arguments->pointer_size);
    conversion.letter = **format;
    bool is_lf = *format == modifier + 1 && *modifier == 'l' && strchr("fFeEgGaA", **format);
    conversion.has_size = *format != modifier && !is_lf;
    return conversion;
}

// The arguments are the width, the precision and the value.
static void append(GString *out, const Conversion *conversion, const char *modifier, ...) {
    char format[sizeof "%" FLAGS "*.*lld"];
    char *end = stpcpy(stpcpy(stpcpy(stpcpy(format, "%"), conversion->flags), "*.*"), modifier);
    end[0] = conversion->letter;
    end[1] = 0;
    locale_t earlier = uselocale(format_c_locale());
    for (size_t start = out->len, room = 0, length = 0; length >= room;) {
        room = out->allocated_len - start;
        va_list values;
        va_start(values, modifier);
        int printed = vsnprintf(out->str + start, room, format, values);
        va_end(values);
        length = MAX(printed, 0);
        g_string_set_size(out, start + length);
    }
    uselocale(earlier);
}

static void append_integer(GString *out, const Conversion *conversion,
                           const FormatArguments *arguments) {
    unsigned size = conversion->size;
    uint64_t value = arguments->integer(arguments->context, MAX(size, 4));
    if (size == sizeof value)
        append(out, conversion, "ll", conversion->width, conversion->precision, value);
    else
        append(out, conversion, &"hh"[size / 2], conversion -> width, conversion -> precision,
               (int)value);
}

static const char *append_text(GString *out, const Conversion *conversion,
                               const FormatArguments *arguments) {
    uint64_t address = arguments->integer(arguments->context, arguments->pointer_size);
    if (arguments->pointer_size == sizeof(uint32_t))
        address = (uint32_t)address;
    size_t most = MIN((unsigned)conversion->precision, FORMAT_MAX_OUTPUT + 1);
    const char *text = address ? arguments->text(arguments->context, address, most) : NULL;
    if (address && !text)
        return "an unreadable text";
    append(out, conversion, "", conversion->width, (int)most, text);
    return NULL;
}

static const char *append_conversion(GString *out, const Conversion *conversion,
                                     const FormatArguments *arguments) {
    char letter = conversion->letter;
    if (conversion->width > FORMAT_MAX_OUTPUT || conversion->width < -FORMAT_MAX_OUTPUT)
        return TOO_LONG;
    if (!letter || !strchr("diouxXcsfFeEgGaA%", letter))
        return letter == 'p'   ? "an address (%p)"
               : letter == 'n' ? "a count (%n)"
               : letter == '$' ? "a numbered argument"
                               : "an unknown conversion";
    if (conversion->has_size && !strchr("diouxX", letter))
        return strchr("cs", letter) ? "a wide character" : "a long double";
    if (letter == 's')
        return append_text(out, conversion, arguments);
    if (conversion->precision > FORMAT_MAX_DIGITS)
        return "a precision over 2048";
    if (letter == '%')
        g_string_append_c(out, '%');
    else if (strchr("diouxXc", letter))
        append_integer(out, conversion, arguments);
    else
        append(out, conversion, "", conversion->width, conversion->precision,
               arguments->real(arguments->context));
    return NULL;
}

const char *format_append(GString *out, const char *format, const FormatArguments *arguments) {
    for (size_t start = out->len;; format++) {
        size_t plain = strcspn(format, "%");
        if (out->len - start + plain > FORMAT_MAX_OUTPUT)
            return TOO_LONG;
        g_string_append_len(out, format, plain);
        format += plain;
        if (!*format++)
            return NULL;
        Conversion conversion = read_conversion(&format, arguments);
        const char *refusal = append_conversion(out, &conversion, arguments);
        if (refusal)
            return refusal;
    }
}
