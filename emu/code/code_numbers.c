#include "slicefuzz/code_numbers.h"

#include "emu/code/code_dataflow.h"

enum { MAX_STRIDE = 1 << 16 };

static void note_number(CodeNumbers *numbers, uint64_t offset) {
    g_array_append_val(numbers->offsets, offset);
}

static void note_numbers(CodeNumbers *numbers, const Effect *effect) {
    const Instruction *instruction = effect->instruction;
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            !instruction->operands[i].imm.is_relative)
            note_number(numbers, instruction->operands[i].imm.value.u);
    if (effect->memory) {
        note_number(numbers, (uint64_t)effect->memory->mem.disp.value);
        note_number(numbers, effect->place.offset - effect->base.offset);
        note_number(numbers, effect->place.offset);
    }
    if (instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
        instruction->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        note_number(numbers, effect->result.offset);
}

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static void note_use(CodeNumbers *numbers, Role role, Value place, uint64_t number) {
    PlaceUse use = {role, place.offset, magnitude(place.scale), number};
    g_array_append_val(numbers->uses, use);
}

// The use goes to the place from which `value` was loaded, if it was.
static void note_source(CodeNumbers *numbers, Role role, Value value, uint64_t number) {
    if (value.is_loaded && value.scale == 1)
        note_use(numbers, role, (Value){.scale = value.source.scale, .offset = value.source.offset},
                 number);
}

static void note_access(CodeNumbers *numbers, const Effect *effect) {
    Value place = effect->place, stored = effect->result;
    if (effect->memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        note_use(numbers, ROLE_READ, place, 0);
    if (!(effect->memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return;
    note_use(numbers, ROLE_WRITTEN, place, 0);
    if (stored.scale == 0)
        note_use(numbers, ROLE_STATE, place, stored.offset);
    else if (stored.offset == 1 && stored.source.offset == place.offset)
        note_source(numbers, ROLE_INCREMENTED, stored, 0);
}

static void note_sum(CodeNumbers *numbers, Value left, Value right) {
    if (left.scale == 0 || right.scale == 0 || left.unknown == right.unknown)
        return;
    note_source(numbers, ROLE_ARRAY, left, magnitude(right.scale));
    note_source(numbers, ROLE_ARRAY, right, magnitude(left.scale));
}

static void note_comparison(CodeNumbers *numbers, Value value, Value other) {
    note_source(numbers, other.scale ? ROLE_COMPARED : ROLE_STATE, value, other.offset);
}

static void note_factors(CodeNumbers *numbers, Value left, Value right) {
    if (left.scale == 0 || right.scale == 0)
        return;
    note_source(numbers, ROLE_FACTOR, left, 0);
    note_source(numbers, ROLE_FACTOR, right, 0);
}

// Modulo 2^32, by Newton's method.
static uint32_t inverse_of(uint32_t odd) {
    uint32_t inverse = odd;
    for (int i = 0; i < 4; i++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

// The index of an element is its distance from the array, shifted by the stride's power of two and
// multiplied by the inverse of its odd part. The shift alone tells only where the array is.
static void note_quotient(CodeNumbers *numbers, Value value) {
    if (!value.shift || value.source.scale != 1)
        return;
    uint64_t stride = (uint64_t)inverse_of((uint32_t)value.scale) << value.shift;
    bool has_stride = value.scale != 1 && value.scale % 2 && stride < MAX_STRIDE;
    note_use(numbers, ROLE_ELEMENT,
             (Value){.scale = has_stride ? (int64_t)stride : 1, .offset = -value.source.offset}, 0);
}

static void note_operation(CodeNumbers *numbers, const Effect *effect) {
    const Value *operands = effect->operands;
    switch (effect->instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        note_sum(numbers, operands[0], operands[1]);
        break;
    case ZYDIS_MNEMONIC_CMP:
        note_comparison(numbers, operands[0], operands[1]);
        note_comparison(numbers, operands[1], operands[0]);
        break;
    case ZYDIS_MNEMONIC_IMUL:
        if (effect->instruction->decoded.operand_count_visible == 2)
            note_factors(numbers, operands[0], operands[1]);
        break;
    case ZYDIS_MNEMONIC_RET:
        if (effect->result.scale > 1)
            note_use(numbers, ROLE_ELEMENT, effect->result, 0);
        break;
    default:
        break;
    }
}

// Compilers also push eax, or combine it with itself, when they do not care what it holds.
static bool reads_initial_eax(const Effect *effect) {
    const ZydisDecodedInstruction *decoded = &effect->instruction->decoded;
    return decoded->machine_mode != ZYDIS_MACHINE_MODE_LONG_64 &&
           ((effect->memory && value_is_initial(effect->base, ZYDIS_REGISTER_EAX)) ||
            (decoded->mnemonic == ZYDIS_MNEMONIC_MOV &&
             effect->instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
             value_is_initial(effect->operands[1], ZYDIS_REGISTER_EAX)));
}

static void note_effect(const Effect *effect, void *context) {
    CodeNumbers *numbers = context;
    note_numbers(numbers, effect);
    if (effect->memory) {
        note_access(numbers, effect);
        note_sum(numbers, effect->base, effect->index);
    }
    note_operation(numbers, effect);
    note_quotient(numbers, effect->result);
    numbers->takes_registers |= reads_initial_eax(effect);
}

CodeNumbers sf_code_numbers(const Image *image, const Symbol *function) {
    CodeNumbers numbers = {g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                           g_array_new(FALSE, FALSE, sizeof(PlaceUse))};
    code_dataflow(image, function, note_effect, &numbers);
    return numbers;
}

void sf_code_numbers_clear(CodeNumbers *numbers) {
    g_clear_pointer(&numbers->offsets, g_array_unref);
    g_clear_pointer(&numbers->uses, g_array_unref);
}
