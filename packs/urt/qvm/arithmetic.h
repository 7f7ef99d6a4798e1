// What the compiled code makes of operands. Floats are computed in the CPU's rounding mode.
#pragma once

#include "packs/urt/qvm/opcode.h"

#include <string.h>
#include <xmmintrin.h>

static inline float float_of(uint32_t word) {
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static inline uint32_t bits_of(float value) {
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

// Of a branch. A float is not NaN.
static inline bool qvm_compare(QvmOpcode opcode, uint32_t left, uint32_t right) {
    switch (opcode) {
    // clang-format off
    case QVM_EQ: return left == right;
    case QVM_NE: return left != right;
    case QVM_LTI: return (int32_t)left < (int32_t)right;
    case QVM_LEI: return (int32_t)left <= (int32_t)right;
    case QVM_GTI: return (int32_t)left > (int32_t)right;
    case QVM_GEI: return (int32_t)left >= (int32_t)right;
    case QVM_LTU: return left < right;
    case QVM_LEU: return left <= right;
    case QVM_GTU: return left > right;
    case QVM_GEU: return left >= right;
    case QVM_EQF: return float_of(left) == float_of(right);
    case QVM_NEF: return float_of(left) != float_of(right);
    case QVM_LTF: return float_of(left) < float_of(right);
    case QVM_LEF: return float_of(left) <= float_of(right);
    case QVM_GTF: return float_of(left) > float_of(right);
    default: return float_of(left) >= float_of(right);
        // clang-format on
    }
}

static inline bool qvm_divides(QvmOpcode opcode) {
    return opcode >= QVM_DIVI && opcode <= QVM_MODU;
}

static inline bool qvm_division_faults(QvmOpcode opcode, uint32_t left, uint32_t right) {
    return !right || ((opcode == QVM_DIVI || opcode == QVM_MODI) && (int32_t)left == INT32_MIN &&
                      (int32_t)right == -1);
}

// From SEX8 on. One with a single operand has that as `left`.
static inline uint32_t qvm_compute(QvmOpcode opcode, uint32_t left, uint32_t right) {
    switch (opcode) {
    // clang-format off
    case QVM_SEX8: return ((left & 0xff) ^ 0x80) - 0x80;
    case QVM_SEX16: return ((left & 0xffff) ^ 0x8000) - 0x8000;
    case QVM_NEGI: return -left;
    case QVM_ADD: return left + right;
    case QVM_SUB: return left - right;
    case QVM_DIVI: return (int32_t)left / (int32_t)right;
    case QVM_DIVU: return left / right;
    case QVM_MODI: return (int32_t)left % (int32_t)right;
    case QVM_MODU: return left % right;
    case QVM_MULI: case QVM_MULU: return left * right;
    case QVM_BAND: return left & right;
    case QVM_BOR: return left | right;
    case QVM_BXOR: return left ^ right;
    case QVM_BCOM: return ~left;
    case QVM_LSH: return left << right % 32;
    case QVM_RSHI: return (int32_t)left >> right % 32;
    case QVM_RSHU: return left >> right % 32;
    case QVM_NEGF: return left ^ 0x80000000;
    case QVM_ADDF: return bits_of(float_of(left) + float_of(right));
    case QVM_SUBF: return bits_of(float_of(left) - float_of(right));
    case QVM_DIVF: return bits_of(float_of(left) / float_of(right));
    case QVM_MULF: return bits_of(float_of(left) * float_of(right));
    case QVM_CVIF: return bits_of((float)(int32_t)left);
    default: return _mm_cvttss_si32(_mm_set_ss(float_of(left))); // INT32_MIN if it does not fit
        // clang-format on
    }
}

// Which bits of that result are unknown, if those of the operands are.
static inline uint32_t qvm_unknown_bits(QvmOpcode opcode, uint32_t left, uint32_t unknown_left,
                                        uint32_t right, uint32_t unknown_right) {
    uint32_t either = unknown_left | unknown_right;
    switch (opcode) {
    case QVM_SEX8:
    case QVM_SEX16:
    case QVM_LSH:
    case QVM_RSHI:
    case QVM_RSHU:
        return unknown_right ? UINT32_MAX : qvm_compute(opcode, unknown_left, right);
    case QVM_BAND:
        return either & (left | unknown_left) & (right | unknown_right);
    case QVM_BOR:
        return either & (~left | unknown_left) & (~right | unknown_right);
    case QVM_BXOR:
    case QVM_BCOM:
    case QVM_NEGF:
        return either;
    case QVM_NEGI:
    case QVM_ADD:
    case QVM_SUB:
    case QVM_MULI:
    case QVM_MULU:
        return either | -either; // a carry goes only upwards
    default:
        return UINT32_MAX;
    }
}
