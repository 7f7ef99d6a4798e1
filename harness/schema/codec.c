#include "harness/schema/codec.h"

#include "harness/schema/codec_plan.h"

#include <math.h>

// With quarters up to 512, a sum of three products still fits the 24 bits of a float.
enum { GRID_STEPS_PER_UNIT = 4, GRID_STEPS = 512 * GRID_STEPS_PER_UNIT };

typedef struct {
    const uint8_t *at, *end;
    FloatMode floats;
} Reader;

typedef union {
    uint32_t word;
    float real;
} Bits;

static uint32_t fit_float(FloatMode floats, uint32_t word) {
    enum { LOWEST_EXPONENT_BIT = 1 << 23 };
    Bits bits = {word};
    if (floats == FLOATS_FINITE && !isfinite(bits.real))
        return word - LOWEST_EXPONENT_BIT;
    if (floats != FLOATS_EXACT)
        return word;
    float steps = bits.real * GRID_STEPS_PER_UNIT;
    int32_t step = fabsf(steps) <= GRID_STEPS ? (int32_t)steps
                                              : (int32_t)(word % (2 * GRID_STEPS + 1)) - GRID_STEPS;
    return (Bits){.real = (float)step / GRID_STEPS_PER_UNIT}.word;
}

static inline uint32_t fit_range(uint32_t word, int32_t min, int32_t max) {
    uint32_t span = (uint32_t)max - (uint32_t)min, above = word - (uint32_t)min;
    return above <= span ? word : (uint32_t)min + above % (span + 1);
}

static double fit_double(FloatMode floats, double real) {
    enum { LOWEST_EXPONENT_BIT = 52 };
    if (floats == FLOATS_EXACT) {
        Bits narrow = {.real = (float)real};
        return (Bits){fit_float(floats, narrow.word)}.real;
    }
    if (floats == FLOATS_FINITE && !isfinite(real))
        return (Wide){(Wide){.real = real}.bits - (UINT64_C(1) << LOWEST_EXPONENT_BIT)}.real;
    return real;
}

static double fit_mode(const Field *field, FloatMode floats, double real) {
    if (field->type == FIELD_FLOAT64)
        return fit_double(floats, real);
    return (Bits){fit_float(floats, (Bits){.real = (float)real}.word)}.real;
}

static bool is_within(const Field *field, double real) {
    return field->low.real <= real && real <= field->high.real;
}

// The range comes before the mode, where no value has both.
static double fit_bounded(const Field *field, FloatMode floats, double real) {
    if (!is_within(field, real)) {
        double part = (double)((Wide){.real = real}.bits * 0x9e3779b97f4a7c15 >> 11) / 0x1p53;
        double spread = field->low.real * (1 - part) + field->high.real * part;
        real = is_within(field, spread) ? spread : field_wide_default(field).real;
        real = fit_mode(field, FLOATS_ALL, real);
    }
    double fitted = fit_mode(field, floats, real);
    return is_within(field, fitted) ? fitted : real;
}

Wide field_wide_default(const Field *field) {
    if (field->is_bounded && field->type != FIELD_INT64)
        return (Wide){.real = CLAMP(0, field->low.real, field->high.real)};
    if (!field->is_bounded || -field->low.bits <= field->high.bits - field->low.bits)
        return (Wide){0};
    return field->is_unsigned || (int64_t)field->low.bits > 0 ? field->low : field->high;
}

Wide field_fit_wide(const Field *field, FloatMode floats, Wide value) {
    if (field->type == FIELD_FLOAT64)
        return (Wide){.real = field->is_bounded ? fit_bounded(field, floats, value.real)
                                                : fit_double(floats, value.real)};
    uint64_t span = field->high.bits - field->low.bits, above = value.bits - field->low.bits;
    return !field->is_bounded || above <= span ? value
                                               : (Wide){field->low.bits + above % (span + 1)};
}

static void fit_wide_at(const Field *field, FloatMode floats, void *at) {
    Wide value;
    memcpy(&value, at, sizeof value);
    value = field_fit_wide(field, floats, value);
    memcpy(at, &value, sizeof value);
}

uint32_t sf_field_fit(const Field *field, FloatMode floats, uint32_t word) {
    if (G_UNLIKELY(field->type == FIELD_FLOAT && field->is_bounded))
        return (Bits){.real = (float)fit_bounded(field, floats, (Bits){word}.real)}.word;
    if (field->type == FIELD_FLOAT)
        return fit_float(floats, word);
    return field_has_range(field) ? fit_range(word, field->min, field->max) : word;
}

#define FOR_EACH(Type, item, array)                                                                \
    for (const Type *(item) = (const Type *)(array)->data, *end_ = (item) + (array)->len;          \
         (item) < end_; (item)++)

static void fit_other(const Field *field, FloatMode floats, uint8_t *value) {
    if (field_is_wide(field))
        fit_wide_at(field, floats, value);
    else
        *(uint32_t *)value = sf_field_fit(field, floats, *(uint32_t *)value);
}

// Of `count` records that lie `stride` apart: a member at a time, however long the list.
static inline void fit_numbers(const CodecPlan *plan, FloatMode floats, uint8_t *records,
                               size_t count, size_t stride) {
    FOR_EACH(CodecFit, fit, plan->ranges) {
        uint8_t *value = records + fit->offset;
        int32_t min = fit->field->min, max = fit->field->max;
        uint32_t span = (uint32_t)max - (uint32_t)min;
        for (size_t left = count; left--; value += stride)
            if (G_UNLIKELY(!fit->is_range || *(uint32_t *)value - (uint32_t)min > span))
                fit_other(fit->field, floats, value);
    }
    if (floats != FLOATS_ALL)
        FOR_EACH(CodecFit, fit, plan->reals) {
            for (size_t i = 0; i < count; i++)
                fit_other(fit->field, floats, records + fit->offset + i * stride);
        }
}

static inline uint8_t *items_of(const CodecStep *step, const void *record, uint32_t *count) {
    uint8_t *start = (uint8_t *)record + step->offset;
    *count = step->field->capacity ? ((const AnyList *)start)->count : step->field->repeat;
    return start + (step->field->capacity ? sizeof(uint32_t) : 0);
}

static void fit_records(const CodecPlan *plan, FloatMode floats, uint8_t *records, size_t count,
                        size_t stride) {
    fit_numbers(plan, floats, records, count, stride);
    FOR_EACH(CodecStep, step, plan->steps) {
        for (size_t i = 0; step->item && i < count; i++) {
            uint32_t item_count;
            uint8_t *items = items_of(step, records + i * stride, &item_count);
            fit_records(step->item, floats, items, item_count, step->size);
        }
    }
}

void case_fit(const Target *target, FloatMode floats, void *input) {
    const CodecPlan *plan = codec_plan_get(target);
    fit_records(plan, floats, input, 1, 0);
    codec_plan_release(plan);
}

// Zeros follow the end of the input.
static inline void read_bytes(Reader *reader, void *to, size_t size) {
    size_t present = MIN(size, (size_t)(reader->end - reader->at));
    memcpy(to, reader->at, present);
    if (present < size)
        memset((uint8_t *)to + present, 0, size - present);
    reader->at += present;
}

static inline uint32_t read_word(Reader *reader) {
    uint32_t word;
    if (G_UNLIKELY(reader->end - reader->at < (ptrdiff_t)sizeof word)) {
        read_bytes(reader, &word, sizeof word);
        return word;
    }
    memcpy(&word, reader->at, sizeof word);
    reader->at += sizeof word;
    return word;
}

static void read_text(Reader *reader, const Field *field, AnyText *text) {
    uint32_t length = fit_range(read_word(reader), 0, field->longest);
    read_bytes(reader, text->bytes, text_words(length) * 4);
    text->length = field->has_nuls ? length : strnlen(text->bytes, length);
    memset(text->bytes + text->length, 0, 4 - text->length % 4);
}

static void read_record(Reader *reader, const CodecPlan *plan, uint8_t *record);

static void read_items(Reader *reader, const CodecStep *step, uint8_t *record) {
    const Field *field = step->field;
    if (field->capacity)
        ((AnyList *)(record + step->offset))->count =
            fit_range(read_word(reader), field->least, field->capacity);
    uint32_t count;
    uint8_t *items = items_of(step, record, &count);
    if (step->item->is_dense) {
        read_bytes(reader, items, (size_t)count * step->size);
        fit_numbers(step->item, reader->floats, items, count, step->size);
    } else {
        for (; count--; items += step->size)
            read_record(reader, step->item, items);
    }
}

static void read_record(Reader *reader, const CodecPlan *plan, uint8_t *record) {
    FOR_EACH(CodecStep, step, plan->steps) {
        if (!step->field)
            read_bytes(reader, record + step->offset, step->size);
        else if (step->item)
            read_items(reader, step, record);
        else
            read_text(reader, step->field, (AnyText *)(record + step->offset));
    }
    fit_numbers(plan, reader->floats, record, 1, 0);
}

const char *case_constrain(const Target *target, FloatMode floats, void *input) {
    const char *rule = target->constrain ? target->constrain(input) : NULL;
    bool was_inexact = floats == FLOATS_EXACT && target->keep_exact && target->keep_exact(input);
    return was_inexact && !rule ? "its results must be exact too" : rule;
}

static void read_case(const Target *target, FloatMode floats, const void *bytes, size_t size,
                      void *input) {
    const uint8_t *start = size ? bytes : (const uint8_t *)"";
    const CodecPlan *plan = codec_plan_get(target);
    read_record(&(Reader){start, start + size, floats}, plan, input);
    codec_plan_release(plan);
}

const char *case_decode(const Target *target, FloatMode floats, const void *bytes, size_t size,
                        void *input) {
    read_case(target, floats, bytes, size, input);
    return case_constrain(target, floats, input);
}

void case_unpack_as_stored(const Target *target, GBytes *packed, void *input) {
    read_case(target, FLOATS_ALL, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), input);
}

static uint32_t *write_record(uint32_t *out, const CodecPlan *plan, const uint8_t *record) {
    FOR_EACH(CodecStep, step, plan->steps) {
        const uint8_t *value = record + step->offset;
        if (!step->item) {
            out = put_words(out, value,
                            step->field ? 1 + text_words(((const AnyText *)value)->length)
                                        : step->size / 4);
            continue;
        }
        uint32_t count;
        value = items_of(step, record, &count);
        if (step->field->capacity)
            *out++ = count;
        if (step->item->is_dense)
            out = put_words(out, value, count * step->size / 4);
        else
            for (; count--; value += step->size)
                out = write_record(out, step->item, value);
    }
    return out;
}

size_t case_encode(const Target *target, const void *input, void *bytes) {
    const CodecPlan *plan = codec_plan_get(target);
    size_t size = (uint8_t *)write_record(bytes, plan, input) - (uint8_t *)bytes;
    codec_plan_release(plan);
    return size;
}

GBytes *case_pack(const Target *target, const void *input) {
    g_autofree void *bytes = g_malloc(target->case_size);
    return g_bytes_new(bytes, case_encode(target, input, bytes));
}

void case_unpack(const Target *target, GBytes *packed, void *input) {
    case_decode(target, FLOATS_ALL, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed),
                input);
}

bool case_fits_floats(const Target *target, FloatMode floats, GBytes *packed) {
    if (floats == FLOATS_ALL)
        return true;
    g_autofree void *input = g_malloc(target->case_size);
    case_decode(target, floats, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), input);
    g_autoptr(GBytes) fitted = case_pack(target, input);
    return g_bytes_equal(fitted, packed);
}

static FloatMode narrowest_for_double(const void *at, FloatMode floats) {
    Wide value;
    memcpy(&value, at, sizeof value);
    while ((Wide){.real = fit_double(floats, value.real)}.bits != value.bits)
        floats--;
    return floats;
}

static FloatMode narrowest_floats(const Field *field, const void *record, FloatMode floats) {
    for (; field->name && floats != FLOATS_ALL; field++) {
        uint32_t count;
        const uint8_t *value = field_values(field, (void *)record, &count);
        for (; count--; value += field->size)
            if (field->type == FIELD_RECORD)
                floats = narrowest_floats(field->members, value, floats);
            else if (field->type == FIELD_FLOAT)
                while (fit_float(floats, *(const uint32_t *)value) != *(const uint32_t *)value)
                    floats--;
            else if (field->type == FIELD_FLOAT64)
                floats = narrowest_for_double(value, floats);
    }
    return floats;
}

FloatMode case_floats(const Target *target, const void *input) {
    return narrowest_floats(target->fields, input, FLOATS_EXACT);
}

double field_real(const Field *field, const void *value) {
    if (field_is_single(field))
        return (Bits){*(const uint32_t *)value}.real;
    double real;
    memcpy(&real, value, sizeof real);
    return real;
}

void field_set_real(const Field *field, void *value, double real) {
    if (field_is_single(field))
        *(uint32_t *)value = float_bits((float)real);
    else
        memcpy(value, &real, sizeof real);
}

void text_set(AnyText *text, const char *value) {
    text->length = strlen(value);
    memcpy(text->bytes, value, text->length);
    memset(text->bytes + text->length, 0, 4 - text->length % 4);
}
