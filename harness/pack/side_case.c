// One case on one side.
#include "harness/pack/side.h"
#include "harness/run/pages.h"

static inline void empty(Arena *arena) {
    if (!arena->is_fixed) {
        arena->next = arena->end;
        arena->object_count = 0;
    }
}

// After a case that went wrong, any byte may have been written.
G_NO_INLINE static void reset(Side *side) {
    if (!side->first_copies)
        side_plan_start(side);
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count; arena++)
        if (arena_holds_objects(arena)) {
            memset(arena->start, PATTERN_BYTE, arena->end - arena->start);
            empty(arena);
        }
    g_array_set_size(side->pointers, 0);
}

static inline void put_first(Side *side) {
    for (const FirstCopy *copy = (const FirstCopy *)side->first_copies->data; copy->from; copy++)
        copy_bytes(copy->to, copy->from, copy->size);
    for (unsigned i = 0; i < side->first_moves->len; i++) {
        const FirstMove *first = &g_array_index(side->first_moves, FirstMove, i);
        side_put(side, &(Moves){&first->move, &first->move + 1}, first->record, first->memory);
    }
}

void side_begin_case(Side *side) {
    if (G_UNLIKELY(side->needs_reset))
        reset(side);
    side->needs_reset = true;
    side->trouble.kind = TROUBLE_NONE;
    side->out = side->seen->words;
    for (Frame *callee = side->callees; callee < side->setups; callee++)
        callee->requests = 0;
    put_first(side);
    if (G_UNLIKELY(side->pointers->len) && side->shared.own)
        side_resolve_pointers(side);
}

static void note_stray_write(Side *side, const Arena *arena, const uint8_t *bytes, size_t size) {
    for (const uint8_t *at = bytes; at < bytes + size && !side->trouble.kind; at++)
        if (*at != PATTERN_BYTE)
            side_note_trouble(side, (Trouble){TROUBLE_STRAY, (uintptr_t)at + arena->shift,
                                              .arena = arena, .byte = *at});
}

static void check_undeclared(Side *side, const Arena *arena, const Object *object) {
    for (size_t i = 0; i < object->count; i++)
        for (const ByteRange *range = arena->undeclared; range->size; range++)
            note_stray_write(side, arena, object->bytes + i * arena->item.own->size + range->offset,
                             range->size);
}

// Puts the pattern back, and checks that it is then everywhere on the pages that were used.
G_NO_INLINE static void release(Side *side, Arena *arena) {
    if (arena->is_writable) {
        for (const Object *object = arena->objects; object < arena->objects + arena->object_count;
             object++) {
            if (G_UNLIKELY(arena->undeclared))
                check_undeclared(side, arena, object);
            memset(object->bytes, PATTERN_BYTE, object_size(arena, object));
        }
        const uint8_t *first = (const uint8_t *)page_floor((uintptr_t)arena->next - OBJECT_GAP);
        if (arena->kind == ARENA_FENCED &&
            G_UNLIKELY(!pages_hold_pattern(first, arena->end - first)))
            note_stray_write(side, arena, first, arena->end - first);
    } else if (!arena->has_one_size) {
        memset(arena->next, PATTERN_BYTE, arena->end - arena->next);
    }
    if (G_LIKELY(!side->trouble.kind)) // otherwise the objects help to explain it
        empty(arena);
}

G_NO_INLINE static void observe_objects(Side *side, const Arena *arena) {
    for (uint32_t i = 0; i < arena->object_count && !side->trouble.kind; i++) {
        uint32_t *event = side_begin_event(side, arena->buffer->event);
        if (arena->kind == ARENA_GLOBAL)
            side_take(side, &arena->take, arena->start);
        else
            side_take_items(side, arena->observed, arena->objects[i].bytes,
                            arena->objects[i].count);
        side_end_event(side, event);
    }
}

static inline void observe_buffers(Side *side, const Ending *ending) {
    for (Arena **arena = ending->observed; *arena; arena++)
        observe_objects(side, *arena);
}

static inline void release_buffers(Side *side, const Ending *ending) {
    for (Arena **arena = ending->released; *arena && !side->trouble.kind; arena++)
        release(side, *arena);
}

static inline void observe_result(Side *side, const Frame *frame, int type, const uint8_t *slots) {
    uint32_t *event = side_begin_event(side, type);
    const Move *move = frame->take.first;
    // The usual result, which is also the case's first event, so that there is room.
    if (G_LIKELY(frame->take.words == 1 && event == side->seen->words && !side->provenance))
        memcpy(side->out++, slots + move->offset, sizeof(uint32_t));
    else
        side_take(side, &frame->take, slots);
    side_end_event(side, event);
}

// What lies in the case's own objects is compared with those.
G_NO_INLINE static void observe_lasting_results(Side *side, const Frame *frame) {
    if (side->lasting)
        observe_result(side, side->lasting, side->lasting->call->later_event,
                       side->lasting->earlier);
    bool lasts =
        frame->earlier &&
        !side_arena_near(side, side_pointer_at(side, frame->slots + frame->own->value.offset));
    side->lasting = lasts ? frame : NULL;
    if (lasts)
        memcpy(frame->earlier, frame->slots, frame->own->parameters.size);
}

// Returns whether another call may follow.
static inline bool run_call(Side *side, const Frame *frame, const uint8_t *record) {
    if (frame->put.first != frame->put.end)
        side_put(side, &frame->put, record, frame->slots);
    if (G_UNLIKELY(side->pointers->len))
        side_resolve_pointers(side);
    side->last_call = frame;
    if (!side->call(side, frame) || side->seen->outcome > OUTCOME_ERROR) // a port has given up
        return false;
    if (frame->call->event >= 0)
        observe_result(side, frame, frame->call->event, frame->slots);
    if (G_UNLIKELY(frame->earlier || side->lasting) && !side->trouble.kind)
        observe_lasting_results(side, frame);
    return !side->trouble.kind;
}

// The last call's buffers stay until the end, as globals may point into them.
static inline bool end_last_call(Side *side) {
    if (side->last_call) {
        observe_buffers(side, &side->last_call->ending);
        release_buffers(side, &side->last_call->ending);
    }
    return !side->trouble.kind;
}

// Returns whether each has returned, with no trouble.
static inline bool run_calls(Side *side) {
    const Declared *declared = side->declared;
    side->last_call = side->lasting = NULL;
    for (unsigned i = 0; i < declared->first_count; i++)
        if (!end_last_call(side) || !run_call(side, &side->calls[i], side->input))
            return false;
    const uint8_t *step = side->input + declared->steps_at + sizeof(uint32_t);
    uint32_t count =
        declared->step_size ? *(const uint32_t *)(side->input + declared->steps_at) : 0;
    for (; count--; step += declared->step_size)
        if (!end_last_call(side) ||
            !run_call(side, &side->calls[declared->first_count + *(const uint32_t *)step], step))
            return false;
    return true;
}

static inline void end_case(Side *side) {
    const Declared *declared = side->declared;
    if (side->last_call)
        observe_buffers(side, &side->last_call->ending);
    observe_buffers(side, &side->ending);
    if (side->is_narrowed && declared->widths_event >= 0 && !side->trouble.kind)
        side_end_event(side, side_begin_event(side, declared->widths_event));
    if (side->last_call)
        release_buffers(side, &side->last_call->ending);
    release_buffers(side, &side->ending);
    side->needs_reset = side->trouble.kind;
}

__attribute__((flatten)) bool side_run_case(Side *side) {
    if ((run_calls(side) || side->seen->outcome == OUTCOME_ERROR) && !side->trouble.kind)
        end_case(side);
    return !side->needs_reset;
}

bool side_run_setups(Side *side) {
    bool returned = true;
    side->is_in_setup = side->needs_reset = true;
    side->trouble.kind = TROUBLE_NONE;
    for (const Frame *frame = side->setups; returned && frame < side->setups + side->setup_count;
         frame++) {
        const Shape *parameters = &frame->own->parameters;
        for (const Shape *shape = parameters->members;
             shape < parameters->members + parameters->member_count; shape++)
            memcpy(frame->slots + shape->offset, &shape->low.bits, shape->size);
        side->last_call = frame;
        returned = !frame->entry || side->call(side, frame);
    }
    side->is_in_setup = false;
    return returned;
}
