// Shapes from the reader's JSON.
#include "harness/pack/keep.h"
#include "harness/pack/limits.h"
#include "harness/pack/shape_notes.h"

typedef struct {
    Platform platform;
    GError **error;
} Reading;

static bool read_shape(const Reading *reading, const json_t *json, bool is_parameter, Shape *shape);

static json_int_t integer_of(const json_t *json, const char *key) {
    return json_integer_value(json_object_get(json, key));
}

static bool has_note(const json_t *json, const char *name) {
    return json_object_get(json_object_get(json, "notes"), name);
}

// A bit for each of a value's first 16 bytes that is no float's and no gap.
static uint32_t integer_bytes_of(const Shape *shape) {
    if (shape->kind == SHAPE_RECORD || shape->kind == SHAPE_FLOAT)
        return shape->integer_bytes;
    uint32_t bytes = 0;
    for (uint32_t i = 0;
         shape->kind == SHAPE_ARRAY && i < shape->length && i * shape->item->size < 16; i++)
        bytes |= integer_bytes_of(shape->item) << i * shape->item->size;
    return shape->kind == SHAPE_ARRAY ? bytes : (1U << MIN(shape->bits ? 1 : shape->size, 16)) - 1;
}

static void classify_member(Shape *record, const Shape *member) {
    if (member->offset < 16)
        record->integer_bytes |= integer_bytes_of(member) << member->offset;
    record->has_misaligned_member |= member->has_misaligned_member ||
                                     (!member->bits && member->offset % MAX(member->alignment, 1));
}

static bool read_member(const Reading *reading, const json_t *json, unsigned index, Shape *member) {
    json_int_t bit_offset = integer_of(json, "bit_offset");
    *member = (Shape){.name = KEEP_TEXT("part%u", index + 1),
                      .offset = bit_offset / 8,
                      .bit_offset = bit_offset % 8,
                      .bits = integer_of(json, "bits")};
    if (!read_shape(reading, json, false, member))
        return false;
    return (member->kind != SHAPE_ARRAY || member->length || member->is_ignored ||
            has_note(json, "padding") ||
            shape_refuse(member, reading->error, "give the array a length")) &&
           (!member->location.kind ||
            shape_refuse(member, reading->error, "only parameters and results have a place"));
}

// An integer compares each bit, where a float takes NaNs as equal and a struct skips its padding.
static bool stands_for_more(const Shape *member, const Shape *other) {
    bool is_exact = (member->kind == SHAPE_ARRAY ? member->item : member)->kind == SHAPE_INTEGER;
    bool was_inexact = other->kind == SHAPE_FLOAT || other->kind == SHAPE_RECORD ||
                       (other->kind == SHAPE_ARRAY && other->item->kind == SHAPE_FLOAT) ||
                       other->bits;
    return member->size > other->size ||
           (member->size == other->size && is_exact && !member->bits && was_inexact);
}

static bool read_record(const Reading *reading, const json_t *json, bool is_union, Shape *record) {
    const json_t *members = json_object_get(json, "members"), *value;
    ByteRange *undeclared = KEEP_NEW(ByteRange, json_array_size(members));
    record->undeclared = undeclared;
    record->members = KEEP_NEW(Shape, json_array_size(members));
    size_t index;
    json_array_foreach (members, index, value) {
        Shape member;
        if (!read_member(reading, value, index, &member))
            return false;
        classify_member(record, &member);
        if (has_note(value, "padding") && member.size && !is_union)
            *undeclared++ = (ByteRange){member.offset, member.size};
        if (has_note(value, "padding") ||
            (json_object_get(value, "bits") && !*sf_json_text_of(value, "name")))
            continue;
        if (!is_union || !record->member_count)
            record->members[record->member_count++] = member;
        else if (stands_for_more(&member, record->members))
            *record->members = member;
    }
    return true;
}

static bool read_items(const Reading *reading, const json_t *json, bool is_parameter,
                       Shape *shape) {
    bool is_array = shape->kind == SHAPE_ARRAY;
    Shape *item = shape->item = KEEP_NEW(Shape, 1);
    *item = (Shape){
        .name = shape->name, shape->place, shape->type, .is_const = is_array && shape->is_const};
    if (!read_shape(reading, json_object_get(json, "item"), false, item))
        return false;
    json_int_t length = is_array ? MAX(integer_of(json, "length"), 0) : 1;
    if (length * item->size > PACK_MAX_OBJECT_BYTES && !has_note(json, "state") &&
        !has_note(json, "padding"))
        return shape_refuse(shape, reading->error, "it has more than %d MiB",
                            PACK_MAX_OBJECT_BYTES >> 20);
    shape->length = length;
    shape->is_plain = !is_array;
    shape->is_const |= is_array && item->is_const;
    shape->has_misaligned_member = is_array && item->has_misaligned_member;
    shape->alignment = is_array ? item->alignment : shape->alignment;
    if (is_array && is_parameter) {
        shape->kind = SHAPE_POINTER;
        shape->size = shape->alignment = platform_pointer_size(reading->platform);
    }
    return true;
}

static void read_integer(const json_t *json, const char *kind, Shape *shape) {
    const json_t *enumerators = json_object_get(json, "enumerators");
    int32_t *hints = enumerators ? KEEP_NEW(int32_t, json_array_size(enumerators)) : NULL;
    for (; hints && shape->hint_count < json_array_size(enumerators); shape->hint_count++)
        hints[shape->hint_count] =
            (int32_t)json_integer_value(json_array_get(enumerators, shape->hint_count));
    shape->hints = hints;
    shape->is_signed = g_str_equal(kind, "signed");
    if (g_str_equal(kind, "bool")) {
        shape->type = "bool";
        shape->has_range = true;
        shape->high.bits = 1;
    }
}

static bool read_kind(const Reading *reading, const json_t *json, bool is_parameter, Shape *shape) {
    static const struct {
        const char *name;
        ShapeKind kind;
    } kinds[] = {{"void", SHAPE_VOID},     {"opaque", SHAPE_OPAQUE},   {"recursive", SHAPE_OPAQUE},
                 {"bool", SHAPE_INTEGER},  {"signed", SHAPE_INTEGER},  {"unsigned", SHAPE_INTEGER},
                 {"float", SHAPE_FLOAT},   {"pointer", SHAPE_POINTER}, {"array", SHAPE_ARRAY},
                 {"record", SHAPE_RECORD}, {"union", SHAPE_RECORD}};
    const char *kind = sf_json_text_of(json, "kind");
    size_t index = 0;
    while (index < G_N_ELEMENTS(kinds) && !g_str_equal(kinds[index].name, kind))
        index++;
    if (index == G_N_ELEMENTS(kinds) && !has_note(json, "ignored"))
        return shape_refuse(
            shape, reading->error,
            "its type, %s, is not supported; integers have up to 64 bits, and floats 32 or 64",
            shape->type);
    shape->kind = index < G_N_ELEMENTS(kinds) ? kinds[index].kind : SHAPE_OPAQUE;
    if (shape->kind == SHAPE_INTEGER)
        read_integer(json, kind, shape);
    if (shape->kind == SHAPE_RECORD)
        return (integer_of(json, "size") <= PACK_MAX_OBJECT_BYTES || has_note(json, "state") ||
                shape_refuse(shape, reading->error, "it has more than %d MiB",
                             PACK_MAX_OBJECT_BYTES >> 20)) &&
               read_record(reading, json, g_str_equal(kind, "union"), shape);
    return !json_object_get(json, "item") || read_items(reading, json, is_parameter, shape);
}

// `shape` has what holds unless the JSON says otherwise.
static bool read_shape(const Reading *reading, const json_t *json, bool is_parameter,
                       Shape *shape) {
    const char **texts[] = {&shape->name, &shape->place, &shape->type};
    const char *const keys[] = {"name", "place", "type"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (*sf_json_text_of(json, keys[i]))
            *texts[i] = sf_json_text_of(json, keys[i]);
    if (strlen(shape->name) > PACK_MAX_NAME ||
        shape->name[strspn(shape->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
        return sf_error_set(reading->error,
                            "%s: error: a name has up to %d ASCII letters, digits and underscores",
                            shape->place, PACK_MAX_NAME);
    shape->size = CLAMP(integer_of(json, "size"), 0, INT32_MAX);
    shape->alignment = MAX(integer_of(json, "alignment"), 1);
    shape->is_const |= json_is_true(json_object_get(json, "const"));
    shape->leads_to_function = json_is_true(json_object_get(json, "to_function"));
    if (!read_kind(reading, json, is_parameter, shape) ||
        !shape_apply_notes(shape, json_object_get(json, "notes"), reading->error))
        return false;
    bool lacks_length =
        shape->kind == SHAPE_POINTER && !shape->length && !shape->count && !shape->is_text;
    return !lacks_length || shape->is_ignored || shape->is_null || shape->into ||
           shape_refuse(shape, reading->error, "give the array a length, or SF_COUNT");
}

bool shape_read(const json_t *json, Platform platform, bool is_parameter, Shape *shape,
                GError **error) {
    return read_shape(&(Reading){platform, error}, json, is_parameter, shape);
}
