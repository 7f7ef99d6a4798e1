#include "packs/urt/qvm/mutants.h"

#include "packs/urt/qvm/flow.h"

typedef struct {
    MutantKind kind;
    QvmOpcode one, other;
} Swap;

static const Swap swaps[] = {
    {MUTANT_NEGATE, QVM_EQ, QVM_NE},         {MUTANT_NEGATE, QVM_LTI, QVM_GEI},
    {MUTANT_NEGATE, QVM_LEI, QVM_GTI},       {MUTANT_NEGATE, QVM_LTU, QVM_GEU},
    {MUTANT_NEGATE, QVM_LEU, QVM_GTU},       {MUTANT_NEGATE, QVM_EQF, QVM_NEF},
    {MUTANT_NEGATE, QVM_LTF, QVM_GEF},       {MUTANT_NEGATE, QVM_LEF, QVM_GTF},
    {MUTANT_BOUNDARY, QVM_LTI, QVM_LEI},     {MUTANT_BOUNDARY, QVM_GTI, QVM_GEI},
    {MUTANT_BOUNDARY, QVM_LTU, QVM_LEU},     {MUTANT_BOUNDARY, QVM_GTU, QVM_GEU},
    {MUTANT_BOUNDARY, QVM_LTF, QVM_LEF},     {MUTANT_BOUNDARY, QVM_GTF, QVM_GEF},
    {MUTANT_SIGNEDNESS, QVM_LTI, QVM_LTU},   {MUTANT_SIGNEDNESS, QVM_LEI, QVM_LEU},
    {MUTANT_SIGNEDNESS, QVM_GTI, QVM_GTU},   {MUTANT_SIGNEDNESS, QVM_GEI, QVM_GEU},
    {MUTANT_SIGNEDNESS, QVM_DIVI, QVM_DIVU}, {MUTANT_SIGNEDNESS, QVM_MODI, QVM_MODU},
    {MUTANT_SIGNEDNESS, QVM_RSHI, QVM_RSHU},
};

static bool swap_opcode(MutantKind kind, QvmInstruction *changed) {
    for (const Swap *swap = swaps; swap < swaps + G_N_ELEMENTS(swaps); swap++)
        if (swap->kind == kind &&
            (changed->opcode == swap->one || changed->opcode == swap->other)) {
            changed->opcode = changed->opcode == swap->one ? swap->other : swap->one;
            return true;
        }
    return false;
}

// A local's, a global's that is loaded, or that of a member which is.
static bool is_offset(const Qvm *qvm, int32_t at) {
    QvmOpcode opcode = qvm_opcode_at(qvm, at);
    return opcode == QVM_LOCAL ||
           (opcode == QVM_CONST &&
            qvm_opcode_loads(qvm_opcode_at(qvm, at + 1 + (qvm_opcode_at(qvm, at + 1) == QVM_ADD))));
}

bool qvm_mutant(const Qvm *qvm, int32_t at, MutantKind kind, QvmInstruction *changed) {
    *changed = qvm->instructions[at];
    QvmOpcode opcode = changed->opcode;
    uint32_t operand = changed->operand;
    switch (kind) {
    case MUTANT_CONSTANT_UP:
    case MUTANT_CONSTANT_DOWN:
        changed->operand = (int32_t)(operand + (kind == MUTANT_CONSTANT_UP ? 1 : -1));
        return opcode == QVM_CONST && !qvm_names_code(qvm, at) && !is_offset(qvm, at);
    case MUTANT_OFFSET_UP:
    case MUTANT_OFFSET_DOWN:
        changed->operand = (int32_t)(operand + (kind == MUTANT_OFFSET_UP ? 4 : -4));
        return is_offset(qvm, at);
    case MUTANT_SIZE:
        changed->opcode = opcode == QVM_LOAD4 ? QVM_LOAD1 : QVM_STORE1;
        return opcode == QVM_LOAD4 || opcode == QVM_STORE4;
    case MUTANT_DROP: // a branch to the next instruction takes both operands, and does nothing
        *changed = (QvmInstruction){QVM_EQ, at + 1, changed->function};
        return (qvm_opcode_stores(opcode) || opcode == QVM_BLOCK_COPY) &&
               at + 1 < qvm_function_end(qvm, at);
    default:
        if (kind != MUTANT_SIGNEDNESS || (opcode != QVM_SEX8 && opcode != QVM_SEX16))
            return swap_opcode(kind, changed);
        changed->opcode = QVM_IGNORE;
        return true;
    }
}
