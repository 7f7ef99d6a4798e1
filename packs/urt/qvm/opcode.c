#include "packs/urt/qvm/opcode.h"

const QvmOpcodeFacts qvm_opcodes[QVM_OPCODE_COUNT] = {
    {"UNDEF", 0, 0, 0},  {"IGNORE", 0, 0, 0}, {"BREAK", 0, 0, 0},      {"ENTER", 4, 0, 0},
    {"LEAVE", 4, 0, 0},  {"CALL", 0, 1, 1},   {"PUSH", 0, 0, 1},       {"POP", 0, 1, 0},
    {"CONST", 4, 0, 1},  {"LOCAL", 4, 0, 1},  {"JUMP", 0, 1, 0},       {"EQ", 4, 2, 0},
    {"NE", 4, 2, 0},     {"LTI", 4, 2, 0},    {"LEI", 4, 2, 0},        {"GTI", 4, 2, 0},
    {"GEI", 4, 2, 0},    {"LTU", 4, 2, 0},    {"LEU", 4, 2, 0},        {"GTU", 4, 2, 0},
    {"GEU", 4, 2, 0},    {"EQF", 4, 2, 0},    {"NEF", 4, 2, 0},        {"LTF", 4, 2, 0},
    {"LEF", 4, 2, 0},    {"GTF", 4, 2, 0},    {"GEF", 4, 2, 0},        {"LOAD1", 0, 1, 1},
    {"LOAD2", 0, 1, 1},  {"LOAD4", 0, 1, 1},  {"STORE1", 0, 2, 0},     {"STORE2", 0, 2, 0},
    {"STORE4", 0, 2, 0}, {"ARG", 1, 1, 0},    {"BLOCK_COPY", 4, 2, 0}, {"SEX8", 0, 1, 1},
    {"SEX16", 0, 1, 1},  {"NEGI", 0, 1, 1},   {"ADD", 0, 2, 1},        {"SUB", 0, 2, 1},
    {"DIVI", 0, 2, 1},   {"DIVU", 0, 2, 1},   {"MODI", 0, 2, 1},       {"MODU", 0, 2, 1},
    {"MULI", 0, 2, 1},   {"MULU", 0, 2, 1},   {"BAND", 0, 2, 1},       {"BOR", 0, 2, 1},
    {"BXOR", 0, 2, 1},   {"BCOM", 0, 1, 1},   {"LSH", 0, 2, 1},        {"RSHI", 0, 2, 1},
    {"RSHU", 0, 2, 1},   {"NEGF", 0, 1, 1},   {"ADDF", 0, 2, 1},       {"SUBF", 0, 2, 1},
    {"DIVF", 0, 2, 1},   {"MULF", 0, 2, 1},   {"CVIF", 0, 1, 1},       {"CVFI", 0, 1, 1},
};
