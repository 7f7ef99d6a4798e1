#include "emu/unicorn_alignment.h"

#include "emu/unicorn_check.h"

enum { VECTOR_BYTES = 16 };

typedef struct {
    const Alignment *alignment;
    uint64_t start, end; // of the instruction
    int base, index;     // the registers' numbers, or -1
    uint64_t scale, displacement;
    uc_hook hook;
} Watch;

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

bool alignment_watch(Alignment *alignment, const Instruction *instruction) {
    const ZydisDecodedOperand *operand = aligned_operand(instruction);
    if (!operand)
        return false;
    Watch watch = {alignment, instruction->address,
                   instruction->address + instruction->decoded.length, -1, -1};
    if (ZYAN_FAILED(ZydisCalcAbsoluteAddress(&instruction->decoded, operand, instruction->address,
                                             &watch.displacement))) {
        watch.base = (int)ZydisRegisterGetId(operand->mem.base);
        watch.index = (int)ZydisRegisterGetId(operand->mem.index);
        watch.scale = operand->mem.scale;
        watch.displacement = operand->mem.disp.value;
    } else if (watch.displacement % VECTOR_BYTES == 0) {
        return false;
    }
    for (unsigned i = 0; i < alignment->watches->len; i++)
        if (((Watch *)alignment->watches->pdata[i])->start == watch.start)
            return false;
    Watch *kept = g_memdup2(&watch, sizeof watch);
    g_ptr_array_add(alignment->watches, kept);
    check(uc_hook_add(alignment->engine, &kept->hook, UC_HOOK_CODE, (void *)on_access, kept,
                      watch.start, watch.start));
    return true;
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
