#include "harness/schema/term.h"

// A list's own path stands for its lengths. Numbers or texts in a list go by "path[]".
char *term_key(const Field *field, const char *path, bool is_of_lengths) {
    if (is_of_lengths ? !field->capacity : field->type == FIELD_RECORD)
        return NULL;
    return g_strconcat(path, !is_of_lengths && field->capacity ? "[]" : "", NULL);
}

typedef int Collation(const char *, const char *);

static bool find_field(Term *term, const Field *fields, const char *prefix, const char *wanted,
                       Collation *collate) {
    for (const Field *field = fields; field->name; field++) {
        g_autofree char *path = g_strconcat(prefix, *prefix ? "." : "", field->name, NULL);
        g_ptr_array_add(term->path, (void *)field);
        for (int of_lengths = false; of_lengths <= true; of_lengths++) {
            g_autofree char *key = term_key(field, path, of_lengths);
            term->is_of_lengths = of_lengths;
            if (key && collate(key, wanted) == 0)
                return true;
        }
        if (field->type == FIELD_RECORD && find_field(term, field->members, path, wanted, collate))
            return true;
        g_ptr_array_set_size(term->path, (int)term->path->len - 1);
    }
    return false;
}

// With no values yet. Letter case is ignored, unless it tells two fields apart.
static Term *term_of_field(const Target *target, const char *text) {
    g_autoptr(Term) term = g_new(Term, 1);
    *term = (Term){g_ptr_array_new(), .ranges = g_array_new(false, false, sizeof(ValueRange)),
                   .texts = g_ptr_array_new_with_free_func(g_free),
                   .classes = g_array_new(false, false, sizeof(TextClass))};
    g_autofree char *key = g_strndup(text, strcspn(text, "="));
    return find_field(term, target->fields, "", key, strcmp) ||
                   find_field(term, target->fields, "", key, g_ascii_strcasecmp)
               ? g_steal_pointer(&term)
               : NULL;
}

bool term_applies(const Target *target, const char *text) {
    g_autoptr(Term) term = term_of_field(target, text);
    return term;
}

void term_free(Term *term) {
    g_ptr_array_unref(term->path);
    g_array_unref(term->ranges);
    g_ptr_array_unref(term->texts);
    g_array_unref(term->classes);
    g_free(term->stated);
    g_free(term);
}

// It may be signed or unsigned.
static bool parse_integer(const char *text, uint64_t mask, __int128 *value) {
    bool is_hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    gint64 negative = 0, most = (gint64)(mask / 2);
    guint64 positive = 0;
    bool is_parsed =
        *text == '-' || *text == '+'
            ? g_ascii_string_to_signed(text, 10, -most - 1, most, &negative, NULL)
            : g_ascii_string_to_unsigned(is_hexadecimal ? text + 2 : text, is_hexadecimal ? 16 : 10,
                                         0, mask, &positive, NULL);
    *value = (__int128)positive + negative;
    return is_parsed;
}

static bool parse_integers(const char *const ends[2], uint64_t mask, ValueRange *range) {
    __int128 first, last;
    if (!parse_integer(ends[0], mask, &first) || !parse_integer(ends[1], mask, &last))
        return false;
    *range = (ValueRange){{first & mask}, {last & mask}};
    return first <= last && last - first <= mask;
}

static bool parse_reals(const char *const ends[2], const Field *field, ValueRange *range) {
    for (int i = 0; i < 2; i++) {
        char *rest;
        double real = g_ascii_strtod(ends[i], &rest);
        (i ? &range->last : &range->first)->real = field_is_wide(field) ? real : (float)real;
        if (!*ends[i] || *rest)
            return false;
    }
    return ends[0] == ends[1] || range->first.real <= range->last.real;
}

static bool parse_name(const Field *field, const char *text, ValueRange *range) {
    bool is_exact = field->names && g_strv_contains(field->names, text);
    for (uint64_t i = 0; field->names && field->names[i]; i++)
        if ((is_exact ? strcmp : g_ascii_strcasecmp)(field->names[i], text) == 0) {
            *range = (ValueRange){{i}, {i}};
            return true;
        }
    return false;
}

// "7", "0x100", "-1..3", "&0xf0", "0.5" or a name.
static bool parse_range(const Term *term, const char *text, ValueRange *range, GError **error) {
    const Field *field = term_field(term);
    if (!term->is_of_lengths && parse_name(field, text, range))
        return true;
    g_auto(GStrv) parts = g_strsplit(text, "..", 2);
    const char *first = parts[0] ? parts[0] : "";
    const char *const ends[] = {first, parts[0] && parts[1] ? parts[1] : first};
    if (term_is_of_floats(term))
        return parse_reals(ends, field, range) ||
               sf_error_set(error, "\"%s\" is not a float", text);
    __int128 mask;
    if (*text == '&' && !term->is_of_lengths && parse_integer(text + 1, term_mask(term), &mask)) {
        *range = (ValueRange){{0}, {mask & term_mask(term)}, true};
        return true;
    }
    if (parse_integers(ends, term_mask(term), range))
        return true;
    if (!field->names || term->is_of_lengths)
        return sf_error_set(error, "\"%s\" is neither a %d-bit integer nor a range like 0..9", text,
                            __builtin_popcountll(term_mask(term)));
    g_autofree char *names = g_strjoinv(", ", (char **)field->names);
    return sf_error_set(error, "\"%s\" is none of %s", text, names);
}

static bool fits(const Field *field, FloatMode floats, Wide value) {
    uint64_t bits = field->type == FIELD_FLOAT ? float_bits((float)value.real) : value.bits;
    return bits == (field_is_wide(field) ? field_fit_wide(field, floats, value).bits
                                         : sf_field_fit(field, floats, bits));
}

static bool check_range(const Term *term, FloatMode floats, const char *text, ValueRange range,
                        GError **error) {
    const Field *field = term_field(term);
    if (term->is_of_lengths)
        return (field->least <= range.first.bits && range.first.bits <= range.last.bits &&
                range.last.bits <= field->capacity) ||
               sf_error_set(error, "it has %u to %u items", field->least, field->capacity);
    bool is_ranged_word = field->type <= FIELD_WORD && field_has_range(field);
    if (!fits(field, FLOATS_ALL, range.first) || !fits(field, FLOATS_ALL, range.last) ||
        (is_ranged_word &&
         (uint32_t)(range.first.bits - field->min) > (uint32_t)(range.last.bits - field->min)))
        return field->type == FIELD_INTEGER
                   ? sf_error_set(error, "it takes %d to %d", field->min, field->max)
                   : sf_error_set(error, "its range leaves out %s", text);
    return (fits(field, floats, range.first) && fits(field, floats, range.last)) ||
           sf_error_set(error, "--floats leaves out %s", text);
}

// `bytes` is a regular expression's class, and `lengths` a range.
static bool add_class(Term *term, const char *bytes, const char *lengths, GError **error) {
    const Field *field = term_field(term);
    g_autoptr(GRegex) regex = g_regex_new(bytes, G_REGEX_RAW, 0, error);
    ValueRange range = {0};
    if (!regex || !parse_range(&(Term){term->path, .is_of_lengths = true}, lengths, &range, error))
        return false;
    if (range.first.bits > range.last.bits || range.last.bits > field->longest)
        return sf_error_set(error, "it holds at most %u characters", field->longest);
    TextClass class = {.shortest = range.first.bits, range.last.bits};
    for (unsigned byte = !field->has_nuls; byte < sizeof class.has; byte++)
        class.has[byte] = g_regex_match_full(regex, &(char){(char)byte}, 1, 0, 0, NULL, NULL);
    g_array_append_val(term->classes, class);
    return memchr(class.has, true, sizeof class.has) ||
           sf_error_set(error, "%s matches no character", bytes);
}

// "abc", "a*255" for a repeat, or "[a-z]*0..8" for any of a kind.
static bool add_text(Term *term, const char *text, GError **error) {
    const char *star = strrchr(text, '*');
    if (*text == '[' && star && star[-1] == ']' && strstr(star, "..")) {
        g_autofree char *bytes = g_strndup(text, star - text);
        return add_class(term, bytes, star + 1, error);
    }
    guint64 times = 1;
    bool repeats = star && g_ascii_string_to_unsigned(star + 1, 10, 0, UINT32_MAX, &times, NULL);
    size_t length = repeats ? (size_t)(star - text) : strlen(text);
    if (length * times > term_field(term)->longest)
        return sf_error_set(error, "it holds at most %u characters", term_field(term)->longest);
    char *whole = g_malloc0(length * times + 1);
    for (size_t i = 0; i < length * times; i++)
        whole[i] = text[i % length];
    g_ptr_array_add(term->texts, whole);
    return true;
}

static bool add_item(Term *term, FloatMode floats, const char *text, GError **error) {
    if (!term->is_of_lengths && term_field(term)->type == FIELD_TEXT)
        return add_text(term, text, error);
    ValueRange range = {0};
    return parse_range(term, text, &range, error) &&
           check_range(term, floats, text, range, error) && g_array_append_val(term->ranges, range);
}

Term *term_parse(const Target *target, FloatMode floats, const char *text, GError **error) {
    int key_length = (int)strcspn(text, "=");
    if (!text[key_length]) {
        sf_error_set(error, "\"%s\" is not of the form FIELD=VALUES", text);
        return NULL;
    }
    g_autoptr(Term) term = term_of_field(target, text);
    if (!term) {
        sf_error_set(error, "%s has no field \"%.*s\" to vary; a sweep prints those that it has",
                     target->name, key_length, text);
        return NULL;
    }
    const char *stated = term->stated = g_strdup(text + key_length + 1);
    term->is_index = !term->is_of_lengths && term_field(term)->type <= FIELD_WORD &&
                     g_ascii_strcasecmp(stated, "index") == 0;
    g_auto(GStrv) items = *stated ? g_strsplit(stated, ",", 0) : g_strdupv((char *[]){"", NULL});
    for (char **item = items; *item && !term->is_index; item++)
        if (!add_item(term, floats, *item, error)) {
            g_prefix_error(error, "%.*s: ", key_length, text);
            return NULL;
        }
    return g_steal_pointer(&term);
}
