#include "packs/urt/qvm/flow.h"

int32_t qvm_function_end(const Qvm *qvm, int32_t at) {
    while (++at < qvm->instruction_count && qvm->instructions[at].opcode != QVM_ENTER)
        continue;
    return at;
}

bool qvm_names_code(const Qvm *qvm, int32_t at) {
    QvmOpcode next = qvm_opcode_at(qvm, at + 1);
    return qvm_opcode_at(qvm, at) == QVM_CONST && (next == QVM_CALL || next == QVM_JUMP);
}

// lcc passes a call's arguments after the call before it, and just ahead of the call itself.
int qvm_call_arguments(const Qvm *qvm, int32_t call, int32_t passers[QVM_MAX_ARGUMENTS]) {
    int count = 0;
    for (int i = 0; passers && i < QVM_MAX_ARGUMENTS; i++)
        passers[i] = QVM_NONE;
    for (int32_t at = call - 1; at > qvm->instructions[call].function; at--) {
        const QvmInstruction *instruction = &qvm->instructions[at];
        if (instruction->opcode == QVM_CALL)
            break;
        if (instruction->opcode != QVM_ARG || instruction->operand < FRAME_ARGUMENTS)
            continue;
        int index = (instruction->operand - FRAME_ARGUMENTS) / 4;
        count = MAX(count, index + 1);
        if (passers && passers[index] == QVM_NONE)
            passers[index] = at;
    }
    return count;
}

typedef struct {
    const Qvm *qvm;
    QvmRoots roots;
    GArray *pending;
    uint8_t *flags; // by instruction
} Walk;

enum { REACHED = 1, NEVER_TAKEN = 2, ALWAYS_TAKEN = 4, IS_IN_DATA = 8, HAS_SWITCH = 16 };

static void reach(Walk *walk, int32_t at) {
    if (at < 0 || at >= walk->qvm->instruction_count || walk->flags[at] & REACHED)
        return;
    walk->flags[at] |= REACHED;
    g_array_append_val(walk->pending, at);
}

// A switch jumps through a table among the data, to the start of a statement.
static void reach_cases(Walk *walk, int32_t function) {
    const Qvm *qvm = walk->qvm;
    if (walk->flags[function] & HAS_SWITCH)
        return;
    walk->flags[function] |= HAS_SWITCH;
    int32_t end = qvm_function_end(qvm, function);
    for (int32_t at = function + 1; at < end; at++)
        if (walk->flags[at] & IS_IN_DATA && !qvm_opcodes[qvm->instructions[at - 1].opcode].pushes)
            reach(walk, at);
}

static void follow(Walk *walk, int32_t at) {
    const Qvm *qvm = walk->qvm;
    const QvmInstruction *instruction = &qvm->instructions[at];
    QvmOpcode opcode = instruction->opcode;
    if (opcode == QVM_JUMP && qvm_is_direct(qvm, at))
        reach(walk, instruction[-1].operand);
    else if (opcode == QVM_JUMP)
        reach_cases(walk, instruction->function);
    else if (opcode != QVM_LEAVE && !(walk->flags[at] & ALWAYS_TAKEN))
        reach(walk, at + 1);
    if (qvm_opcode_is_branch(opcode) && !(walk->flags[at] & NEVER_TAKEN))
        reach(walk, instruction->operand);
    int32_t callee =
        opcode == QVM_CALL && qvm_is_direct(qvm, at) ? instruction[-1].operand : QVM_NONE;
    if (qvm_is_function(qvm, callee) &&
        !(walk->roots.is_supplied && walk->roots.is_supplied[callee]))
        reach(walk, callee);
}

static void flag_each(Walk *walk, const GArray *branches, uint8_t flag) {
    for (unsigned i = 0; branches && i < branches->len; i++)
        walk->flags[g_array_index(branches, uint64_t, i)] |= flag;
}

GArray *qvm_reachable(const Qvm *qvm, QvmRoots roots) {
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(int32_t));
    g_autofree uint8_t *flags = g_malloc0(qvm->instruction_count);
    Walk walk = {qvm, roots, pending, flags};
    flag_each(&walk, roots.never_taken, NEVER_TAKEN);
    flag_each(&walk, roots.always_taken, ALWAYS_TAKEN);
    uint32_t word;
    for (uint32_t address = 0; qvm_read_word(qvm, address, &word); address += sizeof word)
        if (word < (uint32_t)qvm->instruction_count)
            flags[word] |= IS_IN_DATA;
    for (unsigned i = 0; i < roots.entries->len; i++)
        reach(&walk, g_array_index(roots.entries, int32_t, i));
    for (unsigned i = 0; i < pending->len; i++)
        follow(&walk, g_array_index(pending, int32_t, i));
    GArray *reached = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t at = 0; at < (uint64_t)qvm->instruction_count; at++)
        if (flags[at] & REACHED)
            g_array_append_val(reached, at);
    return reached;
}
