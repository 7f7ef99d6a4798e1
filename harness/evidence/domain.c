#include "harness/evidence/domain.h"

#include "harness/schema/codec.h"
#include "harness/schema/document.h"
#include "harness/schema/term.h"

enum { VALUES, LENGTHS };
enum { MAX_VALUES = 1 << 20 };

static Axis *make_members(const Field *fields, const char *prefix);

static uint64_t default_of(const Field *field) {
    Wide wide = field_wide_default(field);
    return field_is_wide(field)         ? wide.bits
           : field->type == FIELD_FLOAT ? float_bits((float)wide.real)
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

static Axis *find_axis(Axis *axis, const Term *term) {
    g_assert(term->path->len);
    for (unsigned depth = 0; depth < term->path->len; depth++)
        for (axis = axis->members; axis->field != term->path->pdata[depth];)
            axis++;
    return axis;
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

static bool add_range(GArray *words, const Term *term, ValueRange range, GError **error) {
    if (term_is_of_floats(term)) {
        uint64_t bits = 0;
        field_set_real(term_field(term), &bits, range.first.real);
        g_array_append_val(words, bits);
        return true;
    }
    uint64_t span = (range.last.bits - range.first.bits) & term_mask(term);
    if (span >= MAX_VALUES - words->len)
        return sf_error_set(error, "a field takes at most %d values", MAX_VALUES);
    for (uint64_t i = 0; i <= span; i++)
        g_array_append_vals(words, &(uint64_t){(range.first.bits + i) & term_mask(term)}, 1);
    return true;
}

static bool is_for_limits_only(const Term *term) {
    for (unsigned i = 0; i < term->ranges->len; i++) {
        const ValueRange *range = &g_array_index(term->ranges, ValueRange, i);
        if (range->is_mask || (term_is_of_floats(term) && range->first.bits != range->last.bits))
            return true;
    }
    return term->classes->len;
}

static bool set_axis(Axis *axis, const Term *term, GError **error) {
    if (is_for_limits_only(term))
        return sf_error_set(error, "a sweep takes no mask, class of texts or range of floats");
    int part = term->is_of_lengths ? LENGTHS : VALUES;
    GArray *words = part == LENGTHS ? axis->lengths : axis->words;
    g_free(axis->stated[part]);
    axis->stated[part] = g_strdup(term->stated);
    g_array_set_size(words, 0);
    if (part == VALUES) {
        g_ptr_array_unref(axis->texts);
        axis->texts = g_ptr_array_ref(term->texts);
    }
    for (unsigned i = 0; i < term->ranges->len; i++)
        if (!add_range(words, term, g_array_index(term->ranges, ValueRange, i), error))
            return false;
    return !has_repeats(axis, part) || sf_error_set(error, "a value is there twice");
}

bool domain_vary(Domain *domain, const char *text, GError **error) {
    g_autoptr(Term) term = term_parse(domain->target, domain->floats, text, error);
    if (!term)
        return false;
    if (!set_axis(find_axis(&domain->root, term), term, error)) {
        g_prefix_error(error, "%.*s: ", (int)strcspn(text, "="), text);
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
                text_set((AnyText *)value, axis->texts->pdata[digit]);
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
            g_autofree char *key = term_key(field, axis->path, part == LENGTHS);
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
