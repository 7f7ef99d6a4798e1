// Runs a declared target's cases on bytecode.
#include "harness/pack/bytecode_side.h"
#include "harness/pack/declared_sides.h"

static BufferRange all_buffers(const Side *side) {
    return (BufferRange){0, side->declared->buffer_count};
}

static uint32_t word_in(const uint8_t *slots, const Shape *shape) {
    uint32_t word = 0, sign = shape->is_signed && shape->size < 4 ? 1U << (8 * shape->size - 1) : 0;
    copy_bytes(&word, slots + shape->offset, shape->size);
    return (word ^ sign) - sign;
}

bool bytecode_call(Side *side, const Frame *frame) {
    BytecodeSide *state = (BytecodeSide *)side;
    const Shape *parameters = &frame->own->parameters, *result = &frame->own->value;
    uint32_t arguments[VM_MAX_ARGUMENTS];
    for (unsigned i = 0; i < parameters->member_count; i++)
        arguments[i] = word_in(frame->slots, &parameters->members[i]);
    if (G_LIKELY(!side->is_in_setup)) {
        if (state->previous)
            bytecode_close_objects(state, state->previous->call->buffers);
        bytecode_open_objects(state, all_buffers(side));
        state->previous = frame;
    }
    bool has_result = frame->call && frame->call->event >= 0;
    return state->vm->type->call(state->vm, frame->own->instruction, arguments,
                                 parameters->member_count,
                                 has_result ? (uint32_t *)(frame->slots + result->offset) : NULL);
}

static bool take_arguments(Side *side, const Frame *frame, uint32_t address) {
    const Shape *parameters = &frame->own->parameters;
    for (unsigned i = 0; i < parameters->member_count; i++, address += sizeof(uint32_t)) {
        const Shape *shape = &parameters->members[i];
        const uint8_t *bytes =
            shape->is_ignored ? NULL : bytecode_reach(side, address, shape->size, false);
        if (!bytes)
            continue;
        bytecode_note_used(side, bytes, shape->size);
        copy_bytes(frame->slots + shape->offset, bytes, shape->size);
    }
    side->data->stack = address;
    return !side->trouble.kind;
}

bool bytecode_serve(void *context, int32_t callee, uint32_t arguments, uint32_t *result) {
    BytecodeSide *state = context;
    Side *side = &state->side;
    const Frame *frame = side->callees;
    while (frame->own->instruction != callee)
        frame++;
    side->data->callee = frame - side->callees;
    if (!take_arguments(side, frame, arguments) || !side_serve_callee(side))
        return false;
    if (G_LIKELY(!side->is_in_setup))
        bytecode_open_objects(state, side->declared->reply_buffers);
    *result = frame->own->value.kind == SHAPE_VOID ? 0 : word_in(frame->slots, &frame->own->value);
    return true;
}

// The machine's stop says what the trouble is.
uint8_t *bytecode_reach(Side *side, uint64_t address, size_t size, bool writes) {
    Vm *vm = ((BytecodeSide *)side)->vm;
    uint8_t *bytes = side->trouble.kind ? NULL
                                        : vm->type->reach(vm, MIN(address, UINT32_MAX),
                                                          MIN(size, UINT32_MAX), writes);
    if (!bytes)
        side_note_trouble(side, (Trouble){TROUBLE_READ});
    return bytes;
}

void bytecode_note_used(Side *side, const uint8_t *bytes, size_t size) {
    Vm *vm = ((BytecodeSide *)side)->vm;
    size_t address = (uintptr_t)bytes - (uintptr_t)vm->memory;
    if (address < vm->size && !side->trouble.kind && !vm->type->is_known(vm, address, size))
        side_note_trouble(side, (Trouble){TROUBLE_READ});
}

void bytecode_note_taken(Side *side, const uint8_t *bytes, size_t size) {
    const Original *original = ((BytecodeSide *)side)->original;
    size_t address = (uintptr_t)bytes - (uintptr_t)original->vm->memory;
    bytecode_note_used(side, bytes, size);
    if (G_UNLIKELY(side->provenance))
        original->note_output(side->provenance, side->out,
                              address < original->vm->size ? address : VM_RESULT_PLACE,
                              text_words(size));
}

static void run_original(Original *original, const void *input) {
    (void)input;
    BytecodeSide *state = original->state;
    Side *side = &state->side;
    Vm *vm = state->vm;
    vm->type->restore(vm);
    vm->budget = side->declared->declaration->budget;
    vm->stop.kind = VM_RETURNED;
    bytecode_close_objects(state, all_buffers(side));
    state->previous = NULL;
    side->provenance = original->provenance;
    side_begin_case(side);
    if (G_UNLIKELY(!side_run_case(side) || side->seen->outcome > OUTCOME_ERROR))
        bytecode_explain(state);
}

// The machine has checked each byte of the case already.
static void audit(Original *original) {
    (void)original;
}

static const char *hides_nothing(Original *original, uint32_t event) {
    (void)original, (void)event;
    return NULL;
}

void declared_add_bytecode(Declared *declared) {
    Target *target = &declared->target;
    target->original_assets = 1;
    target->prepare = bytecode_prepare;
    target->start = bytecode_start;
    target->run_original = run_original;
    target->audit = audit;
    target->original_hides = declared->callee_count ? hides_nothing : NULL;
    target->close_original = bytecode_close;
}
