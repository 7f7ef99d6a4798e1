#include "harness/pack/shape_notes.h"

#include "harness/pack/keep.h"
#include "harness/pack/limits.h"

#include <math.h>

bool note_integer(const json_t *value, __int128 *integer) {
    const json_t *large = json_object_get(value, "unsigned");
    *integer = large ? (__int128)(uint64_t)json_integer_value(large) : json_integer_value(value);
    return large || json_is_integer(value);
}

char *note_text(const json_t *value) {
    return json_is_string(value) ? keep(g_convert(json_string_value(value), -1, "ISO-8859-1",
                                                  "UTF-8", NULL, NULL, NULL))
                                 : NULL;
}

static Shape *innermost(Shape *shape) {
    return shape->item ? innermost(shape->item) : shape;
}

// The pointer or array that holds the innermost values, or NULL.
static Shape *innermost_holder(Shape *shape) {
    return !shape->item ? NULL : shape->item->item ? innermost_holder(shape->item) : shape;
}

static bool apply_float_range(Shape *shape, const json_t *values, GError **error) {
    Wide *ends[] = {&shape->low, &shape->high};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        const json_t *value = json_array_get(values, i);
        ends[i]->real = shape->size == sizeof(float) ? (float)json_number_value(value)
                                                     : json_number_value(value);
        if (!json_is_number(value) || !isfinite(ends[i]->real))
            return shape_refuse(shape, error, "SF_RANGE takes two numbers that its type can hold");
    }
    return shape->low.real <= shape->high.real ||
           shape_refuse(shape, error, "its SF_RANGE ends before it starts");
}

static bool apply_range(Shape *declared, const json_t *values, GError **error) {
    Shape *shape = innermost(declared);
    bool is_bool = shape->has_range && g_str_equal(shape->type, "bool");
    shape->has_range = true;
    if (shape->kind == SHAPE_FLOAT)
        return apply_float_range(shape, values, error);
    if (shape->kind != SHAPE_INTEGER)
        return shape_refuse(shape, error, "SF_RANGE is for numbers, and arrays of them");
    __int128 low, high;
    if (!note_integer(json_array_get(values, 0), &low) ||
        !note_integer(json_array_get(values, 1), &high))
        return shape_refuse(shape, error, "the SF_RANGE of an integer takes integers");
    unsigned bits = is_bool ? 1 : declared->bits ? declared->bits : 8 * shape->size;
    __int128 above = (__int128)1 << (bits - shape->is_signed);
    if (low > high)
        return shape_refuse(shape, error, "its SF_RANGE ends before it starts");
    if (low < (shape->is_signed ? -above : 0) || high >= above)
        return shape_refuse(shape, error, "its SF_RANGE does not fit %s integer of %u bits",
                            shape->is_signed ? "a signed" : "an unsigned", bits);
    shape->low.bits = low;
    shape->high.bits = high;
    return true;
}

static bool apply_hints(Shape *declared, const json_t *values, GError **error) {
    size_t count = json_array_size(values);
    bool are_texts = json_is_string(json_array_get(values, 0));
    Shape *holder = innermost_holder(declared), *shape = are_texts ? holder : innermost(declared);
    const char **samples = KEEP_NEW(const char *, count);
    int32_t *hints = KEEP_NEW(int32_t, count);
    bool fits = count && shape &&
                (are_texts ? shape_has_bytes(shape)
                           : shape->kind == SHAPE_INTEGER || shape->kind == SHAPE_FLOAT);
    for (size_t i = 0; fits && i < count; i++) {
        __int128 integer = 0;
        fits = are_texts ? (samples[i] = note_text(json_array_get(values, i))) != NULL
                         : note_integer(json_array_get(values, i), &integer) &&
                               integer >= INT32_MIN && integer <= UINT32_MAX;
        hints[i] = (int32_t)integer;
    }
    if (!fits)
        return shape_refuse(
            declared, error,
            "SF_HINTS takes 32-bit integers for a number, or strings for a text or bytes");
    shape->samples = are_texts ? samples : NULL;
    shape->hints = hints;
    shape->hint_count = are_texts ? 0 : count;
    return true;
}

static bool read_length(const Shape *shape, const json_t *values, const char *macro,
                        uint32_t *length, GError **error) {
    __int128 integer;
    if (!note_integer(json_array_get(values, 0), &integer) || integer < 0 ||
        integer > PACK_MAX_OBJECT_BYTES)
        return shape_refuse(shape, error, "%s takes a length from 0 to %d", macro,
                            PACK_MAX_OBJECT_BYTES);
    *length = integer;
    return true;
}

static bool apply_count(Shape *shape, const json_t *values, GError **error) {
    if (shape->kind != SHAPE_POINTER)
        return shape_refuse(shape, error, "SF_COUNT is for pointers%s",
                            shape->kind == SHAPE_ARRAY ? "; an array is set and compared whole"
                                                       : "");
    if (shape->item->kind == SHAPE_VOID)
        *shape->item = (Shape){SHAPE_INTEGER,
                               shape->name,
                               shape->place,
                               "void",
                               .size = 1,
                               .alignment = 1,
                               .is_const = shape->item->is_const};
    shape->is_plain = false;
    shape->length = 0;
    shape->count = json_string_value(json_array_get(values, 0));
    return shape->count ||
           (read_length(shape, values, "SF_COUNT", &shape->length, error) &&
            (shape->length ||
             shape_refuse(shape, error, "an SF_COUNT of 0 leaves nothing to point at")));
}

static bool make_text(Shape *declared, uint32_t longest, GError **error) {
    Shape *shape = innermost_holder(declared);
    if (!shape || shape->item->kind != SHAPE_INTEGER || shape->item->size != 1)
        return shape_refuse(declared, error, "a text is a pointer to char, or an array of it");
    if (shape->is_text)
        return shape_refuse(declared, error, "give it either SF_TEXT or SF_ONE_OF");
    shape->longest = longest;
    // A text that is written to gets all the room that it may need.
    if (shape->is_plain || !(shape->length || shape->count))
        shape->length = shape->item->is_const ? 0 : shape->longest + 1;
    shape->is_text = true;
    shape->is_plain = false;
    return !shape->length || shape->longest < shape->length ||
           shape_refuse(declared, error,
                        "a text of %u characters and its NUL do not fit in %u bytes",
                        shape->longest, shape->length);
}

static bool apply_text(Shape *declared, const json_t *values, GError **error) {
    uint32_t longest = 0;
    return read_length(declared, values, "SF_TEXT", &longest, error) &&
           make_text(declared, longest, error);
}

static bool apply_one_of(Shape *declared, const json_t *values, GError **error) {
    size_t count = json_array_size(values), longest = 0;
    const char **samples = KEEP_NEW(const char *, count);
    const AnyText **choices = KEEP_NEW(const AnyText *, count);
    for (size_t i = 0; i < MAX(count, 1); i++) {
        if (!(samples[i] = note_text(json_array_get(values, i))))
            return shape_refuse(declared, error, "SF_ONE_OF takes strings");
        uint32_t length = strlen(samples[i]), *words = KEEP_NEW(uint32_t, 1 + text_words(length));
        *words = length;
        memcpy(words + 1, samples[i], length);
        choices[i] = (const AnyText *)words;
        samples[i] = json_string_value(json_array_get(values, i)); // as a case file spells it
        longest = MAX(longest, length);
    }
    if (!make_text(declared, longest, error))
        return false;
    innermost_holder(declared)->samples = samples;
    innermost_holder(declared)->choices = choices;
    return true;
}

static Shape *outermost_pointer(Shape *shape) {
    return shape->kind == SHAPE_ARRAY     ? outermost_pointer(shape->item)
           : shape->kind == SHAPE_POINTER ? shape
                                          : NULL;
}

static bool apply_to_pointer(Shape *declared, const json_t *notes, GError **error) {
    const json_t *into = json_object_get(notes, "into"), *same = json_object_get(notes, "or_same");
    bool is_optional = json_object_get(notes, "optional"), is_null = json_object_get(notes, "null");
    Shape *shape = outermost_pointer(declared);
    if (!into && !same && !is_optional && !is_null)
        return true;
    if (!shape)
        return shape_refuse(declared, error,
                            "SF_INTO, SF_OR_SAME, SF_OPTIONAL and SF_NULL are for pointers");
    if (same && (into || is_optional || is_null))
        return shape_refuse(declared, error,
                            "SF_OR_SAME does not go with SF_INTO, SF_OPTIONAL or SF_NULL");
    shape->same = json_string_value(json_array_get(same, 0));
    shape->is_optional |= is_optional || same;
    shape->is_null |= is_null;
    shape->into = into ? json_string_value(json_array_get(into, 0)) : shape->into;
    return true;
}

static bool apply_location(Shape *shape, const json_t *notes, GError **error) {
    const json_t *held = json_object_get(notes, "held_in"),
                 *values = held ? held : json_object_get(notes, "in");
    const char *text = json_string_value(json_array_get(values, 0));
    if (values && !(text && location_parse(text, &shape->location)))
        return shape_refuse(shape, error, "\"%s\" is no place such as eax, xmm1, st0 or rsp+0x38",
                            text ? text : "");
    shape->is_held = held;
    return !held ||
           (shape->kind == SHAPE_POINTER && shape->length && !shape->is_optional &&
            shape->item->kind > SHAPE_OPAQUE) ||
           shape_refuse(shape, error, "SF_HELD_IN is for a pointer to a value of fixed size");
}

bool shape_apply_notes(Shape *shape, const json_t *notes, GError **error) {
    static const struct {
        const char *name;
        bool (*apply)(Shape *shape, const json_t *values, GError **error);
    } rules[] = {{"count", apply_count},
                 {"text", apply_text},
                 {"range", apply_range},
                 {"hints", apply_hints},
                 {"one_of", apply_one_of}};
    shape->is_ignored = json_object_get(notes, "ignored");
    shape->is_out = json_object_get(notes, "out");
    for (size_t i = 0; i < G_N_ELEMENTS(rules) && !shape->is_ignored; i++) {
        const json_t *values = json_object_get(notes, rules[i].name);
        if (values && !rules[i].apply(shape, values, error))
            return false;
    }
    if (json_object_get(notes, "text") && json_object_get(notes, "range"))
        return shape_refuse(shape, error, "a text takes no SF_RANGE");
    if (shape->is_out && (shape->kind == SHAPE_POINTER ? shape->item : shape)->is_const)
        return shape_refuse(shape, error, "what is const cannot be SF_OUT");
    return apply_to_pointer(shape, notes, error) && apply_location(shape, notes, error);
}
