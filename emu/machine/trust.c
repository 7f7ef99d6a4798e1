#include "emu/machine/trust.h"

#include "emu/machine/x87_status.h"

static bool is_wrong(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_FBSTP: // it has no rules for infinities, NaNs and overflow in these
    case ZYDIS_MNEMONIC_FBLD:
    case ZYDIS_MNEMONIC_DPPS: // it adds in another order
    case ZYDIS_MNEMONIC_DPPD:
    case ZYDIS_MNEMONIC_PCMPISTRI: // it finds other matches, and crashes on a length of INT_MIN
    case ZYDIS_MNEMONIC_PCMPISTRM:
    case ZYDIS_MNEMONIC_PCMPESTRI:
    case ZYDIS_MNEMONIC_PCMPESTRM:
    case ZYDIS_MNEMONIC_EXTRQ: // it keeps the upper half
    case ZYDIS_MNEMONIC_INSERTQ:
    case ZYDIS_MNEMONIC_CVTPI2PS: // it fills the x87 stack, even for an operand in memory
    case ZYDIS_MNEMONIC_CVTPI2PD:
    case ZYDIS_MNEMONIC_STMXCSR: // it keeps no exception flags
    case ZYDIS_MNEMONIC_FNSTENV:
    case ZYDIS_MNEMONIC_FLDENV:
    case ZYDIS_MNEMONIC_FNSAVE:
    case ZYDIS_MNEMONIC_FRSTOR:
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
    case ZYDIS_MNEMONIC_FINCSTP: // these leave gaps in the x87 stack, which its depth cannot show
    case ZYDIS_MNEMONIC_FDECSTP:
    case ZYDIS_MNEMONIC_FFREE:
    case ZYDIS_MNEMONIC_INCSSPD: // it takes these for fences
    case ZYDIS_MNEMONIC_INCSSPQ:
    case ZYDIS_MNEMONIC_TPAUSE:
    case ZYDIS_MNEMONIC_UMONITOR:
    case ZYDIS_MNEMONIC_UMWAIT:
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
        return true;
    default:
        return false;
    }
}

// The guest runs in ring 0 with no system behind it.
static bool needs_system(const ZydisDecodedInstruction *decoded) {
    ZydisInstructionCategory category = decoded->meta.category;
    return (decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
           decoded->mnemonic == ZYDIS_MNEMONIC_INT || decoded->mnemonic == ZYDIS_MNEMONIC_CLI ||
           decoded->mnemonic == ZYDIS_MNEMONIC_STI || category == ZYDIS_CATEGORY_SYSCALL ||
           category == ZYDIS_CATEGORY_SYSTEM || category == ZYDIS_CATEGORY_IO ||
           category == ZYDIS_CATEGORY_IOSTRINGOP;
}

// MMX fills the x87 stack.
static bool uses_mmx(const Instruction *instruction) {
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            ZydisRegisterGetClass(instruction->operands[i].reg.value) == ZYDIS_REGCLASS_MMX)
            return true;
    return false;
}

// Those that are right in their other forms.
static bool is_wrong_form(const Machine *machine, const Instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *operands = instruction->operands;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_RSQRTSS: // each model of CPU approximates these in its own way
    case ZYDIS_MNEMONIC_RSQRTPS:
    case ZYDIS_MNEMONIC_RCPSS:
    case ZYDIS_MNEMONIC_RCPPS:
        return !machine->approximates_as_host;
    case ZYDIS_MNEMONIC_FNSTSW:
        return x87_status_is_misread(machine, instruction);
    case ZYDIS_MNEMONIC_FFREEP: // of the top, it is a plain pop
        return operands[0].reg.value != ZYDIS_REGISTER_ST0;
    case ZYDIS_MNEMONIC_PHADDW: // it overwrites what it has yet to read
    case ZYDIS_MNEMONIC_PHADDD:
    case ZYDIS_MNEMONIC_PHADDSW:
    case ZYDIS_MNEMONIC_PHSUBW:
    case ZYDIS_MNEMONIC_PHSUBD:
    case ZYDIS_MNEMONIC_PHSUBSW:
        return operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
               operands[1].reg.value == operands[0].reg.value;
    case ZYDIS_MNEMONIC_CMPXCHG: // it clears the upper half of a register that is not written
        return decoded->operand_width == 32 && decoded->stack_width == 64;
    case ZYDIS_MNEMONIC_LAHF: // it takes spl for ah
    case ZYDIS_MNEMONIC_SAHF:
        return decoded->attributes & ZYDIS_ATTRIB_HAS_REX;
    default:
        return false;
    }
}

bool trust_may_be_misemulated(const Machine *machine, const Instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    return decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || // AVX and its kin
           decoded->meta.isa_ext == ZYDIS_ISA_EXT_SHA || is_wrong(decoded->mnemonic) ||
           is_wrong_form(machine, instruction) || needs_system(decoded) || uses_mmx(instruction);
}

bool trust_is_undefined(const Instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_UD0 || mnemonic == ZYDIS_MNEMONIC_UD1 ||
           mnemonic == ZYDIS_MNEMONIC_UD2;
}
