// Compiles a declared target's shapes into the moves of one side.
#include "harness/pack/limits.h"
#include "harness/pack/side.h"

enum { MOST_REPLY_BYTES = 4 << 20 };

// Where a value's record begins, from the start of what a list of moves works on.
typedef struct {
    uint32_t at, offset;
    const Shape *record; // the side's own, which has the counts; or NULL
} Origin;

static void *own(Side *side, void *memory) {
    g_ptr_array_add(side->owned, memory);
    return memory;
}
#define OWN_NEW(side, type, count) ((type *)own(side, g_new0(type, (count) + 1)))

static Views item_of(Views views) {
    return (Views){views.host->item, views.own->item, views.other->item};
}

static Views member_of(Views views, unsigned index) {
    return (Views){&views.host->members[index], &views.own->members[index],
                   &views.other->members[index]};
}

static GArray *moves_new(void) {
    return g_array_new(true, false, sizeof(Move));
}

static void add_move(GArray *moves, Move move) {
    Move *last = moves->len ? &g_array_index(moves, Move, moves->len - 1) : NULL;
    bool goes_on =
        last && last->kind == move.kind && last->offset + last->size == move.offset &&
        (move.kind == TAKE_COPY || (move.kind == PUT_COPY && last->at + last->size == move.at));
    if (goes_on)
        last->size += move.size;
    else
        g_array_append_val(moves, move);
}

static Moves finish_moves(Side *side, GArray *array) {
    enum { WORDS_OF_ANY_OTHER = 4 };
    unsigned count = array->len;
    Moves moves = {own(side, g_array_free(array, false))};
    for (moves.end = moves.first; count--; moves.end++)
        moves.words += moves.end->kind == TAKE_COPY ? moves.end->size / 4 : WORDS_OF_ANY_OTHER;
    return moves;
}

// A `long` of 32 bits on either side has 32 on both, so that they get the same value.
static Move number_move(Side *side, Views views, uint32_t offset, uint32_t stored) {
    const Shape *shape = views.own;
    uint8_t width = MIN(views.host->size, MIN(shape->size, views.other->size));
    side->is_narrowed |= width < views.host->size && views.host->size == sizeof(uint64_t);
    return (Move){.offset = offset,
                  .size = shape->size,
                  .width = width,
                  .stored = stored,
                  .bit_offset = shape->bit_offset,
                  .bits = shape->bits,
                  .is_signed = views.host->is_signed};
}

static bool is_one_copy(const Moves *moves, uint32_t size) {
    return moves->end - moves->first == 1 && moves->first->size == size &&
           (moves->first->kind == PUT_COPY || moves->first->kind == TAKE_COPY);
}

static void count_in_memory(Items *items, Origin origin) {
    const Shape *named =
        items->shape->count ? shape_member(origin.record, items->shape->count) : NULL;
    const Shape *count = named ? shape_as_count(named) : NULL;
    items->source = !items->shape->count ? COUNT_FIXED
                    : !count             ? COUNT_UNKNOWN
                    : count == named     ? COUNT_IN_MEMORY
                                         : COUNT_BEHIND_POINTER;
    if (count) {
        items->count_at = origin.offset + named->offset;
        items->count_size = count->size;
        items->is_count_signed = count->is_signed;
    }
}

// ---- From memory to events ----

static void plan_take(Side *side, GArray *moves, Views views, Origin origin, bool is_found);

static bool is_observed(const Shape *shape) {
    for (unsigned i = 0; !shape->is_ignored && i < shape->member_count; i++)
        if (is_observed(&shape->members[i]))
            return true;
    return !shape->is_ignored && shape->kind > SHAPE_OPAQUE && shape->kind != SHAPE_RECORD &&
           (shape->kind != SHAPE_ARRAY || is_observed(shape->item));
}

static Items *plan_observed_items(Side *side, Views views, Origin origin, bool is_found) {
    Items *items = OWN_NEW(side, Items, 0);
    *items = (Items){views.own,
                     .observed = is_observed(views.host->item) ? observed_as(views.host, is_found)
                                                               : SEEN_NOT,
                     .size = views.own->item->size};
    count_in_memory(items, origin);
    if (items->observed == SEEN_EACH || items->observed == SEEN_LISTED) {
        GArray *moves = moves_new();
        plan_take(side, moves, item_of(views), (Origin){0}, is_found);
        items->moves = finish_moves(side, moves);
        items->is_flat = is_one_copy(&items->moves, items->size);
    }
    return items;
}

static void plan_take(Side *side, GArray *moves, Views views, Origin origin, bool is_found) {
    const Shape *shape = views.own;
    uint32_t offset = origin.offset + shape->offset;
    if (!is_observed(views.host))
        return;
    if (shape->kind == SHAPE_RECORD) {
        for (unsigned i = 0; i < shape->member_count; i++)
            plan_take(side, moves, member_of(views, i), (Origin){0, offset, shape}, is_found);
    } else if (shape->item) {
        const Items *items =
            plan_observed_items(side, views, origin, is_found || shape->kind == SHAPE_POINTER);
        add_move(moves, shape->kind == SHAPE_ARRAY && items->is_flat
                            ? (Move){TAKE_COPY, .offset = offset, .size = shape->size}
                            : (Move){shape->kind == SHAPE_ARRAY ? TAKE_ARRAY : TAKE_POINTER,
                                     .offset = offset, .items = items});
    } else {
        Move move = number_move(side, views, offset, number_field_of(views.host, true).size);
        move.kind = move.bits                                             ? TAKE_BITS
                    : move.size == move.stored && move.width == move.size ? TAKE_COPY
                                                                          : TAKE_NUMBER;
        add_move(moves, move);
    }
}

// ---- From a case to memory ----

static void plan_put(Side *side, GArray *moves, const Node *node, Views views, Origin origin);

static Items *plan_stored_items(Side *side, const Node *node, Views views, Origin origin) {
    Items *items = OWN_NEW(side, Items, 0);
    *items = (Items){views.own, node->storage, .size = views.own->item->size};
    if (node->count) {
        items->source = node->is_count_in_root ? COUNT_IN_CASE : COUNT_IN_RECORD;
        items->count_at = (node->is_count_in_root ? 0 : origin.at) + node->count->at;
        items->count_size = node->count->size;
        items->is_count_signed = true;
    }
    if (node->item) {
        GArray *moves = moves_new();
        plan_put(side, moves, node->item, item_of(views), (Origin){0});
        items->moves = finish_moves(side, moves);
        items->stored_size = node->item->size;
        items->is_flat =
            is_one_copy(&items->moves, items->size) && items->stored_size == items->size;
    }
    return items;
}

static const ByteRange *find_undeclared(Side *side, const Shape *item) {
    if (!shape_has_undeclared_bytes(item))
        return NULL;
    g_autofree uint8_t *kinds = shape_byte_kinds(item);
    GArray *ranges = g_array_new(true, true, sizeof(ByteRange));
    for (uint32_t first = 0, end; first < item->size; first = end + 1) {
        for (end = first; end < item->size && kinds[end] == BYTE_UNDECLARED;)
            end++;
        if (end > first)
            g_array_append_vals(ranges, &(ByteRange){first, end - first}, 1);
    }
    return own(side, g_array_free(ranges, false));
}

static Arena *plan_arena(Side *side, const Node *node, Views views) {
    Arena *arena = &side->arenas[node->buffer];
    const Shape *shape = views.own, *item = shape->item;
    BufferRange replies = side->declared->reply_buffers;
    uint64_t each = (uint64_t)node->most * item->size + OBJECT_GAP + item->alignment;
    uint64_t most = arena->buffer->most_objects;
    if ((unsigned)node->buffer - replies.first < replies.end - replies.first)
        most = MIN(most, MAX(MOST_REPLY_BYTES / each, 1));
    *arena = (Arena){arena->buffer,
                     shape->is_held && side->is_original ? ARENA_HELD : ARENA_FENCED,
                     views,
                     item_of(views),
                     !item->is_const,
                     shape->length && most == 1 && !shape->is_optional,
                     .room = page_ceiling(MIN((__uint128_t)most * each, PACK_MAX_SIDE_BYTES + 1)),
                     .most_objects = most,
                     .observed = plan_observed_items(side, views, (Origin){0}, false),
                     .undeclared = find_undeclared(side, item)};
    return arena;
}

static void plan_put_pointer(Side *side, GArray *moves, const Node *node, Views views,
                             Origin origin) {
    Move move = {PUT_FILL, origin.at + node->at, origin.offset + views.own->offset,
                 side->pointer_size};
    if (node->shape->into) {
        move.kind = PUT_INTO;
        move.items = own(side, g_memdup2(&(Items){views.own, .arena = &side->arenas[node->buffer]},
                                         sizeof(Items)));
    } else if (!node->shape->is_null) {
        Items *items = plan_stored_items(side, node, views, origin);
        items->arena = plan_arena(side, node, views);
        items->same = node->shape->same ? &side->arenas[node->same] : NULL;
        move.kind = PUT_POINTER;
        move.items = items;
    }
    add_move(moves, move);
}

static void plan_put_array(Side *side, GArray *moves, const Node *node, Views views,
                           Origin origin) {
    const Items *items = plan_stored_items(side, node, views, origin);
    Move move = {PUT_ARRAY, origin.at + node->at, origin.offset + views.own->offset,
                 views.own->size, .items = items};
    move.kind = node->storage == STORED_EACH && items->is_flat ? PUT_COPY : PUT_ARRAY;
    add_move(moves, move);
}

static void plan_put(Side *side, GArray *moves, const Node *node, Views views, Origin origin) {
    const Shape *shape = views.own;
    uint32_t at = origin.at + node->at, offset = origin.offset + shape->offset;
    if (shape->is_ignored || shape->kind <= SHAPE_OPAQUE)
        return;
    if (node->shared) {
        const Shape *shared = shape_member(&side->shared.own->parameters, shape->name);
        add_move(moves, (Move){PUT_SHARED, shared->offset, offset, shape->size});
    } else if (shape->kind == SHAPE_POINTER) {
        plan_put_pointer(side, moves, node, views, origin);
    } else if (shape->is_out) {
        add_move(moves, (Move){PUT_FILL, .offset = offset, .size = shape->bits ? 0 : shape->size,
                               .width = PATTERN_BYTE});
    } else if (shape->kind == SHAPE_ARRAY) {
        plan_put_array(side, moves, node, views, origin);
    } else if (shape->kind == SHAPE_RECORD) {
        for (unsigned i = 0; i < shape->member_count; i++)
            plan_put(side, moves, &node->members[i], member_of(views, i),
                     (Origin){at, offset, shape});
    } else {
        Move move = number_move(side, views, offset, node->size);
        move.at = at;
        move.kind = move.bits                                             ? PUT_BITS
                    : move.size <= move.stored && move.width == move.size ? PUT_COPY
                                                                          : PUT_NUMBER;
        add_move(moves, move);
    }
}

// ---- Frames and globals ----

// Each declaration as the three platforms have it.
typedef struct {
    const Declaration *host, *own, *other;
} Declarers;

static bool find_declarers(const Side *side, const Declaration *host, Declarers *found,
                           GError **error) {
    Header *header = side->declared->header;
    *found = (Declarers){host, header_declaration(header, side->platform, host, error)};
    return found->own &&
           (found->other = header_declaration(header, side->other_platform, host, error));
}

static Views parameters_of(Declarers declarers) {
    return (Views){&declarers.host->parameters, &declarers.own->parameters,
                   &declarers.other->parameters};
}

static Views value_of(Declarers declarers) {
    return (Views){&declarers.host->value, &declarers.own->value, &declarers.other->value};
}

static bool lay_out_slice(const Side *side, Frame *frame, GError **error) {
    const Shape *parameters = &frame->own->parameters;
    CallLayout *layout = &frame->layout;
    *layout = call_layout_new(side->pointer_size);
    for (unsigned i = 0; i <= parameters->member_count; i++) {
        bool is_result = i == parameters->member_count;
        const Shape *shape = is_result ? &frame->own->value : &parameters->members[i];
        CallValue value = shape_as_call_value(shape);
        bool goes_in = !is_result &&
                       !(shape->is_held && shape->is_out && shape->location.kind == LOCATION_X87);
        bool comes_out =
            is_result ? shape->location.kind : shape->is_held && !shape->item->is_const;
        if ((goes_in && !call_layout_place(layout, layout->inputs, &value, error)) ||
            (comes_out && !call_layout_place(layout, layout->outputs, &value, error)))
            return false;
    }
    return true;
}

// Where the image keeps a value says nothing of the port, which is plain C.
bool frame_lay_out(const Side *side, Frame *frame, Convention convention, GError **error) {
    const Declaration *own = frame->own;
    unsigned count = own->parameters.member_count;
    g_autofree CallValue *values = g_new(CallValue, count + 1);
    for (unsigned i = 0; i <= count; i++) {
        Shape shape = i < count ? own->parameters.members[i] : own->value;
        shape.is_held = false;
        shape.location = side->is_original ? shape.location : (Location){0};
        values[i] = shape_as_call_value(&shape);
    }
    call_layout_clear(&frame->layout);
    bool fits = own->slice_count && side->is_original
                    ? lay_out_slice(side, frame, error)
                    : call_layout_of(&(Signature){side->platform, convention, own->register_count,
                                                  values[count], values, count},
                                     &frame->layout, error);
    if (!fits)
        g_prefix_error(error, "%s: error: %s: ", own->value.place, own->name);
    return fits;
}

static bool open_frame(Side *side, Frame *frame, const Declaration *host, Declarers *declarers,
                       GError **error) {
    if (!find_declarers(side, host, declarers, error))
        return false;
    frame->host = host;
    frame->own = declarers->own;
    side->slot_bytes += frame->own->parameters.size;
    return frame_lay_out(side, frame, frame->own->convention, error);
}

static bool plan_call(Side *side, Frame *frame, const Declaration *host, const Node *parameters,
                      GError **error) {
    Declarers declarers;
    if (!open_frame(side, frame, host, &declarers, error))
        return false;
    GArray *put = moves_new(), *take = moves_new();
    frame->earlier = frame->call && frame->call->later_event >= 0
                         ? OWN_NEW(side, uint8_t, frame->own->parameters.size)
                         : NULL;
    plan_put(side, put, parameters, parameters_of(declarers), (Origin){0});
    plan_take(side, take, value_of(declarers), (Origin){.record = &frame->own->parameters}, false);
    frame->put = finish_moves(side, put);
    frame->take = finish_moves(side, take);
    return true;
}

static bool plan_callee(Side *side, Frame *frame, const Call *call, GError **error) {
    Declarers declarers;
    if (!open_frame(side, frame, call->declaration, &declarers, error))
        return false;
    const Origin origin = {.record = &frame->own->parameters};
    bool replies = !frame->host->never_returns;
    GArray *put = moves_new(), *take = moves_new();
    for (unsigned i = 0; i + frame->host->takes_format < origin.record->member_count; i++) {
        Views views = member_of(parameters_of(declarers), i);
        if (is_observed_by_items(views.host)) {
            Items *items = plan_observed_items(side, views, origin, true);
            items->observed = views.host->is_out ? SEEN_NOT : items->observed;
            add_move(take, (Move){TAKE_THROUGH, .offset = views.own->offset, .items = items});
        } else {
            plan_take(side, take, views, origin, true);
        }
        if (replies && is_written_by_callee(views.host)) {
            const Node *node = &call->parameters.members[i];
            Items *items = plan_stored_items(side, node, views, origin);
            count_in_memory(items, origin);
            add_move(put, (Move){PUT_THROUGH, node->at, views.own->offset, .items = items});
        }
    }
    if (replies)
        plan_put(side, put, &call->result, value_of(declarers), origin);
    frame->put = finish_moves(side, put);
    frame->take = finish_moves(side, take);
    return true;
}

// The globals' buffers come first, in their order.
static bool plan_global(Side *side, unsigned index, GError **error) {
    Arena *arena = &side->arenas[index];
    Declarers declarers;
    if (!find_declarers(side, arena->buffer->declaration, &declarers, error))
        return false;
    Views views = value_of(declarers);
    GArray *put = moves_new(), *take = moves_new();
    plan_put(side, put, &side->declared->globals[index], views, (Origin){0});
    plan_take(side, take, views, (Origin){0}, false);
    *arena = (Arena){arena->buffer,
                     ARENA_GLOBAL,
                     views,
                     views.own->kind == SHAPE_ARRAY ? item_of(views) : views,
                     !views.host->is_const,
                     .room = views.own->size,
                     .most_objects = 1,
                     .put = finish_moves(side, put),
                     .take = finish_moves(side, take)};
    return true;
}

static bool plan_frames(Side *side, GError **error) {
    const Declared *declared = side->declared;
    if (declared->shared.shape &&
        !plan_call(side, &side->shared, declared->declaration, &declared->shared, error))
        return false;
    for (unsigned i = 0; i < declared->call_count; i++) {
        const Call *call = side->calls[i].call = &declared->calls[i];
        if (!plan_call(side, &side->calls[i], call->declaration, &call->parameters, error))
            return false;
    }
    for (unsigned i = 0; i < declared->callee_count; i++)
        if (!plan_callee(side, &side->callees[i], side->callees[i].call = &declared->callees[i],
                         error))
            return false;
    for (unsigned i = 0; i < side->setup_count; i++)
        if (!open_frame(side, &side->setups[i], declared->setups[i], &(Declarers){0}, error))
            return false;
    return true;
}

static bool check_room(Side *side, GError **error) {
    size_t total = side->slot_bytes;
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++) {
        total += arena->room + 2UL * PAGE_BYTES;
        if (total > PACK_MAX_SIDE_BYTES)
            return shape_refuse(arena->buffer->shape, error,
                                "with it, the objects of %s would take more than %d MiB",
                                side->declared->target.name, PACK_MAX_SIDE_BYTES >> 20);
        arena->objects = OWN_NEW(side, Object, arena->most_objects);
    }
    return true;
}

bool side_plan(Side *side, const Declared *declared, Platform platform, Platform other,
               bool is_original, GError **error) {
    static const Shape function = {.size = 1};
    *side = (Side){declared,
                   platform,
                   other,
                   platform_pointer_size(platform),
                   is_original,
                   .is_bytecode = is_original && declared->header->is_bytecode,
                   .setup_count = g_strv_length((char **)declared->setups),
                   .slot_bytes = (sizeof(StubData) + 63) / 64 * 64,
                   .pointers = g_array_new(false, false, sizeof(PendingPointer)),
                   .owned = g_ptr_array_new_with_free_func(g_free)};
    side->arenas = OWN_NEW(side, Arena, declared->buffer_count);
    side->calls =
        OWN_NEW(side, Frame, declared->call_count + declared->callee_count + side->setup_count);
    side->callees = side->calls + declared->call_count;
    side->setups = side->callees + declared->callee_count;
    for (unsigned i = 0; i < declared->buffer_count; i++)
        side->arenas[i] = (Arena){&declared->buffers[i], ARENA_FUNCTION,
                                  .item = {&function, &function, &function}, .most_objects = 1};
    for (unsigned i = 0; i < declared->global_count; i++)
        if (!plan_global(side, i, error))
            return false;
    return plan_frames(side, error) && check_room(side, error);
}

void side_place(Side *side, uint8_t *slots, uint64_t shift) {
    side->data = (StubData *)slots;
    side->slot_shift = shift;
    side->needs_reset = true;
    slots += (sizeof(StubData) + 63) / 64 * 64;
    side->shared.slots = slots;
    slots += side->shared.own ? side->shared.own->parameters.size : 0;
    for (Frame *frame = side->calls; frame < side->setups + side->setup_count; frame++) {
        frame->slots = slots;
        slots += frame->own->parameters.size;
    }
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++) {
        const Shape *shape = arena->shape.own;
        if (arena->kind == ARENA_HELD) {
            arena->start = side->calls->slots + shape->offset;
            arena->end = arena->start + (size_t)shape->length * shape->item->size;
            arena->shift = shift;
        } else if (arena->kind != ARENA_FENCED) {
            arena->objects[0] =
                (Object){arena->start, shape && shape->kind == SHAPE_ARRAY ? shape->length : 1};
            arena->object_count = 1;
        }
    }
}

void side_clear(Side *side) {
    if (!side->owned)
        return;
    call_layout_clear(&side->shared.layout);
    for (Frame *frame = side->calls; frame < side->setups + side->setup_count; frame++)
        call_layout_clear(&frame->layout);
    g_clear_pointer(&side->first_copies, g_array_unref);
    g_clear_pointer(&side->first_moves, g_array_unref);
    g_array_unref(side->pointers);
    g_ptr_array_unref(side->owned);
}
