#include "harness/pack/declared.h"

#include "harness/pack/case_layout.h"
#include "harness/pack/declared_events.h"
#include "harness/pack/declared_sides.h"
#include "harness/pack/keep.h"
#include "harness/pack/limits.h"
#include "harness/pack/value_fields.h"

typedef struct {
    Declared *declared;
    const Declarations *all;
    CaseLayout layout;
    CaseRecord root;
    GError **error;
} Compiler;

static bool is_called(const Declared *declared, const Declaration *function) {
    const Declaration *target = declared->declaration;
    const char **lists[] = {target->first, target->steps};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (lists[i] && g_strv_contains(lists[i], function->name))
            return true;
    return function == target;
}

// Those of the pack that are for this target. A function that it calls itself is not supplied.
static const Declaration **select_for(const Compiler *compiler, Purpose purpose, unsigned *count) {
    GArray *chosen = g_array_new(true, true, sizeof(Declaration *));
    for (unsigned i = 0; i < compiler->all->count; i++) {
        const Declaration *declaration = &compiler->all->declarations[i];
        if (declaration->purposes & purpose &&
            (!declaration->only_for ||
             g_strv_contains(declaration->only_for, compiler->declared->target.name)) &&
            !(purpose == DECLARES_SUPPLIED && is_called(compiler->declared, declaration)))
            g_array_append_val(chosen, declaration);
    }
    *count = chosen->len;
    return keep_items(chosen);
}

static bool add_globals(Compiler *compiler) {
    Declared *declared = compiler->declared;
    const Declaration **globals = select_for(compiler, DECLARES_GLOBAL, &declared->global_count);
    declared->globals = KEEP_NEW(Node, declared->global_count);
    for (unsigned i = 0; globals[i]; i++) {
        declared->globals[i].shape = &globals[i]->value;
        g_ptr_array_add(compiler->layout.roots, &declared->globals[i]);
        case_layout_add_buffer(&compiler->layout,
                               (Buffer){globals[i]->name, &globals[i]->value, globals[i], 1});
    }
    for (unsigned i = 0; globals[i]; i++)
        if (!case_layout_add(&compiler->layout, &compiler->root, &declared->globals[i],
                             &globals[i]->value, globals[i]->name, compiler->error))
            return false;
    return true;
}

static bool add_call(Compiler *compiler, Call *call, CaseRecord *record, const Node *shared) {
    call->buffers.first = compiler->layout.buffers->len;
    bool is_added = case_layout_add_members(&compiler->layout, record, &call->parameters,
                                            &call->declaration->parameters, SOURCE_CASE, shared,
                                            compiler->error);
    call->buffers.end = compiler->layout.buffers->len;
    return is_added;
}

// Its own parameters are a record in `holder`, under its name.
static bool add_step(Compiler *compiler, const char *name, CaseRecord *holder, uint32_t variant) {
    Declared *declared = compiler->declared;
    Call *call = &declared->calls[declared->call_count++];
    const Declaration *function = call->declaration = declaration_named(compiler->all, name);
    if (!function || !function->is_function || declaration_is_sequence(function) ||
        function->takes_format || function->slice_count)
        return shape_refuse(&declared->declaration->value, compiler->error,
                            "its step %s is not declared as a whole function with fixed parameters",
                            name);
    CaseRecord record = case_record_new(KEEP_TEXT("%s.", name), 1);
    bool is_added = add_call(compiler, call, &record, &declared->shared);
    Field field = case_record_finish(&record);
    field.variant = variant;
    call->parameters.at = case_record_add(holder, field, name);
    return is_added;
}

static bool add_steps(Compiler *compiler) {
    Declared *declared = compiler->declared;
    const char **names = declared->declaration->steps;
    CaseRecord step = case_record_new("", 1);
    case_record_add(&step,
                    (Field){.type = FIELD_INTEGER,
                            .size = sizeof(int32_t),
                            .names = names,
                            .max = (int32_t)g_strv_length((char **)names) - 1,
                            .is_bounded = true},
                    "call");
    bool is_added = true;
    for (uint32_t i = 0; is_added && names[i]; i++)
        is_added = add_step(compiler, names[i], &step, i + 1);
    Field field = case_record_finish(&step);
    declared->step_size = field.size;
    declared->steps_at = case_record_add(
        &compiler->root, field_listed(field, 0, declared->declaration->most_steps), "steps");
    return is_added;
}

static bool add_sequence(Compiler *compiler) {
    Declared *declared = compiler->declared;
    const Declaration *target = declared->declaration;
    if (target->value.kind != SHAPE_VOID)
        return shape_refuse(&target->value, compiler->error,
                            "a sequence returns void; its steps have the results");
    if (!case_layout_add_members(&compiler->layout, &compiler->root, &declared->shared,
                                 &target->parameters, SOURCE_CASE, NULL, compiler->error))
        return false;
    declared->shared_buffers.end = compiler->layout.buffers->len;
    declared->first_count = target->first ? g_strv_length((char **)target->first) : 0;
    declared->calls = KEEP_NEW(
        Call, declared->first_count + (target->steps ? g_strv_length((char **)target->steps) : 0));
    for (unsigned i = 0; i < declared->first_count; i++)
        if (!add_step(compiler, target->first[i], &compiler->root, 0))
            return false;
    if (target->steps)
        declared->target.sweep = "steps=0,1";
    return !target->steps || add_steps(compiler);
}

static bool add_function(Compiler *compiler) {
    Declared *declared = compiler->declared;
    declared->shared_buffers.end = compiler->layout.buffers->len;
    declared->calls = KEEP_NEW(Call, declared->call_count = declared->first_count = 1);
    declared->calls->declaration = declared->declaration;
    return add_call(compiler, declared->calls, &compiler->root, NULL);
}

static bool add_callee(Compiler *compiler, Call *callee) {
    const Declaration *declaration = callee->declaration;
    const Shape *result = &declaration->value;
    CaseRecord reply = case_record_new(KEEP_TEXT("%s.", declaration->name), PACK_MAX_REPLY_OBJECTS);
    bool is_added =
        declaration->never_returns ||
        (case_layout_add(&compiler->layout, &reply, &callee->result, result, "result",
                         compiler->error) &&
         case_layout_add_members(&compiler->layout, &reply, &callee->parameters,
                                 &declaration->parameters, SOURCE_REPLY, NULL, compiler->error));
    Field field = case_record_finish(&reply);
    callee->reply_size = field.size;
    // A reply that is only a result is written as that.
    if (field.size && field.size == callee->result.size)
        field = field.members[0];
    callee->replies_at = case_record_add(&compiler->root, field_listed(field, 1, PACK_MAX_REPLIES),
                                         declaration->name);
    return is_added;
}

static bool add_callees(Compiler *compiler) {
    Declared *declared = compiler->declared;
    const Declaration **callees = select_for(compiler, DECLARES_SUPPLIED, &declared->callee_count);
    declared->callees = KEEP_NEW(Call, declared->callee_count);
    declared->reply_buffers.first = compiler->layout.buffers->len;
    for (unsigned i = 0; callees[i]; i++) {
        declared->callees[i].declaration = callees[i];
        if (!add_callee(compiler, &declared->callees[i]))
            return false;
    }
    declared->reply_buffers.end = compiler->layout.buffers->len;
    return true;
}

// By its whole name, or by the last part of that if only one buffer has it.
static int find_buffer(const GArray *buffers, const char *name) {
    g_autofree char *ending = g_strconcat(".", name, NULL);
    int found = -1, count = 0;
    for (unsigned i = 0; i < buffers->len; i++) {
        const char *own = g_array_index(buffers, Buffer, i).name;
        if (g_str_equal(own, name))
            return (int)i;
        if (g_str_has_suffix(own, ending))
            found = count++ ? -1 : (int)i;
    }
    return found;
}

static bool resolve_same(const Compiler *compiler, Node *node) {
    const GArray *buffers = compiler->layout.buffers;
    node->same = find_buffer(buffers, node->shape->same);
    const Buffer *other = node->same < 0 ? NULL : &g_array_index(buffers, Buffer, node->same);
    if (!other || node->same == node->buffer || other->shape->is_optional)
        return shape_refuse(
            node->shape, compiler->error,
            "SF_OR_SAME names %s, which is no other pointer or global of %s that is always there",
            node->shape->same, compiler->declared->target.name);
    return !other->shape->is_out || node->shape->is_out ||
           shape_refuse(node->shape, compiler->error,
                        "it may be %s, so that needs a value; take away its SF_OUT", other->name);
}

static bool resolve_pointers(Compiler *compiler) {
    CaseLayout *layout = &compiler->layout;
    for (unsigned i = 0; i < layout->pointers->len; i++) {
        Node *node = layout->pointers->pdata[i];
        const char *name = node->shape->into;
        if (!name && !resolve_same(compiler, node))
            return false;
        if (!name)
            continue;
        const Declaration *function = declaration_named(compiler->all, name);
        node->buffer = find_buffer(layout->buffers, name);
        if (node->buffer < 0 && function && function->is_function &&
            !declaration_is_sequence(function))
            node->buffer = case_layout_add_buffer(
                layout, (Buffer){function->name, &function->value, function, 1});
        if (node->buffer < 0)
            return shape_refuse(node->shape, compiler->error,
                                "SF_INTO names %s, which is no pointer, global or function of %s",
                                name, compiler->declared->target.name);
    }
    return layout->buffers->len <= PACK_MAX_POINTERS ||
           shape_refuse(&compiler->declared->declaration->value, compiler->error,
                        "it has more than %d pointers and globals", PACK_MAX_POINTERS);
}

static bool check_setups(const Declared *declared, GError **error) {
    for (const Declaration **setup = declared->setups; *setup; setup++)
        for (unsigned i = 0; i < (*setup)->parameters.member_count; i++) {
            const Shape *shape = &(*setup)->parameters.members[i];
            if (!shape->is_null && !(shape->kind == SHAPE_INTEGER && shape->has_range &&
                                     shape->low.bits == shape->high.bits))
                return shape_refuse(shape, error,
                                    "set-up runs once, so its parameter is an integer with "
                                    "SF_RANGE(n, n), or SF_NULL");
        }
    return true;
}

static bool lay_out(Compiler *compiler) {
    Declared *declared = compiler->declared;
    if (!add_globals(compiler) ||
        !(declaration_is_sequence(declared->declaration) ? add_sequence : add_function)(compiler) ||
        !add_callees(compiler) || !resolve_pointers(compiler))
        return false;
    if (!compiler->root.size) // every table has a field
        case_record_add(&compiler->root,
                        (Field){.type = FIELD_INTEGER, .size = sizeof(int32_t), .is_bounded = true},
                        "nothing");
    return compiler->root.size <= PACK_MAX_CASE_BYTES ||
           shape_refuse(&declared->declaration->value, compiler->error,
                        "its cases would have more than %d MiB", PACK_MAX_CASE_BYTES >> 20);
}

// A count and the list that it repeats are bred apart, but most code cares for the two alike.
static void match_counts(Mutator *mutator, const Field *fields, void *record) {
    for (const Field *field = fields; field->name; field++) {
        uint32_t count;
        uint8_t *values = field_values(field, record, &count);
        if (field->type == FIELD_RECORD && count)
            match_counts(mutator, field->members,
                         values + (size_t)random_below(&mutator->random, count) * field->size);
        for (const Field *list = fields; field->length_of && list->name; list++)
            if (list->name == field->length_of)
                *(uint32_t *)values = sf_field_fit(
                    field, mutator->floats, *(const uint32_t *)((uint8_t *)record + list->offset));
    }
}

static bool has_counts(const Field *field) {
    for (; field->name; field++)
        if (field->length_of || (field->type == FIELD_RECORD && has_counts(field->members)))
            return true;
    return false;
}

void declared_aim(void *input, Mutator *mutator) {
    const Declared *declared = declared_of(mutator->target);
    if (declared->aim &&
        !(has_counts(mutator->target->fields) && random_one_in(&mutator->random, 3)))
        declared->aim(input, mutator);
    else
        match_counts(mutator, mutator->target->fields, input);
}

static const char *summarize(const Declaration *target) {
    g_autofree char *file = g_path_get_basename(target->value.place);
    return KEEP_TEXT("%s declared at %s",
                     declaration_is_sequence(target) ? "A sequence"
                     : target->slice_count           ? "A slice"
                     : target->is_bytecode           ? "A function of bytecode"
                                                     : "A function",
                     file);
}

Declared *declared_compile(Header *header, const Declaration *target, GError **error) {
    Declared *declared = KEEP_NEW(Declared, 1);
    *declared = (Declared){{target->name, summarize(target), .concern = "behaviour",
                            .is_build_specific = target->images},
                           header,
                           target};
    g_autoptr(GPtrArray) pointers = g_ptr_array_new(), roots = g_ptr_array_new();
    Compiler compiler = {declared,
                         header->of[PLATFORM_LINUX64],
                         {g_array_new(false, false, sizeof(Buffer)), pointers, roots},
                         case_record_new("", 1),
                         error};
    declared->setups = select_for(&compiler, DECLARES_SETUP, &(unsigned){0});
    declared->states = select_for(&compiler, DECLARES_STATE, &(unsigned){0});
    bool is_laid_out = check_setups(declared, error) && lay_out(&compiler);
    Field root = case_record_finish(&compiler.root);
    declared->buffer_count = compiler.layout.buffers->len;
    declared->buffers = keep_items(compiler.layout.buffers);
    if (!is_laid_out || !declared_add_events(declared, error))
        return NULL;
    declared->target.fields = root.members;
    declared->target.case_size = root.size;
    declared->target.aim = has_counts(root.members) ? declared_aim : NULL;
    (header->is_bytecode ? declared_add_bytecode : declared_add_original)(declared);
    declared_add_port(declared);
    return declared;
}
