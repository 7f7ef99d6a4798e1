#include "emu/machine/code_copy.h"

#include "emu/machine/backend.h"
#include "emu/machine/encoder.h"

enum { OPCODE_SHORT_JUMP = 0xeb, OPCODE_CALL = 0xe8, RED_ZONE = 128 };
enum {
    MOST_BYTES_OF_ONE = ZYDIS_MAX_INSTRUCTION_LENGTH + JUMP_BYTES,
    MOST_BYTES_OF_A_BRANCH = 160
};

// An instruction whose last four bytes say how far it goes.
typedef struct {
    size_t end;       // in the copy
    uint64_t target;  // in the image
    uint32_t counter; // unless 0, it goes by way of code that raises this one
} Link;

size_t code_copy_room(const Machine *machine) {
    return page_ceiling(1 + (size_t)machine->edges.instructions->len * MOST_BYTES_OF_ONE +
                        (size_t)machine->edges.branches->len * MOST_BYTES_OF_A_BRANCH);
}

uint64_t code_copy_place(const CodeCopy *copy, uint64_t address) {
    const CopyData *data = copy->data;
    return address + data->distances[MIN(address - data->first, data->span)];
}

static uint64_t here(const CodeCopy *copy) {
    return (uintptr_t)copy->code + copy->used;
}

static void put(CodeCopy *copy, const void *bytes, size_t size) {
    memcpy(copy->code + copy->used, bytes, size);
    copy->used += size;
}

// Sets the field of an instruction that ends at `end`. Returns whether `to` is within reach.
static bool set_distance(const CodeCopy *copy, size_t field, size_t end, uint64_t to) {
    uint64_t from = (uintptr_t)copy->code + end;
    int32_t distance = (int32_t)(to - from);
    memcpy(copy->code + field, &distance, sizeof distance);
    return from + distance == to;
}

static void encode(CodeCopy *copy, ZydisMnemonic mnemonic, const Operand operands[2]) {
    size_t size = encode_instruction(8, mnemonic, operands, here(copy), copy->code + copy->used);
    if (!size)
        g_error("cannot encode a counter's %s", ZydisMnemonicGetString(mnemonic));
    copy->used += size;
}

#define EMIT(mnemonic, ...) encode(copy, ZYDIS_MNEMONIC_##mnemonic, (const Operand[2]){__VA_ARGS__})
#define REGISTER(name) named(ZYDIS_REGISTER_##name)
#define DATA(member, size) in_memory(ZYDIS_REGISTER_RIP, (intptr_t)&copy->data->member, size)

// It changes no register and no flag.
static void put_count(CodeCopy *copy, uint32_t counter) {
    EMIT(MOV, DATA(saved, 8), REGISTER(R11));
    EMIT(MOVZX, REGISTER(R11D), DATA(counters[counter], 1));
    EMIT(MOVZX, REGISTER(R11D), in_memory(ZYDIS_REGISTER_R11, copy->next_counts, 1));
    EMIT(MOV, DATA(counters[counter], 1), REGISTER(R11B));
    EMIT(MOV, REGISTER(R11), DATA(saved, 8));
}

static void add_link(CodeCopy *copy, uint64_t target, uint32_t counter) {
    g_array_append_vals(copy->links, &(Link){copy->used, target, counter}, 1);
    g_hash_table_add(copy->targets, (void *)target);
}

static void put_transfer(CodeCopy *copy, uint8_t opcode, uint64_t target) {
    put(copy, (uint8_t[JUMP_BYTES]){opcode}, JUMP_BYTES);
    add_link(copy, target, 0);
}

// Returns whether an operand that is relative to the instruction is still within reach.
static bool put_as_it_is(CodeCopy *copy, const Instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    size_t start = copy->used;
    put(copy, memory_at(&copy->machine->memory, instruction->address, decoded->length),
        decoded->length);
    return !(decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE) || decoded->raw.imm[0].is_relative ||
           set_distance(copy, start + decoded->raw.disp.offset, copy->used,
                        instruction->address + decoded->length + decoded->raw.disp.value);
}

// As code_copy_place(), on the top of the stack.
static void put_look_up(CodeCopy *copy) {
    EMIT(PUSHFQ, {0});
    EMIT(PUSH, REGISTER(RAX));
    Operand target = in_memory(ZYDIS_REGISTER_RSP, 16, 8);
    EMIT(MOV, REGISTER(RAX), target);
    EMIT(SUB, REGISTER(RAX), DATA(first, 8));
    EMIT(CMP, REGISTER(RAX), DATA(span, 8));
    EMIT(CMOVNB, REGISTER(RAX), DATA(span, 8));
    EMIT(SHL, REGISTER(RAX), immediate(2));
    EMIT(ADD, REGISTER(RAX), DATA(distances, 8));
    EMIT(MOVSXD, REGISTER(RAX), in_memory(ZYDIS_REGISTER_RAX, 0, 4));
    EMIT(ADD, target, REGISTER(RAX));
    EMIT(POP, REGISTER(RAX));
    EMIT(POPFQ, {0});
}

// A table holds addresses in the image. With another digit in its ModRM byte, `jmp` is `push`.
static bool put_indirect_jump(CodeCopy *copy, const Instruction *instruction) {
    enum { DIGIT_JUMP = 4, DIGIT_PUSH = 6 };
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    copy->has_indirect_jump = true;
    if (instruction->decoded.raw.modrm.reg != DIGIT_JUMP ||
        instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE ||
        (operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? operand->mem.base : operand->reg.value) ==
            ZYDIS_REGISTER_RSP)
        return put_as_it_is(copy, instruction);
    EMIT(LEA, REGISTER(RSP), in_memory(ZYDIS_REGISTER_RSP, -RED_ZONE, 8));
    uint8_t *modrm = copy->code + copy->used + instruction->decoded.raw.modrm.offset;
    bool reaches = put_as_it_is(copy, instruction);
    *modrm ^= (DIGIT_JUMP ^ DIGIT_PUSH) << 3;
    put_look_up(copy);
    EMIT(POP, DATA(target, 8));
    EMIT(LEA, REGISTER(RSP), in_memory(ZYDIS_REGISTER_RSP, RED_ZONE, 8));
    EMIT(JMP, DATA(target, 8));
    return reaches;
}

static bool put_conditional_jump(CodeCopy *copy, const Instruction *instruction, uint32_t counter) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    if (decoded->opcode >> 4 == (decoded->opcode_map == ZYDIS_OPCODE_MAP_0F ? 8 : 7)) {
        put(copy, (uint8_t[6]){0x0f, 0x80 | (decoded->opcode & 15)}, 6);
    } else if (decoded->raw.imm[0].size == 8) { // `loop` and `jrcxz` have no long form
        put_as_it_is(copy, instruction);
        copy->code[copy->used - 1] = 2;
        put(copy, (uint8_t[2 + JUMP_BYTES]){OPCODE_SHORT_JUMP, JUMP_BYTES, OPCODE_JUMP},
            2 + JUMP_BYTES);
    } else {
        return false;
    }
    add_link(copy, sf_code_branch_target(instruction), counter + 1);
    put_count(copy, counter);
    return true;
}

static bool put_instruction(CodeCopy *copy, const Instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    uint64_t end = instruction->address + decoded->length;
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NONE)
        return !decoded->raw.imm[0].is_relative && put_as_it_is(copy, instruction);
    uint32_t counter = edges_of_block(&copy->machine->edges, end);
    if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR)
        return put_conditional_jump(copy, instruction, counter);
    put_count(copy, counter + 1);
    bool is_jump = decoded->mnemonic == ZYDIS_MNEMONIC_JMP;
    if (!decoded->raw.imm[0].is_relative)
        return is_jump ? put_indirect_jump(copy, instruction) : put_as_it_is(copy, instruction);
    uint64_t target = sf_code_branch_target(instruction);
    put_transfer(copy, is_jump ? OPCODE_JUMP : OPCODE_CALL, target);
    return is_jump || target != end; // such a call asks for its own address
}

// What has been patched is left to run where it is.
static bool decode_unpatched(const Machine *machine, uint64_t address, Instruction *instruction) {
    if (!sf_code_decode(machine->image, address, instruction))
        return false;
    size_t size = instruction->decoded.length, available;
    const uint8_t *bytes = memory_at(&machine->memory, address, size);
    return bytes && memcmp(bytes, sf_image_bytes(machine->image, address, &available), size) == 0;
}

static bool put_instructions(CodeCopy *copy, const GArray *instructions) {
    uint64_t next = 0; // where the last instruction falls to
    for (unsigned i = 0; i < instructions->len; i++) {
        uint64_t address = g_array_index(instructions, uint64_t, i);
        Instruction instruction;
        if (!decode_unpatched(copy->machine, address, &instruction))
            continue;
        if (next && next != address)
            put_transfer(copy, OPCODE_JUMP, next);
        copy->data->distances[address - copy->data->first] = (int32_t)(here(copy) - address);
        if (code_copy_place(copy, address) != here(copy) || !put_instruction(copy, &instruction))
            return false;
        next = address + instruction.decoded.length;
    }
    put_transfer(copy, OPCODE_JUMP, next);
    return next;
}

// The counting of a taken jump lies out of the way, after all instructions.
static bool resolve_links(CodeCopy *copy) {
    for (unsigned i = 0; i < copy->links->len; i++) {
        Link link = g_array_index(copy->links, Link, i);
        if (!set_distance(copy, link.end - sizeof(int32_t), link.end,
                          link.counter ? here(copy) : code_copy_place(copy, link.target)))
            return false;
        if (!link.counter)
            continue;
        put_count(copy, link.counter);
        put_transfer(copy, OPCODE_JUMP, link.target);
    }
    return true;
}

bool code_copy_write(CodeCopy *copy) {
    const GArray *instructions = copy->machine->edges.instructions;
    CopyData *data = copy->data;
    if (instructions->len) {
        data->first = g_array_index(instructions, uint64_t, 0);
        data->span = g_array_index(instructions, uint64_t, instructions->len - 1) + 1 - data->first;
    }
    data->distances = g_new0(int32_t, data->span + 1);
    copy->links = g_array_new(false, false, sizeof(Link));
    copy->targets = g_hash_table_new(NULL, NULL);
    copy->next_counts = (int64_t)machine_runtime_address(copy->machine, "machine_next_counts");
    return put_instructions(copy, instructions) && resolve_links(copy);
}

void code_copy_clear(CodeCopy *copy) {
    g_free(copy->data->distances);
    g_array_unref(copy->links);
    g_hash_table_unref(copy->targets);
}
