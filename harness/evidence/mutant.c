#include "harness/evidence/mutant.h"

#include "slicefuzz/bytecode.h"

enum { NO_OPERATION = 0x90, WORD_BYTES = 4 };

// The low four bits of the opcode of a jcc, setcc or cmovcc. Adding 1 negates each.
enum { BELOW = 2, BELOW_OR_EQUAL = 6, LESS = 12, LESS_OR_EQUAL = 14 };

const char *mutant_kind_name(MutantKind kind) {
    static const char *const names[] = {"negate",     "boundary",   "signedness",
                                        "constant+1", "constant-1", "offset+4",
                                        "offset-4",   "size",       "drop"};
    return names[kind];
}

static bool decode(const Image *image, const Mutant *mutant, Instruction *instruction) {
    return sf_code_decode_bytes(image, mutant->address, mutant->bytes, mutant->size, instruction);
}

Instruction mutant_decode(const Image *image, const Mutant *mutant) {
    Instruction instruction;
    decode(image, mutant, &instruction);
    return instruction;
}

// The byte that holds the instruction's condition, or NULL.
static uint8_t *condition_of(const ZydisDecodedInstruction *decoded, Mutant *mutant) {
    unsigned row = decoded->opcode >> 4;
    bool escaped = decoded->opcode_map == ZYDIS_OPCODE_MAP_0F;
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return NULL;
    if (escaped ? row == 8 : row == 7 && decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT)
        return mutant->bytes + decoded->raw.imm[0].offset - 1;
    return escaped && (row == 4 || row == 9) ? mutant->bytes + decoded->raw.modrm.offset - 1 : NULL;
}

static bool change_condition(uint8_t *opcode, MutantKind kind) {
    static const uint8_t swaps[][16] = {
        [MUTANT_BOUNDARY] = {[BELOW] = BELOW_OR_EQUAL,
                             [BELOW_OR_EQUAL] = BELOW,
                             [LESS] = LESS_OR_EQUAL,
                             [LESS_OR_EQUAL] = LESS},
        [MUTANT_SIGNEDNESS] = {[BELOW] = LESS,
                               [BELOW_OR_EQUAL] = LESS_OR_EQUAL,
                               [LESS] = BELOW,
                               [LESS_OR_EQUAL] = BELOW_OR_EQUAL},
    };
    uint8_t other = swaps[kind][*opcode & 14];
    *opcode = kind == MUTANT_NEGATE ? *opcode ^ 1 : (*opcode & ~14) | other;
    return kind == MUTANT_NEGATE || other;
}

// Adds to a little-endian field of the encoding, unless its sign would turn over.
static bool add_to_field(uint8_t *field, unsigned bits, int64_t value, int64_t amount) {
    uint64_t sum = (uint64_t)value + amount;
    if (!bits)
        return false;
    memcpy(field, &sum, bits / 8);
    uint64_t sign = 1ULL << (bits - 1);
    return !((sum ^ value) & sign) || ((sum ^ amount) & sign) == 0;
}

static const ZydisDecodedOperand *memory_operand(const Instruction *instruction) {
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return &instruction->operands[i];
    return NULL;
}

static bool is_store(const Instruction *instruction) {
    const ZydisDecodedOperand *memory = memory_operand(instruction);
    return memory && (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

static ZydisEncoderRequest request_like(const Instruction *instruction) {
    ZydisEncoderRequest request = {0};
    ZydisEncoderDecodedInstructionToEncoderRequest(&instruction->decoded, instruction->operands,
                                                   instruction->decoded.operand_count_visible,
                                                   &request);
    request.operand_size_hint = ZYDIS_OPERAND_SIZE_HINT_NONE;
    for (unsigned i = 0; i < request.operand_count; i++) // the encoder wants those absolute
        if (request.operands[i].mem.base == ZYDIS_REGISTER_RIP)
            request.operands[i].mem.displacement +=
                (int64_t)instruction->address + instruction->decoded.length;
    return request;
}

static bool encode(ZydisEncoderRequest *request, Mutant *mutant) {
    ZyanUSize size = mutant->size;
    memset(mutant->bytes, NO_OPERATION, size);
    return ZYAN_SUCCESS(
        ZydisEncoderEncodeInstructionAbsolute(request, mutant->bytes, &size, mutant->address));
}

static ZydisRegister narrow_register(ZydisRegister wide, unsigned bits) {
    enum { HIGH_BYTES = 4 }; // Zydis lists ah to bh between bl and spl
    int id = (unsigned char)ZydisRegisterGetId(wide);
    return bits == 32 ? ZydisRegisterEncode(ZYDIS_REGCLASS_GPR32, id)
                      : ZydisRegisterEncode(ZYDIS_REGCLASS_GPR8, id < 4 ? id : id + HIGH_BYTES);
}

// Guest addresses fit 32 bits, so only in a store does a 64-bit operand's size show.
static bool change_size(const Instruction *instruction, Mutant *mutant) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    unsigned bits = instruction->decoded.operand_width;
    bool compares = mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST;
    bool moves = mnemonic == ZYDIS_MNEMONIC_MOV && memory_operand(instruction);
    if (instruction->decoded.meta.isa_ext != ZYDIS_ISA_EXT_BASE ||
        !(bits == 32 ? compares || moves || is_store(instruction)
                     : bits == 64 && is_store(instruction)))
        return false;
    bits = bits == 64 ? 32 : 8;
    ZydisEncoderRequest request = request_like(instruction);
    for (ZydisEncoderOperand *operand = request.operands;
         operand < request.operands + request.operand_count; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            operand->reg.value = narrow_register(operand->reg.value, bits);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            operand->mem.size = bits / 8;
        else if (bits == 8)
            operand->imm.s = (int64_t)((operand->imm.u & 0xff) ^ 0x80) - 0x80;
    return encode(&request, mutant);
}

static bool change_signedness(const Instruction *instruction, Mutant *mutant) {
    static const ZydisMnemonic pairs[][2] = {{ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVZX},
                                             {ZYDIS_MNEMONIC_SAR, ZYDIS_MNEMONIC_SHR},
                                             {ZYDIS_MNEMONIC_IDIV, ZYDIS_MNEMONIC_DIV}};
    ZydisEncoderRequest request = request_like(instruction);
    if (request.mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
        request.mnemonic = ZYDIS_MNEMONIC_MOV;
        request.operands[0].reg.value = narrow_register(request.operands[0].reg.value, 32);
        return encode(&request, mutant);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (request.mnemonic == pairs[i][0] || request.mnemonic == pairs[i][1]) {
            request.mnemonic = pairs[i][request.mnemonic == pairs[i][0]];
            return encode(&request, mutant);
        }
    return false;
}

static bool change(const Instruction *instruction, Mutant *mutant) {
    const ZydisDecodedInstructionRaw *raw = &instruction->decoded.raw;
    MutantKind kind = mutant->kind;
    uint8_t *condition = condition_of(&instruction->decoded, mutant);
    switch (kind) {
    case MUTANT_NEGATE:
    case MUTANT_BOUNDARY:
        return condition && change_condition(condition, kind);
    case MUTANT_SIGNEDNESS:
        return condition ? change_condition(condition, kind)
                         : change_signedness(instruction, mutant);
    case MUTANT_CONSTANT_UP:
    case MUTANT_CONSTANT_DOWN:
        return !raw->imm[0].is_relative &&
               add_to_field(mutant->bytes + raw->imm[0].offset, raw->imm[0].size,
                            raw->imm[0].value.s, kind == MUTANT_CONSTANT_UP ? 1 : -1);
    case MUTANT_OFFSET_UP:
    case MUTANT_OFFSET_DOWN:
        return add_to_field(mutant->bytes + raw->disp.offset, raw->disp.size, raw->disp.value,
                            kind == MUTANT_OFFSET_UP ? WORD_BYTES : -WORD_BYTES);
    case MUTANT_SIZE:
        return change_size(instruction, mutant);
    default:
        memset(mutant->bytes, NO_OPERATION, mutant->size);
        return is_store(instruction);
    }
}

bool mutant_make(const Image *image, const Instruction *instruction, MutantKind kind,
                 Mutant *mutant) {
    size_t available;
    const uint8_t *bytes = sf_image_bytes(image, instruction->address, &available);
    *mutant = (Mutant){kind, instruction->address, .size = instruction->decoded.length};
    memcpy(mutant->bytes, bytes, mutant->size);
    Instruction changed;
    return instruction->decoded.mnemonic != ZYDIS_MNEMONIC_NOP && change(instruction, mutant) &&
           memcmp(mutant->bytes, bytes, mutant->size) != 0 && decode(image, mutant, &changed);
}

bool mutant_of(const Original *original, uint64_t address, MutantKind kind, Mutant *mutant) {
    const Image *image = original->binary->image;
    Instruction instruction;
    if (!original->vm)
        return sf_code_decode(image, address, &instruction) &&
               mutant_make(image, &instruction, kind, mutant);
    *mutant = (Mutant){kind, address};
    g_autofree char *text = mutant_text(original, mutant);
    return text;
}

char *mutant_text(const Original *original, const Mutant *mutant) {
    const Vm *vm = original->vm;
    if (vm)
        return vm->type->format_mutant(vm, (int32_t)mutant->address, mutant->kind);
    Instruction changed = mutant_decode(original->binary->image, mutant);
    return sf_code_format(original->binary->image, &changed);
}

void mutant_apply(Original *original, const Mutant *mutant) {
    if (original->vm)
        original->vm->type->mutate(original->vm, (int32_t)mutant->address, mutant->kind);
    else
        machine_patch(original->machine, mutant->address, mutant->bytes, mutant->size);
}
