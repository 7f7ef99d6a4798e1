// A target's case and its events are tables of fields. Codecs, mutation, shrinking, comparison and
// printing all walk those tables.
//
// A case is a struct of 32-bit words, alike on the host and in both guests. Its *packed* form has
// the same words in table order, without the unused room of lists and texts. Fuzzers see that form,
// and events exist only in it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Only the first `count` items mean anything.
#define LIST(type, capacity)                                                                       \
    struct {                                                                                       \
        uint32_t count;                                                                            \
        type items[capacity];                                                                      \
    }

// `length` bytes, then NULs up to the end of a word. Only a field that `has_nuls` may hold one.
#define TEXT(capacity)                                                                             \
    struct {                                                                                       \
        uint32_t length;                                                                           \
        char bytes[((capacity) + 4) / 4 * 4];                                                      \
    }

typedef LIST(uint8_t, 4) AnyList;
typedef TEXT(1 << 20) AnyText;

typedef enum {
    FIELD_INTEGER,
    FIELD_WORD,    // shown in hexadecimal
    FIELD_FLOAT,   // copied: its bits must match
    FIELD_RESULT,  // a float out of arithmetic: any two NaNs are equal. Events only.
    FIELD_DOUBLE,  // likewise, in two words, for a message's argument. Events only.
    FIELD_INT64,   // in two words
    FIELD_FLOAT64, // likewise. In an event, any two NaNs are equal.
    FIELD_BYTES,   // a buffer of `size` bytes, NULs and all. Events only.
    FIELD_TEXT,
    FIELD_RECORD,
} FieldType;

typedef union {
    uint64_t bits;
    double real;
} Wide;

typedef struct Field Field;
struct Field {
    const char *name; // NULL ends a table
    FieldType type;
    uint32_t offset, size;    // in a case's struct; the size of one value
    uint32_t repeat;          // a fixed array of this many values
    uint32_t capacity;        // a LIST of up to this many
    uint32_t least;           // and at least this many
    uint32_t longest;         // bytes of a text
    int32_t min, max;         // of an integer; any value if both are 0
    bool rarely_set;          // any value but its default cuts a case short
    const char *const *names; // the integers from 0 to max go by these names
    const int32_t *hints;     // values that matter to the slice; for a text, lengths
    uint32_t hint_count;
    const int32_t *counts; // lengths of a list that matter
    uint32_t count_count;
    const char *const *samples; // texts that matter; NULL ends them
    const Field *members;       // of a record
    const char *concern;        // see EventType
    bool is_bounded; // by `min` and `max` even if both are 0; a float or FIELD_INT64, by the next
                     // two
    Wide low, high;
    bool is_unsigned;       // a FIELD_INT64
    bool has_nuls;          // a text
    bool is_free_form;      // a text that the code parses, so that mutations edit all through it
    const char *length_of;  // an integer that a file leaves out is the length of this sibling
    uint32_t variant;       // unless 0, it counts only while its record's first field is one less
    uint32_t usual_longest; // unless 0, a text is longer only in a case that has been enlarged
    // Integers that stand for many records or steps, and are 0 in a usual case. Only a target's
    // enlarge() sets them. Such fields are the last of a case.
    bool is_scale;
};

#define MEMBER_(record, member) (((record *)0)->member)
#define COUNT_(array) (sizeof(array) / sizeof((array)[0]))

// The start of a case field's initializer, which may go on: {SCALAR(Case, pass, INTEGER), .max = 9}
#define SCALAR(record, member, kind)                                                               \
#member, FIELD_##kind, offsetof(record, member), sizeof MEMBER_(record, member)
#define ARRAY(record, member, kind)                                                                \
#member, FIELD_##kind, offsetof(record, member),                                               \
        sizeof MEMBER_(record, member)[0], .repeat = COUNT_(MEMBER_(record, member))
#define LIST_OF(record, member, kind)                                                              \
#member, FIELD_##kind, offsetof(record, member),                                               \
        sizeof MEMBER_(record, member).items[0], .capacity = COUNT_(MEMBER_(record, member).items)

#define INTEGERS_(...) ((const int32_t[]){__VA_ARGS__})
#define HINTS(...) .hints = INTEGERS_(__VA_ARGS__), .hint_count = COUNT_(INTEGERS_(__VA_ARGS__))
#define COUNTS(...) .counts = INTEGERS_(__VA_ARGS__), .count_count = COUNT_(INTEGERS_(__VA_ARGS__))
#define NAMES(...)                                                                                 \
    .names = (const char *const[]){__VA_ARGS__, NULL},                                             \
    .max = COUNT_(((const char *const[]){__VA_ARGS__})) - 1
#define SAMPLES(...) .samples = ((const char *const[]){__VA_ARGS__, NULL})
#define FIELDS(...) ((const Field[]){__VA_ARGS__, {0}})

// A list in an event, where room needs no bound.
#define ANY_COUNT .capacity = UINT32_MAX

typedef enum { FLOATS_ALL, FLOATS_FINITE, FLOATS_EXACT } FloatMode;

static inline bool field_has_range(const Field *field) {
    return field->min || field->max || field->is_bounded;
}

static inline bool field_is_wide(const Field *field) {
    return field->type == FIELD_INT64 || field->type == FIELD_FLOAT64;
}

static inline bool field_counts_in(const Field *field, const void *record) {
    return !field->variant || field->variant == 1 + *(const uint32_t *)record;
}

// What a field holds when a file leaves it out, and what shrinking heads for.
static inline int32_t field_default(const Field *field) {
    return field->min > 0 ? field->min : field->max < 0 ? field->max : 0;
}

// The values of a field in a case: its first, and how many.
static inline uint8_t *field_values(const Field *field, void *record, uint32_t *count) {
    uint8_t *at = (uint8_t *)record + field->offset;
    if (field->capacity) {
        *count = ((AnyList *)at)->count;
        return at + sizeof(uint32_t);
    }
    *count = field->repeat ? field->repeat : 1;
    return at;
}

static inline uint32_t text_words(uint32_t length) {
    return (length + 3) / 4;
}

static inline void list_remove(const Field *field, AnyList *list, uint32_t first, uint32_t count) {
    uint8_t *gap = (uint8_t *)list + sizeof list->count + (size_t)first * field->size;
    list->count -= count;
    __builtin_memmove(gap, gap + (size_t)count * field->size,
                      (size_t)(list->count - first) * field->size);
}
