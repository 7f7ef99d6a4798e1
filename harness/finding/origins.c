#include "harness/finding/origins.h"

#include "emu/machine/convention.h"
#include "emu/machine/x87_stack.h"

enum { HALF = 4, X87_BYTES = 10, PLACES_END = PLACE_OF_X87 + X87_REGISTERS * PLACE_SIZE };

typedef struct {
    Origin bytes[PLACE_SIZE];
} Value;

struct Origins {
    const Machine *machine;
    GHashTable *memory; // of Origin, by address
    Origin registers[PLACES_END];
    unsigned x87_top;
    // What the last instruction is about to write. Unicorn may report that in parts.
    Value store;
    unsigned store_size, stored;
};

Origins *origins_new(const Machine *machine) {
    Origins *origins = g_new0(Origins, 1);
    origins->machine = machine;
    origins->memory = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return origins;
}

void origins_free(Origins *origins) {
    g_hash_table_unref(origins->memory);
    g_free(origins);
}

static size_t register_index(const Origins *origins, uint64_t place) {
    return place < PLACE_OF_X87
               ? place
               : PLACE_OF_X87 + (place - PLACE_OF_X87 + (size_t)origins->x87_top * PLACE_SIZE) %
                                    (PLACES_END - PLACE_OF_X87);
}

Origin origins_at(const Origins *origins, uint64_t address) {
    const Origin *origin = address < PLACES_END
                               ? &origins->registers[register_index(origins, address)]
                               : g_hash_table_lookup(origins->memory, (void *)address);
    return origin ? *origin : (Origin){0};
}

static Value filled_with(Origin origin) {
    Value value;
    for (int i = 0; i < PLACE_SIZE; i++)
        value.bytes[i] = origin;
    return value;
}

static void set_register(Origins *origins, uint64_t place, const Value *value, unsigned size) {
    for (unsigned i = 0; place && i < MIN(size, PLACE_SIZE); i++)
        origins->registers[register_index(origins, place + i)] = value->bytes[i];
}

static void clear_half(Origins *origins, uint64_t place, uint64_t instruction) {
    Value room = filled_with((Origin){instruction, ORIGIN_ROOM});
    set_register(origins, place, &room, HALF);
}

void origins_write(Origins *origins, uint64_t address, unsigned size, Origin otherwise) {
    for (uint64_t at = address; at < address + size; at++) {
        Origin origin = origins->stored < origins->store_size
                            ? origins->store.bytes[origins->stored++ % PLACE_SIZE]
                            : otherwise;
        Origin *present = g_hash_table_lookup(origins->memory, (void *)at);
        if (present)
            *present = origin;
        else
            g_hash_table_insert(origins->memory, (void *)at, g_memdup2(&origin, sizeof origin));
    }
}

void origins_set_results(Origins *origins, Origin origin) {
    const uint64_t places[] = {place_of_register(RAX), place_of_register(RDX), PLACE_OF_VECTORS,
                               PLACE_OF_VECTORS + PLACE_SIZE, PLACE_OF_X87};
    Value value = filled_with(origin);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        set_register(origins, places[i], &value, PLACE_SIZE);
}

void origins_forget_registers(Origins *origins) {
    memset(origins->registers, 0, sizeof origins->registers);
}

// 0 for one that is not followed, such as the flags.
static uint64_t place_of(ZydisRegister name) {
    int number = sf_code_register_number(name);
    if (number >= 0)
        return place_of_register(number) + (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH);
    if (name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_XMM15)
        return PLACE_OF_VECTORS + (uint64_t)(name - ZYDIS_REGISTER_XMM0) * PLACE_SIZE;
    if (name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_ST7)
        return PLACE_OF_X87 + (uint64_t)(name - ZYDIS_REGISTER_ST0) * PLACE_SIZE;
    return 0;
}

// 0 if it is not followed.
static uint64_t operand_place(const Origins *origins, const Instruction *instruction,
                              const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return place_of(operand->reg.value);
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY
               ? machine_operand_address(origins->machine, instruction, operand)
               : 0;
}

// Bytes beyond its size, which extend it, follow its first.
static Value value_of(const Origins *origins, const Instruction *instruction,
                      const ZydisDecodedOperand *operand, unsigned size) {
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return filled_with((Origin){instruction->address, ORIGIN_CONSTANT});
    uint64_t place = operand_place(origins, instruction, operand);
    Value value;
    for (unsigned i = 0; i < PLACE_SIZE; i++)
        value.bytes[i] = place ? origins_at(origins, place + (i < size ? i : 0)) : (Origin){0};
    return value;
}

// Likewise, for a move.
static Value load(const Origins *origins, const Instruction *instruction,
                  const ZydisDecodedOperand *operand, unsigned size) {
    Value value = value_of(origins, instruction, operand, size);
    for (unsigned i = 0; i < PLACE_SIZE; i++)
        if (value.bytes[i].kind == ORIGIN_COPY)
            value.bytes[i].instruction = instruction->address;
    return value;
}

static void store(Origins *origins, const ZydisDecodedOperand *operand, const Value *value,
                  unsigned size) {
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        origins->store = *value;
        origins->store_size = operand->size / 8;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        uint64_t place = place_of(operand->reg.value);
        set_register(origins, place, value, size);
        if (ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR32)
            clear_half(origins, place + HALF, value->bytes[0].instruction);
    }
}

static bool is_move(ZydisMnemonic mnemonic) {
    static const ZydisMnemonic moves[] = {
        ZYDIS_MNEMONIC_MOV,    ZYDIS_MNEMONIC_MOVZX,  ZYDIS_MNEMONIC_MOVSX,  ZYDIS_MNEMONIC_MOVSXD,
        ZYDIS_MNEMONIC_CBW,    ZYDIS_MNEMONIC_CWDE,   ZYDIS_MNEMONIC_CDQE,   ZYDIS_MNEMONIC_MOVSB,
        ZYDIS_MNEMONIC_MOVSW,  ZYDIS_MNEMONIC_MOVSD,  ZYDIS_MNEMONIC_MOVSQ,  ZYDIS_MNEMONIC_STOSB,
        ZYDIS_MNEMONIC_STOSW,  ZYDIS_MNEMONIC_STOSD,  ZYDIS_MNEMONIC_STOSQ,  ZYDIS_MNEMONIC_MOVD,
        ZYDIS_MNEMONIC_MOVQ,   ZYDIS_MNEMONIC_MOVSS,  ZYDIS_MNEMONIC_MOVAPS, ZYDIS_MNEMONIC_MOVUPS,
        ZYDIS_MNEMONIC_MOVAPD, ZYDIS_MNEMONIC_MOVUPD, ZYDIS_MNEMONIC_MOVDQA, ZYDIS_MNEMONIC_MOVDQU,
        ZYDIS_MNEMONIC_MOVLPS, ZYDIS_MNEMONIC_MOVLPD};
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        if (moves[i] == mnemonic)
            return true;
    return false;
}

// For an instruction that rearranges a vector: where each of its four words comes from, as a digit
// each, the lowest word last. 0 to 3 are its first operand's words, and 4 to 7 its second's.
static int lanes_of(const Instruction *instruction) {
    unsigned order = instruction->operands[2].imm.value.u;
    int chosen =
        (int)((order & 3) | (order & 0xc) << 2 | (order & 0x30) << 4 | (order & 0xc0) << 6);
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_UNPCKLPS:
    case ZYDIS_MNEMONIC_PUNPCKLDQ:
        return 0x5140;
    case ZYDIS_MNEMONIC_UNPCKHPS:
    case ZYDIS_MNEMONIC_PUNPCKHDQ:
        return 0x7362;
    case ZYDIS_MNEMONIC_MOVHPS:
    case ZYDIS_MNEMONIC_MOVHPD:
        return instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ? 0x3276 : 0x5410;
    case ZYDIS_MNEMONIC_MOVLHPS:
    case ZYDIS_MNEMONIC_UNPCKLPD:
    case ZYDIS_MNEMONIC_PUNPCKLQDQ:
        return 0x5410;
    case ZYDIS_MNEMONIC_UNPCKHPD:
    case ZYDIS_MNEMONIC_PUNPCKHQDQ:
        return 0x7632;
    case ZYDIS_MNEMONIC_MOVHLPS:
        return 0x3276;
    case ZYDIS_MNEMONIC_SHUFPS:
        return chosen + 0x4400;
    case ZYDIS_MNEMONIC_PSHUFD:
        return chosen + 0x4444;
    default:
        return -1;
    }
}

static void rearrange(Origins *origins, const Instruction *instruction, int lanes) {
    const ZydisDecodedOperand *operands = instruction->operands;
    Value result, from[2] = {load(origins, instruction, &operands[0], PLACE_SIZE),
                             load(origins, instruction, &operands[1], PLACE_SIZE)};
    for (int i = 0; i < PLACE_SIZE; i++) {
        int lane = lanes >> i / 4 * 4 & 7;
        result.bytes[i] = from[lane / 4].bytes[lane % 4 * 4 + i % 4];
    }
    store(origins, &operands[0], &result, PLACE_SIZE);
}

// The first that it reads or writes of those that can hold a value.
static const ZydisDecodedOperand *first_operand(const Instruction *instruction, int actions) {
    const ZydisDecodedOperand *operand = instruction->operands;
    const ZydisDecodedOperand *last = operand + instruction->decoded.operand_count - 1;
    while (operand < last && (!(operand->actions & actions) ||
                              (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                               operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                               sf_code_register_number(operand->reg.value) == RSP)))
        operand++;
    return operand;
}

static void move(Origins *origins, const Instruction *instruction, const ZydisDecodedOperand *to,
                 const ZydisDecodedOperand *from) {
    Value value = load(origins, instruction, from, from->size / 8);
    store(origins, to, &value, to->size / 8);
}

// An x87 register has another form than memory, so all its bytes have one origin.
static void move_x87(Origins *origins, const Instruction *instruction, int change) {
    const ZydisDecodedOperand *to = first_operand(instruction, ZYDIS_OPERAND_ACTION_MASK_WRITE);
    Value value =
        load(origins, instruction, first_operand(instruction, ZYDIS_OPERAND_ACTION_MASK_READ), 1);
    origins->x87_top -= change > 0;
    store(origins, to, &value, X87_BYTES);
    origins->x87_top += change < 0;
}

static void exchange(Origins *origins, const Instruction *instruction) {
    const ZydisDecodedOperand *operands = instruction->operands;
    Value first = load(origins, instruction, &operands[0], operands[0].size / 8);
    move(origins, instruction, &operands[0], &operands[1]);
    store(origins, &operands[1], &first, operands[1].size / 8);
}

// A small record travels in one register, and is put together with `shl` and `or`. Returns whether
// the instruction is such a step.
static bool move_halves(Origins *origins, const Instruction *instruction) {
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    bool is_left = mnemonic == ZYDIS_MNEMONIC_SHL;
    bool shifts = (is_left || mnemonic == ZYDIS_MNEMONIC_SHR) &&
                  operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[1].imm.value.u == 32;
    if (!(shifts || mnemonic == ZYDIS_MNEMONIC_OR) ||
        operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER || operands[0].size != 64)
        return false;
    Value own = value_of(origins, instruction, &operands[0], 2 * HALF);
    Value result = shifts ? filled_with((Origin){instruction->address, ORIGIN_ROOM})
                          : value_of(origins, instruction, &operands[1], 2 * HALF);
    for (int i = 0; i < 2 * HALF; i++)
        if (shifts && (i >= HALF) == is_left)
            result.bytes[i] = own.bytes[i ^ HALF];
        else if (!shifts && result.bytes[i].kind == ORIGIN_ROOM)
            result.bytes[i] = own.bytes[i];
        else if (!shifts && own.bytes[i].kind != ORIGIN_ROOM)
            return false;
    store(origins, &operands[0], &result, 2 * HALF);
    return true;
}

// `xor eax, eax` and its like.
static bool makes_constant(const Instruction *instruction) {
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_FLDZ || mnemonic == ZYDIS_MNEMONIC_FLD1 ||
           ((mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_PXOR ||
             mnemonic == ZYDIS_MNEMONIC_XORPS || mnemonic == ZYDIS_MNEMONIC_XORPD) &&
            operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands[0].reg.value == operands[1].reg.value);
}

// Zydis names an x87 register as it is after a push, and before a pop.
static void compute(Origins *origins, const Instruction *instruction, int change) {
    Value value = filled_with((Origin){
        instruction->address, makes_constant(instruction) ? ORIGIN_CONSTANT : ORIGIN_COMPUTED});
    origins->x87_top -= MAX(change, 0);
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++)
        if (instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            store(origins, &instruction->operands[i], &value, instruction->operands[i].size / 8);
    origins->x87_top -= MIN(change, 0);
}

void origins_step(Origins *origins, const Instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    const ZydisDecodedOperand *operands = instruction->operands;
    X87Use x87 = {0};
    x87_use_add(&x87, instruction);
    origins->store_size = origins->stored = 0;
    int lanes = lanes_of(instruction);
    if (is_move(mnemonic))
        move(origins, instruction, &operands[0], &operands[1]);
    else if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP)
        move(origins, instruction, first_operand(instruction, ZYDIS_OPERAND_ACTION_MASK_WRITE),
             first_operand(instruction, ZYDIS_OPERAND_ACTION_MASK_READ));
    else if (mnemonic == ZYDIS_MNEMONIC_FLD || mnemonic == ZYDIS_MNEMONIC_FST ||
             mnemonic == ZYDIS_MNEMONIC_FSTP)
        move_x87(origins, instruction, x87.change);
    else if (mnemonic == ZYDIS_MNEMONIC_XCHG || mnemonic == ZYDIS_MNEMONIC_FXCH)
        exchange(origins, instruction);
    else if (lanes >= 0)
        rearrange(origins, instruction, lanes);
    else if (!move_halves(origins, instruction))
        compute(origins, instruction, x87.change);
}
