// The values of a domain's terms.
#include "harness/evidence/domain.h"
#include "harness/schema/codec.h"

enum { MAX_VALUES = 1 << 20 };

// It may be signed or unsigned.
static bool parse_integer(const char *text, unsigned bits, __int128 *value) {
    bool is_hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    gint64 negative = 0;
    guint64 positive = 0;
    bool is_parsed =
        *text == '-' || *text == '+'
            ? g_ascii_string_to_signed(text, 10, INT64_MIN >> (64 - bits), INT64_MAX >> (64 - bits),
                                       &negative, NULL)
            : g_ascii_string_to_unsigned(is_hexadecimal ? text + 2 : text, is_hexadecimal ? 16 : 10,
                                         0, UINT64_MAX >> (64 - bits), &positive, NULL);
    *value = (__int128)positive + negative;
    return is_parsed;
}

// "7", "0x100" or "-1..3".
static bool parse_range(GArray *words, unsigned bits, const char *text, GError **error) {
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    __int128 first, last;
    if (!ends[0] || !parse_integer(ends[0], bits, &first) ||
        !parse_integer(ends[1] ? ends[1] : ends[0], bits, &last) || last < first)
        return sf_error_set(error, "\"%s\" is neither a %u-bit integer nor a range like 0..9", text,
                            bits);
    if (words->len + (last - first) >= MAX_VALUES)
        return sf_error_set(error, "a field takes at most %d values", MAX_VALUES);
    for (; first <= last; first++)
        g_array_append_vals(words, &(uint64_t){first & UINT64_MAX >> (64 - bits)}, 1);
    return true;
}

static bool parse_number(const Field *field, GArray *words, const char *text, GError **error) {
    bool is_exact = field->names && g_strv_contains(field->names, text);
    for (uint64_t i = 0; field->names && field->names[i]; i++)
        if ((is_exact ? strcmp : g_ascii_strcasecmp)(field->names[i], text) == 0)
            return g_array_append_val(words, i) != NULL;
    if (field->type != FIELD_FLOAT && field->type != FIELD_FLOAT64)
        return parse_range(words, 8 * field->size, text, error);
    char *end;
    Wide value = {.real = g_ascii_strtod(text, &end)}, narrow = {0};
    memcpy(&narrow, &(float){(float)value.real}, sizeof(float));
    g_array_append_vals(words, field_is_wide(field) ? &value : &narrow, 1);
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

static bool fits(const Field *field, FloatMode floats, uint64_t bits) {
    return bits == (field_is_wide(field) ? field_fit_wide(field, floats, (Wide){bits}).bits
                                         : sf_field_fit(field, floats, bits));
}

bool domain_parse_values(Axis *axis, FloatMode floats, const char *text, GError **error) {
    const Field *field = axis->field;
    if (field->type == FIELD_TEXT)
        return parse_text(axis, text, error);
    unsigned first = axis->words->len;
    if (!parse_number(field, axis->words, text, error))
        return false;
    for (unsigned i = first; i < axis->words->len; i++) {
        uint64_t bits = g_array_index(axis->words, uint64_t, i);
        if (!fits(field, FLOATS_ALL, bits))
            return field->type == FIELD_INTEGER
                       ? sf_error_set(error, "it takes %d to %d", field->min, field->max)
                       : sf_error_set(error, "its range leaves out %s", text);
        if (!fits(field, floats, bits))
            return sf_error_set(error, "--floats leaves out %s", text);
    }
    return true;
}

bool domain_parse_lengths(Axis *axis, const char *text, GError **error) {
    const Field *field = axis->field;
    unsigned first = axis->lengths->len;
    if (!parse_range(axis->lengths, 32, text, error))
        return false;
    for (unsigned i = first; i < axis->lengths->len; i++)
        if (g_array_index(axis->lengths, uint64_t, i) - field->least >
            field->capacity - field->least)
            return sf_error_set(error, "it has %u to %u items", field->least, field->capacity);
    return true;
}
