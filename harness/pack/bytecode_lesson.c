// What bytecode did outside its declaration, and the line that would declare it.
#include "harness/pack/bytecode_side.h"
#include "harness/pack/lesson.h"

#define RULE_IT_OUT                                                                                \
    "if the case is one that callers never make, rule it out with an SF_RANGE or a hook"

static const char *draft(BytecodeSide *state, const VmStop *stop) {
    const Vm *vm = state->vm;
    enum { MOST_KEPT = 4096 };
    void *key = GSIZE_TO_POINTER((uint64_t)stop->kind << 32 | stop->address);
    if (g_hash_table_size(state->drafts) > MOST_KEPT)
        g_hash_table_remove_all(state->drafts);
    if (!g_hash_table_contains(state->drafts, key))
        g_hash_table_insert(
            state->drafts, key,
            stop->kind == VM_UNSUPPLIED
                ? vm->type->draft_trap(vm, stop->instruction, (int32_t)stop->address)
                : vm->type->draft_global(vm, stop));
    return g_hash_table_lookup(state->drafts, key);
}

static char *on_global(BytecodeSide *state, const Access *access) {
    const Side *side = &state->side;
    g_autofree char *what = g_strdup_printf("an undeclared global at %lu", access->address);
    g_autoptr(GString) advice = g_string_new("add: ");
    g_string_append(advice, draft(state, &state->vm->stop));
    for (const Arena *global = side->arenas; global < side->arenas + side->declared->global_count;
         global++)
        lesson_advise_on_array(advice, global, access->address);
    return lesson_teach(state->original, access, what, advice->str);
}

static char *on_access(BytecodeSide *state, const Access *access) {
    const Vm *vm = state->vm;
    const Original *original = state->original;
    uint64_t address = access->address;
    if (access->arena && access->is_write && lesson_is_inside(access) &&
        !access->arena->is_writable) {
        original->seen->wrote_input = true;
        return lesson_on_written_input(original, access);
    }
    if (access->arena && (access->arena->kind == ARENA_FENCED || lesson_is_inside(access)))
        return lesson_on_object(original, access);
    if (address >= sizeof(uint32_t) && address < vm->stack)
        return on_global(state, access);
    if (address >= vm->stack && address < vm->objects)
        return lesson_teach(original, access,
                            "the stack outside its parameters and local variables",
                            "declare a parameter that is missing; or " RULE_IT_OUT);
    return lesson_on_nowhere(original, access, address < sizeof(uint32_t));
}

static char *on_stop(BytecodeSide *state, const VmStop *stop) {
    const Original *original = state->original;
    Access access =
        lesson_locate(&state->side, stop->instruction, stop->address, stop->kind == VM_BAD_WRITE);
    if (stop->kind == VM_BAD_READ || stop->kind == VM_BAD_WRITE)
        return on_access(state, &access);
    if (stop->kind == VM_UNSET)
        return lesson_is_inside(&access) ? lesson_on_unset_member(original, &access)
                                         : lesson_on_unset_slot(original, &access, false);
    if (stop->kind == VM_BUDGET)
        return lesson_on_budget(original, stop->instruction,
                                state->side.declared->declaration->budget);
    g_autofree char *place = lesson_describe_instruction(original, stop->instruction);
    if (stop->kind == VM_UNSUPPLIED)
        return g_strdup_printf("it makes a trap that is not supplied, at %s\n    add: %s", place,
                               draft(state, stop));
    return g_strdup_printf(stop->kind == VM_FAULT ? "%s at %s" : "%s, at %s", stop->reason, place);
}

void bytecode_explain(BytecodeSide *state) {
    const Side *side = &state->side;
    const VmStop *stop = &state->vm->stop;
    Observation *seen = side->seen;
    g_autofree char *lesson = stop->kind > VM_ENDED ? on_stop(state, stop) : NULL;
    seen->outcome =
        stop->kind == VM_FAULT || seen->wrote_input ? OUTCOME_FAULT : OUTCOME_INCONCLUSIVE;
    if (lesson)
        g_strlcpy(seen->detail, lesson, sizeof seen->detail);
    else if (side->trouble.kind > TROUBLE_STRAY)
        side_describe_trouble(side, seen->detail, sizeof seen->detail);
}
