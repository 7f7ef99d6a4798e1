// The game's virtual machine, as the core uses it for a pack.
#include "packs/urt/asset/assets.h"
#include "packs/urt/qvm/draft.h"
#include "packs/urt/qvm/draft_traps.h"
#include "packs/urt/qvm/listing.h"
#include "packs/urt/qvm/mutants.h"
#include "packs/urt/qvm/vm.h"

static const Qvm *qvm_of(const Vm *vm) {
    return game_vm(vm)->plan.file;
}

static uint8_t *reach(Vm *vm, uint32_t address, uint32_t size, bool writes) {
    Monitor *monitor = &game_vm(vm)->monitor;
    if (!monitor_may_access(monitor, address, size, writes))
        return NULL;
    if (writes)
        game_memory_define(monitor->memory, address, size, origin_of(monitor->at, COPIED));
    return vm->memory + address;
}

// An unwritten output holds the same pattern on both sides, but the stack does not.
static bool is_known(Vm *vm, uint32_t address, uint32_t size) {
    bool is_stack = address >= vm->stack && address < vm->objects;
    return monitor_knows(&game_vm(vm)->monitor, address, size,
                         VM_UNKNOWN | (is_stack ? VM_UNWRITTEN : 0));
}

static VmOrigin origin_at(const Vm *vm, uint32_t address) {
    return vm_origin(game_vm(vm)->memory.origins[address]);
}

static int32_t function_of(const Vm *vm, int32_t instruction) {
    const Qvm *qvm = qvm_of(vm);
    return qvm->instructions[MIN(instruction, qvm->instruction_count - 1)].function;
}

static unsigned count_arguments(const Vm *vm, int32_t callee, int32_t *call) {
    const Qvm *qvm = qvm_of(vm);
    int most = 0;
    for (unsigned i = 0; i < vm->branches->len; i++) {
        int32_t at = g_array_index(vm->branches, VmBranch, i).instruction;
        bool is_its_call = qvm->instructions[at].opcode == QVM_CALL && qvm_is_direct(qvm, at) &&
                           qvm->instructions[at - 1].operand == callee;
        int count = is_its_call ? qvm_call_arguments(qvm, at, NULL) : 0;
        *call = count > most ? at : *call;
        most = MAX(most, count);
    }
    return most;
}

static char *format(const Vm *vm, int32_t instruction) {
    const Qvm *qvm = qvm_of(vm);
    return instruction < qvm->instruction_count
               ? qvm_format(qvm, instruction, qvm->instructions[instruction])
               : g_strdup("(the end of the code)");
}

static GArray *reachable(const Vm *vm, const GArray *never_taken, const GArray *always_taken) {
    const Program *program = &game_vm(vm)->program;
    return qvm_reachable(program->qvm, (QvmRoots){program->entries, program->is_supplied,
                                                  never_taken, always_taken});
}

static void add_constants(const Vm *vm, GArray *constants, MutatorTexts *texts) {
    qvm_add_constants(qvm_of(vm), vm->instructions, constants, texts);
}

static char *format_mutant(const Vm *vm, int32_t instruction, MutantKind kind) {
    QvmInstruction changed;
    return !qvm_mutant(qvm_of(vm), instruction, kind, &changed) ? NULL
           : kind == MUTANT_DROP                                ? g_strdup("POP POP")
                                 : qvm_format(qvm_of(vm), instruction, changed);
}

static void mutate(Vm *vm, int32_t instruction, MutantKind kind) {
    g_autoptr(GError) error = NULL;
    qvm_mutant(qvm_of(vm), instruction, kind, &game_vm(vm)->program.code[instruction]);
    if (!vm_start(vm, &error))
        g_error("%s", error->message);
}

static char *draft_header(const void *file, const GArray *functions, GError **error) {
    return qvm_draft_header(file, functions, error);
}

static char *draft_global(const Vm *vm, const VmStop *access) {
    return qvm_draft_global(qvm_of(vm), access->address, access->size,
                            access->kind == VM_BAD_WRITE);
}

static char *draft_trap(const Vm *vm, int32_t call, int32_t callee) {
    return qvm_draft_trap(qvm_of(vm), call, callee);
}

const VmType game_vm_type = {
    .asset_kind = ASSET_GAME,
    .open = vm_open,
    .start = vm_start,
    .close = vm_close,
    .call = vm_call,
    .reach = reach,
    .is_known = is_known,
    .restore = vm_restore,
    .keep = vm_keep,
    .origin_at = origin_at,
    .function_of = function_of,
    .count_arguments = count_arguments,
    .format = format,
    .reachable = reachable,
    .add_constants = add_constants,
    .format_mutant = format_mutant,
    .mutate = mutate,
    .draft_header = draft_header,
    .draft_global = draft_global,
    .draft_trap = draft_trap,
};
