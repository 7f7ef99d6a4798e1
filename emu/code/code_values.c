#include "emu/code/code_values.h"

#include "slicefuzz/code_step.h"

enum { RESULT = 0, STACK = 4 }; // rax and rsp

// An unknown is numbered by where it arose, so that a second pass over a loop gives the same one.
enum {
    UNKNOWN_MERGED = VALUES_REGISTERS,
    UNKNOWN_OPERAND = 2 * VALUES_REGISTERS,
    UNKNOWN_SUM = 63
};

static Value unknown_at(uint64_t address, unsigned which) {
    return (Value){.unknown = (address + 1) * 64 + which, .scale = 1};
}

static Value constant(uint64_t number) {
    return (Value){.offset = number};
}

static Value times(Value value, uint64_t factor) {
    value.scale = (int64_t)((uint64_t)value.scale * factor);
    value.offset *= factor;
    return value.scale ? value : constant(value.offset);
}

// Of two unknowns, such as an array and an index into it, only the scaled one matters.
static Value sum(Value left, Value right, uint64_t address) {
    Value result = left.scale == 0 || (left.scale == 1 && right.scale != 0) ? right : left;
    if (left.unknown == right.unknown)
        result.scale = (int64_t)((uint64_t)left.scale + (uint64_t)right.scale);
    else if (left.scale == 1 && right.scale == 1)
        result = unknown_at(address, UNKNOWN_SUM);
    result.offset = left.offset + right.offset;
    return result.scale ? result : constant(result.offset);
}

void values_at_entry(Values *values) {
    for (unsigned i = 0; i < VALUES_REGISTERS; i++)
        values->registers[i] = unknown_at(0, i);
    values->slot_count = 0;
}

static bool are_equal(const Value *left, const Value *right) {
    return memcmp(left, right, sizeof *left) == 0;
}

bool value_is_initial(Value value, ZydisRegister reg) {
    Value initial = unknown_at(0, sf_code_register_number(reg));
    return are_equal(&value, &initial);
}

bool values_have_no_frame(const Values *values) {
    return value_is_initial(values->registers[STACK], ZYDIS_REGISTER_RSP);
}

static bool is_on_stack(const Values *values, Value place) {
    return place.scale == 1 && (place.unknown == values->registers[STACK].unknown ||
                                place.unknown == unknown_at(0, STACK).unknown);
}

// Its index, or the number of slots.
static unsigned find_slot(const Values *values, uint64_t frame, uint64_t offset) {
    unsigned index = 0;
    while (index < values->slot_count &&
           (values->slots[index].offset != offset || values->slots[index].frame != frame))
        index++;
    return index;
}

static void store(Values *values, Value place, Value value) {
    unsigned index = find_slot(values, place.unknown, place.offset);
    if (index == VALUES_SLOTS)
        return;
    values->slots[index] = (Slot){place.unknown, place.offset, value};
    values->slot_count = MAX(values->slot_count, index + 1);
}

bool values_merge(Values *values, const Values *other, uint64_t address) {
    bool changed = false;
    for (unsigned i = 0; i < VALUES_REGISTERS; i++) {
        Value merged = unknown_at(address, UNKNOWN_MERGED + i), *own = &values->registers[i];
        if (!are_equal(own, &other->registers[i]) && !are_equal(own, &merged)) {
            *own = merged;
            changed = true;
        }
    }
    for (unsigned i = values->slot_count; i-- > 0;) {
        Slot *own = &values->slots[i];
        unsigned index = find_slot(other, own->frame, own->offset);
        if (index == other->slot_count || !are_equal(&own->value, &other->slots[index].value)) {
            *own = values->slots[--values->slot_count];
            changed = true;
        }
    }
    return changed;
}

typedef struct {
    Values *values;
    const Image *image;
    const Instruction *instruction;
    Effect *effect;
} Context;

static Value fresh(const Context *context, unsigned which) {
    return unknown_at(context->instruction->address, which);
}

static uint64_t next_address(const Context *context) {
    return context->instruction->address + context->instruction->decoded.length;
}

// 32-bit code wraps around. Its numbers are kept as signed ones.
static Value wrap(const Context *context, Value value) {
    if (context->image->pointer_size == 4) {
        value.scale = (int32_t)value.scale;
        value.offset = (uint64_t)(int32_t)value.offset;
    }
    return value;
}

static Value address_register(const Context *context, ZydisRegister reg) {
    int number = sf_code_register_number(reg);
    if (number >= 0)
        return context->values->registers[number];
    return constant(reg == ZYDIS_REGISTER_RIP ? next_address(context) : 0);
}

static void find_place(const Context *context, const ZydisDecodedOperand *operand) {
    Effect *effect = context->effect;
    uint64_t address = context->instruction->address;
    effect->base = address_register(context, operand->mem.base);
    effect->index = times(address_register(context, operand->mem.index), operand->mem.scale);
    effect->place = sum(effect->base, effect->index, address);
    effect->place.offset += (uint64_t)operand->mem.disp.value;
    effect->place = wrap(context, effect->place);
    effect->memory = is_on_stack(context->values, effect->base) ? NULL : operand;
}

static Value load(const Context *context, Value place, Value loaded) {
    const Values *values = context->values;
    if (is_on_stack(values, place)) {
        unsigned index = find_slot(values, place.unknown, place.offset);
        return index < values->slot_count ? values->slots[index].value : loaded;
    }
    // Position-independent code loads a global's address from a slot that the linker filled.
    uint64_t pointer = 0;
    if (place.scale == 0 &&
        sf_code_read(context->image, place.offset, context->image->pointer_size, &pointer) &&
        pointer && sf_image_segment_at(context->image, pointer))
        return constant(pointer);
    loaded.is_loaded = context->effect->memory != NULL;
    loaded.source.scale = place.scale;
    loaded.source.offset = place.offset;
    return loaded;
}

static Value operand_value(const Context *context, unsigned index) {
    const ZydisDecodedOperand *operand = &context->instruction->operands[index];
    Value other = fresh(context, UNKNOWN_OPERAND + index);
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative)
        return wrap(context, constant(operand->imm.value.u));
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        int number = sf_code_register_number(operand->reg.value);
        return number < 0 ? other : context->values->registers[number];
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return other;
    find_place(context, operand);
    if (context->instruction->decoded.mnemonic == ZYDIS_MNEMONIC_LEA)
        return context->effect->place;
    return load(context, context->effect->place, other);
}

static Value product(const Context *context, Value left, Value right) {
    if (left.scale == 0 || right.scale == 0)
        return right.scale ? times(right, left.offset) : times(left, right.offset);
    return fresh(context, UNKNOWN_SUM);
}

static Value shift_right(const Context *context, Value value, Value amount) {
    Value result = fresh(context, UNKNOWN_SUM);
    result.source.scale = value.scale;
    result.source.offset = value.offset;
    result.shift = amount.scale ? 0 : amount.offset % 64;
    return result;
}

static Value compute(const Context *context) {
    const ZydisDecodedInstruction *decoded = &context->instruction->decoded;
    const Value *operands = context->effect->operands;
    uint64_t address = context->instruction->address;
    unsigned last = MAX(decoded->operand_count_visible, 2) - 1;
    Value other = fresh(context, UNKNOWN_SUM);
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA:
        return operands[1];
    case ZYDIS_MNEMONIC_ADD:
        return sum(operands[0], operands[1], address);
    case ZYDIS_MNEMONIC_SUB:
        return sum(operands[0], times(operands[1], UINT64_MAX), address);
    case ZYDIS_MNEMONIC_INC:
        return sum(operands[0], constant(1), address);
    case ZYDIS_MNEMONIC_SHL:
        return operands[1].scale ? other : times(operands[0], 1ULL << (operands[1].offset % 64));
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_SHR:
        return shift_right(context, operands[0], operands[1]);
    case ZYDIS_MNEMONIC_IMUL:
        return product(context, operands[last - 1], operands[last]);
    case ZYDIS_MNEMONIC_POP:
        return load(context, context->values->registers[STACK], other);
    case ZYDIS_MNEMONIC_RET:
        return context->values->registers[RESULT];
    default:
        return other;
    }
}

static void push(const Context *context, Value value) {
    Value *stack = &context->values->registers[STACK];
    stack->offset -= context->image->pointer_size;
    store(context->values, *stack, value);
}

// Code learns its own address by calling the next instruction, or a thunk. A register that is read
// after any other call has been kept by it.
static void call(const Context *context) {
    uint64_t target = sf_code_branch_target(context->instruction);
    int thunk = sf_code_register_number(sf_code_thunk_register(context->image, target));
    if (target == next_address(context))
        push(context, constant(target));
    else if (thunk >= 0)
        context->values->registers[thunk] = constant(next_address(context));
    else
        context->values->registers[RESULT] = fresh(context, RESULT);
}

static void write_operands(const Context *context) {
    const Instruction *instruction = context->instruction;
    const Effect *effect = context->effect;
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        bool is_visible = i < instruction->decoded.operand_count_visible;
        bool has_result = i == 0 && is_visible && operand->size >= 32;
        int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                         ? sf_code_register_number(operand->reg.value)
                         : -1;
        if (number >= 0 && (is_visible || number != STACK))
            context->values->registers[number] =
                has_result ? effect->result : fresh(context, number);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && is_visible &&
                 is_on_stack(context->values, effect->place))
            store(context->values, effect->place,
                  has_result ? effect->result : fresh(context, UNKNOWN_SUM));
    }
}

void values_step(Values *values, const Image *image, const Instruction *instruction,
                 Effect *effect) {
    const Context context = {values, image, instruction, effect};
    *effect = (Effect){instruction};
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++)
        effect->operands[i] = operand_value(&context, i);
    effect->result = wrap(&context, compute(&context));
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_CDQE:
        break;
    case ZYDIS_MNEMONIC_CALL:
        call(&context);
        break;
    case ZYDIS_MNEMONIC_PUSH:
        push(&context, effect->operands[0]);
        break;
    case ZYDIS_MNEMONIC_POP:
        values->registers[STACK].offset += image->pointer_size;
        write_operands(&context);
        break;
    default:
        write_operands(&context);
    }
    if (values->registers[STACK].scale != 1) // it made room of a size that is not known
        values->registers[STACK] = fresh(&context, STACK);
}
