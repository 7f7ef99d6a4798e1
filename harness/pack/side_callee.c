// A supplied callee: its request becomes an event, and the case gives its reply.
#include "harness/pack/side.h"
#include "harness/run/format.h"

// The arguments after a format, as va_arg() would find them.
typedef struct {
    Side *side;
    const CallLayout *layout;
    unsigned registers, vectors;
    uint64_t stack;
} Rest;

static uint64_t next_stacked(Rest *rest, unsigned size) {
    uint64_t value = 0;
    const uint8_t *bytes = side_read(rest->side, rest->stack, size);
    rest->stack += MAX(size, rest->side->pointer_size);
    return bytes ? *(const uint64_t *)memcpy(&value, bytes, size) : 0;
}

static uint64_t next_integer(void *context, unsigned size) {
    Rest *rest = context;
    bool is_in_register =
        rest->registers < call_layout_registers(rest->layout, &(const unsigned *){NULL});
    return is_in_register ? rest->side->data->registers[rest->registers++]
                          : next_stacked(rest, size);
}

static double next_real(void *context) {
    Rest *rest = context;
    if (rest->side->is_bytecode) { // it has no doubles
        float real;
        return *(const float *)memcpy(&real, &(uint32_t){next_stacked(rest, sizeof real)},
                                      sizeof real);
    }
    if (rest->layout->is_microsoft64 || rest->side->pointer_size == 4)
        return (Wide){next_integer(rest, sizeof(double))}.real;
    return (Wide){rest->vectors < STUB_VECTOR_ARGUMENTS ? rest->side->data->vectors[rest->vectors++]
                                                        : next_stacked(rest, sizeof(double))}
        .real;
}

static const char *text_at(void *context, uint64_t address, size_t most) {
    return side_reach_text(((Rest *)context)->side, address, most, &(size_t){0});
}

// What is printed is compared, so a port may say it with another format.
static void take_message(Side *side, const Frame *frame) {
    static GString *text; // a port may crash in the middle
    const Shape *parameters = &frame->own->parameters,
                *shape = &parameters->members[parameters->member_count - 1];
    Rest rest = {side, &frame->layout, frame->layout.registers_used, frame->layout.vectors_used,
                 side_pointer_at(side, (const uint8_t *)&side->data->stack)};
    const char *format =
        text_at(&rest, side_pointer_at(side, frame->slots + shape->offset), FORMAT_MAX_OUTPUT);
    if (!format)
        return;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    unsigned long_size =
        side->platform == PLATFORM_WINDOWS64 ? sizeof(int32_t) : side->pointer_size;
    const char *refusal = format_append(
        text, format,
        &(FormatArguments){next_integer, next_real, text_at, long_size, side->pointer_size, &rest});
    if (refusal)
        side_note_trouble(
            side, (Trouble){TROUBLE_FORMAT, .reason = refusal, .shape = &frame->own->value});
    side_take_bytes(side, text->str, text->len);
}

// Those of the result, or else those of the arguments.
static void move_by_address(Side *side, const Frame *frame, bool of_result) {
    for (unsigned i = 0; i < frame->layout.inputs->len; i++) {
        const Piece *piece = &g_array_index(frame->layout.inputs, Piece, i);
        uint8_t *slot = frame->slots + piece->slot;
        uint8_t *bytes = piece->by_address && piece->is_result == of_result
                             ? side_reach(side, side_pointer_at(side, slot - sizeof(uint64_t)),
                                          piece->size, of_result)
                             : NULL;
        if (bytes)
            memcpy(of_result ? bytes : slot, of_result ? slot : bytes, piece->size);
    }
}

static void observe_request(Side *side, const Frame *frame) {
    Provenance *provenance = g_steal_pointer(&side->provenance); // the call is to blame
    uint32_t *event = side_begin_event(side, frame->call->event);
    side_take(side, &frame->take, frame->slots);
    if (frame->host->takes_format && !side->trouble.kind)
        take_message(side, frame);
    if (side->out - side->seen->words > MOST_OBSERVED_WORDS)
        side_note_trouble(side, (Trouble){TROUBLE_FULL});
    side_end_event(side, event);
    side->provenance = provenance;
}

static void give_reply(Side *side, Frame *frame) {
    const Call *call = frame->call;
    const uint8_t *replies = side->input + call->replies_at;
    uint32_t count = call->reply_size ? *(const uint32_t *)replies : 1;
    frame->requests = frame->requests < count ? frame->requests : 0;
    side_put(side, &frame->put,
             replies + sizeof count + (size_t)frame->requests++ * call->reply_size, frame->slots);
    if (G_UNLIKELY(side->pointers->len))
        side_resolve_pointers(side);
}

bool side_serve_callee(Side *side) {
    Frame *frame = &side->callees[MIN(side->data->callee, side->declared->callee_count - 1)];
    if (G_UNLIKELY(frame->layout.has_addresses))
        move_by_address(side, frame, false);
    if (G_UNLIKELY(side->is_in_setup))
        memset(frame->slots + frame->own->value.offset, 0, frame->own->value.size);
    else
        observe_request(side, frame);
    if (G_UNLIKELY(side->trouble.kind))
        return false;
    if (frame->host->never_returns) {
        side->seen->outcome = OUTCOME_ERROR;
        return false;
    }
    if (G_LIKELY(!side->is_in_setup))
        give_reply(side, frame);
    if (G_UNLIKELY(frame->layout.has_addresses))
        move_by_address(side, frame, true);
    return !side->trouble.kind;
}
