#include "harness/pack/draft_state.h"

#include "slicefuzz/code_step.h"

// A call's arguments lie within this many bytes of the stack pointer.
enum { OUTGOING_BYTES = 128, UNKNOWN_ALLOCATION = 4096 };

void state_at_entry(const Tracker *tracker, State *state) {
    *state = (State){0};
    for (int place = 0; place < PLACE_STACK; place++) {
        unsigned size = place < PLACE_XMM ? tracker->image->pointer_size : 8;
        state->registers[place] = (Held){tracker->signature->places[place], .kind = HELD_TRACKED,
                                         .size = size, .tracked_size = size};
    }
    state->registers[PLACE_SP] = (Held){.kind = HELD_STACK};
}

static int place_of(ZydisRegister name) {
    ZydisRegisterClass class = ZydisRegisterGetClass(name);
    if (class != ZYDIS_REGCLASS_XMM && class != ZYDIS_REGCLASS_YMM)
        return sf_code_register_number(name);
    return ZydisRegisterGetId(name) < 16 ? PLACE_XMM + ZydisRegisterGetId(name) : -1;
}

static int64_t wrap(const Tracker *tracker, uint64_t number, HeldKind kind) {
    if (tracker->image->pointer_size == 8)
        return (int64_t)number;
    return kind == HELD_GLOBAL ? (int64_t)(uint32_t)number : (int32_t)number;
}

Held state_address(const Tracker *tracker, uint64_t address) {
    if (!sf_image_segment_at(tracker->image, address))
        return (Held){.offset = (int64_t)address, .kind = HELD_CONSTANT};
    return (Held){tracker->signature->globals, (int64_t)address, HELD_GLOBAL};
}

void state_add_callee(const Tracker *tracker, Signature *callee) {
    if (!g_ptr_array_find(tracker->signature->callees, callee, NULL))
        g_ptr_array_add(tracker->signature->callees, callee);
}

// ---- The stack ----

static unsigned find_slot(const State *state, int64_t offset) {
    unsigned index = 0;
    while (index < state->slot_count && state->slots[index].offset != offset)
        index++;
    return index;
}

// The word of the arguments that starts there, or -1.
static int argument_word(const Tracker *tracker, int64_t offset) {
    int64_t width = tracker->image->pointer_size;
    return offset >= width && offset % width == 0 && offset / width <= PLACE_COUNT - PLACE_STACK
               ? (int)(offset / width - 1)
               : -1;
}

Held state_load_stack(const Tracker *tracker, int64_t offset, unsigned size) {
    unsigned index = find_slot(tracker->state, offset);
    if (index < tracker->state->slot_count) {
        Held held = tracker->state->slots[index].held;
        // i386 code may copy a double in two halves.
        if (size == 8 && held.size == 4 && held.kind == HELD_TRACKED &&
            tracker->image->pointer_size == 4)
            held.size = held.tracked_size = 8;
        return held;
    }
    int word = argument_word(tracker, offset);
    if (word < 0)
        return (Held){0};
    size = MIN(size, 8);
    return (Held){tracker->signature->places[PLACE_STACK + word], .kind = HELD_TRACKED,
                  .size = size, .tracked_size = size};
}

void state_store_stack(const Tracker *tracker, int64_t offset, Held held) {
    State *state = tracker->state;
    unsigned index = find_slot(state, offset);
    bool matters = held.kind != HELD_UNKNOWN || offset > 0 ||
                   offset - state->registers[PLACE_SP].offset < OUTGOING_BYTES;
    if (!matters && index < state->slot_count) {
        state->slots[index] = state->slots[--state->slot_count];
    } else if (matters && index < STATE_SLOTS) {
        state->slots[index] = (StackSlot){offset, held};
        state->slot_count = MAX(state->slot_count, index + 1);
    }
}

// ---- Uses ----

static bool can_point(const Tracker *tracker, Held held) {
    return held.kind == HELD_GLOBAL ||
           (held.kind == HELD_TRACKED && held.tracked_size == tracker->image->pointer_size);
}

void state_give_away(Tracker *tracker, Held held) {
    const Image *image = tracker->image;
    int word = held.kind == HELD_STACK ? argument_word(tracker, held.offset) : -1;
    if (word >= 0 && (tracker->addressed_word < 0 || word < tracker->addressed_word))
        tracker->addressed_word = word;
    if (held.kind != HELD_GLOBAL)
        return;
    uint64_t address = (uint64_t)held.offset;
    if (sf_code_is_function(image, address) && !sf_code_import_at(image, address))
        state_add_callee(tracker, signature_of_function(tracker->signatures, address));
    else if (!sf_image_is_constant(image, address))
        use_field(held.use, held.offset);
}

// A callee that gets the address of a local variable works with what that holds.
static bool consume_locals(Tracker *tracker, Held held, const Use *how) {
    g_autoptr(GPtrArray) fields = use_fields(how, INT64_MIN, INT64_MAX);
    for (unsigned i = 0; i < fields->len; i++)
        if (((const Use *)fields->pdata[i])->is_indexed)
            return false;
    for (unsigned i = 0; i < fields->len; i++) {
        const Use *field = fields->pdata[i];
        int64_t offset = (int64_t)((uint64_t)held.offset + (uint64_t)field->offset);
        Held local = state_load_stack(tracker, offset, field->held_size);
        if (field->is_read && local.kind != HELD_STACK) // as a va_list's pointers are
            state_consume(tracker, local, field);
    }
    return fields->len;
}

void state_consume(Tracker *tracker, Held held, const Use *how) {
    if (held.kind == HELD_STACK && !held.is_indexed && consume_locals(tracker, held, how))
        return;
    if (held.kind == HELD_TRACKED) {
        Use value = *how;
        value.size = MIN(how->size, held.tracked_size);
        use_merge_value(held.use, &value);
    }
    if (can_point(tracker, held) && how->fields &&
        !(held.kind == HELD_GLOBAL && sf_image_is_constant(tracker->image, (uint64_t)held.offset)))
        use_merge_fields(held.use, how, held.offset, held.is_indexed);
}

static void consume_integer(Tracker *tracker, Held held, unsigned size, bool is_number) {
    state_consume(tracker, held, &(Use){size, .is_number = is_number});
}

// ---- Addresses ----

static int rank_as_pointer(const Tracker *tracker, Held held) {
    if (held.kind == HELD_GLOBAL || held.kind == HELD_STACK)
        return 3;
    if (!can_point(tracker, held) || held.use->is_number)
        return 0;
    return use_is_pointer(held.use) ? 2 : 1;
}

static Held plus(const Tracker *tracker, Held held, int64_t number) {
    held.offset = wrap(tracker, (uint64_t)held.offset + (uint64_t)number, held.kind);
    return held;
}

static Held sum(Tracker *tracker, Held left, Held right) {
    if (left.kind == HELD_CONSTANT || right.kind == HELD_CONSTANT)
        return right.kind == HELD_CONSTANT ? plus(tracker, left, right.offset)
                                           : plus(tracker, right, left.offset);
    int left_rank = rank_as_pointer(tracker, left), right_rank = rank_as_pointer(tracker, right);
    bool is_open = left_rank == 1 && right_rank == 1 && !tracker->is_last_pass;
    tracker->needs_last_pass |= is_open;
    if (is_open || (!left_rank && !right_rank) || (left.use && left.use == right.use))
        return (Held){0};
    Held pointer = right_rank > left_rank ? right : left;
    pointer.is_indexed = true;
    return pointer;
}

static Held read_register(Tracker *tracker, ZydisRegister name, Age age) {
    int place = place_of(name);
    if (place < 0)
        return (Held){0};
    Held *held = &tracker->state->registers[place], before = *held;
    held->age = MIN(held->age, age);
    return before;
}

// `size` is that of the result, which for `lea` may be less than a pointer's.
static Held find_address(Tracker *tracker, const Instruction *instruction, unsigned index,
                         unsigned size) {
    const ZydisDecodedOperandMem *memory = &instruction->operands[index].mem;
    uint64_t named = sf_code_operand_address(tracker->image, instruction, index);
    if (memory->base == ZYDIS_REGISTER_RIP)
        return named ? state_address(tracker, named) : (Held){0};
    Held terms[2] = {{.kind = HELD_CONSTANT}, {.kind = HELD_CONSTANT}};
    for (unsigned i = 0; i < 2; i++) {
        if (!(i ? memory->index : memory->base))
            continue;
        terms[i] = read_register(tracker, i ? memory->index : memory->base, AGE_READ);
        bool is_scaled = i && (memory->scale > 1 || memory->index == memory->base);
        consume_integer(tracker, terms[i], size, is_scaled);
        if (is_scaled && terms[i].kind == HELD_CONSTANT)
            terms[i].offset = (int64_t)((uint64_t)terms[i].offset * memory->scale);
        else if (is_scaled)
            terms[i] = (Held){0};
    }
    bool is_absolute = named && named == (uint64_t)wrap(tracker, memory->disp.value, HELD_GLOBAL) &&
                       terms[0].kind != HELD_GLOBAL && terms[0].kind != HELD_STACK;
    if (is_absolute)
        return sum(tracker, sum(tracker, state_address(tracker, named), terms[0]), terms[1]);
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        return (Held){0};
    return plus(tracker, sum(tracker, terms[0], terms[1]), memory->disp.value);
}

// ---- Memory ----

static bool is_float_operand(const ZydisDecodedOperand *operand) {
    return operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 ||
           operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
}

// These move 16 bytes of anything, or work on their bits.
static bool is_untyped_vector(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_ANDPS:
    case ZYDIS_MNEMONIC_ANDNPS:
    case ZYDIS_MNEMONIC_ORPS:
        return true;
    default:
        return false;
    }
}

// Notes an access as one to each item of the operand, and returns the first.
static Use *note_access(Tracker *tracker, const Instruction *instruction, unsigned index,
                        Held address, bool is_written) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (!can_point(tracker, address))
        return NULL;
    unsigned size = operand->size / 8;
    bool is_float = is_float_operand(operand) && !is_untyped_vector(instruction->decoded.mnemonic);
    unsigned item = is_float ? operand->element_size / 8 : size > 8 ? 4 : size;
    bool is_repeated = instruction->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP;
    Use *first = NULL;
    for (unsigned at = 0; item && at < MIN(size, 32); at += item) {
        Use *field = use_field(address.use, plus(tracker, address, at).offset);
        if (!field)
            break;
        field->held_size = MAX(field->held_size, item);
        field->is_float |= is_float;
        field->is_indexed |= address.is_indexed || is_repeated;
        field->is_text |= instruction->decoded.mnemonic == ZYDIS_MNEMONIC_SCASB;
        field->is_written |= is_written;
        field->is_read |= !is_written;
        first = first ? first : field;
    }
    return size == item ? first : NULL;
}

static Held load(Tracker *tracker, const Instruction *instruction, unsigned index, Age age) {
    const Image *image = tracker->image;
    unsigned size = instruction->operands[index].size / 8;
    Held address = find_address(tracker, instruction, index, image->pointer_size);
    if (address.kind == HELD_STACK) {
        if (address.is_indexed)
            return (Held){0};
        Held held = state_load_stack(tracker, address.offset, size);
        unsigned slot = find_slot(tracker->state, address.offset);
        if (slot < tracker->state->slot_count)
            tracker->state->slots[slot].held.age = MIN(held.age, age);
        return held;
    }
    uint64_t pointer = 0, place = (uint64_t)address.offset;
    if (address.kind == HELD_GLOBAL && sf_image_is_constant(image, place)) {
        if (address.is_indexed || size != image->pointer_size)
            return (Held){0};
        if (sf_code_import_in(image, place)) // the slot stands for the import
            return address;
        sf_code_read(image, place, size, &pointer);
        return sf_image_segment_at(image, pointer) ? state_address(tracker, pointer) : (Held){0};
    }
    Use *field = note_access(tracker, instruction, index, address, false);
    return field ? (Held){field, .kind = HELD_TRACKED, .size = size, .tracked_size = size}
                 : (Held){0};
}

static void store(Tracker *tracker, const Instruction *instruction, unsigned index, Held held) {
    Held address = find_address(tracker, instruction, index, tracker->image->pointer_size);
    if (address.kind != HELD_STACK || held.kind == HELD_STACK)
        state_give_away(tracker, held);
    if (address.kind == HELD_STACK && !address.is_indexed) {
        // Unoptimized code keeps each argument register on the stack, used or not.
        if (held.kind == HELD_TRACKED && !held.use->depth && !held.offset) {
            held.use->held_size = MAX(held.use->held_size, held.tracked_size);
            held.use->is_float |= held.is_float && held.size <= 8;
        }
        state_store_stack(tracker, address.offset, held);
        return;
    }
    state_consume(tracker, held, &(Use){held.size, held.is_float});
    if (address.kind != HELD_GLOBAL ||
        !sf_image_is_constant(tracker->image, (uint64_t)address.offset))
        note_access(tracker, instruction, index, address, true);
}

// ---- Instructions ----

static Held read_operand(Tracker *tracker, const Instruction *instruction, unsigned index,
                         Age age) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return read_register(tracker, operand->reg.value, age);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return load(tracker, instruction, index, age);
    uint64_t address = sf_code_operand_address(tracker->image, instruction, index);
    bool is_absolute =
        address && address == (uint64_t)wrap(tracker, operand->imm.value.u, HELD_GLOBAL);
    return is_absolute ? state_address(tracker, address)
                       : (Held){.offset = wrap(tracker, operand->imm.value.u, HELD_CONSTANT),
                                .kind = HELD_CONSTANT};
}

Held state_operand(Tracker *tracker, const Instruction *instruction, unsigned index) {
    return read_operand(tracker, instruction, index, AGE_READ);
}

static unsigned value_size(const ZydisDecodedOperand *operand) {
    return (is_float_operand(operand) ? operand->element_size : MIN(operand->size, 64)) / 8;
}

static void write_operand(Tracker *tracker, const Instruction *instruction, unsigned index,
                          Held held) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    State *state = tracker->state;
    if (!is_untyped_vector(instruction->decoded.mnemonic) || !held.size) {
        held.size = value_size(operand);
        held.is_float = is_float_operand(operand);
    }
    held.tracked_size = MIN(held.tracked_size, held.size);
    held.age = AGE_UNREAD;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        store(tracker, instruction, index, held);
        return;
    }
    int place = place_of(operand->reg.value);
    if (place == PLACE_SP && (held.kind != HELD_STACK || held.is_indexed))
        held = plus(tracker, state->registers[PLACE_SP], -UNKNOWN_ALLOCATION);
    if (place >= 0)
        state->registers[place] = held;
    if (place == PLACE_AX || place == PLACE_XMM)
        state->is_float_latest = place == PLACE_XMM;
}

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

bool state_reads_operand(const Instruction *instruction, unsigned index) {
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
    Use how = {MAX(value_size(operand), 4),
               is_float_operand(operand) && !is_untyped_vector(mnemonic)};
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
        return sum(tracker, values[0],
                   values[0].kind == HELD_GLOBAL &&
                           instruction->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
                       ? (Held){.offset = values[1].offset, .kind = HELD_CONSTANT}
                       : values[1]);
    case ZYDIS_MNEMONIC_SUB:
        if (values[1].kind == HELD_CONSTANT)
            return plus(tracker, values[0], (int64_t)(0 - (uint64_t)values[1].offset));
        return rank_as_pointer(tracker, values[1]) > 1 ? (Held){0}
                                                       : sum(tracker, values[0], (Held){0});
    case ZYDIS_MNEMONIC_INC:
        return plus(tracker, values[0], 1);
    case ZYDIS_MNEMONIC_DEC:
        return plus(tracker, values[0], -1);
    default:
        if (instruction->decoded.meta.category != ZYDIS_CATEGORY_CMOV)
            return (Held){0};
        return values[rank_as_pointer(tracker, values[1]) > rank_as_pointer(tracker, values[0])];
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
    int base = place_of(other->mem.base);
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
        if (state_reads_operand(instruction, i))
            values[i] =
                read_operand(tracker, instruction, i, is_comparison ? AGE_COMPARED : AGE_READ);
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
    if (is_untyped_vector(decoded->mnemonic) && !is_idiom)
        result = (Held){.size = values[0].size, .is_float = true};
    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            write_operand(tracker, instruction, i, i ? (Held){0} : result);
    track_x87(tracker, instruction);

    // By-products are nobody's result: a remainder, or the check of the stack's canary.
    if (decoded->mnemonic == ZYDIS_MNEMONIC_DIV || decoded->mnemonic == ZYDIS_MNEMONIC_IDIV)
        read_register(tracker, ZYDIS_REGISTER_EDX, AGE_READ);
    if (checks_canary(tracker, instruction))
        read_register(tracker, instruction->operands[0].reg.value, AGE_READ);
}

static void step_extension(Tracker *tracker, const Instruction *instruction) {
    unsigned size = instruction->operands[1].size / 8;
    Held held = state_operand(tracker, instruction, 1);

    state_consume(tracker, held,
                  &(Use){size, .is_unsigned = instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOVZX,
                         .is_number = true});
    held.tracked_size = MIN(held.tracked_size, size);
    write_operand(tracker, instruction, 0,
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
            held.use !=
                tracker->signature->places[MAX(place_of(instruction->operands[0].reg.value), 0)];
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
                    ? place_of(instruction->operands[0].reg.value)
                    : -1;
    if (place >= 0 && place != PLACE_SP)
        tracker->state->registers[place] = held;
}

void state_step(Tracker *tracker, const Instruction *instruction) {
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
        write_operand(tracker, instruction, 0, state_operand(tracker, instruction, 1));
        return;
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
        step_extension(tracker, instruction);
        return;
    case ZYDIS_MNEMONIC_LEA:
        write_operand(tracker, instruction, 0,
                      find_address(tracker, instruction, 1, instruction->operands[0].size / 8));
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
