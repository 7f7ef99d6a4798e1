#include "harness/evidence/domain.h"

#include "harness/schema/codec.h"
#include "harness/schema/document.h"

enum { VALUES, LENGTHS };

static Axis *make_members(const Field *fields, const char *prefix);

static uint64_t default_of(const Field *field) {
    Wide wide = field_wide_default(field);
    union {
        float real;
        uint32_t bits;
    } narrow = {(float)wide.real};
    return field_is_wide(field)         ? wide.bits
           : field->type == FIELD_FLOAT ? narrow.bits
                                        : (uint32_t)field_default(field);
}

static GArray *words_of_one(uint64_t word) {
    return g_array_append_val(g_array_new(false, false, sizeof word), word);
}

static Axis make_axis(const Field *field, const char *prefix) {
    Axis axis = {field, g_strconcat(prefix, *prefix ? "." : "", field->name, NULL),
                 words_of_one(field->least), words_of_one(default_of(field)),
                 g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(axis.texts, g_strdup(""));
    axis.members = field->type == FIELD_RECORD ? make_members(field->members, axis.path) : NULL;
    if (field->names) {
        for (uint64_t i = 1; field->names[i]; i++)
            g_array_append_val(axis.words, i);
        axis.stated[VALUES] = g_strjoinv(",", (char **)field->names);
    }
    return axis;
}

static Axis *make_members(const Field *fields, const char *prefix) {
    GArray *members = g_array_new(true, true, sizeof(Axis));
    for (const Field *field = fields; field->name; field++) {
        Axis axis = make_axis(field, prefix);
        g_array_append_val(members, axis);
    }
    return (Axis *)g_array_free(members, false);
}

static void free_members(Axis *members) {
    for (Axis *axis = members; axis && axis->field; axis++) {
        free_members(axis->members);
        g_free(axis->path);
        g_array_unref(axis->lengths);
        g_array_unref(axis->words);
        g_ptr_array_unref(axis->texts);
        g_free(axis->stated[VALUES]);
        g_free(axis->stated[LENGTHS]);
    }
    g_free(members);
}

static uint64_t capped(__uint128_t count) {
    return MIN(count, DOMAIN_MAX_CASES + 1);
}

static uint64_t power(uint64_t base, uint32_t exponent) {
    uint64_t result = 1;
    while (base > 1 && exponent--)
        result = capped((__uint128_t)result * base);
    return result;
}

static uint64_t measure_members(Axis *members) {
    uint64_t product = 1;
    for (Axis *axis = members; axis->field; axis++) {
        const Field *field = axis->field;
        axis->per_item = axis->members               ? measure_members(axis->members)
                         : field->type == FIELD_TEXT ? axis->texts->len
                                                     : MAX(axis->words->len, 1);
        axis->size = field->capacity ? 0 : power(axis->per_item, MAX(field->repeat, 1));
        for (unsigned i = 0; field->capacity && i < axis->lengths->len; i++)
            axis->size = capped(axis->size +
                                power(axis->per_item, g_array_index(axis->lengths, uint64_t, i)));
        product = capped((__uint128_t)product * axis->size);
    }
    return product;
}

Domain *domain_new(const Target *target, FloatMode floats) {
    Domain *domain = g_new(Domain, 1);
    *domain = (Domain){target, floats, {.members = make_members(target->fields, "")}};
    domain->root.size = measure_members(domain->root.members);
    g_auto(GStrv) terms = g_strsplit(target->sweep ? target->sweep : "", " ", 0);
    g_autoptr(GError) error = NULL;
    for (char **term = terms; *term; term++)
        if (!domain_vary(domain, *term, &error))
            g_error("the domain of %s: %s", target->name, error->message);
    return domain;
}

void domain_free(Domain *domain) {
    free_members(domain->root.members);
    g_free(domain);
}

// A list's own path stands for its lengths. Numbers or texts in a list go by "path[]".
static char *key_of(const Axis *axis, int part) {
    bool is_list = axis->field->capacity;
    if (part == LENGTHS ? !is_list : axis->members != NULL)
        return NULL;
    return g_strconcat(axis->path, part == VALUES && is_list ? "[]" : "", NULL);
}

static Axis *find_axis(Axis *members, const char *path, int *part) {
    for (Axis *axis = members; axis && axis->field; axis++) {
        for (*part = VALUES; *part <= LENGTHS; ++*part) {
            g_autofree char *key = key_of(axis, *part);
            if (key && g_ascii_strcasecmp(key, path) == 0)
                return axis;
        }
        Axis *member = find_axis(axis->members, path, part);
        if (member)
            return member;
    }
    return NULL;
}

// A value that was given twice would make the count of cases untrue.
static bool has_repeats(const Axis *axis, int part) {
    bool of_texts = part == VALUES && axis->field->type == FIELD_TEXT;
    const GArray *words = part == LENGTHS ? axis->lengths : axis->words;
    g_autoptr(GHashTable) seen =
        of_texts ? g_hash_table_new(g_str_hash, g_str_equal) : g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < (of_texts ? axis->texts->len : words->len); i++)
        if (!g_hash_table_add(seen, of_texts ? axis->texts->pdata[i]
                                             : GSIZE_TO_POINTER(g_array_index(words, uint64_t, i))))
            return true;
    return false;
}

static bool set_axis(Axis *axis, int part, FloatMode floats, const char *text, GError **error) {
    g_free(axis->stated[part]);
    axis->stated[part] = g_strdup(text);
    g_array_set_size(part == LENGTHS ? axis->lengths : axis->words, 0);
    if (part == VALUES)
        g_ptr_array_set_size(axis->texts, 0);
    if (part == VALUES && axis->field->type <= FIELD_WORD && g_ascii_strcasecmp(text, "index") == 0)
        return true;
    g_auto(GStrv) items = *text ? g_strsplit(text, ",", 0) : g_strdupv((char *[]){"", NULL});
    for (char **item = items; *item; item++)
        if (!(part == LENGTHS ? domain_parse_lengths(axis, *item, error)
                              : domain_parse_values(axis, floats, *item, error)))
            return false;
    return !has_repeats(axis, part) || sf_error_set(error, "a value is there twice");
}

bool domain_vary(Domain *domain, const char *term, GError **error) {
    g_auto(GStrv) halves = g_strsplit(term, "=", 2);
    int part;
    if (g_strv_length(halves) != 2)
        return sf_error_set(error, "\"%s\" is not of the form FIELD=VALUES", term);
    Axis *axis = find_axis(domain->root.members, halves[0], &part);
    if (!axis)
        return sf_error_set(error,
                            "%s has no field \"%s\" to vary; a sweep prints those that it has",
                            domain->target->name, halves[0]);
    if (!set_axis(axis, part, domain->floats, halves[1], error)) {
        g_prefix_error(error, "%s: ", halves[0]);
        return false;
    }
    domain->root.size = measure_members(domain->root.members);
    return true;
}

static inline uint64_t take_digit(uint64_t *number, uint64_t base) {
    if (base <= 1)
        return 0;
    uint64_t digit = *number % base;
    *number /= base;
    return digit;
}

// Turns a choice among all of a list's lengths into one among the lists of the length it returns.
static uint32_t take_length(const Axis *axis, uint64_t *choice) {
    for (const uint64_t *length = (const uint64_t *)axis->lengths->data;; length++) {
        uint64_t size = power(axis->per_item, *length);
        if (*choice < size)
            return *length;
        *choice -= size;
    }
}

static void write_text(AnyText *text, const char *value) {
    text->length = strlen(value);
    memcpy(text->bytes, value, text->length);
    memset(text->bytes + text->length, 0, 4 - text->length % 4);
}

static void write_members(const Axis *axis, uint64_t number, void *record, uint32_t place) {
    for (; axis->field; axis++) {
        const Field *field = axis->field;
        uint64_t choice = take_digit(&number, axis->size);
        if (field->capacity)
            ((AnyList *)((uint8_t *)record + field->offset))->count = take_length(axis, &choice);
        uint32_t count;
        uint8_t *value = field_values(field, record, &count);
        for (uint32_t i = 0; i < count; i++, value += field->size) {
            uint64_t digit = take_digit(&choice, axis->per_item);
            uint32_t index = field->capacity ? i : place;
            if (axis->members)
                write_members(axis->members, digit, value, index);
            else if (field->type == FIELD_TEXT)
                write_text((AnyText *)value, axis->texts->pdata[digit]);
            else if (field_is_wide(field))
                memcpy(value, &g_array_index(axis->words, uint64_t, digit), sizeof(uint64_t));
            else
                *(uint32_t *)value = axis->words->len ? g_array_index(axis->words, uint64_t, digit)
                                                      : sf_field_fit(field, FLOATS_ALL, index);
        }
    }
}

void domain_write(const Domain *domain, uint64_t index, void *input) {
    write_members(domain->root.members, index, input, 0);
}

static json_t *describe_default(const Field *field) {
    Wide wide = field_wide_default(field);
    if (field->type == FIELD_INT64)
        return json_sprintf(field->is_unsigned ? "%lu" : "%ld", wide.bits);
    if (field->type == FIELD_FLOAT || field->type == FIELD_FLOAT64)
        return json_sprintf("%g", wide.real);
    return field->type == FIELD_TEXT ? json_string("") : json_sprintf("%d", field_default(field));
}

static void describe_members(json_t *object, const Axis *members) {
    for (const Axis *axis = members; axis && axis->field; axis++) {
        const Field *field = axis->field;
        for (int part = LENGTHS; part >= VALUES; part--) {
            g_autofree char *key = key_of(axis, part);
            if (key)
                json_object_set_new(object, key,
                                    axis->stated[part] ? sf_json_text(axis->stated[part])
                                    : part == VALUES   ? describe_default(field)
                                                       : json_sprintf("%u", field->least));
        }
        describe_members(object, axis->members);
    }
}

json_t *domain_to_json(const Domain *domain) {
    json_t *object = json_object();
    describe_members(object, domain->root.members);
    return object;
}
