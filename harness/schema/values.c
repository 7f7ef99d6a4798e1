#include "harness/schema/values.h"

#include "harness/schema/codec.h"

#include <float.h>

#define PICK(random, array) ((array)[random_below(random, G_N_ELEMENTS(array))])

static const uint32_t edge_integers[] = {0,          1,          -1,         -2,        0x7f,
                                         0x80,       0xff,       0x100,      0x101,     0x7fff,
                                         0x8000,     0xffff,     0x10000,    0x10001,   0xffffff00,
                                         0xffff0000, 0x7fffffff, 0x80000000, 0x80000001};

static const uint32_t edge_floats[] = {
    0x80000000, 0x00000001, 0x007fffff, 0x00800000, 0x7f7fffff, 0xff7fffff, 0x7f800000, 0xff800000,
    0x7fc00000, 0xffc00001, 0x7f800001, 0x4b800000, 0x4f000000, 0xcf000000, 0x3f7fffff, 0x33800000};

static uint32_t draw_constant(Mutator *mutator) {
    Random *random = &mutator->random;
    if (!mutator->constant_count)
        return random_word(random);
    uint32_t constant = mutator->constants[random_below(random, mutator->constant_count)];
    return random_one_in(random, 4) ? constant + random_below(random, 3) - 1 : constant;
}

static uint32_t draw_float(Mutator *mutator) {
    Random *random = &mutator->random;
    int32_t any = (int32_t)random_word(random);
    switch (random_below(random, 16)) {
    case 0:
        return PICK(random, edge_floats);
    case 1:
        return random_one_in(random, 2) ? (uint32_t)any : draw_constant(mutator);
    case 2:
    case 3:
        return 0;
    case 4:
    case 5:
    case 6:
        return float_bits((float)(any % 5) / 4);
    case 7:
    case 8:
    case 9:
        return float_bits((float)(any % 300));
    case 10:
    case 11:
    case 12:
        return float_bits((float)any / 0x1p31F);
    default:
        return float_bits((float)any / 0x1p22F);
    }
}

static uint32_t draw_integer(Mutator *mutator, const Field *field) {
    Random *random = &mutator->random;
    if (field->rarely_set && !random_one_in(random, 8))
        return field_default(field);
    uint32_t choice = random_below(random, field->hint_count ? 20 : 8);
    if (choice >= 8)
        return field->hints[random_below(random, field->hint_count)];
    if (field->names || choice == 0)
        return random_word(random);
    switch (choice) {
    case 1:
        return PICK(random, edge_integers);
    case 2:
        return draw_constant(mutator);
    case 3:
        if (field_has_range(field))
            return random_one_in(random, 2) ? field->min : field->max;
        return 1U << random_below(random, 32);
    case 4:
        return random_below(random, 1024);
    default:
        return field_default(field) + random_below(random, 9) - !field_has_range(field);
    }
}

static double draw_double(Mutator *mutator, const Field *field) {
    static const double edges[] = {DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1p53,
                                   0x1p63,  -0x1p63,  0x1p64,  0.1};
    Random *random = &mutator->random;
    if (field->is_bounded && random_one_in(random, 6))
        return random_one_in(random, 2) ? field->low.real : field->high.real;
    if (field->hint_count && random_one_in(random, 2))
        return field->hints[random_below(random, field->hint_count)];
    float narrow;
    memcpy(&narrow, &(uint32_t){draw_float(mutator)}, sizeof narrow);
    uint64_t low_bits = random_word(random);
    switch (random_below(random, 8)) {
    case 0:
        return random_one_in(random, 2) ? PICK(random, edges)
                                        : (Wide){low_bits << 32 | random_word(random)}.real;
    case 1:
    case 2:
        return (Wide){(Wide){.real = narrow}.bits ^ low_bits >> 3}.real; // those that a float lacks
    default:
        return narrow;
    }
}

static uint64_t draw_int64(Mutator *mutator, const Field *field) {
    Random *random = &mutator->random;
    const Field half = {.hints = field->hints, .hint_count = field->hint_count};
    int64_t small = (int32_t)draw_integer(mutator, &half);
    switch (random_below(random, 8)) {
    case 0:
        return (uint64_t)draw_integer(mutator, &half) << 32 | (uint32_t)small;
    case 1:
        return (uint64_t)random_word(random) << 32 | random_word(random);
    case 2:
        if (field->is_bounded)
            return random_one_in(random, 2) ? field->low.bits : field->high.bits;
        return (UINT64_C(1) << random_below(random, 64)) - random_below(random, 2);
    case 3:
        return (uint32_t)small;
    default:
        return field_wide_default(field).bits + small;
    }
}

void mutator_draw_wide(Mutator *mutator, const Field *field, void *value) {
    Wide wide = field->type == FIELD_INT64 ? (Wide){draw_int64(mutator, field)}
                                           : (Wide){.real = draw_double(mutator, field)};
    wide = field_fit_wide(field, mutator->floats, wide);
    memcpy(value, &wide, sizeof wide);
}

void mutator_nudge_wide(Mutator *mutator, const Field *field, void *value) {
    Random *random = &mutator->random;
    Wide wide;
    memcpy(&wide, value, sizeof wide);
    uint32_t choice = random_below(random, 8), shift = 32 * random_below(random, 2);
    if (choice > 2) {
        mutator_draw_wide(mutator, field, value);
        return;
    }
    wide.bits = choice == 0   ? wide.bits + (shift ? 1 : -1)
                : choice == 1 ? wide.bits ^ UINT64_C(1) << random_below(random, 64)
                              : (wide.bits & UINT64_C(0xffffffff00000000) >> shift) |
                                    (uint64_t)draw_constant(mutator) << shift;
    wide = field_fit_wide(field, mutator->floats, wide);
    memcpy(value, &wide, sizeof wide);
}

uint32_t sf_mutator_draw(Mutator *mutator, const Field *field) {
    if (G_UNLIKELY(field->type == FIELD_FLOAT && (field->is_bounded || field->hint_count)))
        return sf_field_fit(field, mutator->floats, float_bits((float)draw_double(mutator, field)));
    uint32_t word = field->type == FIELD_FLOAT ? draw_float(mutator) : draw_integer(mutator, field);
    return sf_field_fit(field, mutator->floats, word);
}

uint32_t mutator_nudge(Mutator *mutator, const Field *field, uint32_t word) {
    Random *random = &mutator->random;
    switch (random_below(random, 8)) {
    case 0:
        word += random_one_in(random, 2) ? 1 : -1; // for a float, the next one
        break;
    case 1:
        word ^= 1U << random_below(random, 32);
        break;
    case 2:
        word = draw_constant(mutator);
        break;
    default:
        return sf_mutator_draw(mutator, field);
    }
    return sf_field_fit(field, mutator->floats, word);
}

// Any byte, but mostly those that the code compares with, and that parsers tend to.
static char draw_free_character(Mutator *mutator, const Field *field) {
    static const char likely[] = "aAzZ09 \t\n\"\\/.:;*^%-_{}\x7f\x80\xff\xff";
    Random *random = &mutator->random;
    uint32_t choice = random_below(random, 8);
    uint32_t byte = choice < 3   ? draw_constant(mutator)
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

static void resize_text(Mutator *mutator, const Field *field, AnyText *text, uint32_t length) {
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
        uint32_t length =
            draw_constant(mutator) + (random_one_in(random, 2) ? 0 : 1 - random_below(random, 5));
        if (length <= field->longest)
            return length;
    }
    if (field->hint_count && random_one_in(random, field->samples ? 3 : 2))
        return field->hints[random_below(random, field->hint_count)];
    return random_below(random, random_one_in(random, 8) ? field->longest + 1 : 12);
}

// One of the field's own or of the code's; or NULL.
static const char *draw_sample(Mutator *mutator, const Field *field) {
    Random *random = &mutator->random;
    uint32_t count =
        field->is_free_form && mutator->texts ? MIN(mutator->texts->count, MUTATOR_MAX_TEXTS) : 0;
    if (count && random_one_in(random, 2))
        return mutator->texts->items[random_below(random, count)];
    return field->samples
               ? field->samples[random_below(random, g_strv_length((char **)field->samples))]
               : NULL;
}

void mutator_draw_text(Mutator *mutator, const Field *field, AnyText *text) {
    text->length = 0;
    const char *sample =
        field->samples && random_one_in(&mutator->random, 8) ? NULL : draw_sample(mutator, field);
    if (sample) {
        text->length = strnlen(sample, field->longest);
        memcpy(text->bytes, sample, text->length);
        resize_text(mutator, field, text, text->length);
    } else {
        resize_text(mutator, field, text, draw_length(mutator, field));
    }
}

void mutator_insert_text(Mutator *mutator, const Field *field, AnyText *text, const char *bytes,
                         uint32_t count) {
    uint32_t at = random_below(&mutator->random, text->length + 1);
    count = MIN(count, field->longest - text->length);
    memmove(text->bytes + at + count, text->bytes + at, text->length - at);
    memcpy(text->bytes + at, bytes, count);
    text->length += count;
    resize_text(mutator, field, text, text->length);
}

static void edit_within(Mutator *mutator, const Field *field, AnyText *text) {
    Random *random = &mutator->random;
    char run[32];
    uint32_t first = random_below(random, text->length);
    uint32_t count = 1 + random_below(random, random_one_in(random, 2) ? 1 : sizeof run);
    count = MIN(count, text->length - first);
    uint32_t choice = random_below(random, 5);
    const char *sample = choice == 2 ? draw_sample(mutator, field) : NULL;
    if (choice == 0) {
        list_remove(&(Field){.size = 1}, (AnyList *)text, first, count);
        resize_text(mutator, field, text, text->length);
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
    if (field->is_free_form && random_one_in(random, 2)) {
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
        resize_text(mutator, field, text, draw_length(mutator, field));
        break;
    case 3:
        resize_text(mutator, field, text, text->length + 1);
        break;
    case 4:
        resize_text(mutator, field, text, text->length - 1);
        break;
    case 5:
        *character =
            g_ascii_isalpha(*character) ? *character ^ ('a' - 'A') : draw_character(mutator, field);
        break;
    default:
        *character = draw_character(mutator, field);
    }
}
