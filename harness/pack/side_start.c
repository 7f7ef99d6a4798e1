// Most of a case's first values go from the same place to the same place each time: into globals,
// slots, and objects of a fixed size. This works those places out once.
#include "harness/pack/side.h"

enum { MOST_ITEMS_UNROLLED = 32 };

static void add_moves(Side *side, const Moves *moves, const uint8_t *record, uint8_t *memory);

static void add_copy(Side *side, const void *from, uint8_t *to, uint32_t size) {
    g_array_append_vals(side->first_copies, &(FirstCopy){from, to, size}, 1);
}

static void add_other(Side *side, Move move, const uint8_t *record, uint8_t *memory) {
    g_array_append_vals(side->first_moves, &(FirstMove){move, record, memory}, 1);
}

static void add_items(Side *side, const Items *items, const uint8_t *stored, uint8_t *bytes) {
    uint32_t count = items->shape->length;
    if (items->storage == STORED_EACH && items->is_flat)
        add_copy(side, stored, bytes, count * items->size);
    else if (items->storage == STORED_EACH && count <= MOST_ITEMS_UNROLLED)
        for (size_t i = 0; i < count; i++)
            add_moves(side, &items->moves, stored + i * items->stored_size,
                      bytes + i * items->size);
    else if (items->storage)
        add_other(side, (Move){PUT_ARRAY, .items = items}, stored, bytes);
}

static void add_fixed_object(Side *side, const Items *items, const uint8_t *stored,
                             uint8_t *place) {
    Arena *arena = items->arena;
    arena->is_fixed = true;
    arena->next = arena->end - (size_t)items->shape->length * items->size;
    arena->objects[0] = (Object){arena->next, items->shape->length};
    arena->object_count = 1;
    arena->fixed_address = (uintptr_t)arena->next + arena->shift;
    add_copy(side, &arena->fixed_address, place, side->pointer_size);
    add_items(side, items, stored, arena->next);
}

static void add_moves(Side *side, const Moves *moves, const uint8_t *record, uint8_t *memory) {
    for (const Move *move = moves->first; move != moves->end; move++) {
        const Arena *arena = move->kind == PUT_POINTER ? move->items->arena : NULL;
        if (move->kind == PUT_COPY)
            add_copy(side, record + move->at, memory + move->offset, move->size);
        else if (move->kind == PUT_ARRAY)
            add_items(side, move->items, record + move->at, memory + move->offset);
        else if (arena && arena->kind == ARENA_FENCED && arena->has_one_size)
            add_fixed_object(side, move->items, record + move->at, memory + move->offset);
        else
            add_other(side, *move, record, memory);
    }
}

static void add_endings(const Side *side, BufferRange range, GPtrArray *observed,
                        GPtrArray *released) {
    for (Arena *arena = side->arenas + range.first; arena < side->arenas + range.end; arena++) {
        if (arena->buffer->event >= 0)
            g_ptr_array_add(observed, arena);
        if (arena_holds_objects(arena) && (arena->is_writable || !arena->is_fixed))
            g_ptr_array_add(released, arena);
    }
}

static Ending ending_of(Side *side, BufferRange first, BufferRange second) {
    GPtrArray *observed = g_ptr_array_new(), *released = g_ptr_array_new();
    add_endings(side, first, observed, released);
    add_endings(side, second, observed, released);
    g_ptr_array_add(observed, NULL);
    g_ptr_array_add(released, NULL);
    Ending ending = {(Arena **)g_ptr_array_free(observed, false),
                     (Arena **)g_ptr_array_free(released, false)};
    g_ptr_array_add(side->owned, ending.observed);
    g_ptr_array_add(side->owned, ending.released);
    return ending;
}

void side_plan_start(Side *side) {
    const Declared *declared = side->declared;
    side->first_copies = g_array_new(true, true, sizeof(FirstCopy));
    side->first_moves = g_array_new(false, false, sizeof(FirstMove));
    for (Arena *global = side->arenas; global < side->arenas + declared->global_count; global++)
        add_moves(side, &global->put, side->input, global->start);
    Frame *first = side->shared.own ? &side->shared : side->calls;
    add_moves(side, &first->put, side->input, first->slots);
    first->put = (Moves){0};
    side->ending = ending_of(side, declared->shared_buffers, declared->reply_buffers);
    for (Frame *frame = side->calls; frame < side->callees; frame++)
        frame->ending = ending_of(side, frame->call->buffers, (BufferRange){0});
}
