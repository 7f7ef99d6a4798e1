#include "harness/pack/draft_step.h"

#include "slicefuzz/code_step.h"

static bool has_same_registers(const Instruction *instruction) {
    unsigned count = instruction->decoded.operand_count_visible;
    const ZydisDecodedOperand *last = &instruction->operands[MAX(count, 2) - 1];
    return count >= 2 && last->type == ZYDIS_OPERAND_TYPE_REGISTER && last[-1].type == last->type &&
           last[-1].reg.value == last->reg.value;
}

// Whether its result is the same whatever its operands hold.
static bool ignores_operands(const Instruction *instruction) {
    const ZydisDecodedOperand *second = &instruction->operands[1];
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_OR:
        return second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && second->imm.value.s == -1;
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_SBB:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD:
    case ZYDIS_MNEMONIC_PCMPEQD:
        return has_same_registers(instruction);
    default:
        return false;
    }
}

// These keep the rest of an SSE register, which compilers leave undefined.
static bool only_merges_into_first(const Instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    return (instruction->decoded.meta.category == ZYDIS_CATEGORY_CONVERT &&
            instruction->decoded.operand_count_visible) ||
           mnemonic == ZYDIS_MNEMONIC_SQRTSS || mnemonic == ZYDIS_MNEMONIC_SQRTSD ||
           mnemonic == ZYDIS_MNEMONIC_RSQRTSS || mnemonic == ZYDIS_MNEMONIC_RCPSS ||
           mnemonic == ZYDIS_MNEMONIC_ROUNDSS || mnemonic == ZYDIS_MNEMONIC_ROUNDSD ||
           mnemonic == ZYDIS_MNEMONIC_MOVLPS || mnemonic == ZYDIS_MNEMONIC_MOVHLPS;
}

bool step_reads_operand(const Instruction *instruction, unsigned index) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (ignores_operands(instruction) ||
        (index == 0 && operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
         only_merges_into_first(instruction)))
        return false;
    return operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ||
           instruction->decoded.meta.category == ZYDIS_CATEGORY_CMOV;
}

static Use describe_use(const Instruction *instruction, unsigned index, const Held *values) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    // Compilers test an int's low byte too, so that does not make it a char.
    Use how = {MAX(state_value_size(operand), 4),
               state_is_float_operand(operand) && !state_is_untyped_vector(mnemonic)};
    bool compares_constant = mnemonic == ZYDIS_MNEMONIC_CMP && values[1].kind == HELD_CONSTANT;
    how.is_tested = (mnemonic == ZYDIS_MNEMONIC_TEST && has_same_registers(instruction)) ||
                    (compares_constant && !values[1].offset);
    how.is_number = instruction->decoded.meta.category == ZYDIS_CATEGORY_SHIFT ||
                    mnemonic == ZYDIS_MNEMONIC_IMUL || mnemonic == ZYDIS_MNEMONIC_MUL ||
                    mnemonic == ZYDIS_MNEMONIC_IDIV || mnemonic == ZYDIS_MNEMONIC_DIV ||
                    mnemonic == ZYDIS_MNEMONIC_XOR ||
                    (compares_constant && values[1].offset && values[1].offset != -1);
    how.is_bound = mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST ||
                   mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_DEC;
    return how;
}

static Held compute(Tracker *tracker, const Instruction *instruction, const Held *values) {
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
        return state_sum(tracker, values[0],
                         values[0].kind == HELD_GLOBAL &&
                                 instruction->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
                             ? (Held){.offset = values[1].offset, .kind = HELD_CONSTANT}
                             : values[1]);
    case ZYDIS_MNEMONIC_SUB:
        if (values[1].kind == HELD_CONSTANT)
            return state_plus(tracker, values[0], (int64_t)(0 - (uint64_t)values[1].offset));
        return state_rank_as_pointer(tracker, values[1]) > 1
                   ? (Held){0}
                   : state_sum(tracker, values[0], (Held){0});
    case ZYDIS_MNEMONIC_INC:
        return state_plus(tracker, values[0], 1);
    case ZYDIS_MNEMONIC_DEC:
        return state_plus(tracker, values[0], -1);
    default:
        if (instruction->decoded.meta.category != ZYDIS_CATEGORY_CMOV)
            return (Held){0};
        return values[state_rank_as_pointer(tracker, values[1]) >
                      state_rank_as_pointer(tracker, values[0])];
    }
}

static void track_x87(Tracker *tracker, const Instruction *instruction) {
    if (instruction->decoded.meta.category != ZYDIS_CATEGORY_X87_ALU)
        return;
    const char *name = ZydisMnemonicGetString(instruction->decoded.mnemonic);
    bool is_control = g_str_equal(name, "fldcw") || g_str_equal(name, "fldenv");
    if (g_str_has_suffix(name, "pp"))
        tracker->state->x87_depth -= 2;
    else if (g_str_has_suffix(name, "p") || g_str_equal(name, "fpatan") || strstr(name, "fyl2x"))
        tracker->state->x87_depth--;
    else if ((strstr(name, "ld") && !is_control) || g_str_equal(name, "fsincos") ||
             g_str_equal(name, "fptan"))
        tracker->state->x87_depth++;
    tracker->state->x87_depth = CLAMP(tracker->state->x87_depth, 0, 8);
}

// The canary is in thread storage or, on macOS, behind an import's slot.
static bool checks_canary(const Tracker *tracker, const Instruction *instruction) {
    const ZydisDecodedOperand *other = &instruction->operands[1];
    if (instruction->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        other->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return false;
    int base = state_place_of(other->mem.base);
    const Held *pointer = base < 0 ? NULL : &tracker->state->registers[base];
    return other->mem.segment == ZYDIS_REGISTER_FS || other->mem.segment == ZYDIS_REGISTER_GS ||
           (pointer && pointer->kind == HELD_GLOBAL &&
            sf_code_import_in(tracker->image, (uint64_t)pointer->offset));
}

static void step_other(Tracker *tracker, const Instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    bool is_comparison = decoded->mnemonic == ZYDIS_MNEMONIC_CMP ||
                         decoded->mnemonic == ZYDIS_MNEMONIC_TEST ||
                         strstr(ZydisMnemonicGetString(decoded->mnemonic), "comis");
    bool is_idiom = ignores_operands(instruction);
    Held values[ZYDIS_MAX_OPERAND_COUNT] = {0};
    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (step_reads_operand(instruction, i))
            values[i] = state_read_operand(tracker, instruction, i,
                                           is_comparison ? AGE_COMPARED : AGE_READ);
    bool takes_carry =
        decoded->mnemonic == ZYDIS_MNEMONIC_ADC || decoded->mnemonic == ZYDIS_MNEMONIC_SBB;
    for (unsigned i = 0; i < decoded->operand_count; i++) {
        if (values[i].kind != HELD_TRACKED)
            continue;
        Use how = describe_use(instruction, i, values);
        state_consume(tracker, values[i], &how);
        values[i].use->is_high_half |= takes_carry && values[!i].kind != HELD_CONSTANT;
        tracker->has_x87_double |= how.is_float && how.size == 8;
    }
    Held result = is_idiom ? (Held){0} : compute(tracker, instruction, values);
    if (is_idiom && decoded->mnemonic == ZYDIS_MNEMONIC_XOR)
        result.kind = HELD_CONSTANT;
    if (state_is_untyped_vector(decoded->mnemonic) && !is_idiom)
        result = (Held){.size = values[0].size, .is_float = true};
    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            state_write_operand(tracker, instruction, i, i ? (Held){0} : result);
    track_x87(tracker, instruction);

    // By-products are nobody's result: a remainder, or the check of the stack's canary.
    if (decoded->mnemonic == ZYDIS_MNEMONIC_DIV || decoded->mnemonic == ZYDIS_MNEMONIC_IDIV)
        state_read_register(tracker, ZYDIS_REGISTER_EDX, AGE_READ);
    if (checks_canary(tracker, instruction))
        state_read_register(tracker, instruction->operands[0].reg.value, AGE_READ);
}

static void step_extension(Tracker *tracker, const Instruction *instruction) {
    unsigned size = instruction->operands[1].size / 8;
    Held held = state_operand(tracker, instruction, 1);

    state_consume(tracker, held,
                  &(Use){size, .is_unsigned = instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOVZX,
                         .is_number = true});
    held.tracked_size = MIN(held.tracked_size, size);
    state_write_operand(tracker, instruction, 0,
                        held.kind == HELD_TRACKED || held.kind == HELD_CONSTANT ? held : (Held){0});
}

static void step_stack(Tracker *tracker, const Instruction *instruction) {
    Held *stack = &tracker->state->registers[PLACE_SP], *frame = stack + 1;
    unsigned width = tracker->image->pointer_size;
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_PUSH) {
        Held held = state_operand(tracker, instruction, 0);
        if (held.kind == HELD_STACK)
            state_give_away(tracker, held);
        // To push a register as the caller left it saves it, or only makes room.
        bool is_own =
            held.kind != HELD_TRACKED || held.age != AGE_READ ||
            instruction->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
            held.use != tracker->signature
                            ->places[MAX(state_place_of(instruction->operands[0].reg.value), 0)];
        held.age = is_own ? AGE_UNREAD : AGE_READ;
        held.size = width;
        stack->offset -= width;
        state_store_stack(tracker, stack->offset, held);
        return;
    }
    bool leaves = instruction->decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE;
    if (leaves && frame->kind == HELD_STACK)
        stack->offset = frame->offset;
    Held held = state_load_stack(tracker, stack->offset, width);
    held.age = AGE_READ;
    stack->offset += width;
    int place = leaves ? PLACE_BP
                : instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER
                    ? state_place_of(instruction->operands[0].reg.value)
                    : -1;
    if (place >= 0 && place != PLACE_SP)
        tracker->state->registers[place] = held;
}

void step_apply(Tracker *tracker, const Instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_VMOVAPS:
        if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
            break; // the other movsd
        state_write_operand(tracker, instruction, 0, state_operand(tracker, instruction, 1));
        return;
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
        step_extension(tracker, instruction);
        return;
    case ZYDIS_MNEMONIC_LEA:
        state_write_operand(
            tracker, instruction, 0,
            state_find_address(tracker, instruction, 1, instruction->operands[0].size / 8));
        return;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_LEAVE:
        step_stack(tracker, instruction);
        return;
    default:
        break;
    }
    step_other(tracker, instruction);
}
