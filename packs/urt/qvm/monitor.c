#include "packs/urt/qvm/monitor.h"

#include "packs/urt/qvm/arithmetic.h"

#define EACH_BYTE 0x01010101U
#define QUIET_BIT 0x400000U
#define UNKNOWN_COMPILER ", and slicefuzz does not know what this image's compiler makes of that"

static const char malformed[] = "it runs code that no compiler of C would make";

static bool stop(Monitor *monitor, VmStop stop) {
    monitor->vm->stop = stop;
    return false;
}

bool monitor_refuse(Monitor *monitor, const char *reason) {
    return stop(monitor, (VmStop){VM_UNDEFINED, monitor->at, .reason = reason});
}

// ---- What nothing has set ----

static bool stop_at_unknown(Monitor *monitor, Origin origin) {
    int32_t source = origin_instruction(origin);
    const char *reason =
        origin_derivation(origin) == COPIED ? NULL
        : monitor->program->code[source].opcode == QVM_LOAD2
            ? "it uses the upper half of a 16-bit load, where the compiled code leaves the address"
            : "it uses the result of a function that returns none";
    return stop(monitor, (VmStop){reason ? VM_UNDEFINED : VM_UNSET, source,
                                  monitor->unwritten_reads[source], .reason = reason});
}

bool monitor_knows_operand(Monitor *monitor, const Operand *operand) {
    return G_LIKELY(!operand->unknown) || stop_at_unknown(monitor, operand->origin);
}

bool monitor_knows(Monitor *monitor, uint32_t address, uint32_t size, uint8_t bad_marks) {
    const GameMemory *memory = monitor->memory;
    uint64_t at = game_memory_first_with(memory, address, size, bad_marks);
    if (at == (uint64_t)address + size)
        return true;
    return memory->marks[at] & VM_UNKNOWN ? stop_at_unknown(monitor, memory->origins[at])
                                          : stop(monitor, (VmStop){VM_UNSET, monitor->at, at});
}

// ---- Memory ----

bool monitor_may_access(Monitor *monitor, uint32_t address, uint32_t size, bool writes) {
    const GameMemory *memory = monitor->memory;
    uint64_t end = (uint64_t)address + size;
    uint64_t at =
        monitor->vm->is_open
            ? CLAMP(memory->size, address, end)
            : game_memory_first_without(memory, address, size, writes ? VM_WRITABLE : VM_READABLE);
    return at == end ||
           stop(monitor, (VmStop){writes ? VM_BAD_WRITE : VM_BAD_READ, monitor->at, at, end - at});
}

static inline uint32_t load_bytes(const uint8_t *from, unsigned size) {
    uint32_t word = 0;
    memcpy(&word, from, size);
    return word;
}

// Where all is open, an address wraps as it does in the engine.
static inline uint32_t address_of(const Monitor *monitor, const Operand *operand) {
    return monitor->vm->is_open ? operand->word & (monitor->memory->own_size - 1) : operand->word;
}

// Whether each of the bytes has the marks of `wanted`, and none of the others in `tested`.
static inline bool is_marked(const GameMemory *memory, uint32_t address, unsigned size,
                             uint8_t tested, uint8_t wanted) {
    uint32_t each = EACH_BYTE >> (32 - 8 * size);
    return address <= memory->size - size &&
           (load_bytes(memory->marks + address, size) & tested * each) == wanted * each;
}

static bool reads_jump_table(const Monitor *monitor, uint32_t address) {
    return monitor->program->code[monitor->at + 1].opcode == QVM_JUMP &&
           (uint64_t)address + sizeof(int32_t) <= monitor->memory->qvm->data_size;
}

G_NO_INLINE static bool load_carefully(Monitor *monitor, Operand *operand, uint32_t address,
                                       unsigned size) {
    const GameMemory *memory = monitor->memory;
    if (!reads_jump_table(monitor, address) && !monitor_may_access(monitor, address, size, false))
        return false;
    *operand = (Operand){load_bytes(memory->bytes + address, size),
                         .origin = origin_moved(memory->origins[address], monitor->at)};
    for (uint32_t i = size; i--;) {
        uint8_t marks = memory->marks[address + i];
        if (!(marks & (VM_UNWRITTEN | VM_UNKNOWN)))
            continue;
        operand->unknown |= 0xffU << 8 * i;
        operand->origin =
            marks & VM_UNKNOWN ? memory->origins[address + i] : origin_of(monitor->at, COPIED);
        monitor->unwritten_reads[monitor->at] = address + i;
    }
    return true;
}

static inline bool load(Monitor *monitor, Operand *operand, unsigned size) {
    const GameMemory *memory = monitor->memory;
    uint32_t address = address_of(monitor, operand);
    if (!monitor_knows_operand(monitor, operand))
        return false;
    if (G_LIKELY(
            is_marked(memory, address, size, VM_READABLE | VM_UNWRITTEN | VM_UNKNOWN, VM_READABLE)))
        *operand = (Operand){load_bytes(memory->bytes + address, size),
                             .origin = origin_moved(memory->origins[address], monitor->at)};
    else if (!load_carefully(monitor, operand, address, size))
        return false;
    if (size == 2 && compiler_keeps_address(monitor->interpreter->compiler)) {
        operand->origin = operand->unknown ? operand->origin : origin_of(monitor->at, HELD);
        operand->unknown |= 0xffff0000;
    }
    return true;
}

static inline bool store(Monitor *monitor, uint32_t address, const Operand *value, unsigned size) {
    GameMemory *memory = monitor->memory;
    if (G_UNLIKELY(!is_marked(memory, address, size, VM_WRITABLE, VM_WRITABLE)) &&
        !monitor_may_access(monitor, address, size, true))
        return false;
    if (G_UNLIKELY(address % size))
        return monitor_refuse(monitor, "it stores to an address that is not aligned, which the "
                                       "interpreter rounds down and the compiled code does not");
    game_memory_change_word(memory, address & ~3U);
    memcpy(memory->bytes + address, &value->word, size);
    uint32_t marks =
        load_bytes(memory->marks + address, size) & (VM_READABLE | VM_WRITABLE) * EACH_BYTE;
    for (unsigned i = 0; G_UNLIKELY(value->unknown) && i < size; i++)
        marks |= value->unknown >> 8 * i & 0xff ? (uint32_t)VM_UNKNOWN << 8 * i : 0;
    memcpy(memory->marks + address, &marks, size);
    Origin origin = value->unknown ? value->origin : origin_moved(value->origin, monitor->at);
    for (unsigned i = 0; i < size; i++)
        memory->origins[address + i] = origin;
    return true;
}

static inline bool store_at(Monitor *monitor, const Operand *operands, unsigned size) {
    return monitor_knows_operand(monitor, operands) &&
           store(monitor, address_of(monitor, operands), operands + 1, size);
}

void monitor_note_copy(Monitor *monitor, uint32_t to, uint32_t from, uint32_t size) {
    uint64_t unwritten = game_memory_first_with(monitor->memory, from, size, VM_UNWRITTEN);
    if (unwritten < from + size)
        monitor->unwritten_reads[monitor->at] = unwritten;
    game_memory_copy_knowledge(monitor->memory, to, from, size, monitor->at);
}

static bool copy_block(Monitor *monitor, const Operand *operands, uint32_t size) {
    GameMemory *memory = monitor->memory;
    uint32_t to = operands[0].word, from = operands[1].word;
    if (!monitor_knows_operand(monitor, operands) ||
        !monitor_knows_operand(monitor, operands + 1) ||
        !monitor_may_access(monitor, from, size, false) ||
        !monitor_may_access(monitor, to, size, true))
        return false;
    if (size % 4 || (to != from && MAX(to, from) - MIN(to, from) < size))
        return monitor_refuse(monitor, "it copies blocks that overlap or end within a word, which "
                                       "the interpreter and the compiled code do differently");
    for (uint32_t word = to & ~3U; word < to + size; word += 4)
        game_memory_change_word(memory, word);
    monitor_note_copy(monitor, to, from, size);
    memmove(memory->bytes + to, memory->bytes + from, size);
    monitor->steps += size / 4;
    monitor->vm->budget -= size / 64;
    return true;
}

// A word that the interpreter writes for itself. No bytecode may use it.
static inline void note_private_word(Monitor *monitor, uint32_t address, uint32_t word) {
    game_memory_change_word(monitor->memory, address);
    memcpy(monitor->memory->bytes + address, &word, sizeof word);
}

// ---- Jumps and calls ----

static inline bool count_branch(Monitor *monitor, bool is_taken) {
    Vm *vm = monitor->vm;
    uint32_t first = monitor->program->counters[monitor->at];
    if (first && vm->counters)
        vm->counters[first - 1 + is_taken] += vm->counters[first - 1 + is_taken] != UINT8_MAX;
    return G_LIKELY(vm->budget-- > 0) || stop(monitor, (VmStop){VM_BUDGET, monitor->at});
}

static inline bool branch(Monitor *monitor, QvmInstruction instruction, const Operand *operands) {
    if (!monitor_knows_operand(monitor, operands) || !monitor_knows_operand(monitor, operands + 1))
        return false;
    uint32_t left = operands[0].word, right = operands[1].word;
    bool is_taken = qvm_compare(instruction.opcode, left, right);
    if (G_UNLIKELY(monitor->vm->compare))
        monitor->vm->compare(monitor->vm->trace_context, monitor->at, left, right);
    if (qvm_opcode_compares_floats(instruction.opcode)) {
        Compiler compiler = monitor->interpreter->compiler;
        for (int i = interpreter_stored_operands(&monitor->program->code[monitor->at]); i--;)
            note_private_word(monitor, monitor->frame + 4 * i, operands[i].word);
        bool has_nan = game_word_is_nan(left) || game_word_is_nan(right);
        if (has_nan && compiler == COMPILER_UNKNOWN)
            return monitor_refuse(monitor, "it compares NaN" UNKNOWN_COMPILER);
        is_taken = has_nan ? compiler_branches_on_nan(compiler, instruction.opcode) : is_taken;
    }
    if (!count_branch(monitor, is_taken))
        return false;
    monitor->at = is_taken ? instruction.operand - 1 : monitor->at;
    return true;
}

static inline bool jump(Monitor *monitor, const Operand *target) {
    const Program *program = monitor->program;
    if (!monitor_knows_operand(monitor, target) || !count_branch(monitor, true))
        return false;
    if (target->word >= (uint32_t)program->qvm->instruction_count ||
        program->code[target->word].function != program->code[monitor->at].function)
        return monitor_refuse(monitor, "it jumps out of its function");
    monitor->at = (int32_t)target->word - 1;
    return true;
}

static inline void trace(const Monitor *monitor) {
    if (G_UNLIKELY(monitor->vm->trace))
        monitor->vm->trace(monitor->vm->trace_context, monitor->at);
}

// A frame's first words are the interpreter's, and a stub's frame may follow it.
static bool enter(Monitor *monitor, int32_t call, int32_t function) {
    uint32_t size = monitor->program->code[function].operand;
    monitor->at = function;
    trace(monitor);
    if (size % 4 || size < FRAME_ARGUMENTS)
        return monitor_refuse(monitor, malformed);
    if ((uint64_t)size + STUB_FRAME > monitor->frame - monitor->vm->stack ||
        monitor->depth == MONITOR_MAX_DEPTH)
        return monitor_refuse(monitor, "it runs out of stack");
    monitor->activations[monitor->depth++] = (Activation){call, size};
    monitor->frame -= size;
    monitor->lowest_frame = MIN(monitor->lowest_frame, monitor->frame);
    monitor->vm->budget -= size / 1024;
    if (!monitor->vm->is_open)
        memset(monitor->memory->marks + monitor->frame + FRAME_ARGUMENTS,
               VM_READABLE | VM_WRITABLE | VM_UNWRITTEN, size - FRAME_ARGUMENTS);
    return true;
}

static inline bool leave(Monitor *monitor, uint32_t size) {
    Activation left = monitor->activations[--monitor->depth];
    if (size != left.frame_size || (left.call == QVM_NONE && monitor->operand_count != 1))
        return monitor_refuse(monitor, malformed);
    if (!count_branch(monitor, true))
        return false;
    memset(monitor->memory->marks + monitor->frame, 0, size);
    monitor->frame += size;
    monitor->at = left.call == QVM_NONE ? monitor->at : left.call;
    return true;
}

// Sets `callee` to that of a trap or a supplied function, which the caller is to answer.
static bool call(Monitor *monitor, const Operand *target, bool *is_trap) {
    const Program *program = monitor->program;
    int32_t callee = monitor->callee = (int32_t)target->word;
    uint32_t frame = monitor->frame;
    if (!monitor_knows_operand(monitor, target) || !count_branch(monitor, true))
        return false;
    if (callee >= 0 && (!qvm_is_function(program->qvm, callee) ||
                        !(program->is_supplied[callee] || program->code[callee].opcode)))
        return monitor_refuse(monitor, "it calls where no function begins");
    if (monitor->on_call &&
        !monitor->on_call(monitor->context, monitor->at, callee, frame, monitor->depth - 1))
        return stop(monitor, (VmStop){VM_BUDGET, monitor->at, .reason = "it made too many calls"});
    note_private_word(monitor, frame, monitor->interpreter->places[monitor->at + 1]);
    *is_trap = callee < 0 || program->is_supplied[callee];
    if (!*is_trap)
        return enter(monitor, monitor->at, callee);
    if (callee >= 0)
        note_private_word(monitor, frame -= STUB_FRAME, monitor->interpreter->stub_place);
    note_private_word(monitor, frame + FRAME_TRAP,
                      callee < 0 ? QVM_TRAP_TARGET(callee) : STUB_TRAP);
    return true;
}

// ---- Instructions ----

// The result takes the place of the first operand.
static inline bool compute(Monitor *monitor, QvmOpcode opcode, Operand *left) {
    const Operand *right = qvm_opcodes[opcode].pops == 2 ? left + 1 : &(Operand){0};
    if (qvm_divides(opcode)) {
        if (!monitor_knows_operand(monitor, right))
            return false;
        if (qvm_division_faults(opcode, left->word, right->word))
            return stop(monitor, (VmStop){VM_FAULT, monitor->at,
                                          .reason = right->word ? "overflow in a division"
                                                                : "division by zero"});
    }
    uint32_t word = qvm_compute(opcode, left->word, right->word), unknown = 0;
    if (G_UNLIKELY(left->unknown | right->unknown))
        unknown = qvm_unknown_bits(opcode, left->word, left->unknown, right->word, right->unknown);
    if (opcode >= QVM_NEGF && opcode <= QVM_MULF && G_UNLIKELY(game_word_is_nan(word))) {
        monitor->has_made_nan = true;
        // Of two NaNs SSE keeps the first, but C may have swapped them.
        word = opcode != QVM_NEGF && game_word_is_nan(left->word) ? left->word | QUIET_BIT : word;
    }
    Origin origin = unknown               ? (left->unknown ? left : right)->origin
                    : opcode <= QVM_SEX16 ? left->origin
                                          : origin_of(monitor->at, COMPUTED);
    *left = (Operand){word, unknown, origin};
    return true;
}

static bool convert(Monitor *monitor, Operand *operand) {
    Compiler compiler = monitor->interpreter->compiler;
    if (compiler_converts_otherwise(compiler))
        note_private_word(monitor, monitor->frame, operand->word);
    if (compiler == COMPILER_UNKNOWN && (operand->word & INT32_MAX) >= FLOAT_PAST_INTEGERS)
        return monitor_refuse(monitor,
                              "it converts a float that no integer holds" UNKNOWN_COMPILER);
    return compute(monitor, QVM_CVFI, operand);
}

// `operands` are those that it takes, and then where its result goes.
static inline bool step(Monitor *monitor, QvmInstruction instruction, Operand *operands,
                        bool *is_trap) {
    switch (instruction.opcode) {
    case QVM_CONST:
        *operands = (Operand){instruction.operand, .origin = origin_of(monitor->at, HELD)};
        return true;
    case QVM_LOCAL:
        *operands = (Operand){monitor->frame + instruction.operand,
                              .origin = origin_of(monitor->at, COMPUTED)};
        return true;
    case QVM_PUSH:
        *operands = (Operand){0, UINT32_MAX, origin_of(monitor->at, HELD)};
        return true;
    case QVM_POP:
    case QVM_IGNORE:
        return true;
    case QVM_LOAD1:
        return load(monitor, operands, 1);
    case QVM_LOAD2:
        return load(monitor, operands, 2);
    case QVM_LOAD4:
        return load(monitor, operands, 4);
    case QVM_STORE1:
        return store_at(monitor, operands, 1);
    case QVM_STORE2:
        return store_at(monitor, operands, 2);
    case QVM_STORE4:
        return store_at(monitor, operands, 4);
    case QVM_ARG:
        return store(monitor, monitor->frame + instruction.operand, operands, 4);
    case QVM_BLOCK_COPY:
        return copy_block(monitor, operands, instruction.operand);
    case QVM_JUMP:
        return jump(monitor, operands);
    case QVM_CALL:
        monitor->operand_count--; // its result comes later
        return call(monitor, operands, is_trap);
    case QVM_LEAVE:
        return leave(monitor, instruction.operand);
    case QVM_CVFI:
        return convert(monitor, operands);
    case QVM_UNDEF:
    case QVM_BREAK:
    case QVM_ENTER:
        return monitor_refuse(monitor, malformed);
    default:
        return qvm_opcode_is_branch(instruction.opcode)
                   ? branch(monitor, instruction, operands)
                   : compute(monitor, instruction.opcode, operands);
    }
}

Pause monitor_run(Monitor *monitor) {
    const QvmInstruction *code = monitor->program->code;
    bool is_trap = false;
    monitor->steps = monitor->has_made_nan = 0;
    if (!monitor->depth && !enter(monitor, QVM_NONE, monitor->at))
        return AT_STOP;
    do {
        QvmInstruction instruction = code[++monitor->at];
        const QvmOpcodeFacts *facts = &qvm_opcodes[instruction.opcode];
        unsigned below = monitor->operand_count - facts->pops;
        trace(monitor);
        monitor->steps++;
        monitor->operand_count = below + facts->pushes;
        if (G_UNLIKELY(below >= MONITOR_MAX_OPERANDS)) {
            monitor_refuse(monitor, "it runs out of its stack of operands");
            return AT_STOP;
        }
        if (!step(monitor, instruction, monitor->operands + below, &is_trap))
            return AT_STOP;
    } while (!is_trap && monitor->depth);
    return is_trap ? AT_TRAP : AT_RETURN;
}

uint32_t monitor_begin(Monitor *monitor, int32_t function, const uint32_t *arguments,
                       unsigned count) {
    enum { WORDS = 2 + VM_MAX_ARGUMENTS };
    GameMemory *memory = monitor->memory;
    uint32_t words[WORDS] = {UINT32_MAX}; // the interpreter returns to that place, and so ends
    uint32_t frame = memory->own_size - sizeof words, used = FRAME_ARGUMENTS + count * 4;
    if (count)
        memcpy(words + 2, arguments, count * sizeof *arguments);
    memcpy(memory->bytes + frame, words, sizeof words);
    memset(memory->marks + frame, 0, sizeof words);
    memset(memory->marks + frame + FRAME_ARGUMENTS, VM_READABLE | VM_WRITABLE, count * 4);
    memset(memory->origins + frame, 0, used * sizeof(Origin));
    monitor->at = function;
    monitor->frame = frame;
    monitor->lowest_frame = MIN(monitor->lowest_frame, frame);
    monitor->depth = monitor->operand_count = 0;
    return frame;
}

void monitor_give_result(Monitor *monitor, uint32_t result, Derivation derivation) {
    monitor->operands[monitor->operand_count++] =
        (Operand){result, .origin = origin_of(monitor->at, derivation)};
}
