#include "emu/machine/x87_status.h"

enum { EXCEPTION_FLAGS = 0xff, C1 = 0x200, REGISTERS = 16 };

// A place on a path from the `fnstsw`.
typedef struct {
    uint64_t address;
    uint16_t wrong[REGISTERS]; // the bits of each general register that may still be wrong
    bool tested;               // some right ones were picked out, so the rest is left over
} Point;

// Some of a general register's low 16 bits. For any other register there are none.
typedef struct {
    unsigned number;
    uint16_t bits;
} Part;

static Part part_of(ZydisRegister name) {
    int number = sf_code_register_number(name);
    if (number < 0)
        return (Part){0};
    return (Part){number, name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH ? 0xff00
                          : ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR8   ? 0x00ff
                                                                                 : 0xffff};
}

static bool is_wrong(const Point *point, Part part) {
    return point->wrong[part.number] & part.bits;
}

// Such as `xor eax, eax`, whose result does not depend on the register.
static bool ignores_its_operands(const Instruction *instruction) {
    const ZydisDecodedOperand *operands = instruction->operands;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_SBB:
        return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
               operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
               operands[0].reg.value == operands[1].reg.value;
    case ZYDIS_MNEMONIC_OR:
        return operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[1].imm.value.s == -1;
    default:
        return false;
    }
}

// Returns whether a wrong bit of a register gets through an instruction that reads it.
static bool read_register(Point *point, const Instruction *instruction, Part part) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    const ZydisDecodedOperand *mask = &instruction->operands[1];
    bool masks = (mnemonic == ZYDIS_MNEMONIC_TEST || mnemonic == ZYDIS_MNEMONIC_AND) &&
                 mask->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    // Compilers push any register to align the stack.
    if (ignores_its_operands(instruction) || (mnemonic == ZYDIS_MNEMONIC_PUSH && point->tested))
        return false;
    if (masks || mnemonic == ZYDIS_MNEMONIC_SAHF) {
        point->tested |= part.bits && point->wrong[part.number];
        part.bits &= masks ? mask->imm.value.u << __builtin_ctz(part.bits | 0x100) : ~C1;
    }
    return is_wrong(point, part);
}

static bool copy_register(Point *point, const Instruction *instruction) {
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    if ((mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_MOVZX) ||
        operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return false;
    Part to = part_of(operands[0].reg.value), from = part_of(operands[1].reg.value);
    if (to.bits != UINT16_MAX || !from.bits)
        return false;
    point->wrong[to.number] = (point->wrong[from.number] & from.bits) >> __builtin_ctz(from.bits);
    return true;
}

// After a test, compilers compute with the whole register that a `setcc` has left its result in,
// and then use only the low byte. A wrong bit spoils only higher ones.
static bool compute_with_leftover(Point *point, const Instruction *instruction) {
    const ZydisDecodedOperand *source = &instruction->operands[1], *result = instruction->operands;
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    bool offsets = mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.index == ZYDIS_REGISTER_NONE;
    bool combines =
        (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
         mnemonic == ZYDIS_MNEMONIC_OR ||
         (mnemonic == ZYDIS_MNEMONIC_AND && source->type == ZYDIS_OPERAND_TYPE_REGISTER)) &&
        source->type != ZYDIS_OPERAND_TYPE_MEMORY && !ignores_its_operands(instruction);
    if (!point->tested || !(offsets || combines) || result->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        part_of(result->reg.value).bits != UINT16_MAX)
        return false;
    Part from = offsets                                       ? part_of(source->mem.base)
                : source->type == ZYDIS_OPERAND_TYPE_REGISTER ? part_of(source->reg.value)
                                                              : (Part){0};
    uint16_t *to = &point->wrong[part_of(result->reg.value).number];
    uint16_t wrong = (point->wrong[from.number] & from.bits) | (combines ? *to : 0);
    *to = wrong | -wrong;
    return true;
}

// Returns whether it reads a wrong bit.
static bool pass(Point *point, const Instruction *instruction) {
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP || copy_register(point, instruction) ||
        compute_with_leftover(point, instruction))
        return false;
    const ZydisDecodedOperand *operands = instruction->operands,
                              *end = operands + instruction->decoded.operand_count;
    for (const ZydisDecodedOperand *operand = operands; operand < end; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY
                ? is_wrong(point, part_of(operand->mem.base)) ||
                      is_wrong(point, part_of(operand->mem.index))
                : operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) &&
                      read_register(point, instruction, part_of(operand->reg.value)))
            return true;
    for (const ZydisDecodedOperand *operand = operands; operand < end; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->actions & ZYDIS_OPERAND_ACTION_WRITE)) {
            Part part = part_of(operand->reg.value);
            point->wrong[part.number] &= ~part.bits;
        }
    return false;
}

static bool follows_fxam(const Machine *machine, uint64_t address) {
    enum { FWAIT = 0x9b };
    const uint8_t fxam[] = {0xd9, 0xe5}, *before = memory_at(&machine->memory, address - 3, 3);
    return before && memcmp(before + (before[2] != FWAIT), fxam, sizeof fxam) == 0;
}

static void add_point(GArray *points, Point point, uint64_t address) {
    for (unsigned i = 0; i < points->len; i++) {
        const Point *old = &g_array_index(points, Point, i);
        if (old->address == address && old->tested == point.tested &&
            memcmp(old->wrong, point.wrong, sizeof point.wrong) == 0)
            return;
    }
    point.address = address;
    g_array_append_val(points, point);
}

bool x87_status_is_misread(const Machine *machine, const Instruction *store) {
    if (store->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return true;
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(Point));
    uint16_t wrong = EXCEPTION_FLAGS | (follows_fxam(machine, store->address) ? 0 : C1);
    add_point(points, (Point){.wrong = {wrong}}, store->address + store->decoded.length);
    for (unsigned i = 0; i < points->len; i++) {
        Point point = g_array_index(points, Point, i);
        Instruction instruction;
        if (!machine_decode(machine, point.address, &instruction))
            continue;
        if (pass(&point, &instruction))
            return true;
        if (memcmp(point.wrong, (uint16_t[REGISTERS]){0}, sizeof point.wrong) == 0)
            continue;
        ZydisInstructionCategory category = instruction.decoded.meta.category;
        uint64_t target = sf_code_branch_target(&instruction);
        bool jumps = category == ZYDIS_CATEGORY_UNCOND_BR;
        if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
            (jumps && !target)) {
            if (!point.tested) // it is an argument or a result
                return true;
            continue;
        }
        if (target)
            add_point(points, point, target);
        if (!jumps)
            add_point(points, point, point.address + instruction.decoded.length);
    }
    return false;
}
