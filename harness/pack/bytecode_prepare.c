// Fits a declared target to a file of bytecode, in the image's virtual machine.
#include "harness/pack/bytecode_side.h"
#include "harness/pack/locate.h"
#include "harness/run/libc.h"
#include "slicefuzz/state.h"

#define SETUP_BUDGET (INT64_C(1) << 27)
enum { IMAGE_BLOCKS_PER_BLOCK = 64 }; // which sets the time limit on the host CPU

static bool is_callee(const Side *side, const Frame *frame) {
    return frame >= side->callees && frame < side->setups;
}

static bool check_widths(const Shape *shape, GError **error) {
    for (unsigned i = 0; i < shape->member_count; i++)
        if (!check_widths(&shape->members[i], error))
            return false;
    if (shape->kind == SHAPE_INTEGER && shape->size > sizeof(uint32_t))
        return shape_refuse(shape, error, "bytecode has no integers of 64 bits");
    return !shape->item || check_widths(shape->item, error);
}

static bool list_functions(Side *side, GArray *entries, GArray *supplied, GError **error) {
    for (Frame *frame = side->calls; frame < side->setups + side->setup_count; frame++) {
        if (!check_widths(&frame->own->parameters, error) ||
            !check_widths(&frame->own->value, error))
            return false;
        frame->entry = 1; // it is there, though it has no stub
        g_array_append_val(is_callee(side, frame) ? supplied : entries, frame->own->instruction);
    }
    for (const Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++)
        if (arena->kind == ARENA_FUNCTION && !side_callee_of(side, arena->buffer->declaration))
            g_array_append_val(entries, arena->buffer->declaration->instruction);
    return true;
}

// An argument that is not declared would go uncompared.
static bool check_callees(const BytecodeSide *state, GError **error) {
    for (const Frame *callee = state->side.callees; callee < state->side.setups; callee++) {
        const Declaration *own = callee->own;
        int32_t call = 0;
        unsigned count = state->vm->type->count_arguments(state->vm, own->instruction, &call);
        if (count > own->parameters.member_count && !own->takes_format)
            return shape_refuse(&own->value, error,
                                "the call at %d passes it %u arguments; declare each, with "
                                "SF_IGNORED if it is not to be compared",
                                call, count);
    }
    return true;
}

// A page that nothing may use lies on each side of each arena.
static size_t count_object_bytes(const Side *side) {
    size_t bytes = PAGE_BYTES;
    for (const Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++)
        bytes += arena->kind == ARENA_FENCED ? arena->room + PAGE_BYTES : 0;
    return bytes;
}

static bool check_place(const Vm *vm, const Declaration *variable, GError **error) {
    return (variable->address && variable->address + variable->value.size <= vm->stack) ||
           shape_refuse(
               &variable->value, error,
               "its %u bytes at %lu are not among the bytecode's variables, which end at %u",
               variable->value.size, variable->address, vm->stack);
}

static bool check_overlap(const Side *side, const Arena *global, GError **error) {
    for (const Arena *other = side->arenas; other < global; other++)
        if (global->start < other->end && other->start < global->end)
            return shape_refuse(global->shape.own, error, "it overlaps %s, of %zu bytes",
                                other->buffer->name, other->room);
    return true;
}

static bool place_arenas(BytecodeSide *state, GError **error) {
    Side *side = &state->side;
    Vm *vm = state->vm;
    uint8_t *next = vm->memory + vm->objects + PAGE_BYTES;
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++) {
        const Declaration *host = arena->buffer->declaration;
        const Declaration *own =
            host ? header_declaration(side->declared->header, side->platform, host, error) : NULL;
        if (host && !own)
            return false;
        if (own && arena->kind == ARENA_FUNCTION) {
            arena->start = arena->end = (uint8_t *)(uintptr_t)(uint32_t)own->instruction;
            continue;
        }
        if (own && (!check_widths(&own->value, error) || !check_place(vm, own, error)))
            return false;
        arena->shift = -(uintptr_t)vm->memory;
        arena->start = own ? vm->memory + own->address : next;
        arena->end = arena->start + arena->room;
        next = own ? next : arena->end + PAGE_BYTES;
        if (own && !check_overlap(side, arena, error))
            return false;
    }
    uint8_t *slots = g_malloc0(side->slot_bytes);
    g_ptr_array_add(side->owned, slots);
    side_place(side, slots, 0);
    return true;
}

static bool open_state(BytecodeSide *state, GError **error) {
    const Side *side = &state->side;
    for (const Declaration **host = side->declared->states; *host; host++) {
        const Declaration *own =
            header_declaration(side->declared->header, side->platform, *host, error);
        if (!own || !check_place(state->vm, own, error))
            return false;
        memset(state->vm->marks + own->address, VM_READABLE | VM_WRITABLE, own->value.size);
    }
    return true;
}

// The machine's tracer is to see the bytecode, and not the interpreter.
static void hand_over(BytecodeSide *state) {
    Original *original = state->original;
    Tracer tracer = original->machine->tracer;
    original->machine->tracer = (Tracer){0};
    original->vm = state->vm;
    sf_original_add_slice(original, state->side.calls->own->instruction);
    state->vm->trace = tracer.instruction;
    state->vm->trace_context = tracer.context;
    original->vm_names = g_hash_table_new(NULL, NULL);
    const Declarations *all = state->side.declared->header->of[PLATFORM_LINUX64];
    for (const Declaration *function = all->declarations + all->count;
         function-- > all->declarations;)
        if (function->is_bytecode)
            g_hash_table_insert(original->vm_names, (void *)(intptr_t)function->instruction,
                                (void *)function->name);
}

bool bytecode_prepare(Original *original, GError **error) {
    const Declared *declared = declared_of(original->target);
    BytecodeSide *state = original->state = g_new(BytecodeSide, 1);
    *state = (BytecodeSide){.original = original,
                            .drafts = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    Side *side = &state->side;
    const void *file = original->binary->assets.of[0].contents;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GArray) supplied = g_array_new(false, false, sizeof(int32_t));
    if (!file)
        return sf_error_set(error, "it is bytecode, and needs --%s", pack->asset_kinds->option);
    if (!locate_check_image(declared->declaration, original->binary->image, error) ||
        !side_plan(side, declared, BYTECODE_PLATFORM,
                   declared_platform(declared, original->binary->peer), true, error) ||
        !list_functions(side, entries, supplied, error))
        return false;
    sf_original_open_state(original); // what serves a trap may have static variables
    VmPlan plan = {file, entries, supplied, count_object_bytes(side), bytecode_serve, state};
    if (!(state->vm = pack->vm_type->open(original, &plan, error)) ||
        !check_callees(state, error) || !place_arenas(state, error) || !open_state(state, error))
        return false;
    hand_over(state);
    original->budget = declared->declaration->budget * IMAGE_BLOCKS_PER_BLOCK;
    side->seen = original->seen;
    side->input = original->input;
    side->call = bytecode_call;
    side->reach = bytecode_reach;
    side->note_taken = bytecode_note_taken;
    side->note_used = bytecode_note_used;
    return true;
}

static bool run_setups(BytecodeSide *state, GError **error) {
    Vm *vm = state->vm;
    vm->is_open = true;
    vm->budget = SETUP_BUDGET;
    sf_original_extend_budget(state->original, SETUP_BUDGET * IMAGE_BLOCKS_PER_BLOCK);
    bool has_run = side_run_setups(&state->side);
    vm->is_open = false;
    if (has_run) {
        vm->type->keep(vm);
        return true;
    }
    bytecode_explain(state);
    return sf_error_set(error, "its set-up, %s, did not return: %s",
                        state->side.last_call->host->name,
                        vm->stop.kind == VM_ENDED ? "it called a callee that never returns"
                                                  : state->side.seen->detail);
}

bool bytecode_start(Original *original, GError **error) {
    BytecodeSide *state = original->state;
    if (!state->vm->type->start(state->vm, error) ||
        (state->side.setup_count && !run_setups(state, error)))
        return false;
    bytecode_plan_marks(state);
    return true;
}

void bytecode_close(void *context) {
    BytecodeSide *state = context;
    for (unsigned i = 0; state->marks && i < state->side.declared->buffer_count; i++)
        g_free(state->marks[i].item_marks);
    g_free(state->marks);
    if (state->vm)
        state->vm->type->close(state->vm);
    g_hash_table_unref(state->drafts);
    side_clear(&state->side);
    g_free(state);
}
