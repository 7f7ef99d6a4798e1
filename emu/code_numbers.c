#include "emu/code_numbers.h"

#include "emu/code.h"
#include "emu/code_step.h"

enum { REGISTER_COUNT = 16 };

// scale * unknown + offset
typedef struct {
    unsigned unknown;
    int64_t scale;
    uint64_t offset;
} Value;

typedef struct {
    const Image *image;
    Value registers[REGISTER_COUNT];
    unsigned unknown_count;
    CodeNumbers numbers;
} Tracker;

static Value fresh(Tracker *tracker) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): infers it from a null register_value
    return (Value){.unknown = ++tracker->unknown_count, .scale = 1};
}

static Value constant(uint64_t value) {
    return (Value){.offset = value};
}

static Value times(Value value, uint64_t factor) {
    return (Value){value.unknown, (int64_t)((uint64_t)value.scale * factor), value.offset * factor};
}

// Of two unknowns, such as an array and an index into it, only the scaled one matters.
static Value sum(Value left, Value right) {
    Value result = left.scale == 0 || (left.scale == 1 && right.scale != 0) ? right : left;
    if (left.unknown == right.unknown)
        result.scale = (int64_t)((uint64_t)left.scale + (uint64_t)right.scale);
    result.offset = left.offset + right.offset;
    return result;
}

static void note(Tracker *tracker, Value value) {
    g_array_append_val(tracker->numbers.offsets, value.offset);
    g_array_append_val(tracker->numbers.strides, value.scale);
}

static Value *register_value(Tracker *tracker, ZydisRegister reg) {
    reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (ZydisRegisterGetClass(reg) != ZYDIS_REGCLASS_GPR64)
        return NULL;
    return &tracker->registers[ZydisRegisterGetId(reg)];
}

static Value place_of(Tracker *tracker, const Instruction *instruction, unsigned index) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    uint64_t address = code_operand_address(tracker->image, instruction, index);
    Value place = constant(address ? address : (uint64_t)operand->mem.disp.value);
    const Value *base = register_value(tracker, operand->mem.base);
    const Value *scaled = register_value(tracker, operand->mem.index);
    if (operand->mem.base == ZYDIS_REGISTER_RSP || operand->mem.base == ZYDIS_REGISTER_ESP)
        return fresh(tracker); // the frame's offsets say nothing of records
    note(tracker, place);
    if (scaled) {
        place = sum(place, times(*scaled, operand->mem.scale));
        note(tracker, place);
    }
    if (base)
        place = sum(place, *base);
    note(tracker, place);
    return place;
}

static Value value_of(Tracker *tracker, const Instruction *instruction, unsigned index) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative) {
        note(tracker, constant(operand->imm.value.u));
        return constant(operand->imm.value.u);
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        const Value *value = register_value(tracker, operand->reg.value);
        return value ? *value : fresh(tracker);
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return fresh(tracker);
    Value place = place_of(tracker, instruction, index);
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_LEA)
        return place;
    // Mach-O code loads a global's address from a slot that the linker filled.
    uint64_t pointer = 0;
    if (place.scale == 0 &&
        code_read(tracker->image, place.offset, tracker->image->pointer_size, &pointer) &&
        image_segment_at(tracker->image, pointer))
        return constant(pointer);
    return fresh(tracker);
}

static Value result_of(Tracker *tracker, const Instruction *instruction, const Value *values) {
    unsigned last = MAX(instruction->decoded.operand_count_visible, 2) - 1;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA:
        return values[1];
    case ZYDIS_MNEMONIC_ADD:
        return sum(values[0], values[1]);
    case ZYDIS_MNEMONIC_SUB:
        return sum(values[0], times(values[1], UINT64_MAX));
    case ZYDIS_MNEMONIC_SHL:
        return values[1].scale ? fresh(tracker) : times(values[0], 1ULL << (values[1].offset % 64));
    case ZYDIS_MNEMONIC_IMUL:
        return values[last].scale ? fresh(tracker) : times(values[last - 1], values[last].offset);
    default:
        return fresh(tracker);
    }
}

static void track(Tracker *tracker, const Instruction *instruction) {
    Value values[ZYDIS_MAX_OPERAND_COUNT] = {0};
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++)
        values[i] = value_of(tracker, instruction, i);
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
        tracker->registers[ZydisRegisterGetId(ZYDIS_REGISTER_RAX)] = fresh(tracker);
    const ZydisDecodedOperand *first = &instruction->operands[0];
    if (instruction->decoded.operand_count_visible == 0 ||
        first->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        !(first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return;
    Value *target = register_value(tracker, first->reg.value);
    if (target) {
        *target = result_of(tracker, instruction, values);
        note(tracker, *target);
    }
}

CodeNumbers code_numbers(const Image *image, const Symbol *function) {
    Tracker tracker = {
        .image = image,
        .numbers = {g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                    g_array_new(FALSE, FALSE, sizeof(uint64_t))},
    };
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        tracker.registers[i] = fresh(&tracker);
    for (uint64_t address = function->address; address - function->address < function->size;) {
        Instruction instruction;
        bool decoded = code_decode(image, address, &instruction);
        if (decoded)
            track(&tracker, &instruction);
        else if (!image_bytes(image, address, NULL))
            break;
        address += decoded ? instruction.decoded.length : 1;
    }
    return tracker.numbers;
}

void code_numbers_clear(CodeNumbers *numbers) {
    g_clear_pointer(&numbers->offsets, g_array_unref);
    g_clear_pointer(&numbers->strides, g_array_unref);
}
