#include "harness/schema/texts.h"

#include "harness/schema/numerals.h"
#include "harness/schema/values.h"

void sf_mutator_texts_add(MutatorTexts *texts, const char *text) {
    for (uint32_t i = 0; i < texts->count; i++)
        if (strncmp(texts->items[i], text, MUTATOR_TEXT_BYTES - 1) == 0)
            return;
    if (*text && texts->count < MUTATOR_MAX_TEXTS)
        g_strlcpy(texts->items[texts->count++], text, MUTATOR_TEXT_BYTES);
}

// Any byte, but mostly those that the code compares with, and that parsers tend to.
static char draw_free_character(Mutator *mutator, const Field *field) {
    static const char likely[] = "aAzZ09 \t\n\"\\/.:;*^%-_{}\x7f\x80\xff\xff";
    Random *random = &mutator->random;
    uint32_t choice = random_below(random, 8);
    uint32_t byte = choice < 3   ? mutator_draw_constant(mutator)
                    : choice < 5 ? random_below(random, 256)
                                 : 256;
    if (field->has_nuls && choice == 7)
        return 0;
    if (byte > UINT8_MAX || (!byte && !field->has_nuls))
        return likely[random_below(random, sizeof likely - 1)];
    return (char)byte;
}

static char draw_character(Mutator *mutator, const Field *field) {
    Random *random = &mutator->random;
    if (field->is_free_form)
        return draw_free_character(mutator, field);
    static const char likely[] = "aabcxyzABZ0123456789_-+. e\"\\;%@[`{";
    return random_one_in(random, 8) ? (char)(1 + random_below(random, 255))
                                    : likely[random_below(random, sizeof likely - 1)];
}

void mutator_resize_text(Mutator *mutator, const Field *field, AnyText *text, uint32_t length) {
    length = MIN(length, field->longest);
    char filler = draw_character(mutator, field);
    for (uint32_t i = text->length; i < length; i++)
        text->bytes[i] = i - text->length < 8 ? draw_character(mutator, field) : filler;
    text->length = length;
    memset(text->bytes + length, 0, 4 - length % 4);
}

static uint32_t draw_length(Mutator *mutator, const Field *field) {
    Random *random = &mutator->random;
    // Code checks lengths against its constants, often with room for a NUL or a separator.
    if (field->is_free_form && random_one_in(random, 8)) {
        uint32_t length = mutator_draw_constant(mutator) +
                          (random_one_in(random, 2) ? 0 : 1 - random_below(random, 5));
        if (length <= field->longest)
            return length;
    }
    if (field->hint_count && random_one_in(random, field->samples ? 3 : 2))
        return field->hints[random_below(random, field->hint_count)];
    uint32_t longest = field->usual_longest ? field->usual_longest : field->longest;
    return random_below(random, random_one_in(random, 8) ? longest + 1 : 12);
}

// What libraries of text treat specially: line ends, formats, escapes, comments, paths and UTF-8.
static const char *const tokens[] = {
    "\r\n", "\n",           "\t",       " ",        "%s",       "%%",           "\\n",
    "\\\"", "//",           "/*",       "*/",       "..",       "^1",           "=",
    ",",    "\xef\xbb\xbf", "\xc3\xa9", "\xc3\x89", "\xc2\xa0", "\xe2\x84\xaa", "\xc3",
    "\x7f", "true",         "false",    "null"};

// One of the field's own, of the code's, a numeral or a token; or NULL.
static const char *draw_sample(Mutator *mutator, const Field *field, char *numeral) {
    Random *random = &mutator->random;
    uint32_t count = mutator->texts ? MIN(mutator->texts->count, MUTATOR_MAX_TEXTS) : 0;
    if (count && random_one_in(random, field->is_free_form ? 2 : 8))
        return mutator->texts->items[random_below(random, count)];
    if (random_one_in(random, 8))
        return random_one_in(random, 3) ? PICK(random, tokens) : numeral_draw(random, numeral);
    return field->samples
               ? field->samples[random_below(random, g_strv_length((char **)field->samples))]
               : NULL;
}

void mutator_draw_text(Mutator *mutator, const Field *field, AnyText *text) {
    char numeral[NUMERAL_BYTES];
    text->length = 0;
    const char *sample = field->samples && random_one_in(&mutator->random, 8)
                             ? NULL
                             : draw_sample(mutator, field, numeral);
    if (sample) {
        text->length = strnlen(sample, field->longest);
        memcpy(text->bytes, sample, text->length);
        mutator_resize_text(mutator, field, text, text->length);
    } else {
        mutator_resize_text(mutator, field, text, draw_length(mutator, field));
    }
}

void text_replace(const Field *field, AnyText *text, uint32_t at, uint32_t removed,
                  const void *bytes, uint32_t count) {
    count = MIN(count, field->longest - (text->length - removed));
    memmove(text->bytes + at + count, text->bytes + at + removed, text->length - at - removed);
    memcpy(text->bytes + at, bytes, count);
    text->length += count - removed;
    memset(text->bytes + text->length, 0, 4 - text->length % 4);
}

void mutator_insert_text(Mutator *mutator, const Field *field, AnyText *text, const char *bytes,
                         uint32_t count) {
    text_replace(field, text, random_below(&mutator->random, text->length + 1), 0, bytes, count);
}

static void edit_within(Mutator *mutator, const Field *field, AnyText *text) {
    Random *random = &mutator->random;
    char run[32], numeral[NUMERAL_BYTES];
    uint32_t first = random_below(random, text->length);
    uint32_t count = 1 + random_below(random, random_one_in(random, 2) ? 1 : sizeof run);
    count = MIN(count, text->length - first);
    uint32_t choice = random_below(random, 5);
    const char *sample = choice == 2 ? draw_sample(mutator, field, numeral) : NULL;
    if (choice == 0) {
        text_replace(field, text, first, count, "", 0);
    } else if (choice == 1) {
        mutator_insert_text(mutator, field, text, memcpy(run, text->bytes + first, count), count);
    } else if (sample) {
        mutator_insert_text(mutator, field, text, sample, strlen(sample));
    } else {
        mutator_insert_text(mutator, field, text, &(char){draw_character(mutator, field)}, 1);
    }
}

void mutator_edit_text(Mutator *mutator, const Field *field, AnyText *text) {
    Random *random = &mutator->random;
    if (random_one_in(random, field->is_free_form ? 2 : 8)) {
        edit_within(mutator, field, text);
        return;
    }
    char *character = &text->bytes[random_below(random, text->length)];
    switch (random_below(random, text->length ? 7 : 4)) {
    case 0:
    case 1:
        mutator_draw_text(mutator, field, text);
        break;
    case 2:
        mutator_resize_text(mutator, field, text, draw_length(mutator, field));
        break;
    case 3:
        mutator_resize_text(mutator, field, text, text->length + 1);
        break;
    case 4:
        mutator_resize_text(mutator, field, text, text->length - 1);
        break;
    case 5:
        *character =
            g_ascii_isalpha(*character) ? *character ^ ('a' - 'A') : draw_character(mutator, field);
        break;
    default:
        *character = draw_character(mutator, field);
    }
}
