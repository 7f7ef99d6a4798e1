#include "harness/corpus/classes.h"

#include "harness/schema/codec.h"
#include "harness/schema/packed.h"

#include <math.h>

enum { CLASS_BITS = 10, SECOND_KIND = 1 << 8, COUNTS = 2 << 8 };

typedef struct {
    GHashTable *keys;
    const Field *last_field; // with its class: most values are like the one before
    unsigned last_class;
} Classes;

static void add(Classes *classes, const Field *field, unsigned class) {
    if (field != classes->last_field || class != classes->last_class)
        g_hash_table_add(classes->keys, (void *)((uintptr_t)field << CLASS_BITS | class));
    classes->last_field = field;
    classes->last_class = class;
}

static unsigned count_reached(uint64_t value, const uint64_t *thresholds, size_t count) {
    unsigned reached = 0;
    while (reached < count && value >= thresholds[reached])
        reached++;
    return reached;
}

static unsigned class_of_size(uint64_t size) {
    static const uint64_t thresholds[] = {1,   2,   17,   33,   65,   129,  255,   256,
                                          257, 513, 1023, 1025, 2047, 4097, 32769, 65537};
    return count_reached(size, thresholds, G_N_ELEMENTS(thresholds));
}

static unsigned class_of_integer(int64_t value) {
    static const uint64_t thresholds[] = {1,       2,       32,      128,       256,      1024,
                                          1 << 15, 1 << 16, 1 << 24, INT32_MAX, 1UL << 32};
    uint64_t magnitude = value < 0 ? ~(uint64_t)value : (uint64_t)value;
    bool loses_bits = magnitude >> 24 && magnitude % 2; // as a float
    return count_reached(magnitude, thresholds, G_N_ELEMENTS(thresholds)) << 2 | (value < 0) << 1 |
           loses_bits;
}

static unsigned class_of_real(double value) {
    static const double thresholds[] = {0x1p-149, 0x1p-126, 0x1p-10, 1,
                                        0x1p15,   0x1p24,   0x1p31,  INFINITY};
    unsigned reached = 0;
    while (reached < G_N_ELEMENTS(thresholds) && !(fabs(value) < thresholds[reached]))
        reached++;
    return reached << 2 | (signbit(value) != 0) << 1 | (value == floor(value));
}

static void add_characters(Classes *classes, const Field *field, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        add(classes, field,
            SECOND_KIND | ((uint8_t)text[i] > INT8_MAX                            ? UINT8_MAX
                           : g_ascii_isdigit(text[i])                             ? '0'
                           : g_ascii_isupper(text[i])                             ? 'A'
                           : g_ascii_islower(text[i])                             ? 'a'
                           : g_ascii_isspace(text[i]) || g_ascii_ispunct(text[i]) ? (uint8_t)text[i]
                                                                                  : 1));
}

// Parsers differ on a numeral by its value, and by whether they reach the same one.
static void add_numeral(Classes *classes, const Field *field, const char *text, size_t length) {
    g_autofree char *copy = g_strndup(text, length);
    char *real_end, *integer_end;
    double real = g_ascii_strtod(copy, &real_end);
    int64_t integer = g_ascii_strtoll(copy, &integer_end, 10);
    if (real_end == copy)
        return;
    add(classes, field, COUNTS | class_of_real(real));
    add(classes, field, COUNTS | 0x40 | class_of_integer(integer));
    add(classes, field,
        COUNTS | 0x80 | (integer != g_ascii_strtoll(copy, NULL, 0)) << 5 |
            (g_ascii_isspace(*copy) || *copy == '+') << 4 | ((double)integer != trunc(real)) << 3 |
            (!isnan(real) && (float)real != strtof(copy, NULL)) << 2 |
            (real_end != integer_end) << 1 | (*real_end != 0));
}

static void add_value(void *context, const Field *field, const uint32_t *value, bool is_count) {
    Classes *classes = context;
    int64_t wide;
    if (is_count) {
        add(classes, field, COUNTS | SECOND_KIND | class_of_size(*value));
    } else if (field->type == FIELD_TEXT) {
        add(classes, field, class_of_size(*value));
        add_characters(classes, field, (const char *)(value + 1), *value);
        add_numeral(classes, field, (const char *)(value + 1), *value);
    } else if (field->type == FIELD_BYTES) {
        size_t length = strnlen((const char *)value, field->size);
        add(classes, field, class_of_size(length));
        add_characters(classes, field, (const char *)value, length);
    } else if (field_is_real(field)) {
        add(classes, field, class_of_real(field_real(field, value)));
    } else if (field->type == FIELD_INT64) {
        add(classes, field, class_of_integer(*(int64_t *)memcpy(&wide, value, sizeof wide)));
    } else {
        add(classes, field,
            field->names ? *value % SECOND_KIND : class_of_integer((int32_t)*value));
    }
}

GHashTable *classes_of(const Target *target, GBytes *packed, const Observation *seen) {
    Classes classes = {g_hash_table_new(NULL, NULL)};
    packed_visit(target->fields, g_bytes_get_data(packed, NULL), add_value, &classes);
    uint32_t counts[1 << EVENT_TYPE_BITS] = {0};
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event)) {
        packed_visit(target_event(target, event_type(event))->fields, event + 1, add_value,
                     &classes);
        counts[event_type(event)]++;
    }
    for (uint32_t type = 0; target_event(target, type); type++)
        add(&classes, (const Field *)target_event(target, type), class_of_size(counts[type]));
    return classes.keys;
}
