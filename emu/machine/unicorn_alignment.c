#include "emu/machine/unicorn_alignment.h"

#include "emu/machine/unicorn_check.h"

enum { VECTOR_BYTES = 16 };

struct Watch {
    const Alignment *alignment;
    uint64_t start, end; // of the instruction
    int base, index;     // the registers' numbers, or -1
    uint64_t scale, displacement;
    uc_hook hook;
};

static const ZydisDecodedOperand *aligned_operand(const Instruction *instruction) {
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_LDDQU:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
        return NULL;
    default:
        break;
    }
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            instruction->operands[i].size == 8 * VECTOR_BYTES)
            return &instruction->operands[i];
    return NULL;
}

static void on_access(uc_engine *engine, uint64_t address, uint32_t size, void *context) {
    (void)address, (void)size;
    const Watch *watch = context;
    Machine *machine = watch->alignment->machine;
    uint64_t place = watch->displacement;
    if (watch->base >= 0)
        place += machine_register(machine, watch->base);
    if (watch->index >= 0)
        place += machine_register(machine, watch->index) * watch->scale;
    if (place % VECTOR_BYTES == 0)
        return;
    machine->stop = (Stop){STOP_FAULT, place, "misaligned access"};
    check(uc_emu_stop(engine));
}

void alignment_init(Alignment *alignment, uc_engine *engine, Machine *machine) {
    *alignment = (Alignment){engine, machine, g_ptr_array_new_with_free_func(g_free)};
}

void alignment_free(Alignment *alignment) {
    g_ptr_array_unref(alignment->watches);
}

static bool changes_address(const Instruction *instruction, const Watch *watch) {
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        int number = sf_code_register_number(operand->reg.value);
        if (number >= 0 && (number == watch->base || number == watch->index))
            return true;
    }
    return false;
}

static bool is_aligned_alike(const Watch *one, const Watch *other) {
    return one->base == other->base && one->index == other->index && one->scale == other->scale &&
           (one->displacement - other->displacement) % VECTOR_BYTES == 0;
}

static bool watch_operand(Alignment *alignment, const Instruction *instruction,
                          const ZydisDecodedOperand *operand) {
    Watch watch = {alignment,
                   instruction->address,
                   instruction->address + instruction->decoded.length,
                   sf_code_register_number(operand->mem.base),
                   sf_code_register_number(operand->mem.index),
                   operand->mem.scale,
                   operand->mem.disp.value};
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        watch.displacement += watch.end;
    if (is_aligned_alike(&watch, &(Watch){.base = -1, .index = -1}) ||
        (alignment->passed && is_aligned_alike(&watch, alignment->passed)))
        return false;
    for (unsigned i = 0; i < alignment->watches->len; i++) {
        alignment->passed = alignment->watches->pdata[i];
        if (alignment->passed->start == watch.start)
            return false;
    }
    Watch *kept = g_memdup2(&watch, sizeof watch);
    g_ptr_array_add(alignment->watches, kept);
    alignment->passed = kept;
    check(uc_hook_add(alignment->engine, &kept->hook, UC_HOOK_CODE, (void *)on_access, kept,
                      watch.start, watch.start));
    return true;
}

bool alignment_watch(Alignment *alignment, const Instruction *instruction, bool starts_block) {
    if (starts_block)
        alignment->passed = NULL;
    const ZydisDecodedOperand *operand = aligned_operand(instruction);
    bool added = operand && watch_operand(alignment, instruction, operand);
    if (alignment->passed && changes_address(instruction, alignment->passed))
        alignment->passed = NULL;
    return added;
}

void alignment_forget(Alignment *alignment, uint64_t address, size_t size) {
    for (unsigned i = alignment->watches->len; i-- > 0;) {
        const Watch *watch = alignment->watches->pdata[i];
        if (watch->start < address + size && address < watch->end) {
            check(uc_hook_del(alignment->engine, watch->hook));
            g_ptr_array_remove_index_fast(alignment->watches, i);
        }
    }
}
