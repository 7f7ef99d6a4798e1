// The instruction set of the game's virtual machine.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// clang-format off
typedef enum {
    QVM_UNDEF, QVM_IGNORE, QVM_BREAK, QVM_ENTER, QVM_LEAVE, QVM_CALL, QVM_PUSH, QVM_POP, QVM_CONST,
    QVM_LOCAL, QVM_JUMP, QVM_EQ, QVM_NE, QVM_LTI, QVM_LEI, QVM_GTI, QVM_GEI, QVM_LTU, QVM_LEU,
    QVM_GTU, QVM_GEU, QVM_EQF, QVM_NEF, QVM_LTF, QVM_LEF, QVM_GTF, QVM_GEF, QVM_LOAD1, QVM_LOAD2,
    QVM_LOAD4, QVM_STORE1, QVM_STORE2, QVM_STORE4, QVM_ARG, QVM_BLOCK_COPY, QVM_SEX8, QVM_SEX16,
    QVM_NEGI, QVM_ADD, QVM_SUB, QVM_DIVI, QVM_DIVU, QVM_MODI, QVM_MODU, QVM_MULI, QVM_MULU,
    QVM_BAND, QVM_BOR, QVM_BXOR, QVM_BCOM, QVM_LSH, QVM_RSHI, QVM_RSHU, QVM_NEGF, QVM_ADDF,
    QVM_SUBF, QVM_DIVF, QVM_MULF, QVM_CVIF, QVM_CVFI, QVM_OPCODE_COUNT,
} QvmOpcode;
// clang-format on

typedef struct {
    const char *name;
    uint8_t operand_size;
    uint8_t pops, pushes; // On the operand stack.
} QvmOpcodeFacts;

extern const QvmOpcodeFacts qvm_opcodes[QVM_OPCODE_COUNT];

// Whether it compares two values and may go to the instruction that its operand names.
static inline bool qvm_opcode_is_branch(QvmOpcode opcode) {
    return opcode >= QVM_EQ && opcode <= QVM_GEF;
}

static inline bool qvm_opcode_compares_floats(QvmOpcode opcode) {
    return opcode >= QVM_EQF && opcode <= QVM_GEF;
}

static inline bool qvm_opcode_takes_floats(QvmOpcode opcode) {
    return qvm_opcode_compares_floats(opcode) || (opcode >= QVM_NEGF && opcode != QVM_CVIF);
}

static inline bool qvm_opcode_loads(QvmOpcode opcode) {
    return opcode >= QVM_LOAD1 && opcode <= QVM_LOAD4;
}

static inline bool qvm_opcode_stores(QvmOpcode opcode) {
    return opcode >= QVM_STORE1 && opcode <= QVM_STORE4;
}

// Of a load or a store.
static inline unsigned qvm_opcode_bytes(QvmOpcode opcode) {
    return 1U << (opcode - (qvm_opcode_loads(opcode) ? QVM_LOAD1 : QVM_STORE1));
}
