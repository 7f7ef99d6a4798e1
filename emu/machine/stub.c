#include "emu/machine/stub.h"

#include "emu/machine/backend.h"
#include "emu/machine/encoder.h"

// Room above the arguments, where a function reads filler if it takes more than was declared.
enum { CALL_HEADROOM = 64 };
enum { SLICE_STACK = MACHINE_STACK_TOP - 0x20000, SLICE_FRAME = SLICE_STACK + 0x10000 };
enum { KEPT_VALUE = 0x5eed5eed };
#define FILLER 0xa5a5a5a5a5a5a5a5

static unsigned word_size(const Stubs *stubs) {
    return stubs->machine ? stubs->machine->image->pointer_size : sizeof(void *);
}

static uint64_t here(const Stubs *stubs) {
    return stubs->address + stubs->used;
}

static Operand sized(unsigned number, unsigned size) {
    static const ZydisRegister first[] = {[1] = ZYDIS_REGISTER_AL,
                                          [2] = ZYDIS_REGISTER_AX,
                                          [4] = ZYDIS_REGISTER_EAX,
                                          [8] = ZYDIS_REGISTER_RAX};
    return named(first[size] + number);
}

static Operand general(const Stubs *stubs, unsigned number) {
    return sized(number, word_size(stubs));
}

static Operand vector(unsigned number) {
    return named(ZYDIS_REGISTER_XMM0 + number);
}

static Operand at(const Stubs *stubs, uint64_t address, unsigned size) {
    ZydisRegister base = word_size(stubs) == 8 ? ZYDIS_REGISTER_RIP : ZYDIS_REGISTER_NONE;
    return in_memory(base, (int64_t)address, size);
}

static Operand on_stack(const Stubs *stubs, int32_t offset, unsigned size) {
    return in_memory(general(stubs, RSP).reg.value, offset, size);
}

#define DATA(stubs, member, size) at(stubs, (stubs)->data + offsetof(StubData, member), size)

static void encode(Stubs *stubs, ZydisMnemonic mnemonic, const Operand operands[2]) {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = encode_instruction(word_size(stubs), mnemonic, operands, here(stubs), bytes);
    if (!size)
        g_error("cannot encode a stub's %s", ZydisMnemonicGetString(mnemonic));
    if (stubs->used + size <= stubs->room)
        memcpy(stubs->bytes + stubs->used, bytes, size);
    stubs->used += size;
}
#define EMIT(stubs, mnemonic, ...)                                                                 \
    encode(stubs, ZYDIS_MNEMONIC_##mnemonic, (const Operand[2]){__VA_ARGS__})

static uint64_t begin(Stubs *stubs) {
    stubs->used = (stubs->used + 15) / 16 * 16;
    return here(stubs);
}

// Returns an operand for a jump or call. One that is out of reach goes through a word written here,
// so call this before begin().
static Operand reach(Stubs *stubs, uint64_t target) {
    int64_t distance = (int64_t)(target - here(stubs));
    if (word_size(stubs) == 4 || ABS(distance) < INT32_MAX - (int64_t)stubs->room)
        return immediate((int64_t)target);
    uint64_t address = begin(stubs);
    if (stubs->used + sizeof target <= stubs->room)
        memcpy(stubs->bytes + stubs->used, &target, sizeof target);
    stubs->used += sizeof target;
    return at(stubs, address, sizeof target);
}

static void load_register(Stubs *stubs, unsigned number, const Piece *piece, uint64_t slots) {
    uint64_t address = slots + piece->slot;
    if (piece->by_address)
        EMIT(stubs, LEA, general(stubs, number), at(stubs, address, word_size(stubs)));
    else if (piece->size <= 2 && piece->kind == VALUE_SIGNED)
        EMIT(stubs, MOVSX, sized(number, 4), at(stubs, address, piece->size));
    else if (piece->size <= 2)
        EMIT(stubs, MOVZX, sized(number, 4), at(stubs, address, piece->size));
    else
        EMIT(stubs, MOV, sized(number, piece->size > 4 ? 8 : 4),
             at(stubs, address, piece->size > 4 ? 8 : 4));
}

static void move_vector(Stubs *stubs, const Piece *piece, uint64_t slots, bool loads) {
    unsigned size = piece->size > 8 ? 16 : piece->size > 4 ? 8 : 4;
    Operand memory = at(stubs, slots + piece->slot, size), other = vector(piece->location.number);
    encode(stubs,
           size == 16  ? ZYDIS_MNEMONIC_MOVUPS
           : size == 8 ? ZYDIS_MNEMONIC_MOVQ
                       : ZYDIS_MNEMONIC_MOVD,
           (const Operand[]){loads ? other : memory, loads ? memory : other});
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `piece`
#define FOR_EACH(piece, pieces)                                                                    \
    for (const Piece *piece = (const Piece *)(pieces)->data,                                       \
                     *end_ = piece ? piece + (pieces)->len : NULL;                                 \
         piece != end_; piece++)

// NOLINTEND(bugprone-macro-parentheses)

static void load_registers(Stubs *stubs, const GArray *pieces, uint64_t slots) {
    FOR_EACH(piece, pieces) {
        if (piece->location.kind == LOCATION_REGISTER)
            load_register(stubs, piece->location.number, piece, slots);
        else if (piece->location.kind == LOCATION_VECTOR)
            move_vector(stubs, piece, slots, true);
        else if (piece->location.kind == LOCATION_X87)
            EMIT(stubs, FLD, at(stubs, slots + piece->slot, piece->size));
    }
}

static uint64_t address_for_store(const Piece *piece, uint64_t slots) {
    return slots + piece->slot - (piece->by_address ? sizeof(uint64_t) : 0);
}

static void store_registers(Stubs *stubs, const GArray *pieces, uint64_t slots) {
    FOR_EACH(piece, pieces) {
        if (piece->location.kind == LOCATION_REGISTER)
            EMIT(stubs, MOV, at(stubs, address_for_store(piece, slots), word_size(stubs)),
                 general(stubs, piece->location.number));
        else if (piece->location.kind == LOCATION_VECTOR)
            move_vector(stubs, piece, slots, false);
        else if (piece->location.kind == LOCATION_X87)
            EMIT(stubs, FSTP, at(stubs, slots + piece->slot, piece->size));
    }
}

// Exactly `size` bytes, through rax.
static void copy(Stubs *stubs, Operand to, Operand from, uint32_t size) {
    for (unsigned step = word_size(stubs); size; size -= step) {
        while (step > size)
            step /= 2;
        to.mem.size = from.mem.size = step;
        EMIT(stubs, MOV, sized(RAX, step), from);
        EMIT(stubs, MOV, to, sized(RAX, step));
        to.mem.displacement += step;
        from.mem.displacement += step;
    }
}

static void stack_arguments(Stubs *stubs, const CallLayout *layout, uint64_t slots) {
    FOR_EACH(piece, layout->inputs) {
        Operand place = on_stack(stubs, piece->location.offset, word_size(stubs));
        if (piece->location.kind == LOCATION_STACK && (piece->by_address || piece->size <= 2)) {
            load_register(stubs, RAX, piece, slots);
            EMIT(stubs, MOV, place, general(stubs, RAX));
        } else if (piece->location.kind == LOCATION_STACK) {
            copy(stubs, place, at(stubs, slots + piece->slot, 0), piece->size);
        }
    }
}

static unsigned registers_of(const GArray *pieces, LocationKind kind) {
    unsigned set = 0;
    FOR_EACH(piece, pieces)
    set |= (piece->location.kind == kind) << piece->location.number;
    return set;
}

static unsigned register_count(const Stubs *stubs) {
    return word_size(stubs) == 8 ? REGISTER_COUNT : R8;
}

// Gives filler to each register that is no input, and not in `spared`.
static void fill_registers(Stubs *stubs, const CallLayout *layout, unsigned spared) {
    unsigned word = word_size(stubs), vectors = registers_of(layout->inputs, LOCATION_VECTOR);
    spared |= registers_of(layout->inputs, LOCATION_REGISTER) | 1 << RSP;
    for (unsigned i = 0; i < register_count(stubs); i++) {
        if (stubs->varies_filler && !(vectors >> i & 1))
            EMIT(stubs, MOVQ, vector(i), DATA(stubs, vector_filler[i], 8));
        if (!(spared >> i & 1))
            EMIT(stubs, MOV, general(stubs, i),
                 stubs->varies_filler ? DATA(stubs, filler[i], word)
                                      : immediate(word == 8 ? (int64_t)FILLER : (int32_t)FILLER));
    }
}

static void start_guest(Stubs *stubs, uint64_t stack) {
    EMIT(stubs, MOV, sized(RSP, 4), immediate((int64_t)stack));
    if (word_size(stubs) == 4) {
        EMIT(stubs, FNINIT, {0});
        EMIT(stubs, FLDCW, at(stubs, MACHINE_MAILBOX + offsetof(Mailbox, x87_control), 2));
    }
}

static void leave_guest(Stubs *stubs, Operand status) {
    EMIT(stubs, MOV, at(stubs, MAILBOX_STATUS, 4), status);
    EMIT(stubs, JMP,
         immediate((int64_t)machine_runtime_address(stubs->machine, "machine_leave_gate")));
}

static unsigned kept_registers(const Stubs *stubs, const CallLayout *layout) {
    unsigned kept = 1 << RBX | 1 << RBP | (word_size(stubs) == 8 ? 0xf000 : 0) |
                    (word_size(stubs) == 4 || layout->is_microsoft64 ? 1 << RSI | 1 << RDI : 0);
    return kept & ~registers_of(layout->inputs, LOCATION_REGISTER) &
           ~registers_of(layout->outputs, LOCATION_REGISTER);
}

// Leaves the run's status in eax.
static void check_kept(Stubs *stubs, unsigned kept, uint64_t stack) {
    EMIT(stubs, LEA, general(stubs, RAX), on_stack(stubs, -(int32_t)stack, word_size(stubs)));
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (kept >> i & 1) {
            EMIT(stubs, XOR, general(stubs, i), immediate(KEPT_VALUE + i));
            EMIT(stubs, OR, general(stubs, RAX), general(stubs, i));
        }
    EMIT(stubs, NEG, general(stubs, RAX));
    EMIT(stubs, SBB, sized(RAX, 4), sized(RAX, 4));
    EMIT(stubs, AND, sized(RAX, 4), immediate(STATUS_CLOBBERED));
}

// A header declares a variadic function with the arguments that it is to get, so each call also
// does what those need.
static void allow_for_variadics(Stubs *stubs, const CallLayout *layout) {
    const unsigned *registers;
    if (!call_layout_registers(layout, &registers))
        return;
    if (!layout->is_microsoft64 && !(registers_of(layout->inputs, LOCATION_REGISTER) & 1 << RAX))
        EMIT(stubs, MOV, sized(RAX, 1), immediate(layout->vectors_used));
    FOR_EACH(piece, layout->inputs)
    if (layout->is_microsoft64 && piece->location.kind == LOCATION_VECTOR &&
        piece->size == sizeof(double) && piece->location.number < layout->registers_used &&
        !(registers_of(layout->inputs, LOCATION_REGISTER) >> registers[piece->location.number] & 1))
        EMIT(stubs, MOVQ, general(stubs, registers[piece->location.number]),
             vector(piece->location.number));
}

uint64_t stub_write_call(Stubs *stubs, const CallLayout *layout, uint64_t slots,
                         uint64_t function) {
    Operand callee = reach(stubs, function);
    uint64_t entry = begin(stubs);
    uint32_t room = (layout->stack_bytes + 15) / 16 * 16;
    uint64_t stack = MACHINE_STACK_TOP - CALL_HEADROOM - room;
    unsigned kept = stubs->machine ? kept_registers(stubs, layout) : 0;
    if (stubs->machine)
        start_guest(stubs, stack);
    else
        EMIT(stubs, SUB, general(stubs, RSP), immediate(room + 8));
    stack_arguments(stubs, layout, slots);
    if (stubs->machine)
        fill_registers(stubs, layout, kept);
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (kept >> i & 1)
            EMIT(stubs, MOV, sized(i, 4), immediate(KEPT_VALUE + i));
    load_registers(stubs, layout->inputs, slots);
    allow_for_variadics(stubs, layout);
    EMIT(stubs, CALL, callee);
    store_registers(stubs, layout->outputs, slots);
    if (stubs->machine) {
        check_kept(stubs, kept, stack + layout->popped_bytes);
        leave_guest(stubs, sized(RAX, 4));
    } else {
        EMIT(stubs, ADD, general(stubs, RSP), immediate(room + 8));
        EMIT(stubs, RET, {0});
    }
    return entry;
}

static Operand slice_slot(const Stubs *stubs, Location location) {
    return at(stubs, (location.number == RBP ? SLICE_FRAME : SLICE_STACK) + location.offset, 0);
}

uint64_t stub_write_slice(Stubs *stubs, const CallLayout *layout, uint64_t slots, uint64_t start) {
    Operand slice = reach(stubs, start);
    uint64_t entry = begin(stubs), offset_table = stubs->machine->image->got;
    start_guest(stubs, SLICE_STACK);
    FOR_EACH(piece, layout->inputs)
    if (piece->location.kind == LOCATION_STACK)
        copy(stubs, slice_slot(stubs, piece->location), at(stubs, slots + piece->slot, 0),
             piece->size);
    fill_registers(stubs, layout, 0);
    if ((registers_of(layout->inputs, LOCATION_STACK) |
         registers_of(layout->outputs, LOCATION_STACK)) >>
            RBP &
        1)
        EMIT(stubs, MOV, sized(RBP, 4), immediate(SLICE_FRAME));
    if (offset_table)
        EMIT(stubs, MOV, sized(RBX, 4), immediate((int64_t)offset_table));
    load_registers(stubs, layout->inputs, slots);
    EMIT(stubs, JMP, slice);
    return entry;
}

uint64_t stub_write_stop(Stubs *stubs, const CallLayout *layout, uint64_t slots, uint64_t number_at,
                         uint32_t number) {
    uint64_t entry = begin(stubs);
    store_registers(stubs, layout->outputs, slots);
    FOR_EACH(piece, layout->outputs)
    if (piece->location.kind == LOCATION_STACK)
        copy(stubs, at(stubs, slots + piece->slot, 0), slice_slot(stubs, piece->location),
             piece->size);
    if (number_at)
        EMIT(stubs, MOV, at(stubs, number_at, word_size(stubs)), immediate(number));
    leave_guest(stubs, immediate(STATUS_RETURNED));
    return entry;
}

// A compiler that has seen a callee's code may keep values in any register that it leaves alone.
static void call_keeping_all(Stubs *stubs, void (*serve)(void *context), void *context) {
    static const unsigned scratch[] = {RBP, RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11};
    for (size_t i = 0; i < G_N_ELEMENTS(scratch); i++)
        EMIT(stubs, PUSH, general(stubs, scratch[i]));
    EMIT(stubs, MOV, general(stubs, RBP), general(stubs, RSP));
    EMIT(stubs, SUB, general(stubs, RSP), immediate(16 * REGISTER_COUNT));
    EMIT(stubs, AND, general(stubs, RSP), immediate(-16));
    for (int i = 0; i < REGISTER_COUNT; i++)
        EMIT(stubs, MOVAPS, on_stack(stubs, 16 * i, 16), vector(i));
    EMIT(stubs, MOV, general(stubs, RDI), immediate((intptr_t)context));
    EMIT(stubs, MOV, general(stubs, RAX), immediate((intptr_t)serve));
    EMIT(stubs, CALL, general(stubs, RAX));
    for (int i = 0; i < REGISTER_COUNT; i++)
        EMIT(stubs, MOVAPS, vector(i), on_stack(stubs, 16 * i, 16));
    EMIT(stubs, MOV, general(stubs, RSP), general(stubs, RBP));
    for (size_t i = G_N_ELEMENTS(scratch); i--;)
        EMIT(stubs, POP, general(stubs, scratch[i]));
    EMIT(stubs, RET, {0});
}

static bool runs_on_host_cpu(const Stubs *stubs) {
    return !stubs->machine || stubs->machine->backend == &native_backend;
}

void stub_write_gate(Stubs *stubs, void (*serve)(void *context), void *context, uint32_t request) {
    stubs->host_gate = runs_on_host_cpu(stubs) ? begin(stubs) : request;
    if (runs_on_host_cpu(stubs))
        call_keeping_all(stubs, serve, context);
}

static void keep_variadic_arguments(Stubs *stubs, const CallLayout *layout) {
    const unsigned *registers;
    unsigned word = word_size(stubs), count = call_layout_registers(layout, &registers);
    for (unsigned i = layout->registers_used; i < count; i++)
        EMIT(stubs, MOV, DATA(stubs, registers[i], word), general(stubs, registers[i]));
    for (unsigned i = layout->vectors_used;
         count && !layout->is_microsoft64 && i < STUB_VECTOR_ARGUMENTS; i++)
        EMIT(stubs, MOVQ, DATA(stubs, vectors[i], 8), vector(i));
    EMIT(stubs, MOV, DATA(stubs, stack, word), general(stubs, RSP));
    EMIT(stubs, ADD, DATA(stubs, stack, word), immediate(word + layout->stack_bytes));
}

static void call_host(Stubs *stubs) {
    if (runs_on_host_cpu(stubs)) {
        EMIT(stubs, CALL, immediate((int64_t)stubs->host_gate));
    } else {
        EMIT(stubs, MOV, at(stubs, MACHINE_MAILBOX + offsetof(Mailbox, request), 4),
             immediate((int64_t)stubs->host_gate));
        EMIT(stubs, OUT, immediate(GATE_HOST_CALL), sized(RAX, 1));
    }
    if (stubs->machine) {
        EMIT(stubs, CMP, DATA(stubs, stops, 4), immediate(0));
        EMIT(stubs, JNZ,
             immediate((int64_t)machine_runtime_address(stubs->machine, "machine_stop")));
    }
}

uint64_t stub_write_callee(Stubs *stubs, const CallLayout *layout, uint64_t slots, uint32_t number,
                           bool is_variadic) {
    uint64_t entry = begin(stubs);
    unsigned word = word_size(stubs);
    store_registers(stubs, layout->inputs, slots);
    FOR_EACH(piece, layout->inputs)
    for (uint32_t done = 0;
         piece->location.kind == LOCATION_STACK && done < (piece->by_address ? word : piece->size);
         done += word) {
        EMIT(stubs, PUSH, on_stack(stubs, (int32_t)(word + done) + piece->location.offset, word));
        EMIT(stubs, POP, at(stubs, address_for_store(piece, slots) + done, word));
    }
    if (is_variadic)
        keep_variadic_arguments(stubs, layout);
    EMIT(stubs, MOV, DATA(stubs, callee, 4), immediate(number));
    call_host(stubs);
    load_registers(stubs, layout->outputs, slots);
    FOR_EACH(piece, layout->inputs)
    if (piece->is_result)
        EMIT(stubs, MOV, general(stubs, RAX), at(stubs, address_for_store(piece, slots), word));
    EMIT(stubs, RET, layout->popped_bytes ? immediate(layout->popped_bytes) : (Operand){0});
    return entry;
}

StopKind stub_run(Machine *machine, uint64_t entry) {
    return machine_run(machine, entry);
}

enum { NEAR = 5, THROUGH_R11 = 9 };

bool stub_keeps_outputs(const Stubs *stubs, const CallLayout *layout, uint64_t address) {
    return stub_jump_size(stubs, address) == NEAR ||
           !(registers_of(layout->outputs, LOCATION_REGISTER) >> R11 & 1);
}

unsigned stub_jump_size(const Stubs *stubs, uint64_t address) {
    return ABS((int64_t)(stubs->address - address)) < INT32_MAX - (int64_t)stubs->room
               ? NEAR
               : THROUGH_R11;
}
