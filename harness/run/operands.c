#include "harness/run/operands.h"

#include "emu/machine/convention.h"
#include "slicefuzz/bytecode.h"

struct OperandTracer {
    Original *original;
    Comparisons *comparisons;
    GHashTable *instructions; // by address: each that compares or calls, and NULL for others
};

static bool compares(const Instruction *instruction) {
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_UCOMISD:
        return true;
    case ZYDIS_MNEMONIC_SUB: // as in a test of a range, or in code that is not optimized
        return instruction->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
               sf_code_register_number(instruction->operands[0].reg.value) != RSP;
    default:
        return false;
    }
}

static uint64_t read_memory(const Original *original, uint64_t address, unsigned size) {
    uint64_t value = 0;
    const void *bytes = sf_original_bytes(original, address, size);
    return bytes ? *(uint64_t *)memcpy(&value, bytes, size) : 0;
}

static uint64_t value_of(const Original *original, const Instruction *instruction,
                         const ZydisDecodedOperand *operand, unsigned size) {
    const Machine *machine = original->machine;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return operand->imm.value.u;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return read_memory(original, machine_operand_address(machine, instruction, operand), size);
    ZydisRegister name = operand->reg.value;
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_XMM)
        return machine_vector(machine, name - ZYDIS_REGISTER_XMM0);
    return machine_register(machine, sf_code_register_number(name)) >>
           (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH ? 8 : 0);
}

// By the platform's C convention.
static const char *text_argument(const Original *original, unsigned index) {
    static const unsigned registers[][2] = {{RDI, RSI}, {RCX, RDX}};
    const Machine *machine = original->machine;
    return sf_original_text(
        original,
        machine->image->pointer_size == 4
            ? read_memory(original, machine_register(machine, RSP) + 4UL * index, 4)
            : machine_register(machine, registers[machine_is_win64(machine->image)][index]));
}

static const Instruction *instruction_at(OperandTracer *tracer, uint64_t address) {
    void *kept;
    if (g_hash_table_lookup_extended(tracer->instructions, (void *)address, NULL, &kept))
        return kept;
    Instruction instruction;
    bool matters = sf_code_decode(tracer->original->binary->image, address, &instruction) &&
                   (compares(&instruction) || instruction.decoded.mnemonic == ZYDIS_MNEMONIC_CALL);
    kept = matters ? g_memdup2(&instruction, sizeof instruction) : NULL;
    g_hash_table_insert(tracer->instructions, (void *)address, kept);
    return kept;
}

// Any callee that gets two texts may compare them.
static void on_instruction(void *context, uint64_t address) {
    OperandTracer *tracer = context;
    const Original *original = tracer->original;
    const Instruction *instruction = original ? instruction_at(tracer, address) : NULL;
    if (!instruction)
        return;
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CALL) {
        const char *one = text_argument(original, 0), *other = text_argument(original, 1);
        if (one && other)
            comparisons_add_texts(tracer->comparisons, address, one, other);
        return;
    }
    const ZydisDecodedOperand *operands = instruction->operands;
    unsigned size = operands[0].size / 8;
    comparisons_add_numbers(tracer->comparisons, address,
                            value_of(original, instruction, &operands[0], size),
                            value_of(original, instruction, &operands[1], size), size);
}

static void on_bytecode(void *context, uint64_t instruction, uint32_t left, uint32_t right) {
    comparisons_add_numbers(context, instruction, left, right, sizeof left);
}

OperandTracer *operand_tracer_open(const Pair *pair, Comparisons *comparisons) {
    OperandTracer *tracer = g_new(OperandTracer, 1);
    *tracer = (OperandTracer){NULL, comparisons, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    const Tracer hooks = {pair->original->vm ? NULL : on_instruction, .context = tracer};
    Original *original =
        original_open(pair->target, pair->sides->binary, CPU_UNICORN, pair->input, &hooks, NULL);
    if (!(tracer->original = original)) {
        operand_tracer_close(tracer);
        return NULL;
    }
    original->most_renewed = MOST_BLOCKS_TRACED;
    if (original->vm) {
        original->vm->compare = on_bytecode;
        original->vm->trace_context = comparisons;
    }
    return tracer;
}

void operand_tracer_close(OperandTracer *tracer) {
    g_clear_pointer(&tracer->original, original_close);
    g_hash_table_unref(tracer->instructions);
    g_free(tracer);
}

void operand_tracer_run(OperandTracer *tracer) {
    sf_original_run(tracer->original);
}
