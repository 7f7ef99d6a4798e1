// The values of a domain's terms.
#include "harness/evidence/domain.h"
#include "harness/schema/codec.h"

enum { MAX_VALUES = 1 << 20 };

static bool parse_integer(const char *text, int64_t *value) {
    bool is_hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_signed(is_hexadecimal ? text + 2 : text, is_hexadecimal ? 16 : 10,
                                    INT32_MIN, UINT32_MAX, value, NULL);
}

// "7", "0x100" or "-1..3".
static bool parse_range(GArray *words, const char *text, GError **error) {
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    int64_t first, last;
    if (!ends[0] || !parse_integer(ends[0], &first) ||
        !parse_integer(ends[1] ? ends[1] : ends[0], &last) || last < first)
        return sf_error_set(error, "\"%s\" is neither a 32-bit integer nor a range like 0..9",
                            text);
    if (words->len + (last - first) >= MAX_VALUES)
        return sf_error_set(error, "a field takes at most %d values", MAX_VALUES);
    for (; first <= last; first++)
        g_array_append_vals(words, &(uint32_t){first}, 1);
    return true;
}

static bool parse_number(const Field *field, GArray *words, const char *text, GError **error) {
    for (uint32_t i = 0; field->names && field->names[i]; i++)
        if (g_ascii_strcasecmp(field->names[i], text) == 0)
            return g_array_append_val(words, i) != NULL;
    if (field->type != FIELD_FLOAT)
        return parse_range(words, text, error);
    char *end;
    float real = (float)g_ascii_strtod(text, &end);
    g_array_append_vals(words, &real, 1);
    return (*text && !*end) || sf_error_set(error, "\"%s\" is not a float", text);
}

// "abc", or "a*255" for a repeat.
static bool parse_text(Axis *axis, const char *text, GError **error) {
    const char *star = strrchr(text, '*');
    guint64 times = 1;
    bool repeats = star && g_ascii_string_to_unsigned(star + 1, 10, 0, UINT32_MAX, &times, NULL);
    size_t length = repeats ? (size_t)(star - text) : strlen(text);
    if (length * times > axis->field->longest)
        return sf_error_set(error, "it holds at most %u characters", axis->field->longest);
    char *whole = g_malloc0(length * times + 1);
    for (size_t i = 0; i < length * times; i++)
        whole[i] = text[i % length];
    g_ptr_array_add(axis->texts, whole);
    return true;
}

bool domain_parse_values(Axis *axis, FloatMode floats, const char *text, GError **error) {
    const Field *field = axis->field;
    if (field->type == FIELD_TEXT)
        return parse_text(axis, text, error);
    unsigned first = axis->words->len;
    if (!parse_number(field, axis->words, text, error))
        return false;
    for (unsigned i = first; i < axis->words->len; i++) {
        uint32_t word = g_array_index(axis->words, uint32_t, i);
        if (sf_field_fit(field, floats, word) != word)
            return field->type == FIELD_FLOAT
                       ? sf_error_set(error, "--floats leaves out %s", text)
                       : sf_error_set(error, "it takes %d to %d", field->min, field->max);
    }
    return true;
}

bool domain_parse_lengths(Axis *axis, const char *text, GError **error) {
    const Field *field = axis->field;
    unsigned first = axis->lengths->len;
    if (!parse_range(axis->lengths, text, error))
        return false;
    for (unsigned i = first; i < axis->lengths->len; i++)
        if (g_array_index(axis->lengths, uint32_t, i) - field->least >
            field->capacity - field->least)
            return sf_error_set(error, "it has %u to %u items", field->least, field->capacity);
    return true;
}
