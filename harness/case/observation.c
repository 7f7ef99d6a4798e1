#include "harness/case/observation.h"

#include <string.h>

enum { MAX_ARGUMENTS = 8, LONGEST_TEXT = 4096 };

#define FORMATTED_FIELDS                                                                           \
    {"text", FIELD_TEXT}, {"integers", FIELD_INTEGER, ANY_COUNT},                                  \
        {"reals", FIELD_DOUBLE, ANY_COUNT}, {                                                      \
        "texts", FIELD_TEXT, ANY_COUNT                                                             \
    }

const EventType common_events[EVENT_FIRST_OWN] = {
    [EVENT_MESSAGE] = {"message", FIELDS({"channel", FIELD_INTEGER, NAMES("console", "developer")},
                                         FORMATTED_FIELDS)},
    [EVENT_ERROR] = {"error", FIELDS({"code", FIELD_INTEGER}, FORMATTED_FIELDS)},
    [EVENT_STRAY_WRITE] = {"stray_write",
                           FIELDS({"near", FIELD_TEXT}, {"offset", FIELD_INTEGER},
                                  {"byte", FIELD_WORD}),
                           .concern = "stray writes", .is_output = true},
};

void observation_clear(Observation *seen) {
    memset(seen, 0, offsetof(Observation, detail) + 1);
}

void observation_copy(Observation *to, const Observation *from) {
    memcpy(to, from, offsetof(Observation, words) + from->used * sizeof *from->words);
}

const char *outcome_name(Outcome outcome) {
    static const char *const names[] = {"returned", "error", "fault", "budget", "inconclusive"};
    return names[outcome];
}

uint32_t *observe_begin(Observation *seen, uint32_t type) {
    return observe(seen, type, 0) - 1;
}

void observe_append(Observation *seen, const void *words, uint32_t count) {
    put_words(seen->words + seen->used, words, count);
    seen->used += count;
}

void observe_append_word(Observation *seen, uint32_t word) {
    seen->words[seen->used++] = word;
}

void observe_append_text(Observation *seen, const char *text, size_t length) {
    observe_append_word(seen, length);
    uint32_t *words = seen->words + seen->used;
    words[length / 4] = 0;
    memcpy(words, text, length);
    seen->used += text_words(length);
}

void observe_end(Observation *seen, uint32_t *event) {
    *event |= (uint32_t)(seen->words + seen->used - event - 1) << EVENT_TYPE_BITS;
}

void observe_stray_write(Observation *seen, const char *near, int32_t offset, uint8_t byte) {
    uint32_t *event = observe_begin(seen, EVENT_STRAY_WRITE);
    observe_append_text(seen, near, strlen(near));
    observe_append_word(seen, offset);
    observe_append_word(seen, byte);
    observe_end(seen, event);
}

typedef struct {
    char text[LONGEST_TEXT];
    size_t length;
    uint32_t integer_count, real_count, text_count;
    int32_t integers[MAX_ARGUMENTS];
    double reals[MAX_ARGUMENTS];
    const char *texts[MAX_ARGUMENTS];
} Formatted;

// Reads the argument of one conversion, and returns how the conversion is recorded. All that print
// the same digits are recorded alike, so that %i, %u and %zd are no difference.
static char read_argument(Formatted *call, char conversion, ArgumentReader *next, void *context) {
    switch (conversion) {
    case '%':
        return conversion;
    case 's':
        call->texts[call->text_count++] = next(context, 's').text;
        return conversion;
    case 'f':
    case 'g':
    case 'e':
        call->reals[call->real_count++] = next(context, 'f').real;
        return conversion;
    default: {
        int32_t integer = call->integers[call->integer_count++] = next(context, 'd').integer;
        return conversion == 'i' || (conversion == 'u' && integer >= 0) ? 'd' : conversion;
    }
    }
}

static void read_format(Formatted *call, const char *format, ArgumentReader *next, void *context) {
    const char *end = format + strnlen(format, sizeof call->text);
    char *out = call->text;
    const char *percent;
    for (int arguments = 0;
         arguments < MAX_ARGUMENTS && (percent = memchr(format, '%', end - format)); arguments++) {
        out = mempcpy(out, format, percent + 1 - format);
        for (format = percent + 1; format < end && *format != '%' && *format < 'A'; format++)
            *out++ = *format;
        while (format < end && (*format == 'l' || *format == 'z'))
            format++;
        if (format < end)
            *out++ = read_argument(call, *format++, next, context);
    }
    call->length = (char *)mempcpy(out, format, end - format) - call->text;
}

bool observe_formatted(Observation *seen, uint32_t type, int32_t code, const char *format,
                       ArgumentReader *next, void *context) {
    if (!format)
        return false;
    Formatted call;
    call.integer_count = call.real_count = call.text_count = 0;
    read_format(&call, format, next, context);
    for (uint32_t i = 0; i < call.text_count; i++)
        if (!call.texts[i])
            return false;
    uint32_t *event = observe_begin(seen, type);
    observe_append_word(seen, code);
    observe_append_text(seen, call.text, call.length);
    observe_append_word(seen, call.integer_count);
    observe_append(seen, call.integers, call.integer_count);
    observe_append_word(seen, call.real_count);
    observe_append(seen, call.reals, 2 * call.real_count);
    observe_append_word(seen, call.text_count);
    for (uint32_t i = 0; i < call.text_count; i++)
        observe_append_text(seen, call.texts[i], strnlen(call.texts[i], LONGEST_TEXT));
    observe_end(seen, event);
    return true;
}
