#include "harness/schema/limit.h"

#include <math.h>

typedef struct {
    const Term *term;
    FloatMode floats;
    bool enforces;
} Limiting;

static uint64_t span_of(const Term *term, const ValueRange *range) {
    return (range->last.bits - range->first.bits) & term_mask(term);
}

static bool is_in(const Term *term, const ValueRange *range, Wide value) {
    if (range->is_mask)
        return !(value.bits & ~range->last.bits);
    if (!term_is_of_floats(term))
        return ((value.bits - range->first.bits) & term_mask(term)) <= span_of(term, range);
    return isnan(range->first.real)
               ? isnan(value.real)
               : range->first.real <= value.real && value.real <= range->last.real;
}

static bool has_number(const Term *term, Wide value) {
    for (unsigned i = 0; i < term->ranges->len; i++)
        if (is_in(term, &g_array_index(term->ranges, ValueRange, i), value))
            return true;
    return false;
}

// Any will do, but the same value must always lead to the same one.
static unsigned choose(uint64_t bits, unsigned count) {
    g_assert(count); // a term has a value
    return (bits * 0x9e3779b97f4a7c15 >> 32) % count;
}

static Wide allowed_number(const Limiting *limiting, Wide value) {
    const Term *term = limiting->term;
    const ValueRange *range =
        &g_array_index(term->ranges, ValueRange, choose(value.bits, term->ranges->len));
    if (range->is_mask)
        return (Wide){value.bits & range->last.bits};
    if (!term_is_of_floats(term))
        return (Wide){range->first.bits + value.bits % (span_of(term, range) + 1)};
    const Field bounded = {.type = FIELD_FLOAT64, .is_bounded = true, range->first, range->last};
    return range->first.real < range->last.real ? field_fit_wide(&bounded, limiting->floats, value)
                                                : range->first;
}

static bool limit_number(const Limiting *limiting, void *at, uint32_t place) {
    const Term *term = limiting->term;
    const Field *field = term_field(term);
    Wide value = {0};
    if (field_is_real(field))
        value.real = field_real(field, at);
    else
        memcpy(&value, at, field->size);
    if (term->is_index ? value.bits == sf_field_fit(field, FLOATS_ALL, place)
                       : has_number(term, value))
        return false;
    if (!limiting->enforces)
        return true;
    value = term->is_index ? (Wide){sf_field_fit(field, FLOATS_ALL, place)}
                           : allowed_number(limiting, value);
    if (field_is_real(field))
        field_set_real(field, at, value.real);
    else
        memcpy(at, &value, field->size);
    return true;
}

static bool is_of_class(const TextClass *class, const AnyText *text) {
    if (text->length < class->shortest || text->length > class->longest)
        return false;
    for (uint32_t i = 0; i < text->length; i++)
        if (!class->has[(uint8_t)text->bytes[i]])
            return false;
    return true;
}

static void fit_to_class(const TextClass *class, AnyText *text) {
    uint32_t length = CLAMP(text->length, class->shortest, class->longest);
    for (uint32_t i = 0; i < length; i++) {
        uint8_t byte = i < text->length ? text->bytes[i] : 'a';
        while (!class->has[byte])
            byte = byte * 5 + 1; // this goes through all 256
        text->bytes[i] = (char)byte;
    }
    text->length = length;
    memset(text->bytes + length, 0, 4 - length % 4);
}

static bool limit_text(const Limiting *limiting, AnyText *text) {
    const GPtrArray *texts = limiting->term->texts;
    const GArray *classes = limiting->term->classes;
    for (unsigned i = 0; i < classes->len; i++)
        if (is_of_class(&g_array_index(classes, TextClass, i), text))
            return false;
    for (unsigned i = 0; i < texts->len; i++)
        if (strlen(texts->pdata[i]) == text->length && g_str_equal(texts->pdata[i], text->bytes))
            return false;
    if (!limiting->enforces)
        return true;
    unsigned chosen = choose(g_str_hash(text->bytes), texts->len + classes->len);
    if (chosen < texts->len)
        text_set(text, texts->pdata[chosen]);
    else
        fit_to_class(&g_array_index(classes, TextClass, chosen - texts->len), text);
    return true;
}

static bool limit_length(const Limiting *limiting, const Field *field, AnyList *list) {
    if (has_number(limiting->term, (Wide){list->count}))
        return false;
    if (!limiting->enforces)
        return true;
    uint32_t count = allowed_number(limiting, (Wide){list->count}).bits;
    Field item[2] = {*field};
    item->offset = item->capacity = 0;
    for (uint32_t i = list->count; i < count; i++) // each new one gets its defaults
        case_decode(&(Target){.fields = item}, limiting->floats, NULL, 0,
                    (uint8_t *)list + sizeof list->count + (size_t)i * field->size);
    list->count = count;
    return true;
}

// Returns whether anything is outside the limit. `place` is that of the innermost list's item.
static bool limit_field(const Limiting *limiting, unsigned depth, void *record, uint32_t place) {
    const Term *term = limiting->term;
    const Field *field = term->path->pdata[depth];
    bool is_last = depth + 1 == term->path->len, is_outside = false;
    if (!field_counts_in(field, record))
        return false;
    if (is_last && term->is_of_lengths)
        return limit_length(limiting, field, (AnyList *)((uint8_t *)record + field->offset));
    uint32_t count;
    uint8_t *value = field_values(field, record, &count);
    for (uint32_t i = 0; i < count; i++, value += field->size) {
        uint32_t index = field->capacity ? i : place;
        is_outside |= !is_last                    ? limit_field(limiting, depth + 1, value, index)
                      : field->type == FIELD_TEXT ? limit_text(limiting, (AnyText *)value)
                                                  : limit_number(limiting, value, index);
    }
    return is_outside;
}

bool limit_allows(const Term *limit, const void *input) {
    return !limit_field(&(Limiting){limit}, 0, (void *)input, 0);
}

bool limit_enforce(const Term *limit, FloatMode floats, void *input) {
    return limit_field(&(Limiting){limit, floats, true}, 0, input, 0);
}
