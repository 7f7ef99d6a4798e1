#include "harness/schema/codec.h"
#include "harness/schema/json.h"

#include "slicefuzz/observation.h"

#include <math.h>

bool json_reader_fail(JsonReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    reader->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

void json_reader_blame(JsonReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_insert(reader->path, 0, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static bool put_word(JsonReader *reader, uint32_t word) {
    g_array_append_val(reader->words, word);
    return true;
}

static bool parse_integer(const Field *field, json_t *value, gint64 *integer) {
    const char *text = json_string_value(value);
    if (!text) {
        double real = json_number_value(value);
        *integer = fabs(real) < 1e18 ? (gint64)real : G_MAXINT64;
        return json_is_number(value) && real == floor(real);
    }
    bool is_exact = field->names && g_strv_contains(field->names, text);
    for (*integer = 0; field->names && field->names[*integer]; ++*integer)
        if ((is_exact ? strcmp : g_ascii_strcasecmp)(text, field->names[*integer]) == 0)
            return true;
    *integer = PATTERN_WORD;
    if (g_ascii_strcasecmp(text, "unwritten") == 0)
        return true;
    bool is_hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_signed(is_hexadecimal ? text + 2 : text, is_hexadecimal ? 16 : 10,
                                    is_hexadecimal ? 0 : G_MININT64, G_MAXINT64, integer, NULL);
}

static bool read_integer(JsonReader *reader, const Field *field, json_t *value) {
    gint64 integer = field_default(field);
    bool parsed = !value || parse_integer(field, value, &integer);
    if (field->names && (!parsed || integer < 0 || integer > field->max)) {
        g_autofree char *names = g_strjoinv(", ", (char **)field->names);
        return json_reader_fail(reader, "expected one of %s", names);
    }
    if (!parsed)
        return json_reader_fail(reader, "expected a whole number, or a string such as \"0x1f\"");
    // A word, or hexadecimal, may give the same 32 bits as an unsigned number.
    if ((field->type == FIELD_WORD || json_is_string(value)) && integer == (uint32_t)integer)
        integer = (int32_t)integer;
    int32_t min = field_has_range(field) ? field->min : INT32_MIN;
    int32_t max = field_has_range(field) ? field->max : INT32_MAX;
    if (integer < min || integer > max)
        return json_reader_fail(reader, "out of range: expected %d to %d", min, max);
    return put_word(reader, (uint32_t)integer);
}

static bool parse_wide_integer(const Field *field, json_t *value, Wide *integer) {
    const char *text = json_string_value(value);
    if (text && g_ascii_strncasecmp(text, "0x", 2) == 0)
        return g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX, &integer->bits, NULL);
    if (text && field->is_unsigned)
        return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &integer->bits, NULL);
    if (text)
        return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, (gint64 *)&integer->bits,
                                        NULL);
    integer->bits = json_integer_value(value);
    return json_is_integer(value) && !(field->is_unsigned && json_integer_value(value) < 0);
}

static bool parse_float64(json_t *value, Wide *real) {
    const char *text = json_string_value(value);
    if (text && g_ascii_strncasecmp(text, "nan:0x", 6) == 0)
        return g_ascii_string_to_unsigned(text + 6, 16, 0, UINT64_MAX, &real->bits, NULL) &&
               isnan(real->real);
    char *end = NULL;
    real->real = text ? g_ascii_strtod(text, &end) : json_number_value(value);
    return text ? end != text && !*end : json_is_number(value);
}

static bool refuse_range(JsonReader *reader, const Field *field) {
    if (field->type != FIELD_INT64)
        return json_reader_fail(reader, "out of range: expected %g to %g", field->low.real,
                                field->high.real);
    return field->is_unsigned ? json_reader_fail(reader, "out of range: expected %lu to %lu",
                                                 field->low.bits, field->high.bits)
                              : json_reader_fail(reader, "out of range: expected %ld to %ld",
                                                 field->low.bits, field->high.bits);
}

static bool read_wide(JsonReader *reader, const Field *field, json_t *value) {
    Wide wide = field_wide_default(field);
    if (value && field->type == FIELD_FLOAT64 && !parse_float64(value, &wide))
        return json_reader_fail(reader, "expected a number, \"inf\" or \"nan\"");
    if (value && field->type == FIELD_INT64 && !parse_wide_integer(field, value, &wide))
        return json_reader_fail(reader, "expected a%s 64-bit integer, or a string such as \"0x1f\"",
                                field->is_unsigned ? "n unsigned" : "");
    g_array_append_vals(reader->words, &wide, 2);
    return field_fit_wide(field, FLOATS_ALL, wide).bits == wide.bits || refuse_range(reader, field);
}

static bool read_real(JsonReader *reader, const Field *field, json_t *value) {
    const char *text = json_string_value(value);
    char *end = NULL;
    guint64 bits;
    if (text && field->type != FIELD_DOUBLE && !field->is_bounded &&
        g_ascii_strncasecmp(text, "nan:0x", 6) == 0 &&
        g_ascii_string_to_unsigned(text + 6, 16, 0, UINT32_MAX, &bits, NULL) &&
        (bits & 0x7fffffff) > 0x7f800000)
        return put_word(reader, bits);
    double real = text ? g_ascii_strtod(text, &end) : json_number_value(value);
    if (text ? end == text || *end : value && !json_is_number(value))
        return json_reader_fail(reader,
                                "expected a number, \"inf\", \"nan\" or \"nan:0x7fc00001\"");
    float narrow = (float)(value ? real : field_wide_default(field).real);
    if (field->is_bounded && !(field->low.real <= narrow && narrow <= field->high.real))
        return refuse_range(reader, field);
    if (field->type == FIELD_DOUBLE) {
        real = text ? real : narrow;
        g_array_append_vals(reader->words, &real, 2);
        return true;
    }
    if (isfinite(real) && !isfinite(narrow))
        return json_reader_fail(reader, "out of range for a 32-bit float");
    g_array_append_vals(reader->words, &narrow, 1);
    return true;
}

static GByteArray *parse_byte_numbers(JsonReader *reader, json_t *array) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    size_t index;
    json_t *value;
    json_array_foreach (array, index, value) {
        json_int_t byte = json_integer_value(value);
        if (!json_is_integer(value) || byte < INT8_MIN || byte > UINT8_MAX) {
            json_reader_fail(reader, "expected a byte");
            json_reader_blame(reader, "[%zu]", index);
            return NULL;
        }
        g_byte_array_append(bytes, &(uint8_t){byte}, 1);
    }
    return g_steal_pointer(&bytes);
}

static GByteArray *parse_bytes(JsonReader *reader, json_t *value) {
    if (value && !json_is_string(value)) {
        json_reader_fail(reader, "expected a string");
        return NULL;
    }
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    const char *start = value ? json_string_value(value) : "";
    for (const char *at = start; at < start + json_string_length(value);
         at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character > UINT8_MAX) {
            json_reader_fail(reader, "each character is one byte, so none can be above \\u00ff");
            return NULL;
        }
        g_byte_array_append(bytes, &(uint8_t){character}, 1);
    }
    return g_steal_pointer(&bytes);
}

static bool put_bytes(JsonReader *reader, GByteArray *bytes, uint8_t fill, size_t size) {
    while (bytes->len < size)
        g_byte_array_append(bytes, &fill, 1);
    g_array_append_vals(reader->words, bytes->data, size / 4);
    return true;
}

static bool read_text(JsonReader *reader, const Field *field, json_t *value) {
    // As an output is shown, so that one can be pasted into a case.
    bool is_buffer =
        field->has_nuls && json_array_size(value) == 2 && json_is_string(json_array_get(value, 0));
    g_autoptr(GByteArray) bytes = is_buffer ? parse_bytes(reader, json_array_get(value, 0))
                                  : field->has_nuls && json_is_array(value)
                                      ? parse_byte_numbers(reader, value)
                                      : parse_bytes(reader, value);
    if (!bytes)
        return false;
    while (is_buffer && bytes->len < field->longest)
        g_byte_array_append(bytes, &(uint8_t){json_integer_value(json_array_get(value, 1))}, 1);
    if ((field->longest || field->is_bounded) && bytes->len > field->longest)
        return json_reader_fail(reader, "longer than %u characters", field->longest);
    if (bytes->len && !field->has_nuls && memchr(bytes->data, 0, bytes->len))
        return json_reader_fail(reader, "a text cannot hold \\u0000");
    return put_word(reader, bytes->len) &&
           put_bytes(reader, bytes, 0, 4UL * text_words(bytes->len));
}

static bool read_buffer(JsonReader *reader, const Field *field, json_t *value) {
    g_autoptr(GByteArray) bytes = parse_bytes(reader, json_array_get(value, 0));
    if (!bytes)
        return false;
    if ((value && json_array_size(value) != 2) || bytes->len > field->size)
        return json_reader_fail(reader, "expected [up to %u characters, fill byte]", field->size);
    return put_bytes(reader, bytes, json_integer_value(json_array_get(value, 1)), field->size);
}

static bool read_value(JsonReader *reader, const Field *field, json_t *value) {
    switch (field->type) {
    case FIELD_RECORD:
        return json_read_record(reader, field->members, value);
    case FIELD_TEXT:
        return read_text(reader, field, value);
    case FIELD_BYTES:
        return read_buffer(reader, field, value);
    case FIELD_INTEGER:
    case FIELD_WORD:
        return read_integer(reader, field, value);
    case FIELD_INT64:
    case FIELD_FLOAT64:
        return read_wide(reader, field, value);
    default:
        return read_real(reader, field, value);
    }
}

static bool read_field(JsonReader *reader, const Field *field, json_t *value) {
    if (!field->capacity && !field->repeat)
        return read_value(reader, field, value);
    size_t least = field->capacity ? field->least : field->repeat;
    size_t most = field->capacity ? field->capacity : field->repeat;
    size_t count = value ? json_array_size(value) : least;
    if ((value && !json_is_array(value)) || count < least || count > most)
        return least == most ? json_reader_fail(reader, "expected an array of %zu values", most)
                             : json_reader_fail(reader, "expected an array of %zu to %zu values",
                                                least, most);
    if (field->capacity)
        put_word(reader, count);
    for (size_t i = 0; i < count; i++)
        if (!read_value(reader, field, json_array_get(value, i))) {
            json_reader_blame(reader, "[%zu]", i);
            return false;
        }
    return true;
}

json_t *json_member(json_t *object, const char *name) {
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (g_ascii_strcasecmp(key, name) == 0)
            return value;
    return NULL;
}

static bool refuse_member(JsonReader *reader, const Field *fields, const char *key, bool twice) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Field *field = fields; field->name; field++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", field->name);
    json_reader_blame(reader, ".%s", key);
    return twice ? json_reader_fail(reader, "given twice")
                 : json_reader_fail(reader, "no such field; there are %s", names->str);
}

// Letter case is ignored, unless it tells two fields apart.
static const Field *field_named(const Field *fields, const char *key) {
    const Field *found = NULL;
    for (const Field *field = fields; field->name; field++)
        if (found ? g_str_equal(key, field->name) : g_ascii_strcasecmp(key, field->name) == 0)
            found = field;
    return found;
}

// `values` gets the member for each field.
static bool sort_members(JsonReader *reader, const Field *fields, json_t *object, json_t **values) {
    if (object && !json_is_object(object))
        return json_reader_fail(reader, "expected an object");
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        const Field *field = field_named(fields, key);
        if (!field || values[field - fields])
            return refuse_member(reader, fields, key, field != NULL);
        values[field - fields] = value;
    }
    return true;
}

static json_t **room_for_members(const Field *fields) {
    size_t count = 0;
    while (fields[count].name)
        count++;
    return g_new0(json_t *, count + 1);
}

bool json_check_members(JsonReader *reader, const Field *fields, json_t *object) {
    g_autofree json_t **values = room_for_members(fields);
    return sort_members(reader, fields, object, values);
}

static json_t *length_as_json(json_t *value) {
    size_t length = json_array_size(value);
    for (size_t i = 0; i < json_string_length(value); i++)
        length += (json_string_value(value)[i] & 0xc0) != 0x80;
    return value ? json_integer((json_int_t)length) : NULL;
}

// What a member that is left out follows from: the length of its list, or the variant that is
// there.
static json_t *implied_value(const Field *fields, const Field *field, json_t **values) {
    if (field->length_of)
        return length_as_json(values[field_named(fields, field->length_of) - fields]);
    for (const Field *other = fields; field == fields && other->name; other++)
        if (other->variant && values[other - fields])
            return json_integer(other->variant - 1);
    return NULL;
}

bool json_read_record(JsonReader *reader, const Field *fields, json_t *object) {
    g_autofree json_t **values = room_for_members(fields);
    if (!sort_members(reader, fields, object, values))
        return false;
    unsigned start = reader->words->len;
    for (const Field *field = fields; field->name; field++) {
        json_t *value = values[field - fields];
        g_autoptr(json_t) implied = value ? NULL : implied_value(fields, field, values);
        bool is_read =
            value && field->variant &&
                    !field_counts_in(field, &g_array_index(reader->words, uint32_t, start))
                ? json_reader_fail(reader, "it does not go with this \"%s\"", fields->name)
                : read_field(reader, field, value ? value : implied);
        if (!is_read) {
            json_reader_blame(reader, ".%s", field->name);
            return false;
        }
    }
    return true;
}
