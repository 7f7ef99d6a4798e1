#include "harness/evidence/liveness.h"

#include "slicefuzz/code_step.h"

// A set of places: the flags as in EFLAGS, then the general registers, then the SSE ones.
typedef uint64_t Places;
#define FLAGS ((Places)UINT32_MAX)

typedef struct {
    Places read, written, overwritten;
    bool does_more; // it writes memory, or a register that is none of the places
} Effects;

static Places place_of(ZydisRegister name) {
    if (name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_XMM15)
        return 1ULL << (48 + name - ZYDIS_REGISTER_XMM0);
    int number = sf_code_register_number(name);
    return number < 0 ? 0 : 1ULL << (32 + number);
}

static void add_operand(Effects *effects, const ZydisDecodedOperand *operand) {
    bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        effects->read |= place_of(operand->mem.base) | place_of(operand->mem.index);
        effects->does_more |= writes;
    }
    ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || class == ZYDIS_REGCLASS_FLAGS)
        return;
    Places place = place_of(operand->reg.value);
    effects->read |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? place : 0;
    effects->written |= writes ? place : 0;
    effects->does_more |= writes && !place;
    if (operand->actions == ZYDIS_OPERAND_ACTION_WRITE &&
        operand->size >= (class == ZYDIS_REGCLASS_XMM ? 128 : 32))
        effects->overwritten |= place;
}

static Effects effects_of(const Instruction *instruction) {
    const ZydisAccessedFlags *flags = instruction->decoded.cpu_flags;
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    Effects effects = {flags->tested};
    effects.written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    // A shift by 0 and a repeat of 0 times keep the flags.
    if (category == ZYDIS_CATEGORY_BINARY || category == ZYDIS_CATEGORY_LOGICAL)
        effects.overwritten = effects.written;
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++)
        add_operand(&effects, &instruction->operands[i]);
    return effects;
}

// Follows one place, so that each instruction needs only one visit.
static bool is_read_from(const Image *image, const GArray *instructions, uint64_t start,
                         Places place) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_val(pending, start);
    for (unsigned i = 0; i < pending->len; i++) {
        uint64_t address = g_array_index(pending, uint64_t, i);
        Instruction instruction;
        Step step;
        if (!g_hash_table_add(seen, GSIZE_TO_POINTER(address)))
            continue;
        if (!g_array_binary_search((GArray *)instructions, &address, sf_code_compare_addresses,
                                   NULL) ||
            !sf_code_decode(image, address, &instruction) || !sf_code_step(image, address, &step))
            return true;
        Effects effects = effects_of(&instruction);
        // Flags carry nothing into or out of a function. Any register might.
        bool leaves = step.flow == FLOW_CALL || step.flow == FLOW_STOP;
        if ((effects.read & place) || (leaves && !(place & FLAGS)))
            return true;
        if (leaves || (effects.overwritten & place))
            continue;
        if (step.flow == FLOW_JUMP || step.flow == FLOW_BRANCH)
            g_array_append_val(pending, step.target);
        if (step.flow != FLOW_JUMP)
            g_array_append_vals(pending, &(uint64_t){address + step.length}, 1);
    }
    return false;
}

bool liveness_is_dead(const Image *image, const GArray *instructions, const Mutant *mutant) {
    Instruction before, after = mutant_decode(image, mutant);
    sf_code_decode(image, mutant->address, &before);
    Effects one = effects_of(&before), other = effects_of(&after);
    if (one.does_more || other.does_more)
        return false;
    for (Places left = one.written | other.written; left; left &= left - 1)
        if (is_read_from(image, instructions, mutant->address + mutant->size, left & -left))
            return false;
    return true;
}
