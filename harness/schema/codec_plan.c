#include "harness/schema/codec_plan.h"

#include "harness/schema/target_table.h"

enum { MOST_BYTES_SPELLED_OUT = 256 }; // of an array

// With room for one, even an empty array has data to point to.
static CodecPlan *plan_new(void) {
    CodecPlan *plan = g_new0(CodecPlan, 1);
    plan->steps = g_array_sized_new(false, false, sizeof(CodecStep), 1);
    plan->ranges = g_array_sized_new(false, false, sizeof(CodecFit), 1);
    plan->reals = g_array_sized_new(false, false, sizeof(CodecFit), 1);
    return plan;
}

static void add_number(CodecPlan *plan, const Field *field, uint32_t offset) {
    GArray *steps = plan->steps;
    CodecStep *last = steps->len ? &g_array_index(steps, CodecStep, steps->len - 1) : NULL;
    if (last && !last->field && last->offset + last->size == offset)
        last->size += field->size;
    else
        g_array_append_vals(steps, &(CodecStep){NULL, offset, field->size}, 1);
    bool is_real = field->type == FIELD_FLOAT || field->type == FIELD_FLOAT64;
    CodecFit fit = {field, offset, !is_real && !field_is_wide(field)};
    if (is_real ? field->is_bounded : field_has_range(field))
        g_array_append_val(plan->ranges, fit);
    else if (is_real)
        g_array_append_val(plan->reals, fit);
}

static void add_fields(CodecPlan *plan, const Field *field, uint32_t start);

static void add_value(CodecPlan *plan, const Field *field, uint32_t offset) {
    if (field->type == FIELD_RECORD)
        add_fields(plan, field->members, offset);
    else if (field->type == FIELD_TEXT)
        g_array_append_vals(plan->steps, &(CodecStep){field, offset}, 1);
    else
        add_number(plan, field, offset);
}

static CodecPlan *plan_of_item(const Field *field) {
    CodecPlan *plan = plan_new();
    add_value(plan, field, 0);
    const CodecStep *first = (const CodecStep *)plan->steps->data;
    plan->is_dense = plan->steps->len == 1 && !first->field && first->size == field->size;
    return plan;
}

static void add_fields(CodecPlan *plan, const Field *field, uint32_t start) {
    for (; field->name; field++) {
        uint32_t offset = start + field->offset;
        if (field->capacity ||
            (field->repeat > 1 && (size_t)field->repeat * field->size > MOST_BYTES_SPELLED_OUT))
            g_array_append_vals(plan->steps,
                                &(CodecStep){field, offset, field->size, plan_of_item(field)}, 1);
        else
            for (uint32_t i = 0; i < MAX(field->repeat, 1); i++)
                add_value(plan, field, offset + i * field->size);
    }
}

static bool is_of_the_pack(const Target *target) {
    int index = pack && target->name ? target_index_named(target->name) : -1;
    return index >= 0 && pack->targets[index] == target;
}

// A pack is never unloaded, so the plans of its targets stay right.
__attribute__((noinline)) static const CodecPlan *find_or_make(const Target *target) {
    static GHashTable *plans;
    plans = plans ? plans : g_hash_table_new(NULL, NULL);
    CodecPlan *plan = g_hash_table_lookup(plans, target);
    if (plan)
        return plan;
    add_fields(plan = plan_new(), target->fields, 0);
    if ((plan->is_cached = is_of_the_pack(target)))
        g_hash_table_insert(plans, (void *)target, plan);
    return plan;
}

const CodecPlan *codec_plan_get(const Target *target) {
    static const Target *last_target;
    static const CodecPlan *last;
    if (G_UNLIKELY(target != last_target)) {
        last = find_or_make(target);
        last_target = last->is_cached ? target : NULL;
    }
    return last;
}

static void plan_free(CodecPlan *plan) {
    for (unsigned i = 0; i < plan->steps->len; i++)
        g_clear_pointer(&g_array_index(plan->steps, CodecStep, i).item, plan_free);
    g_array_unref(plan->steps);
    g_array_unref(plan->ranges);
    g_array_unref(plan->reals);
    g_free(plan);
}

void codec_plan_release(const CodecPlan *plan) {
    if (G_UNLIKELY(!plan->is_cached))
        plan_free((CodecPlan *)plan);
}
