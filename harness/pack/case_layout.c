#include "harness/pack/case_layout.h"

#include "harness/pack/keep.h"
#include "harness/pack/limits.h"
#include "harness/pack/value_fields.h"

// Longer arrays are lists that repeat, so that their cases can be short.
enum { MOST_STORED_EACH = 32 };

typedef struct {
    CaseLayout *layout;
    const char *name; // of the buffer, if the value is a pointer
    uint64_t most;
    GError **error;
} Building;

static bool build_value(Building building, Node *node, const Shape *shape, Field *field);

CaseRecord case_record_new(const char *path, uint64_t most) {
    return (CaseRecord){g_array_new(true, true, sizeof(Field)), .path = path,
                        .most = MIN(most, INT32_MAX)};
}

static uint64_t bytes_of(const Field *field) {
    return field->capacity ? sizeof(uint32_t) + (uint64_t)field->capacity * field->size
                           : (uint64_t)MAX(field->repeat, 1) * field->size;
}

static uint32_t capped(uint64_t size) {
    return MIN(size, PACK_MAX_CASE_BYTES + 1);
}

uint32_t case_record_add(CaseRecord *record, Field field, const char *name) {
    field.offset = capped(record->size);
    if (field.size) {
        field.name = fields_unused_name(record->fields, name);
        record->size += bytes_of(&field);
        g_array_append_val(record->fields, field);
    }
    return field.offset;
}

Field case_record_finish(CaseRecord *record) {
    return (Field){
        .type = FIELD_RECORD, .size = capped(record->size), .members = keep_items(record->fields)};
}

int case_layout_add_buffer(CaseLayout *layout, Buffer buffer) {
    g_array_append_val(layout->buffers, buffer);
    return (int)layout->buffers->len - 1;
}

static Field number_field(const Shape *shape) {
    Field field = number_field_of(shape, false);
    unsigned bits = shape->bits ? shape->bits : 8 * shape->size;
    field.hints = shape->hints;
    field.hint_count = shape->hint_count;
    field.is_bounded = shape->has_range ||
                       (shape->kind == SHAPE_INTEGER && bits != 32 && bits != 64) ||
                       (bits == 32 && field.type == FIELD_INT64);
    if (!field.is_bounded)
        return field;
    field.low =
        shape->has_range ? shape->low : (Wide){shape->is_signed ? UINT64_MAX << (bits - 1) : 0};
    field.high =
        shape->has_range ? shape->high : (Wide){UINT64_MAX >> (64 - bits + shape->is_signed)};
    if (shape->kind == SHAPE_FLOAT)
        return field;
    bool fits_a_word = shape->is_signed ? (int64_t)field.low.bits >= INT32_MIN &&
                                              (int64_t)field.high.bits <= INT32_MAX
                                        : field.high.bits <= INT32_MAX;
    field.type = fits_a_word ? FIELD_INTEGER : FIELD_INT64;
    field.size = fits_a_word ? sizeof(int32_t) : sizeof(int64_t);
    field.min = fits_a_word ? (int32_t)field.low.bits : 0;
    field.max = fits_a_word ? (int32_t)field.high.bits : 0;
    return field;
}

static Field string_field(const Shape *shape, uint32_t longest) {
    int32_t *lengths = KEEP_NEW(int32_t, 4);
    memcpy(lengths, (int32_t[]){1, 4, 16, (int32_t)longest}, sizeof(int32_t[4]));
    // Long strings are slow, and are drawn now and then without a hint.
    return (Field){.type = FIELD_TEXT,
                   .size = sizeof(uint32_t) + (longest + 4) / 4 * 4,
                   .longest = longest,
                   .hints = lengths,
                   .hint_count = longest <= 256 ? 4 : 3,
                   .samples = shape->samples,
                   .is_bounded = true,
                   .has_nuls = !shape->is_text,
                   .is_free_form = true};
}

static Field choice_field(const Shape *shape) {
    return (Field){.type = FIELD_INTEGER,
                   .size = sizeof(int32_t),
                   .names = shape->samples,
                   .max = (int32_t)g_strv_length((char **)shape->samples) - 1,
                   .is_bounded = true};
}

// Sets how the node's items are stored, and describes that.
static bool build_items(Building building, Node *node, Field *field) {
    const Shape *shape = node->shape;
    *field = (Field){0};
    if (shape->is_out || !(node->most || shape->is_text))
        return true;
    if (shape_has_bytes(shape)) {
        node->storage = shape->is_text ? STORED_TEXT : STORED_BYTES;
        *field = shape->choices ? choice_field(shape)
                                : string_field(shape, shape->is_text ? shape->longest : node->most);
        return true;
    }
    building.most *= node->most;
    if (shape->kind == SHAPE_POINTER && shape->item->kind != SHAPE_RECORD)
        building.name = KEEP_TEXT("%s.item", building.name);
    node->item = KEEP_NEW(Node, 1);
    if (!build_value(building, node->item, shape->item, field))
        return false;
    node->storage = shape->count || node->most > MOST_STORED_EACH ? STORED_CYCLED : STORED_EACH;
    if (!field->size)
        node->storage = STORED_EACH;
    else if (node->storage == STORED_CYCLED)
        *field = field_listed(*field, 1, node->most);
    else if (!shape->is_plain)
        *field = field_repeated(*field, node->most);
    return true;
}

static bool build_pointer(Building building, Node *node, Field *field) {
    const Shape *shape = node->shape;
    *field = (Field){0};
    if (shape->into) {
        *field = (Field){.type = FIELD_INTEGER,
                         .size = sizeof(int32_t),
                         .min = -shape->is_optional,
                         .max = PACK_MAX_OBJECT_BYTES};
    }
    if (shape->into || shape->same)
        g_ptr_array_add(building.layout->pointers, node);
    if (shape->into || shape->is_null)
        return true;
    if (shape->item->kind <= SHAPE_OPAQUE)
        return shape_refuse(
            shape, building.error,
            "a case cannot make what it points at; give it %sSF_INTO(name), SF_NULL or SF_IGNORED",
            shape->item->kind == SHAPE_VOID ? "SF_COUNT(bytes), " : "");
    node->buffer = case_layout_add_buffer(
        building.layout,
        (Buffer){building.name, shape, .most_objects = MIN(building.most, INT32_MAX)});
    if (!build_items(building, node, field))
        return false;
    *field = field_optional(*field, shape);
    return true;
}

static bool build_record(Building building, Node *node, Field *field) {
    CaseRecord record = case_record_new(KEEP_TEXT("%s.", building.name), building.most);
    bool is_built = case_layout_add_members(building.layout, &record, node, node->shape,
                                            SOURCE_CASE, NULL, building.error);
    *field = case_record_finish(&record);
    return is_built;
}

// A counted pointer's node comes with its `count` and `most`.
static bool build_value(Building building, Node *node, const Shape *shape, Field *field) {
    node->shape = shape;
    node->buffer = -1;
    *field = (Field){0};
    if (shape->is_ignored || (shape->is_out && shape->kind != SHAPE_POINTER))
        return true;
    if (shape->count && !node->count && !shape->is_null && !shape->into)
        return shape_refuse(shape, building.error,
                            "SF_COUNT names %s, but an array of pointers has no such member",
                            shape->count);
    if (!shape->count)
        node->most = shape->is_text && !shape->length ? shape->longest + 1 : shape->length;
    if (shape->kind == SHAPE_INTEGER || shape->kind == SHAPE_FLOAT)
        *field = number_field(shape);
    else if (shape->kind > SHAPE_FLOAT &&
             !(shape->kind == SHAPE_POINTER ? build_pointer
               : shape->kind == SHAPE_ARRAY ? build_items
                                            : build_record)(building, node, field))
        return false;
    node->size = capped(bytes_of(field));
    return node->size <= PACK_MAX_CASE_BYTES ||
           shape_refuse(shape, building.error,
                        "a case would need more than %d MiB for it; give it fewer items",
                        PACK_MAX_CASE_BYTES >> 20);
}

// The largest count that the case can give.
static bool read_most(const Shape *pointer, const Shape *named, uint32_t *most, GError **error) {
    const Shape *count = shape_as_count(named);
    if (!count || named->is_out)
        return shape_refuse(pointer, error, "its count, %s, is not an integer that the case gives",
                            pointer->count);
    Field field = number_field(count);
    bool is_negative = count->is_signed && (int64_t)field.high.bits < 0;
    if (!field.is_bounded || (!is_negative && field.high.bits > PACK_MAX_OBJECT_BYTES))
        return shape_refuse(
            named, error,
            "it counts %s, so give it an SF_RANGE such as SF_RANGE(0, 256), of up to %d",
            pointer->name, PACK_MAX_OBJECT_BYTES);
    *most = is_negative ? 0 : field.high.bits;
    return true;
}

static bool find_count(const CaseLayout *layout, const Node *record, Node *node, const Shape *shape,
                       GError **error) {
    const Shape *sibling = record ? shape_member(record->shape, shape->count) : NULL;
    const Node *found = sibling ? &record->members[sibling - record->shape->members] : NULL;
    node->is_count_in_root = !found || found->shared;
    node->count = found && found->shared ? found->shared : found;
    for (unsigned i = 0; !node->count && i < layout->roots->len; i++)
        if (g_str_equal(((const Node *)layout->roots->pdata[i])->shape->name, shape->count))
            node->count = layout->roots->pdata[i];
    if (!node->count)
        return shape_refuse(
            shape, error,
            "SF_COUNT names %s, which is no parameter or member beside it, and no global",
            shape->count);
    return read_most(shape, node->count->shape, &node->most, error);
}

static bool add_to_record(CaseLayout *layout, CaseRecord *record, const Node *siblings, Node *node,
                          const Shape *shape, const char *name, GError **error) {
    Field field;
    bool needs_count = shape->count && !shape->is_ignored && !shape->is_null && !shape->into;
    if ((needs_count && !find_count(layout, siblings, node, shape, error)) ||
        !build_value((Building){layout, KEEP_TEXT("%s%s", record->path, name), record->most, error},
                     node, shape, &field))
        return false;
    node->at = case_record_add(record, field, name);
    return true;
}

bool case_layout_add(CaseLayout *layout, CaseRecord *record, Node *node, const Shape *shape,
                     const char *name, GError **error) {
    return add_to_record(layout, record, NULL, node, shape, name, error);
}

// The callee's caller gives the memory and the count, so only the items are needed.
static bool add_reply(CaseLayout *layout, CaseRecord *record, const Shape *parameters, Node *node,
                      GError **error) {
    const Shape *shape = node->shape;
    const Shape *named = shape->count ? shape_member(parameters, shape->count) : NULL;
    const Shape *count = named ? shape_as_count(named) : NULL;
    if (shape->count && !count)
        return shape_refuse(shape, error,
                            "SF_COUNT names %s, which is no integer parameter beside it",
                            shape->count);
    if (!is_written_by_callee(shape))
        return true;
    Shape *items = keep(g_memdup2(shape, sizeof *shape));
    items->is_out = false;
    node->shape = items;
    node->most = !count             ? shape->length
                 : count->has_range ? MIN(count->high.bits, PACK_MAX_CASE_BYTES)
                                    : PACK_MAX_REPLY_ITEMS;
    Field field;
    if (!build_items(
            (Building){layout, KEEP_TEXT("%s%s", record->path, shape->name), record->most, error},
            node, &field))
        return false;
    node->size = capped(bytes_of(&field));
    node->at = case_record_add(record, field, shape->name);
    return true;
}

static Field *field_at(const CaseRecord *record, const Node *node) {
    for (unsigned i = 0; node->size && i < record->fields->len; i++)
        if (g_array_index(record->fields, Field, i).offset == node->at)
            return &g_array_index(record->fields, Field, i);
    return NULL;
}

static void tie_counts_to_lengths(const CaseRecord *record, const Node *node) {
    for (const Node *member = node->members; member < node->members + node->shape->member_count;
         member++) {
        bool has_length = (member->storage == STORED_CYCLED || member->storage == STORED_BYTES) &&
                          !member->shape->is_optional;
        Field *count = has_length && member->count && !member->is_count_in_root
                           ? field_at(record, member->count)
                           : NULL;
        if (count && !count->length_of && count->type == FIELD_INTEGER)
            count->length_of = field_at(record, member)->name;
    }
}

static bool share(Node *node, const Node *shared, GError **error) {
    const Shape *own = node->shape, *other = shared ? shape_member(shared->shape, own->name) : NULL;
    node->shared = other ? &shared->members[other - shared->shape->members] : NULL;
    return !other || (own->kind == other->kind && own->size == other->size && !own->is_held) ||
           shape_refuse(own, error,
                        "its type is not that of the sequence's parameter of that name");
}

bool case_layout_add_members(CaseLayout *layout, CaseRecord *record, Node *node, const Shape *shape,
                             Source source, const Node *shared, GError **error) {
    node->shape = shape;
    node->members = KEEP_NEW(Node, shape->member_count);
    for (unsigned i = 0; i < shape->member_count; i++) {
        node->members[i] = (Node){&shape->members[i], .buffer = -1};
        if (!share(&node->members[i], shared, error))
            return false;
    }
    for (Node *member = node->members; member < node->members + shape->member_count; member++)
        if (!member->shared &&
            !(source == SOURCE_REPLY ? add_reply(layout, record, shape, member, error)
                                     : add_to_record(layout, record, node, member, member->shape,
                                                     member->shape->name, error)))
            return false;
    tie_counts_to_lengths(record, node);
    return true;
}
