// Tells the virtual machine which bytes the case has given to the bytecode.
#include "harness/pack/bytecode_side.h"

static const Shape *marked_shape(const Arena *arena) {
    return arena->kind == ARENA_GLOBAL ? arena->shape.own : arena->item.own;
}

static uint8_t marks_of(const Arena *arena, ByteKind kind) {
    bool is_unwritten = kind != BYTE_VALUE || arena->shape.own->is_out;
    return VM_READABLE | (arena->is_writable && kind != BYTE_UNDECLARED ? VM_WRITABLE : 0) |
           (is_unwritten ? VM_UNWRITTEN : 0);
}

void bytecode_plan_marks(BytecodeSide *state) {
    const Side *side = &state->side;
    state->marks = g_new0(ArenaMarks, side->declared->buffer_count + 1);
    for (unsigned i = 0; i < side->declared->buffer_count; i++) {
        const Arena *arena = &side->arenas[i];
        if (arena->kind == ARENA_FUNCTION)
            continue;
        uint8_t *marks = state->marks[i].item_marks = shape_byte_kinds(marked_shape(arena));
        const uint8_t *state_marks = state->vm->marks + (arena->start - state->vm->memory);
        // What is left undeclared of a global may be state.
        for (uint32_t at = 0; at < marked_shape(arena)->size; at++)
            marks[at] =
                arena->kind == ARENA_GLOBAL && marks[at] == BYTE_UNDECLARED && state_marks[at]
                    ? state_marks[at]
                    : marks_of(arena, marks[at]);
    }
}

static void open_object(const Vm *vm, const Arena *arena, const uint8_t *item_marks,
                        const Object *object) {
    uint8_t *marks = vm->marks + (object->bytes - vm->memory);
    size_t size = object_size(arena, object), filled = MIN(marked_shape(arena)->size, size);
    copy_bytes(marks, item_marks, filled);
    repeat_bytes(marks, filled, size);
}

void bytecode_open_objects(BytecodeSide *state, BufferRange buffers) {
    for (unsigned i = buffers.first; i < buffers.end; i++) {
        const Arena *arena = &state->side.arenas[i];
        ArenaMarks *marks = &state->marks[i];
        for (; marks->item_marks && marks->opened < arena->object_count; marks->opened++) {
            open_object(state->vm, arena, marks->item_marks, &arena->objects[marks->opened]);
            marks->lowest = arena->objects[marks->opened].bytes;
        }
    }
}

void bytecode_close_objects(BytecodeSide *state, BufferRange buffers) {
    const Vm *vm = state->vm;
    for (unsigned i = buffers.first; i < buffers.end; i++) {
        const Arena *arena = &state->side.arenas[i];
        ArenaMarks *marks = &state->marks[i];
        if (marks->opened && arena->kind == ARENA_FENCED)
            memset(vm->marks + (marks->lowest - vm->memory), 0, arena->end - marks->lowest);
        marks->opened = 0;
    }
}
