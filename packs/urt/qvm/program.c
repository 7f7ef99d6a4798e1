#include "packs/urt/qvm/program.h"

static bool calls_through_pointer(const Qvm *qvm, const GArray *instructions) {
    for (unsigned i = 0; i < instructions->len; i++) {
        int32_t at = (int32_t)g_array_index(instructions, uint64_t, i);
        if (qvm->instructions[at].opcode == QVM_CALL && !qvm_is_direct(qvm, at))
            return true;
    }
    return false;
}

static void add_function(Program *program, int32_t entry) {
    const Qvm *qvm = program->qvm;
    if (program->code[entry].opcode == QVM_ENTER)
        return;
    memcpy(&program->code[entry], &qvm->instructions[entry],
           (qvm_function_end(qvm, entry) - entry) * sizeof *program->code);
}

static void add_functions(Program *program, const GArray *instructions) {
    const Qvm *qvm = program->qvm;
    bool may_call_any = calls_through_pointer(qvm, instructions);
    for (unsigned i = 0; i < instructions->len; i++)
        add_function(program, qvm->instructions[g_array_index(instructions, uint64_t, i)].function);
    for (int32_t at = 0; at < qvm->instruction_count; at++) {
        if (qvm->instructions[at].opcode != QVM_ENTER)
            continue;
        if (may_call_any && !program->is_supplied[at])
            add_function(program, at);
        if (program->code[at].opcode == QVM_ENTER)
            g_array_append_val(program->functions, at);
    }
}

static void number_branches(Program *program, Vm *vm) {
    for (unsigned i = 0; i < vm->instructions->len; i++) {
        int32_t at = (int32_t)g_array_index(vm->instructions, uint64_t, i);
        QvmOpcode opcode = program->code[at].opcode;
        VmBranch branch = {at, qvm_opcode_is_branch(opcode)};
        if (!branch.is_conditional && opcode != QVM_JUMP && opcode != QVM_CALL &&
            opcode != QVM_LEAVE)
            continue;
        program->counters[at] = 1 + 2 * vm->branches->len;
        g_array_append_val(vm->branches, branch);
    }
}

bool program_init(Program *program, Vm *vm, const VmPlan *plan, GError **error) {
    const Qvm *qvm = plan->file;
    size_t count = qvm->instruction_count + 1; // code can run off its end
    *program = (Program){qvm,
                         g_new0(QvmInstruction, count),
                         g_new0(bool, count),
                         g_new0(uint32_t, count),
                         g_array_copy((GArray *)plan->entries),
                         g_array_new(false, false, sizeof(int32_t)),
                         g_array_new(false, false, sizeof(int32_t))};
    for (unsigned i = 0; i < plan->entries->len; i++)
        if (!qvm_check_function(qvm, g_array_index(plan->entries, int32_t, i), error))
            return false;
    for (unsigned i = 0; i < plan->supplied->len; i++) {
        int32_t callee = g_array_index(plan->supplied, int32_t, i);
        if (callee < 0)
            g_array_append_val(program->supplied_traps, callee);
        else if (!qvm_check_function(qvm, callee, error))
            return false;
        else
            program->is_supplied[callee] = true;
    }
    vm->instructions = qvm_reachable(qvm, (QvmRoots){plan->entries, program->is_supplied});
    vm->branches = g_array_new(false, false, sizeof(VmBranch));
    add_functions(program, vm->instructions);
    number_branches(program, vm);
    return true;
}

void program_clear(Program *program) {
    g_free(program->code);
    g_free(program->is_supplied);
    g_free(program->counters);
    g_clear_pointer(&program->entries, g_array_unref);
    g_clear_pointer(&program->functions, g_array_unref);
    g_clear_pointer(&program->supplied_traps, g_array_unref);
}

bool program_supplies(const Program *program, int32_t callee) {
    if (callee >= 0)
        return callee < program->qvm->instruction_count && program->is_supplied[callee];
    for (unsigned i = 0; i < program->supplied_traps->len; i++)
        if (g_array_index(program->supplied_traps, int32_t, i) == callee)
            return true;
    return false;
}
