#include "harness/pack/draft_type.h"

#include <inttypes.h>

// Larger offsets are rather addresses that were taken for offsets. An array's first items are
// reached directly, too, when a loop is unrolled.
enum { MAX_OFFSET = 1 << 20, MAX_UNROLLED_BYTES = 64, INDENT = 4 };

// The memory behind a pointer, or of a variable.
typedef struct {
    const GPtrArray *fields;
    int64_t start;
    uint64_t size; // 0 if it is not known
} Object;

static const Use *field_at(const Object *object, unsigned index) {
    return object->fields->pdata[index];
}

static uint64_t offset_of(const Object *object, unsigned index) {
    return (uint64_t)(field_at(object, index)->offset - object->start);
}

const char *type_number(const Image *image, unsigned size, bool is_float, bool is_unsigned) {
    if (is_float && size >= 4)
        return size == 8 ? "double" : "float";
    if (size == 1)
        return is_unsigned ? "unsigned char" : "signed char";
    if (size == 2)
        return is_unsigned ? "unsigned short" : "short";
    if (size == 8)
        return image->pointer_size == 8 && image->format != IMAGE_PE ? "long" : "long long";
    return "int";
}

static unsigned item_size(const Use *field) {
    unsigned size = field->held_size;
    return size == 2 || size == 4 || size == 8 ? size : 1;
}

static bool holds_pointer(const Image *image, const Use *field) {
    return use_is_pointer(field) && field->held_size == image->pointer_size;
}

// What an object is, if it is an array of one type of number.
typedef struct {
    bool is_uniform;
    unsigned size;
    bool is_float, is_unsigned, is_indexed, is_text, is_read, is_written;
    uint64_t end;
} Items;

// Copies move several items at once, so the narrowest access that computes gives their size.
static Items find_items(const Object *object) {
    Items items = {.is_uniform = true};
    bool has_integers = false, is_tested = false, has_overlap = false;
    for (unsigned i = 0; i < object->fields->len; i++) {
        const Use *field = field_at(object, i);
        if (field->held_size && !(field->extent && !field->size && field->held_size == 1))
            items.size = MIN(items.size ? items.size : 8, item_size(field));
    }
    items.size = MAX(items.size, 1);
    uint64_t gaps = 0;
    for (unsigned i = 0; i < object->fields->len; i++) {
        const Use *field = field_at(object, i);
        uint64_t offset = offset_of(object, i);
        bool is_computed = field->is_float || field->is_number || field->is_bound;
        items.is_uniform &= !use_is_pointer(field) && offset % items.size == 0 &&
                            (item_size(field) == items.size || !is_computed || field->is_text);
        gaps += offset > items.end + (field->is_indexed ? MAX_UNROLLED_BYTES : 0);
        has_overlap |= i && field->is_indexed &&
                       offset < offset_of(object, i - 1) + item_size(field_at(object, i - 1));
        items.is_read |= field->is_read;
        items.end = MAX(items.end, offset + MAX(item_size(field), field->extent));
        items.is_float |= field->is_float;
        items.is_unsigned |= field->is_unsigned;
        items.is_indexed |= field->is_indexed;
        items.is_text |= field->is_text;
        items.is_written |= field->is_written;
        has_integers |= !field->is_float && field->is_number;
        is_tested |= field->is_tested;
    }
    items.is_text = items.size == 1 && (items.is_text || (is_tested && items.is_indexed));
    items.is_uniform &= !(items.is_float && has_integers) && (!gaps || items.end <= 16);
    items.is_uniform |= items.size == 1 && has_overlap; // bytes, some of them read as words
    return items;
}

static const char *item_type(const Image *image, const Items *items) {
    return items->is_text ? "char"
                          : type_number(image, items->size, items->is_float,
                                        items->is_unsigned || items->size == 1);
}

static GPtrArray *pointee_fields(const Use *pointer) {
    return use_fields(pointer, 0, MAX_OFFSET);
}

static Items pointee_items(const Use *pointer) {
    g_autoptr(GPtrArray) fields = pointee_fields(pointer);
    return find_items(&(Object){fields});
}

bool type_wants_count(const Use *pointer, bool beside_text) {
    Items items = pointee_items(pointer);
    bool is_text = items.is_text || (beside_text && items.size == 1 && !items.is_written);
    return items.is_uniform && items.is_indexed && !(is_text && items.is_read);
}

bool type_is_text(const Use *pointer) {
    Items items = pointee_items(pointer);
    return items.is_uniform && items.is_text && !items.is_written;
}

static bool is_array_of_records(const Object *object) {
    for (unsigned i = 0; i < object->fields->len; i++)
        if (!field_at(object, i)->is_indexed || field_at(object, i)->is_text)
            return false;
    return object->fields->len > 0;
}

static char *record_type(const Typing *typing, const Object *object, unsigned depth);

// NOLINTNEXTLINE(misc-no-recursion): as deep as uses nest
static char *declare_pointer(const Typing *typing, const Use *use, const char *name, unsigned depth,
                             bool is_parameter) {
    g_autoptr(GPtrArray) fields = pointee_fields(use);
    if (!fields->len)
        return g_strdup_printf("void *%s SF_NULL", name);
    Object object = {fields};
    Items items = find_items(&object);
    const char *qualifier = items.is_written ? "" : "const ";
    const char *count = is_parameter ? typing->count : NULL;
    if (!items.is_uniform && is_parameter && !typing->typedefs)
        return g_strdup_printf("%svoid *%s SF_COUNT(%" PRIu64 ")", qualifier, name, items.end);
    if (!items.is_uniform) {
        g_autofree char *record = record_type(typing, &object, depth);
        if (is_parameter)
            g_string_append_printf(typing->typedefs, "typedef %s %s;\n\n", record,
                                   typing->typedef_name);
        g_autofree char *note = is_array_of_records(&object)
                                    ? g_strdup_printf(" SF_COUNT(%d)", GUESSED_ITEMS)
                                    : g_strdup("");
        return g_strdup_printf("%s%s *%s%s", qualifier,
                               is_parameter ? typing->typedef_name : record, name, note);
    }
    bool is_uncounted_input = items.size == 1 && items.is_indexed && !count && !items.is_written;
    if ((items.is_text && items.is_read) || (is_uncounted_input && is_parameter))
        return g_strdup_printf("%schar *%s SF_TEXT(%d)", qualifier, name, GUESSED_TEXT);
    const char *type = item_type(typing->image, &items);
    uint64_t length = (items.end + items.size - 1) / items.size;
    if (items.is_indexed && count)
        return g_strdup_printf("%s%s *%s SF_COUNT(%s)", qualifier, type, name, count);
    if (items.is_indexed)
        length = MAX(length, items.size == 1 ? GUESSED_RANGE : GUESSED_ITEMS);
    if (length == 1)
        return g_strdup_printf("%s%s *%s", qualifier, type, name);
    return is_parameter && !items.is_indexed
               ? g_strdup_printf("%s%s %s[%" PRIu64 "]", qualifier, type, name, length)
               : g_strdup_printf("%s%s *%s SF_COUNT(%" PRIu64 ")", qualifier, type, name, length);
}

// Declares a field that has `room` bytes before the next, and gives how many it takes.
// NOLINTNEXTLINE(misc-no-recursion)
static char *declare_member(const Typing *typing, const Use *field, uint64_t offset, bool is_array,
                            uint64_t *room, unsigned depth) {
    g_autofree char *name = g_strdup_printf("at_0x%" PRIx64, offset);
    unsigned size = item_size(field);
    while (size > *room || offset % size)
        size /= 2;
    uint64_t length = is_array ? *room / size : 1;
    *room = length * size;
    if (size == field->held_size && holds_pointer(typing->image, field)) {
        *room = size;
        return declare_pointer(typing, field, name, depth, false);
    }
    if (size == 1 && length > 1 && field->is_text)
        return g_strdup_printf("char %s[%" PRIu64 "] SF_TEXT(%" PRIu64 ")", name, length,
                               MIN(length - 1, GUESSED_TEXT));
    const char *type =
        type_number(typing->image, size, field->is_float, field->is_unsigned || size == 1);
    return length == 1 ? g_strdup_printf("%s %s", type, name)
                       : g_strdup_printf("%s %s[%" PRIu64 "]", type, name, length);
}

static void start_line(const Typing *typing, GString *text, unsigned depth) {
    if (typing->is_one_line)
        g_string_append_c(text, ' ');
    else
        g_string_append_printf(text, "\n%*s", (int)depth * INDENT, "");
}

// Bytes before `used_end` are used, though the code does not show as what.
static void fill_gap(const Typing *typing, GString *text, uint64_t from, uint64_t to,
                     uint64_t used_end, unsigned depth) {
    used_end = CLAMP(used_end, from, to);
    if (used_end > from) {
        start_line(typing, text, depth);
        g_string_append_printf(text, "unsigned char at_0x%" PRIx64 "[%" PRIu64 "];", from,
                               used_end - from);
    }
    if (to > used_end) {
        start_line(typing, text, depth);
        g_string_append_printf(text, "SF_PADDING(%" PRIu64 ");", to - used_end);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static char *record_type(const Typing *typing, const Object *object, unsigned depth) {
    GString *text = g_string_new("struct {");
    bool has_arrays = object->size || !is_array_of_records(object);
    uint64_t end = 0, used_end = 0;
    for (unsigned i = 0; i < object->fields->len; i++) {
        const Use *field = field_at(object, i);
        uint64_t offset = offset_of(object, i);
        uint64_t guessed = field->is_text ? GUESSED_RANGE : GUESSED_ITEMS * item_size(field);
        uint64_t room = i + 1 < object->fields->len ? offset_of(object, i + 1) - offset
                        : object->size              ? object->size - offset
                                                    : MAX(guessed, field->extent);
        fill_gap(typing, text, end, offset, used_end, depth + 1);
        used_end = MAX(used_end, offset + field->extent);
        g_autofree char *member = declare_member(typing, field, offset,
                                                 has_arrays && field->is_indexed, &room, depth + 1);
        start_line(typing, text, depth + 1);
        g_string_append_printf(text, "%s;", member);
        end = offset + room;
    }
    fill_gap(typing, text, end, MAX(end, object->size ? object->size : used_end), used_end,
             depth + 1);
    start_line(typing, text, depth);
    g_string_append_c(text, '}');
    return g_string_free(text, false);
}

char *type_parameter(const Typing *typing, const Use *use, const char *name) {
    if (use_is_pointer(use))
        return declare_pointer(typing, use, name, 0, true);
    unsigned size = use->size ? use->size : use->held_size;
    if (use->size > 2 && use->held_size > 2 && !use->is_float)
        size = MAX(use->size, use->held_size);
    return g_strdup_printf("%s %s",
                           type_number(typing->image, size, use->is_float, use->is_unsigned), name);
}

char *type_variable(const Typing *typing, const GPtrArray *fields, Extent variable, bool is_written,
                    const char *name) {
    Object object = {fields, (int64_t)variable.address, variable.size};
    Items items = find_items(&object);
    const char *qualifier = is_written ? "" : "const ";
    if (fields->len == 1 && variable.size == typing->image->pointer_size &&
        holds_pointer(typing->image, field_at(&object, 0))) {
        g_autofree char *qualified = g_strconcat(qualifier, name, NULL);
        return declare_pointer(typing, field_at(&object, 0), qualified, 0, false);
    }
    if (!items.is_uniform || variable.size % items.size) {
        g_autofree char *record = record_type(typing, &object, 0);
        return g_strdup_printf("%s%s %s", qualifier, record, name);
    }
    const char *type = item_type(typing->image, &items);
    uint64_t length = variable.size / items.size;
    if (length == 1)
        return g_strdup_printf("%s%s %s", qualifier, type, name);
    g_autofree char *note =
        items.is_text ? g_strdup_printf(" SF_TEXT(%" PRIu64 ")", length - 1) : g_strdup("");
    return g_strdup_printf("%s%s %s[%" PRIu64 "]%s", qualifier, type, name, length, note);
}
