// printf-style calls as events.
#include "harness/schema/message.h"

#include <glib.h>
#include <string.h>

// Past these limits a case is inconclusive. docs/verdicts.md states them.
enum { MAX_ARGUMENTS = 32, LONGEST_FORMAT = 4096, LONGEST_TEXT = 32768 };
enum { FORMATS_KEPT = 16, PRECISION_NONE = -1, PRECISION_GIVEN = -2 };

// All conversions that print the same digits are recorded as %d, so %i and %zd are no difference.
typedef struct {
    char source[LONGEST_FORMAT + 1], text[LONGEST_FORMAT + 4];
    uint32_t length, count;
    const char *refusal; // what in it cannot be recorded
    bool has_address;
    char kinds[MAX_ARGUMENTS + 1];
    uint16_t unsigned_places[MAX_ARGUMENTS]; // of a %u's letter in `text`, or 0
    int precisions[MAX_ARGUMENTS];           // of a text
} Format;

static void add_argument(Format *format, char kind, uint16_t unsigned_place, int precision) {
    if (format->count == MAX_ARGUMENTS) {
        format->refusal = "too many arguments";
        return;
    }
    format->unsigned_places[format->count] = unsigned_place;
    format->precisions[format->count] = precision;
    format->kinds[format->count++] = kind;
}

static void add_text(Format *format, const char *text, size_t length) {
    memcpy(format->text + format->length, text, length);
    format->length += length;
}

// Reads the flags, the width and the precision.
static const char *parse_numbers(Format *format, const char *in, int *precision) {
    for (; *in && strchr("-+ #'*.$0123456789", *in); in++)
        if (*in == '*')
            add_argument(format, ARGUMENT_INT, 0, PRECISION_NONE);
        else if (*in == '$')
            format->refusal = "a numbered argument";
        else if (*in == '.')
            *precision = in[1] == '*' ? PRECISION_GIVEN
                                      : (int)MIN(g_ascii_strtoull(in + 1, NULL, 10), INT32_MAX);
    return in;
}

// Takes the text after a '%', and returns that after the conversion.
static const char *parse_conversion(Format *format, const char *start) {
    static const struct {
        const char *text;
        char signed_kind, unsigned_kind;
    } sizes[] =
        {
            {"ll", ARGUMENT_LONG_LONG, ARGUMENT_UNSIGNED_LONG_LONG},
            {"I64", ARGUMENT_LONG_LONG, ARGUMENT_UNSIGNED_LONG_LONG},
            {"L", ARGUMENT_LONG_LONG, ARGUMENT_UNSIGNED_LONG_LONG},
            {"j", ARGUMENT_LONG_LONG, ARGUMENT_UNSIGNED_LONG_LONG},
            {"q", ARGUMENT_LONG_LONG, ARGUMENT_UNSIGNED_LONG_LONG},
            {"l", ARGUMENT_LONG, ARGUMENT_UNSIGNED_LONG},
            {"z", ARGUMENT_LONG, ARGUMENT_UNSIGNED_LONG},
            {"t", ARGUMENT_LONG, ARGUMENT_UNSIGNED_LONG},
            {"", ARGUMENT_INT, ARGUMENT_UNSIGNED},
        },
      *size;
    int precision = PRECISION_NONE;
    const char *in = parse_numbers(format, start, &precision);
    in += strspn(in, "h"); // it changes the digits, so it stays
    add_text(format, start, in - start);
    for (size = sizes; !g_str_has_prefix(in, size->text);)
        size++;
    const char *end = in + strlen(size->text);
    char letter = *end;
    if (!letter) {
        add_text(format, in, end - in);
        return end;
    }
    if (strchr("di", letter) || (letter == 'c' && !*size->text))
        add_argument(format, size->signed_kind, 0, PRECISION_NONE);
    else if (strchr("uoxX", letter))
        add_argument(format, size->unsigned_kind, letter == 'u' ? format->length : 0,
                     PRECISION_NONE);
    else if (strchr("fFeEgGaA", letter) && size->signed_kind != ARGUMENT_LONG_LONG)
        add_argument(format, ARGUMENT_REAL, 0, PRECISION_NONE);
    else if (letter == 's' && !*size->text)
        add_argument(format, ARGUMENT_TEXT, 0, precision);
    else if (letter == 'p')
        add_argument(format, ARGUMENT_ADDRESS, 0, PRECISION_NONE);
    else if (g_ascii_isalpha(letter))
        format->refusal = "an unusual conversion";
    else
        add_text(format, in, end - in);
    // With a sign flag or an h, a %u prints otherwise than a %d.
    bool prints_as_int =
        letter == 'i' || (letter == 'u' && strcspn(start, "+ h") >= (size_t)(in - start));
    add_text(format, prints_as_int ? "d" : end, 1);
    return end + 1;
}

static void parse(Format *format, const char *source) {
    bool fits = g_strlcpy(format->source, source, sizeof format->source) <= LONGEST_FORMAT;
    format->refusal = fits ? NULL : "too long a format";
    format->length = format->count = 0;
    for (const char *in = format->source; *in;) {
        add_text(format, in, 1);
        if (*in++ == '%')
            in = parse_conversion(format, in);
    }
    format->kinds[format->count] = 0;
    format->has_address = strchr(format->kinds, ARGUMENT_ADDRESS);
    memset(format->text + format->length, 0, sizeof(uint32_t));
}

// A slice prints the same few formats over and over.
static const Format *parsed(const char *source) {
    static Format formats[FORMATS_KEPT];
    Format *format = &formats[((uintptr_t)source * 0x9e3779b97f4a7c15 >> 32) % FORMATS_KEPT];
    if (format->refusal || strcmp(format->source, source) != 0)
        parse(format, source);
    return format;
}

void message_refuse(Observation *seen, const char *what) {
    seen->outcome = OUTCOME_INCONCLUSIVE;
    g_snprintf(seen->detail, sizeof seen->detail, "a message with %s cannot be compared", what);
}

// Appends the count of the arguments of one kind, then those.
static uint32_t *put_numbers(uint32_t *out, const char *kinds, const Argument *arguments,
                             bool reals) {
    uint32_t *count = out++;
    *count = 0;
    for (; *kinds; kinds++, arguments++)
        if (*kinds != ARGUMENT_TEXT && (*kinds == ARGUMENT_REAL) == reals) {
            out = reals ? put_words(out, &arguments->real, 2)
                        : put_words(out, &arguments->integer, 1);
            ++*count;
        }
    return out;
}

// As much of a text as is printed.
static void append_text(Observation *seen, const Format *format, const Argument *arguments,
                        unsigned i) {
    int precision =
        format->precisions[i] == PRECISION_GIVEN ? arguments[i - 1].integer : format->precisions[i];
    size_t length = strnlen(arguments[i].text, MIN((unsigned)precision, LONGEST_TEXT + 1));
    if (length > LONGEST_TEXT)
        message_refuse(seen, "too long a text");
    sf_observe_append_text(seen, arguments[i].text, length);
}

bool observe_formatted(Observation *seen, uint32_t type, int32_t code, const char *source,
                       ArgumentReader *read, void *context) {
    if (!source)
        return false;
    const Format *format = parsed(source);
    if (format->refusal || (format->has_address && !seen->takes_addresses)) {
        message_refuse(seen, format->refusal ? format->refusal : "an address");
        return true;
    }
    Argument arguments[MAX_ARGUMENTS];
    read(context, format->kinds, arguments);
    uint32_t *event = sf_observe_begin(seen, type), text_count = 0;
    event[1] = code;
    event[2] = format->length;
    uint32_t *out = put_words(event + 3, format->text, text_words(format->length));
    for (unsigned i = 0; i < format->count; i++) {
        if (format->unsigned_places[i] && arguments[i].integer < 0)
            ((char *)(event + 3))[format->unsigned_places[i]] = 'u';
        if (format->kinds[i] == ARGUMENT_ADDRESS)
            arguments[i].integer = arguments[i].text != NULL;
        text_count += format->kinds[i] == ARGUMENT_TEXT;
    }
    out = put_numbers(put_numbers(out, format->kinds, arguments, false), format->kinds, arguments,
                      true);
    *out++ = text_count;
    seen->used = out - seen->words;
    for (unsigned i = 0; text_count && i < format->count; i++) {
        if (format->kinds[i] != ARGUMENT_TEXT)
            continue;
        if (!arguments[i].text) {
            seen->used = event - seen->words;
            return false;
        }
        append_text(seen, format, arguments, i);
    }
    sf_observe_end(seen, event);
    return true;
}

static bool fits_32_bits(char kind, uint64_t word, size_t size) {
    if (kind == ARGUMENT_UNSIGNED_LONG || kind == ARGUMENT_UNSIGNED_LONG_LONG)
        return word <= UINT32_MAX;
    return (kind != ARGUMENT_LONG && kind != ARGUMENT_LONG_LONG) || size == sizeof(int32_t) ||
           (int64_t)word == (int32_t)word;
}

void message_check_width(Observation *seen, char kind, uint64_t word, size_t size) {
    if (!fits_32_bits(kind, word, size))
        message_refuse(seen, "an integer beyond 32 bits");
}
