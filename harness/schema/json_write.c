#include "harness/schema/json.h"

#include "harness/schema/packed.h"

#include <math.h>

static json_t *from_float(uint32_t bits) {
    float real;
    memcpy(&real, &bits, sizeof real);
    if (isnan(real))
        return json_sprintf("nan:0x%08x", bits);
    return isinf(real) ? json_string(real < 0 ? "-inf" : "inf") : json_real(real);
}

// A number always stands for a float, so any other double is written in hexadecimal.
static json_t *from_double(const uint32_t *words) {
    double real;
    memcpy(&real, words, sizeof real);
    if (isfinite(real) && (double)(float)real == real)
        return json_real(real);
    return json_sprintf("%a", real);
}

// Numbers are written with nine digits, so one that needs more is a string.
static json_t *from_float64(Wide value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(value.real))
        return json_sprintf("nan:0x%016" G_GINT64_MODIFIER "x", value.bits);
    g_ascii_formatd(text, sizeof text, "%.9g", value.real);
    if (isfinite(value.real) && g_ascii_strtod(text, NULL) == value.real)
        return json_real(value.real);
    return json_string(g_ascii_dtostr(text, sizeof text, value.real));
}

// Many readers of JSON keep only 53 bits of a number.
static json_t *from_wide(const Field *field, const uint32_t *words) {
    const int64_t limit = INT64_C(1) << 53;
    Wide value;
    memcpy(&value, words, sizeof value);
    if (field->type == FIELD_FLOAT64)
        return from_float64(value);
    int64_t integer = (int64_t)value.bits;
    if (integer < limit && integer > (field->is_unsigned ? -1 : -limit))
        return json_integer(integer);
    return field->is_unsigned ? json_sprintf("0x%" G_GINT64_MODIFIER "x", value.bits)
                              : json_sprintf("%" G_GINT64_FORMAT, integer);
}

// Each byte is the character with its number, so that any bytes make a valid string.
static json_t *from_bytes(const uint8_t *bytes, size_t size) {
    g_autoptr(GString) text = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++)
        g_string_append_unichar(text, bytes[i]);
    return json_stringn(text->str, text->len);
}

// As [start, last byte]: that byte fills the rest of the buffer.
static json_t *from_buffer(const uint8_t *bytes, size_t size) {
    uint8_t fill = bytes[size - 1];
    while (size && bytes[size - 1] == fill)
        size--;
    return json_pack("[oi]", from_bytes(bytes, size), fill);
}

json_t *json_from_value(const Field *field, const uint32_t **at, bool terse) {
    if (field->type == FIELD_RECORD)
        return json_from_record(field->members, at, terse);
    const uint32_t *words = (*at)++;
    switch (field->type) {
    case FIELD_TEXT:
        *at += text_words(*words);
        return from_bytes((const uint8_t *)(words + 1), *words);
    case FIELD_BYTES:
        *at = words + field->size / 4;
        return from_buffer((const uint8_t *)words, field->size);
    case FIELD_DOUBLE:
        ++*at;
        return from_double(words);
    case FIELD_INT64:
    case FIELD_FLOAT64:
        ++*at;
        return from_wide(field, words);
    case FIELD_FLOAT:
    case FIELD_RESULT:
        return from_float(*words);
    case FIELD_WORD:
        return *words < 10 ? json_integer(*words) : json_sprintf("0x%x", *words);
    default:
        if (*words == PATTERN_WORD)
            return json_string("unwritten");
        if (field->names && *words <= (uint32_t)field->max)
            return json_string(field->names[*words]);
        return json_integer((int32_t)*words);
    }
}

static bool is_default(const Field *field, const uint32_t *at, const uint32_t *end) {
    if (field->names || field->least || field->length_of || field_default(field))
        return false;
    while (at < end && !*at)
        at++;
    return at == end;
}

static json_t *from_field(const Field *field, const uint32_t **at, bool terse) {
    if (!field->capacity && !field->repeat)
        return json_from_value(field, at, terse);
    json_t *array = json_array();
    for (uint32_t count = packed_count(field, at); count; count--)
        json_array_append_new(array, json_from_value(field, at, terse));
    return array;
}

json_t *json_from_record(const Field *fields, const uint32_t **at, bool terse) {
    json_t *object = json_object();
    const uint32_t *record = *at;
    for (const Field *field = fields; field->name; field++) {
        const uint32_t *start = *at;
        json_t *value = from_field(field, at, terse);
        bool is_empty = field->type == FIELD_RECORD && json_is_object(value)
                            ? json_object_size(value) == 0
                            : is_default(field, start, *at);
        if ((terse && is_empty) || !field_counts_in(field, record))
            json_decref(value);
        else
            json_object_set_new_nocheck(object, field->name, value);
    }
    return object;
}
