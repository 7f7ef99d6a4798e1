// printf-style calls as events.
#include "harness/case/observation.h"

#include <glib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 8, LONGEST_TEXT = 4096, FORMATS_KEPT = 16 };

// All conversions that print the same digits are recorded as %d, so %i and %zd are no difference.
typedef struct {
    char source[LONGEST_TEXT + 1], text[LONGEST_TEXT + 4];
    uint32_t length;
    char kinds[MAX_ARGUMENTS + 1];  // 'd', 'u', 'f' or 's' for each argument
    uint16_t places[MAX_ARGUMENTS]; // of each one's letter in `text`
} Format;

static void parse(Format *format, const char *source) {
    g_strlcpy(format->source, source, sizeof format->source);
    char *out = format->text;
    unsigned count = 0;
    for (const char *in = format->source; *in;) {
        if ((*out++ = *in++) != '%' || count == MAX_ARGUMENTS)
            continue;
        while (*in && *in != '%' && *in < 'A')
            *out++ = *in++;
        in += strspn(in, "lz");
        if (!*in)
            break;
        char letter = *in++;
        format->places[count] = out - format->text;
        *out++ = letter == 'i' || letter == 'u' ? 'd' : letter;
        if (letter != '%')
            format->kinds[count++] = strchr("su", letter)    ? letter
                                     : strchr("fge", letter) ? 'f'
                                                             : 'd';
    }
    format->kinds[count] = 0;
    format->length = out - format->text;
    memset(out, 0, sizeof(uint32_t));
}

// A slice prints the same few formats over and over.
static const Format *parsed(const char *source) {
    static Format formats[FORMATS_KEPT];
    Format *format = &formats[((uintptr_t)source * 0x9e3779b97f4a7c15 >> 32) % FORMATS_KEPT];
    if (strcmp(format->source, source) != 0)
        parse(format, source);
    return format;
}

// Appends the count of the arguments of one kind, then those.
static uint32_t *put_numbers(uint32_t *out, const char *kinds, const sf_argument *arguments,
                             bool reals) {
    uint32_t *count = out++;
    *count = 0;
    for (; *kinds; kinds++, arguments++)
        if (*kinds != 's' && (*kinds == 'f') == reals) {
            out = reals ? put_words(out, &arguments->real, 2)
                        : put_words(out, &arguments->integer, 1);
            ++*count;
        }
    return out;
}

bool observe_formatted(Observation *seen, uint32_t type, int32_t code, const char *source,
                       ArgumentReader *read, void *context) {
    if (!source)
        return false;
    const Format *format = parsed(source);
    sf_argument arguments[MAX_ARGUMENTS] = {0};
    if (format->kinds[0])
        read(context, format->kinds, arguments);
    uint32_t *event = observe_begin(seen, type), text_count = 0;
    event[1] = code;
    event[2] = format->length;
    uint32_t *out = put_words(event + 3, format->text, text_words(format->length));
    for (unsigned i = 0; format->kinds[i]; i++) {
        if (format->kinds[i] == 'u' && arguments[i].integer < 0)
            ((char *)(event + 3))[format->places[i]] = 'u';
        text_count += format->kinds[i] == 's';
    }
    out = put_numbers(put_numbers(out, format->kinds, arguments, false), format->kinds, arguments,
                      true);
    *out++ = text_count;
    seen->used = out - seen->words;
    for (unsigned i = 0; text_count && format->kinds[i]; i++) {
        if (format->kinds[i] != 's')
            continue;
        if (!arguments[i].text) {
            seen->used = event - seen->words;
            return false;
        }
        observe_append_text(seen, arguments[i].text, strnlen(arguments[i].text, LONGEST_TEXT));
    }
    observe_end(seen, event);
    return true;
}
