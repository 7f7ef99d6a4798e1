// Encodes one x86 instruction with Zydis.
#pragma once

#include <Zydis/Zydis.h>

typedef ZydisEncoderOperand Operand;

static inline Operand named(ZydisRegister name) {
    return (Operand){ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

static inline Operand immediate(int64_t value) {
    return (Operand){ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value};
}

// With rip as the base, `offset` is the address itself.
static inline Operand in_memory(ZydisRegister base, int64_t offset, unsigned size) {
    return (Operand){ZYDIS_OPERAND_TYPE_MEMORY, .mem = {base, .displacement = offset, size}};
}

// For an instruction at `address`. Returns its length, or 0 if it has no encoding.
static inline size_t encode_instruction(unsigned word_size, ZydisMnemonic mnemonic,
                                        const Operand operands[2], uint64_t address,
                                        uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH]) {
    ZydisEncoderRequest request = {.machine_mode = word_size == 8 ? ZYDIS_MACHINE_MODE_LONG_64
                                                                  : ZYDIS_MACHINE_MODE_LEGACY_32,
                                   .mnemonic = mnemonic,
                                   .operand_count = !!operands[0].type + !!operands[1].type,
                                   .operands = {operands[0], operands[1]}};
    ZyanUSize size = ZYDIS_MAX_INSTRUCTION_LENGTH;
    return ZYAN_FAILED(ZydisEncoderEncodeInstructionAbsolute(&request, bytes, &size, address))
               ? 0
               : size;
}
