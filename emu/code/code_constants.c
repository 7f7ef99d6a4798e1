// The constants that code compares with, for the fuzzers' dictionaries.
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

static void add_constant(GArray *constants, uint64_t value) {
    uint32_t word = (uint32_t)value;
    for (unsigned i = 0; i < constants->len; i++)
        if (g_array_index(constants, uint32_t, i) == word)
            return;
    g_array_append_val(constants, word);
}

static void add_read_only_words(const Image *image, uint64_t address, unsigned size,
                                GArray *constants) {
    if (sf_image_segment_at(image, address)->access & ACCESS_WRITE)
        return;
    uint64_t word = 0;
    for (unsigned offset = 0; offset + 4 <= size; offset += 4)
        if (sf_code_read(image, address + offset, 4, &word))
            add_constant(constants, word);
}

static bool is_stack(ZydisRegister reg) {
    return reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_ESP;
}

static void add_operand(const Image *image, const Instruction *instruction, unsigned index,
                        GArray *constants) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    bool is_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
    uint64_t address = sf_code_operand_address(image, instruction, index);
    if (address) {
        if (is_memory && mnemonic != ZYDIS_MNEMONIC_LEA)
            add_read_only_words(image, address, operand->size / 8, constants);
        return;
    }
    uint64_t value = 0;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative)
        value = operand->imm.value.u;
    else if (is_memory && mnemonic == ZYDIS_MNEMONIC_LEA && !is_stack(operand->mem.base))
        value = (uint64_t)operand->mem.disp.value;
    else
        return;
    add_constant(constants, value);
    if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_LEA)
        add_constant(constants, -value);
}

void sf_code_constants(const Image *image, const GArray *instructions, GArray *constants) {
    for (unsigned i = 0; i < instructions->len; i++) {
        Instruction instruction;
        if (!sf_code_decode(image, g_array_index(instructions, uint64_t, i), &instruction))
            continue;
        const ZydisDecodedOperand *first = &instruction.operands[0];
        if (first->type == ZYDIS_OPERAND_TYPE_REGISTER && is_stack(first->reg.value))
            continue;
        for (unsigned operand = 0; operand < instruction.decoded.operand_count_visible; operand++)
            add_operand(image, &instruction, operand, constants);
    }
}
