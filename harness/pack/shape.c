#include "harness/pack/shape.h"

bool shape_refuse(const Shape *shape, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return sf_error_set(error, "%s: error: %s: %s", shape->place, shape->name, cause);
}

bool shape_check_alike(const Shape *host, const Shape *other, GError **error) {
    bool is_alike = host->kind == other->kind && host->is_ignored == other->is_ignored &&
                    host->member_count == other->member_count && host->length == other->length &&
                    host->longest == other->longest && host->is_text == other->is_text &&
                    g_strcmp0(host->count, other->count) == 0 &&
                    (host->kind != SHAPE_FLOAT || host->size == other->size);
    if (!is_alike && !(host->is_ignored && other->is_ignored))
        return shape_refuse(other, error,
                            "its type, its notes or the number of its parts differ from those on "
                            "x86-64 Linux; only its layout may");
    for (unsigned i = 0; !host->is_ignored && i < host->member_count; i++)
        if (!shape_check_alike(&host->members[i], &other->members[i], error))
            return false;
    return host->is_ignored || !host->item || shape_check_alike(host->item, other->item, error);
}

const Shape *shape_member(const Shape *record, const char *name) {
    for (unsigned i = 0; record && i < record->member_count; i++)
        if (g_str_equal(record->members[i].name, name))
            return &record->members[i];
    return NULL;
}

bool shape_has_bytes(const Shape *shape) {
    const Shape *item = shape->item;
    return shape->is_text ||
           (item->kind == SHAPE_INTEGER && item->size == 1 && !item->has_range && !shape->is_plain);
}

const Shape *shape_as_count(const Shape *shape) {
    if (shape->kind == SHAPE_POINTER && shape->is_plain && !shape->is_optional)
        shape = shape->item;
    return shape->kind == SHAPE_INTEGER && !shape->is_ignored && !shape->bits ? shape : NULL;
}

static void mark_bytes(const Shape *shape, bool is_unwritten, uint8_t *kinds) {
    is_unwritten |= shape->is_out && shape->kind != SHAPE_POINTER;
    if (shape->is_ignored)
        return;
    if (shape->kind == SHAPE_ARRAY) {
        mark_bytes(shape->item, is_unwritten, kinds);
        for (size_t i = 1; i < shape->length; i++)
            memcpy(kinds + i * shape->item->size, kinds, shape->item->size);
    } else if (shape->kind == SHAPE_RECORD) {
        for (unsigned i = 0; i < shape->member_count; i++)
            mark_bytes(&shape->members[i], is_unwritten, kinds + shape->members[i].offset);
        for (const ByteRange *range = shape->undeclared; range->size; range++)
            memset(kinds + range->offset, BYTE_UNDECLARED, range->size);
    } else if (!is_unwritten) {
        memset(kinds, BYTE_VALUE,
               shape->bits ? (shape->bit_offset + shape->bits + 7U) / 8 : shape->size);
    }
}

uint8_t *shape_byte_kinds(const Shape *shape) {
    uint8_t *kinds = memset(g_malloc(shape->size + 1), BYTE_SLACK, shape->size);
    mark_bytes(shape, false, kinds);
    return kinds;
}

bool shape_has_undeclared_bytes(const Shape *shape) {
    for (unsigned i = 0; i < shape->member_count; i++)
        if (shape_has_undeclared_bytes(&shape->members[i]))
            return true;
    return shape->kind == SHAPE_ARRAY ? shape_has_undeclared_bytes(shape->item)
                                      : shape->kind == SHAPE_RECORD && shape->undeclared->size;
}

static bool is_one_float(const Shape *shape) {
    const Shape *only = shape->kind == SHAPE_ARRAY ? shape->item
                        : shape->member_count == 1 ? shape->members
                                                   : NULL;
    return shape->kind == SHAPE_FLOAT || (only && only->size == shape->size && is_one_float(only));
}

CallValue shape_as_call_value(const Shape *shape) {
    const Shape *value = shape->is_held ? shape->item : shape;
    ValueKind kind = value->kind == SHAPE_VOID      ? VALUE_NONE
                     : value->kind == SHAPE_FLOAT   ? VALUE_FLOAT
                     : value->kind == SHAPE_POINTER ? VALUE_UNSIGNED
                     : value->kind != SHAPE_INTEGER ? VALUE_RECORD
                     : value->is_signed             ? VALUE_SIGNED
                                                    : VALUE_UNSIGNED;
    return (CallValue){kind,
                       shape->offset,
                       value->size * (shape->is_held ? shape->length : 1),
                       value->alignment,
                       value->integer_bytes,
                       value->has_misaligned_member,
                       kind == VALUE_RECORD && !value->integer_bytes && is_one_float(value),
                       shape->location};
}
