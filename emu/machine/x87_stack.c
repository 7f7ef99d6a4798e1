#include "emu/machine/x87_stack.h"

static int change_of(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_FLD:
    case ZYDIS_MNEMONIC_FILD:
    case ZYDIS_MNEMONIC_FLD1:
    case ZYDIS_MNEMONIC_FLDZ:
    case ZYDIS_MNEMONIC_FLDPI:
    case ZYDIS_MNEMONIC_FLDL2E:
    case ZYDIS_MNEMONIC_FLDL2T:
    case ZYDIS_MNEMONIC_FLDLG2:
    case ZYDIS_MNEMONIC_FLDLN2:
    case ZYDIS_MNEMONIC_FSINCOS:
    case ZYDIS_MNEMONIC_FPTAN:
    case ZYDIS_MNEMONIC_FXTRACT:
        return 1;
    case ZYDIS_MNEMONIC_FSTP:
    case ZYDIS_MNEMONIC_FSTPNCE:
    case ZYDIS_MNEMONIC_FISTP:
    case ZYDIS_MNEMONIC_FISTTP:
    case ZYDIS_MNEMONIC_FADDP:
    case ZYDIS_MNEMONIC_FSUBP:
    case ZYDIS_MNEMONIC_FSUBRP:
    case ZYDIS_MNEMONIC_FMULP:
    case ZYDIS_MNEMONIC_FDIVP:
    case ZYDIS_MNEMONIC_FDIVRP:
    case ZYDIS_MNEMONIC_FCOMP:
    case ZYDIS_MNEMONIC_FICOMP:
    case ZYDIS_MNEMONIC_FUCOMP:
    case ZYDIS_MNEMONIC_FCOMIP:
    case ZYDIS_MNEMONIC_FUCOMIP:
    case ZYDIS_MNEMONIC_FFREEP:
    case ZYDIS_MNEMONIC_FPATAN:
    case ZYDIS_MNEMONIC_FYL2X:
    case ZYDIS_MNEMONIC_FYL2XP1:
        return -1;
    case ZYDIS_MNEMONIC_FCOMPP:
    case ZYDIS_MNEMONIC_FUCOMPP:
        return -2;
    default:
        return 0;
    }
}

static int values_needed(const Instruction *instruction, int change) {
    int needed = 0;
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        bool is_pushed = change > 0 && !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_pushed &&
            ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_X87)
            needed = MAX(needed, (int)(operand->reg.value - ZYDIS_REGISTER_ST0) + 1);
    }
    return needed;
}

void x87_use_add(X87Use *use, const Instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    int change = change_of(mnemonic), needed = values_needed(instruction, change);
    if (mnemonic == ZYDIS_MNEMONIC_FNINIT || mnemonic == ZYDIS_MNEMONIC_EMMS) {
        use->empties = true;
        use->change = 0;
    } else if (!use->empties) {
        use->needed = MAX(use->needed, needed - use->change);
        use->peak = MAX(use->peak, use->change + change);
    } else if (needed > use->change || use->change + change > X87_REGISTERS) {
        use->needed = X87_REGISTERS + 1; // no depth at its start would do
    }
    use->change += change;
}

int x87_depth(uint16_t tags) {
    return X87_REGISTERS - __builtin_popcount(tags & tags >> 1 & 0x5555); // 3 is "empty"
}
