#include "packs/urt/qvm/uses.h"

#include "packs/urt/qvm/flow.h"

static bool is_constant(const Qvm *qvm, int32_t at, int32_t value) {
    return qvm->instructions[at].opcode == QVM_CONST && qvm->instructions[at].operand == value;
}

GArray *qvm_find_callers(const Qvm *qvm, int32_t target, GError **error) {
    if (target >= 0 && !qvm_check_function(qvm, target, error))
        return NULL;
    GArray *uses = g_array_new(false, false, sizeof(QvmUse));
    for (int32_t at = 0; at < qvm->instruction_count; at++) {
        QvmUse use = {qvm->instructions[at].function, at + 1, QVM_USE_CALL};
        if (is_constant(qvm, at, target) && qvm_opcode_at(qvm, at + 1) == QVM_CALL)
            g_array_append_val(uses, use);
    }
    return uses;
}

// What `opcode` does with the value that is `depth` below the top of the stack.
static QvmUseKind kind_of_use(QvmOpcode opcode, int depth) {
    if (qvm_opcode_loads(opcode))
        return QVM_USE_READ;
    if (qvm_opcode_stores(opcode))
        return depth ? QVM_USE_WRITE : QVM_USE_OTHER;
    if (opcode == QVM_BLOCK_COPY)
        return depth ? QVM_USE_WRITE : QVM_USE_READ;
    return opcode == QVM_ARG ? QVM_USE_ARGUMENT : QVM_USE_OTHER;
}

// `stack` mirrors the operand stack: for each value, its index in `uses` or QVM_NONE.
static void consume_operands(GArray *stack, GArray *uses, QvmOpcode opcode) {
    if (opcode == QVM_ENTER)
        g_array_set_size(stack, 0);
    for (int depth = 0; depth < qvm_opcodes[opcode].pops && stack->len; depth++) {
        int32_t index = g_array_index(stack, int32_t, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        if (index != QVM_NONE)
            g_array_index(uses, QvmUse, index).kind = kind_of_use(opcode, depth);
    }
}

GArray *qvm_find_references(const Qvm *qvm, uint32_t address, GError **error) {
    if (address >= qvm->memory_size) {
        sf_error_set(error, "%s: address %u lies outside the memory of %u bytes", qvm->name,
                     address, qvm->memory_size);
        return NULL;
    }
    GArray *uses = g_array_new(false, false, sizeof(QvmUse));
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(int32_t));
    for (int32_t at = 0; at < qvm->instruction_count; at++) {
        const QvmInstruction *instruction = &qvm->instructions[at];
        consume_operands(stack, uses, instruction->opcode);
        int32_t index = QVM_NONE;
        if (is_constant(qvm, at, address) && !qvm_names_code(qvm, at)) {
            index = uses->len;
            QvmUse use = {instruction->function, at, QVM_USE_OTHER};
            g_array_append_val(uses, use);
        }
        if (qvm_opcodes[instruction->opcode].pushes)
            g_array_append_val(stack, index);
    }
    return uses;
}
