#include "packs/urt/qvm/loops.h"

// One pass over the code follows what each value on the operand stack is made of. That needs no
// flow graph, since lcc leaves the stack empty between statements.

enum { STACK_SIZE = 64, FIRST_ARGUMENT = 8 };

typedef enum {
    VALUE_UNKNOWN,
    VALUE_LOCAL_ADDRESS,
    VALUE_SUM,    // scale * local + addend, which is a constant when the scale is 0.
    VALUE_LOADED, // The word at such a sum.
} ValueKind;

typedef struct {
    ValueKind kind;
    int32_t local;
    uint32_t scale, addend;
} Value;

typedef struct {
    int32_t at;
    Value value;
} Store;

typedef struct {
    Store previous, last;
} History;

typedef struct {
    int32_t at;
    Value arguments[QVM_LOOP_MAX_ARGUMENTS];
} TrapCall;

typedef struct {
    const Qvm *qvm;
    int32_t trap;
    int argument_count;
    Value stack[STACK_SIZE];
    unsigned depth;
    TrapCall next_call;
    GArray *calls;         // Of the trap, and in no loop that has ended yet.
    GHashTable *histories; // By local.
    GArray *loops;
} LoopSearch;

static bool is_constant(Value value) {
    return value.kind == VALUE_SUM && value.scale == 0;
}

static Value pop(LoopSearch *search) {
    return search->depth ? search->stack[--search->depth] : (Value){VALUE_UNKNOWN};
}

static void push(LoopSearch *search, Value value) {
    if (search->depth == STACK_SIZE)
        search->depth = 0; // What is forgotten pops as unknown.
    search->stack[search->depth++] = value;
}

static Value load(Value address) {
    if (address.kind == VALUE_LOCAL_ADDRESS)
        return (Value){VALUE_SUM, address.local, .scale = 1};
    address.kind = address.kind == VALUE_SUM ? VALUE_LOADED : VALUE_UNKNOWN;
    return address;
}

// sum * factor + addend, where `operand` is the constant that one of the two came from.
static Value combine(Value sum, Value operand, uint32_t factor, uint32_t addend) {
    if (sum.kind != VALUE_SUM || !is_constant(operand))
        return (Value){VALUE_UNKNOWN};
    return (Value){VALUE_SUM, sum.local, sum.scale * factor, sum.addend * factor + addend};
}

static Value evaluate(const QvmInstruction *instruction, Value left, Value right) {
    Value variable = is_constant(left) ? right : left, constant = is_constant(left) ? left : right;
    switch (instruction->opcode) {
    case QVM_CONST:
        return (Value){VALUE_SUM, .addend = instruction->operand};
    case QVM_LOCAL:
        return (Value){VALUE_LOCAL_ADDRESS, instruction->operand};
    case QVM_LOAD4:
        return load(right);
    case QVM_ADD:
        return combine(variable, constant, 1, constant.addend);
    case QVM_MULI:
    case QVM_MULU:
        return combine(variable, constant, constant.addend, 0);
    case QVM_LSH:
        return combine(left, right, 1U << (right.addend % 32), 0);
    default:
        return (Value){VALUE_UNKNOWN};
    }
}

static void note_store(LoopSearch *search, int32_t local, Store store) {
    History *history = g_hash_table_lookup(search->histories, GINT_TO_POINTER(local));
    if (!history) {
        history = g_new0(History, 1);
        g_hash_table_insert(search->histories, GINT_TO_POINTER(local), history);
    }
    *history = (History){history->last, store};
}

// Whether `local` was set to a constant before the loop at `top`, and has changed once since: by a
// constant step, after the call.
static bool find_progression(const LoopSearch *search, int32_t local, int32_t top,
                             const TrapCall *call, uint32_t *first, uint32_t *step) {
    const History *history = g_hash_table_lookup(search->histories, GINT_TO_POINTER(local));
    if (!history || history->previous.at >= top || history->last.at < call->at)
        return false;
    Value start = history->previous.value, next = history->last.value;
    *first = start.addend;
    *step = next.addend;
    return is_constant(start) && next.kind == VALUE_SUM && next.local == local && next.scale == 1;
}

static bool find_rows(const LoopSearch *search, const TrapCall *call, int32_t top, QvmLoop *loop) {
    Value model = call->arguments[0];
    uint32_t first, step, lowest = UINT32_MAX;
    if (!find_progression(search, model.local, top, call, &first, &step))
        return false;
    for (int i = 0; i < search->argument_count; i++) {
        Value field = call->arguments[i];
        if (field.kind != VALUE_LOADED || field.local != model.local || field.scale != model.scale)
            return false;
        lowest = MIN(lowest, field.addend);
    }
    // With an index, the code does not show where a row begins: take its lowest field.
    uint32_t row_start = model.scale == 1 ? 0 : lowest;
    loop->table = model.scale * first + row_start;
    loop->stride = model.scale * step;
    for (int i = 0; i < search->argument_count; i++) {
        loop->offsets[i] = call->arguments[i].addend - row_start;
        if (loop->offsets[i] + (uint64_t)4 > loop->stride)
            return false;
    }
    return true;
}

static bool find_count(const LoopSearch *search, const TrapCall *call, int32_t top, Value counter,
                       Value limit, QvmLoop *loop) {
    uint32_t first, step;
    if (counter.kind != VALUE_SUM || counter.scale != 1 || counter.addend != 0 ||
        !find_progression(search, counter.local, top, call, &first, &step) || first != 0 ||
        step != 1)
        return false;
    loop->count = limit.addend;
    loop->count_address = is_constant(limit) ? QVM_NONE : (int32_t)limit.addend;
    return is_constant(limit) || (limit.kind == VALUE_LOADED && limit.scale == 0 &&
                                  qvm_read_word(search->qvm, limit.addend, &loop->count));
}

// At `if (counter < limit) goto top`, settles each call that has come since `top`.
static void end_loop(LoopSearch *search, const QvmInstruction *branch, Value counter, Value limit) {
    int32_t top = branch->operand;
    for (GArray *calls = search->calls; calls->len; g_array_set_size(calls, calls->len - 1)) {
        const TrapCall *call = &g_array_index(calls, TrapCall, calls->len - 1);
        if (call->at < top)
            return;
        QvmLoop loop = {.function = branch->function, .call = call->at};
        if (find_rows(search, call, top, &loop) &&
            find_count(search, call, top, counter, limit, &loop))
            g_array_append_val(search->loops, loop);
    }
}

static void note_argument(LoopSearch *search, int32_t offset, Value value) {
    uint32_t place = offset - FIRST_ARGUMENT;
    if (place % 4 == 0 && place / 4 < QVM_LOOP_MAX_ARGUMENTS)
        search->next_call.arguments[place / 4] = value;
}

static void note_call(LoopSearch *search, int32_t at, Value target) {
    search->next_call.at = at;
    if (is_constant(target) && (int32_t)target.addend == QVM_TRAP_TARGET(search->trap))
        g_array_append_val(search->calls, search->next_call);
    search->next_call = (TrapCall){0};
}

static void begin_function(LoopSearch *search) {
    search->depth = 0;
    search->next_call = (TrapCall){0};
    g_array_set_size(search->calls, 0);
    g_hash_table_remove_all(search->histories);
}

static void follow(LoopSearch *search, int32_t at) {
    const QvmInstruction *instruction = &search->qvm->instructions[at];
    QvmOpcode opcode = instruction->opcode;
    Value right = qvm_opcodes[opcode].pops > 0 ? pop(search) : (Value){VALUE_UNKNOWN};
    Value left = qvm_opcodes[opcode].pops > 1 ? pop(search) : (Value){VALUE_UNKNOWN};
    if (qvm_opcodes[opcode].pushes)
        push(search, evaluate(instruction, left, right));

    if (opcode == QVM_ENTER)
        begin_function(search);
    else if (opcode == QVM_ARG)
        note_argument(search, instruction->operand, right);
    else if (opcode == QVM_CALL)
        note_call(search, at, right);
    else if (opcode == QVM_STORE4 && left.kind == VALUE_LOCAL_ADDRESS)
        note_store(search, left.local, (Store){at, right});
    else if (opcode == QVM_LTI || opcode == QVM_LTU)
        end_loop(search, instruction, left, right);
}

GArray *qvm_loops_find(const Qvm *qvm, int32_t trap, int argument_count) {
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(TrapCall));
    g_autoptr(GHashTable) histories = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    LoopSearch search = {qvm,
                         trap,
                         argument_count,
                         .calls = calls,
                         .histories = histories,
                         .loops = g_array_new(false, false, sizeof(QvmLoop))};
    for (int32_t at = 0; at < qvm->instruction_count; at++)
        follow(&search, at);
    return search.loops;
}
