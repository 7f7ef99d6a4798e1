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

int state_place_of(ZydisRegister name) {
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

int state_rank_as_pointer(const Tracker *tracker, Held held) {
    if (held.kind == HELD_GLOBAL || held.kind == HELD_STACK)
        return 3;
    if (!held.use || !can_point(tracker, held) || held.use->is_number)
        return 0;
    return use_is_pointer(held.use) ? 2 : 1;
}

Held state_plus(const Tracker *tracker, Held held, int64_t number) {
    held.offset = wrap(tracker, (uint64_t)held.offset + (uint64_t)number, held.kind);
    return held;
}

Held state_sum(Tracker *tracker, Held left, Held right) {
    if (left.kind == HELD_CONSTANT || right.kind == HELD_CONSTANT)
        return right.kind == HELD_CONSTANT ? state_plus(tracker, left, right.offset)
                                           : state_plus(tracker, right, left.offset);
    int left_rank = state_rank_as_pointer(tracker, left),
        right_rank = state_rank_as_pointer(tracker, right);
    bool is_open = left_rank == 1 && right_rank == 1 && !tracker->is_last_pass;
    tracker->needs_last_pass |= is_open;
    if (is_open || (!left_rank && !right_rank) || (left.use && left.use == right.use))
        return (Held){0};
    Held pointer = right_rank > left_rank ? right : left;
    pointer.is_indexed = true;
    return pointer;
}

Held state_read_register(Tracker *tracker, ZydisRegister name, Age age) {
    int place = state_place_of(name);
    if (place < 0)
        return (Held){0};
    Held *held = &tracker->state->registers[place], before = *held;
    held->age = MIN(held->age, age);
    return before;
}

Held state_find_address(Tracker *tracker, const Instruction *instruction, unsigned index,
                        unsigned size) {
    const ZydisDecodedOperandMem *memory = &instruction->operands[index].mem;
    uint64_t named = sf_code_operand_address(tracker->image, instruction, index);
    if (memory->base == ZYDIS_REGISTER_RIP)
        return named ? state_address(tracker, named) : (Held){0};
    Held terms[2] = {{.kind = HELD_CONSTANT}, {.kind = HELD_CONSTANT}};
    for (unsigned i = 0; i < 2; i++) {
        if (!(i ? memory->index : memory->base))
            continue;
        terms[i] = state_read_register(tracker, i ? memory->index : memory->base, AGE_READ);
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
        return state_sum(tracker, state_sum(tracker, state_address(tracker, named), terms[0]),
                         terms[1]);
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        return (Held){0};
    return state_plus(tracker, state_sum(tracker, terms[0], terms[1]), memory->disp.value);
}

// ---- Memory ----

bool state_is_float_operand(const ZydisDecodedOperand *operand) {
    return operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 ||
           operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
}

bool state_is_untyped_vector(ZydisMnemonic mnemonic) {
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
    bool is_float =
        state_is_float_operand(operand) && !state_is_untyped_vector(instruction->decoded.mnemonic);
    unsigned item = is_float ? operand->element_size / 8 : size > 8 ? 4 : size;
    bool is_repeated = instruction->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP;
    Use *first = NULL;
    for (unsigned at = 0; item && at < MIN(size, 32); at += item) {
        Use *field = use_field(address.use, state_plus(tracker, address, at).offset);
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
    Held address = state_find_address(tracker, instruction, index, image->pointer_size);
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
    Held address = state_find_address(tracker, instruction, index, tracker->image->pointer_size);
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

// ---- Operands ----

Held state_read_operand(Tracker *tracker, const Instruction *instruction, unsigned index, Age age) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return state_read_register(tracker, operand->reg.value, age);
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
    return state_read_operand(tracker, instruction, index, AGE_READ);
}

unsigned state_value_size(const ZydisDecodedOperand *operand) {
    return (state_is_float_operand(operand) ? operand->element_size : MIN(operand->size, 64)) / 8;
}

void state_write_operand(Tracker *tracker, const Instruction *instruction, unsigned index,
                         Held held) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    State *state = tracker->state;
    if (!state_is_untyped_vector(instruction->decoded.mnemonic) || !held.size) {
        held.size = state_value_size(operand);
        held.is_float = state_is_float_operand(operand);
    }
    held.tracked_size = MIN(held.tracked_size, held.size);
    held.age = AGE_UNREAD;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        store(tracker, instruction, index, held);
        return;
    }
    int place = state_place_of(operand->reg.value);
    // A byte that goes into a wider value, which nothing has read yet, is a part of that.
    if (place == PLACE_AX && held.size < 4 && state->registers[place].age == AGE_UNREAD &&
        state->registers[place].size == 8)
        held = (Held){.size = 8, .age = AGE_UNREAD};
    if (place == PLACE_SP && (held.kind != HELD_STACK || held.is_indexed))
        held = state_plus(tracker, state->registers[PLACE_SP], -UNKNOWN_ALLOCATION);
    if (place >= 0)
        state->registers[place] = held;
    if (place == PLACE_AX || place == PLACE_XMM)
        state->is_float_latest = place == PLACE_XMM;
}
