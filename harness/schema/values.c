#include "harness/schema/values.h"

#include "harness/schema/codec.h"

#include <float.h>

static const uint32_t edge_floats[] = {
    0x80000000, 0x00000001, 0x007fffff, 0x00800000, 0x7f7fffff, 0xff7fffff, 0x7f800000, 0xff800000,
    0x7fc00000, 0xffc00001, 0x7f800001, 0x4b800000, 0x4f000000, 0xcf000000, 0x3f7fffff, 0x33800000};

uint32_t mutator_draw_constant(Mutator *mutator) {
    Random *random = &mutator->random;
    if (!mutator->constant_count)
        return random_word(random);
    uint32_t constant = mutator->constants[random_below(random, mutator->constant_count)];
    return random_one_in(random, 4) ? constant + random_below(random, 3) - 1 : constant;
}

// Next to where a narrower integer wraps, signed or not, or a float loses its last unit.
static uint32_t draw_edge_integer(Random *random) {
    static const uint8_t widths[] = {0, 0, 7, 8, 8, 15, 16, 16, 24, 31, 31};
    uint32_t edge = 1U << PICK(random, widths);
    return (random_one_in(random, 3) ? -edge : edge) + random_below(random, 3) - 1;
}

// Likewise, for a float that is converted to one.
static uint32_t draw_edge_float(Random *random) {
    static const float fractions[] = {0, 0, 0.5F, -0.5F};
    if (random_one_in(random, 3))
        return float_bits((float)(int32_t)draw_edge_integer(random) + PICK(random, fractions));
    return PICK(random, edge_floats);
}

static uint32_t draw_float(Mutator *mutator) {
    Random *random = &mutator->random;
    int32_t any = (int32_t)random_word(random);
    switch (random_below(random, 16)) {
    case 0:
        return draw_edge_float(random);
    case 1:
        return random_one_in(random, 2) ? (uint32_t)any : mutator_draw_constant(mutator);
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
        return draw_edge_integer(random);
    case 2:
        return mutator_draw_constant(mutator);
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
                                    (uint64_t)mutator_draw_constant(mutator) << shift;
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
        // A narrower integer takes it for the same one, in the first case.
        word ^= 1U << (random_one_in(random, 4) ? 8 << random_below(random, 2)
                                                : random_below(random, 32));
        break;
    case 2:
        word = mutator_draw_constant(mutator);
        break;
    default:
        return sf_mutator_draw(mutator, field);
    }
    return sf_field_fit(field, mutator->floats, word);
}
