#include "harness/pack/draft_use.h"

enum { MAX_DEPTH = 3, MAX_FIELDS = 1 << 14 };

Use *use_new(void) {
    return g_new0(Use, 1);
}

void use_free(Use *use) {
    if (use && use->fields)
        g_tree_unref(use->fields);
    g_free(use);
}

static int compare_offsets(const void *left, const void *right, void *unused) {
    (void)unused;
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

Use *use_field(Use *pointer, int64_t offset) {
    if (pointer->depth == MAX_DEPTH)
        return NULL;
    if (!pointer->fields)
        pointer->fields = g_tree_new_full(compare_offsets, NULL, NULL, (GDestroyNotify)use_free);
    Use *field = g_tree_lookup(pointer->fields, &offset);
    if (!field && g_tree_nnodes(pointer->fields) < MAX_FIELDS) {
        field = g_memdup2(&(Use){.offset = offset, .depth = pointer->depth + 1}, sizeof *field);
        g_tree_insert(pointer->fields, &field->offset, field);
    }
    return field;
}

GPtrArray *use_fields(const Use *pointer, int64_t low, int64_t high) {
    GPtrArray *fields = g_ptr_array_new();
    GTreeNode *node = pointer->fields ? g_tree_lower_bound(pointer->fields, &low) : NULL;
    for (; node && *(const int64_t *)g_tree_node_key(node) < high; node = g_tree_node_next(node))
        g_ptr_array_add(fields, g_tree_node_value(node));
    return fields;
}

bool use_is_pointer(const Use *use) {
    return use->fields || use->is_called;
}

bool use_writes_fields(const Use *pointer) {
    g_autoptr(GPtrArray) fields = use_fields(pointer, INT64_MIN, INT64_MAX);
    for (unsigned i = 0; i < fields->len; i++)
        if (((const Use *)fields->pdata[i])->is_written)
            return true;
    return false;
}

void use_merge_value(Use *use, const Use *other) {
    use->size = MAX(use->size, other->size);
    use->is_float |= other->is_float;
    use->is_unsigned |= other->is_unsigned;
    use->is_number |= other->is_number;
    use->is_tested |= other->is_tested;
    use->is_bound |= other->is_bound;
    use->is_called |= other->is_called;
}

void use_merge_fields(Use *pointer, const Use *other, int64_t offset, bool is_indexed) {
    g_autoptr(GPtrArray) fields = use_fields(other, INT64_MIN, INT64_MAX);
    for (unsigned i = 0; i < fields->len; i++) {
        const Use *source = fields->pdata[i];
        Use *field = use_field(pointer, (int64_t)((uint64_t)offset + (uint64_t)source->offset));
        if (!field)
            return;
        use_merge_value(field, source);
        field->held_size = MAX(field->held_size, source->held_size);
        field->extent = MAX(field->extent, source->extent);
        field->is_read |= source->is_read;
        field->is_written |= source->is_written;
        field->is_indexed |= source->is_indexed || is_indexed;
        field->is_text |= source->is_text;
        use_merge_fields(field, source, 0, false);
    }
}
