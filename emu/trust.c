#include "emu/trust.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

static bool is_untrusted(const ZydisDecodedInstruction *instruction) {
    if (instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) // AVX and its kin
        return true;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_RSQRTSS: // hardware approximates these, each model in its own way
    case ZYDIS_MNEMONIC_RSQRTPS:
    case ZYDIS_MNEMONIC_RCPSS:
    case ZYDIS_MNEMONIC_RCPPS:
    case ZYDIS_MNEMONIC_FSIN: // Unicorn computes these in double precision
    case ZYDIS_MNEMONIC_FCOS:
    case ZYDIS_MNEMONIC_FSINCOS:
    case ZYDIS_MNEMONIC_FPTAN:
    case ZYDIS_MNEMONIC_FPATAN:
    case ZYDIS_MNEMONIC_FYL2X:
    case ZYDIS_MNEMONIC_FYL2XP1:
    case ZYDIS_MNEMONIC_F2XM1:
    case ZYDIS_MNEMONIC_FPREM:
    case ZYDIS_MNEMONIC_FPREM1:
    case ZYDIS_MNEMONIC_STMXCSR: // it keeps no exception flags
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
        return true;
    default:
        break;
    }
    // The guest runs in ring 0 with no system behind it.
    ZydisInstructionCategory category = instruction->meta.category;
    return (instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
           category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_SYSTEM ||
           category == ZYDIS_CATEGORY_IO || category == ZYDIS_CATEGORY_IOSTRINGOP;
}

const char *trust_check(unsigned pointer_size, const uint8_t *code, size_t size, size_t available,
                        size_t *offset) {
    ZydisDecoder decoder;
    if (pointer_size == 8)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    ZydisDecodedInstruction instruction;
    for (*offset = 0; *offset < size; *offset += instruction.length) {
        if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code + *offset,
                                                      available - *offset, &instruction)))
            return NULL; // it faults
        if (is_untrusted(&instruction))
            return ZydisMnemonicGetString(instruction.mnemonic);
    }
    return NULL;
}
