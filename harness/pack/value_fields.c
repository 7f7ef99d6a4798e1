#include "harness/pack/value_fields.h"

#include "harness/pack/keep.h"

Field number_field_of(const Shape *shape, bool is_observed) {
    bool is_wide = shape->size > sizeof(uint32_t);
    FieldType type = shape->kind == SHAPE_FLOAT                           ? (is_wide       ? FIELD_FLOAT64
                                                                             : is_observed ? FIELD_RESULT
                                                                                           : FIELD_FLOAT)
                     : is_wide                                            ? FIELD_INT64
                     : shape->is_signed || shape->size < sizeof(uint32_t) ? FIELD_INTEGER
                                                                          : FIELD_WORD;
    return (Field){.type = type,
                   .size = is_wide ? sizeof(uint64_t) : sizeof(uint32_t),
                   .is_unsigned = !shape->is_signed};
}

static Field as_single(Field field) {
    if (!field.capacity && !field.repeat)
        return field;
    Field *members = KEEP_NEW(Field, 1);
    *members = field;
    members->name = "value";
    uint64_t size = field.capacity ? sizeof(uint32_t) + (uint64_t)field.capacity * field.size
                                   : (uint64_t)field.repeat * field.size;
    return (Field){.type = FIELD_RECORD, .size = MIN(size, INT32_MAX), .members = members};
}

// An array of arrays is one long one.
Field field_repeated(Field field, uint32_t count) {
    if (field.capacity)
        field = as_single(field);
    field.repeat = MAX(field.repeat, 1) * count;
    return field;
}

Field field_listed(Field field, uint32_t least, uint32_t most) {
    field = as_single(field);
    field.least = least;
    field.capacity = most;
    return field;
}

Field field_optional(Field items, const Shape *pointer) {
    static const char *const presence[] = {"null", "given", NULL}, *const identity[] = {
                                                                       "same", "own", NULL};
    if (!pointer->is_optional)
        return items;
    return items.size ? field_listed(items, 0, 1)
                      : (Field){.type = FIELD_INTEGER,
                                .size = sizeof(int32_t),
                                .names = pointer->same ? identity : presence,
                                .max = 1};
}

const char *fields_unused_name(const GArray *named, const char *name) {
    size_t size = g_array_get_element_size((GArray *)named);
    for (unsigned i = 0; i < named->len; i++)
        if (g_str_equal(*(const char *const *)(named->data + i * size), name))
            return fields_unused_name(named, KEEP_TEXT("%s_", name));
    return name;
}

// Programs pass `char *` for a text that is only read, and a plain one says nothing of its room.
static bool is_plain_text(const Shape *shape) {
    return shape->is_plain && shape->item->kind == SHAPE_INTEGER && shape->item->size == 1 &&
           shape->item->is_signed;
}

bool is_written_by_callee(const Shape *parameter) {
    return parameter->kind == SHAPE_POINTER && !parameter->is_ignored &&
           parameter->item->kind > SHAPE_OPAQUE && !parameter->item->is_const &&
           (parameter->is_out || !is_plain_text(parameter));
}

Observed observed_as(const Shape *shape, bool is_found) {
    if (shape->item->kind <= SHAPE_OPAQUE)
        return SEEN_NOT;
    if (is_found && (shape->is_text || is_plain_text(shape)))
        return SEEN_TEXT;
    if (shape_has_bytes(shape))
        return shape->count ? SEEN_BYTES : SEEN_BUFFER;
    return shape->count ? SEEN_LISTED : SEEN_EACH;
}

Field observed_items(const Places *places, const Shape *shape, bool is_found) {
    Observed observed = observed_as(shape, is_found);
    if (observed == SEEN_TEXT || observed == SEEN_BYTES)
        return (Field){.type = FIELD_TEXT, .size = sizeof(uint32_t), .has_nuls = true};
    if (observed == SEEN_BUFFER)
        return (Field){.type = FIELD_BYTES, .size = 4 * text_words(shape->length)};
    Field item = observed == SEEN_NOT ? (Field){0} : observed_value(places, shape->item, is_found);
    return !item.size || shape->is_plain ? item
           : observed == SEEN_LISTED     ? field_listed(item, 0, UINT32_MAX)
                                         : field_repeated(item, shape->length);
}

static void add_field(GArray *fields, Field field, const char *name) {
    field.name = fields_unused_name(fields, name);
    if (field.size)
        g_array_append_val(fields, field);
}

static Field finish_record(GArray *fields) {
    uint32_t size = fields->len ? sizeof(uint32_t) : 0;
    return (Field){.type = FIELD_RECORD, .size = size, .members = keep_items(fields)};
}

// Addresses differ between the sides, so a pointer is seen as a place in a buffer. If it leads
// elsewhere, it is seen as what is there.
static Field observed_pointer(const Places *places, const Shape *shape) {
    const Field integer = {.type = FIELD_INTEGER, .size = sizeof(int32_t)};
    GArray *fields = g_array_new(true, true, sizeof(Field));
    add_field(fields,
              (Field){.type = FIELD_INTEGER,
                      .size = sizeof(int32_t),
                      .names = places->places,
                      .max = (int32_t)places->place_count - 1},
              "into");
    add_field(fields, integer, "object");
    add_field(fields, integer, "offset");
    Field items = observed_items(places, shape, true);
    add_field(fields, items.size ? field_listed(items, 0, 1) : items, "value");
    return finish_record(fields);
}

Field observed_value(const Places *places, const Shape *shape, bool is_found) {
    if (shape->is_ignored || shape->kind <= SHAPE_OPAQUE)
        return (Field){0};
    if (shape->kind == SHAPE_POINTER)
        return observed_pointer(places, shape);
    if (shape->kind == SHAPE_ARRAY)
        return observed_items(places, shape, is_found);
    if (shape->kind != SHAPE_RECORD)
        return number_field_of(shape, true);
    GArray *fields = g_array_new(true, true, sizeof(Field));
    for (unsigned i = 0; i < shape->member_count; i++)
        add_field(fields, observed_value(places, &shape->members[i], is_found),
                  shape->members[i].name);
    return finish_record(fields);
}

bool is_observed_by_items(const Shape *argument) {
    return argument->kind == SHAPE_POINTER && !argument->is_ignored &&
           argument->item->kind > SHAPE_OPAQUE;
}

Field observed_argument(const Places *places, const Shape *shape) {
    if (!is_observed_by_items(shape))
        return observed_value(places, shape, true);
    return field_optional(shape->is_out ? (Field){0} : observed_items(places, shape, true), shape);
}
