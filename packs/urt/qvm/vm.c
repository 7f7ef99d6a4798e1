#include "packs/urt/qvm/vm.h"

#include "packs/urt/qvm/traps.h"

#include <xmmintrin.h>

enum {
    STACK_RESERVED = 0x10000, // at the end of each game's bss
    SMALLEST_MEMORY = PAGE_BYTES,
    // Of the image's code, and far more than any takes.
    BLOCKS_PER_STEP = 200,
    BLOCKS_PER_TRAP = 20000,
};

static GameVm *running;

static bool check_limits(const VmPlan *plan, GError **error) {
    const Qvm *qvm = plan->file;
    if (qvm->memory_size > VM_MAX_MEMORY || qvm->instruction_count > PROGRAM_MAX_INSTRUCTIONS)
        return sf_error_set(error,
                            "%s is too large to run: the limits are %d MiB of memory and %d "
                            "instructions",
                            qvm->name, VM_MAX_MEMORY >> 20, PROGRAM_MAX_INSTRUCTIONS);
    return plan->object_bytes <= VM_MAX_OBJECT_BYTES ||
           sf_error_set(error, "its objects would take more than %d MiB of the game's memory",
                        VM_MAX_OBJECT_BYTES >> 20);
}

static void add_memory(GameVm *game) {
    const Qvm *qvm = game->plan.file;
    Vm *vm = &game->vm;
    vm->objects = 1U << g_bit_storage(MAX(qvm->memory_size, SMALLEST_MEMORY) - 1);
    vm->size = vm->objects + game->plan.object_bytes;
    vm->stack = MAX(qvm->data_size, qvm->memory_size - MIN(qvm->memory_size, STACK_RESERVED));
    vm->stack = MIN(vm->stack, vm->objects - SMALLEST_MEMORY / 2);
    // A trap's arguments are copied from past the top of the stack.
    game->record = sf_records_add_heap(&game->original->records, vm->size + PAGE_BYTES);
    game_memory_init(&game->memory, qvm, game->record.bytes, vm->objects, vm->size);
    vm->memory = game->memory.bytes;
    vm->marks = game->memory.marks;
}

static bool prepare(GameVm *game, GError **error) {
    if (!check_limits(&game->plan, error) ||
        !program_init(&game->program, &game->vm, &game->plan, error))
        return false;
    add_memory(game);
    Monitor *monitor = &game->monitor;
    monitor->vm = &game->vm;
    monitor->program = &game->program;
    monitor->interpreter = &game->interpreter;
    monitor->memory = &game->memory;
    monitor->lowest_frame = game->vm.objects;
    monitor->unwritten_reads = g_new0(uint32_t, game->program.qvm->instruction_count + 1);
    bool fits = interpreter_prepare(&game->interpreter, game->original, &game->program,
                                    game->record, game->vm.size, error);
    g_snprintf(game->vm.identity, sizeof game->vm.identity, "%s %d", game->program.qvm->sha256,
               game->interpreter.compiler);
    return fits;
}

Vm *vm_open(Original *original, const VmPlan *plan, GError **error) {
    GameVm *game = g_new0(GameVm, 1);
    game->vm.type = &game_vm_type;
    game->original = original;
    game->plan = *plan;
    if (prepare(game, error))
        return &game->vm;
    vm_close(&game->vm);
    return NULL;
}

bool vm_start(Vm *vm, GError **error) {
    bool has_started = interpreter_start(&game_vm(vm)->interpreter, vm->objects, error);
    memset(vm->memory + vm->objects - SMALLEST_MEMORY / 2, 0, SMALLEST_MEMORY / 2);
    return has_started;
}

void vm_close(Vm *vm) {
    GameVm *game = game_vm(vm);
    g_clear_pointer(&vm->instructions, g_array_unref);
    g_clear_pointer(&vm->branches, g_array_unref);
    program_clear(&game->program);
    game_memory_clear(&game->memory);
    interpreter_clear(&game->interpreter);
    g_free(game->monitor.unwritten_reads);
    g_free(game);
}

// ---- A call ----

// The case may be an experiment in another rounding mode.
G_NO_INLINE static Pause run_monitor(GameVm *game) {
    enum { FLAGS = 0x3f };
    unsigned own = _mm_getcsr(), wanted = game->original->mailbox->mxcsr;
    if (G_LIKELY((own & ~FLAGS) == wanted))
        return monitor_run(&game->monitor);
    _mm_setcsr(wanted);
    Pause pause = monitor_run(&game->monitor);
    _mm_setcsr(own);
    return pause;
}

// Returns whether the interpreter is to follow. It must show a fault for that to count.
static bool run_ahead(GameVm *game) {
    game->pause = run_monitor(game);
    if (game->pause == AT_STOP && game->vm.stop.kind != VM_FAULT)
        return false;
    game_memory_rewind(&game->memory);
    game->observed = game->original->seen->used;
    sf_original_extend_budget(game->original,
                              BLOCKS_PER_TRAP + BLOCKS_PER_STEP * game->monitor.steps);
    return true;
}

static bool note_disagreement(GameVm *game) {
    game->is_disturbed = true;
    return monitor_refuse(&game->monitor,
                          game->monitor.has_made_nan
                              ? "the image's interpreter has not done what compiled code would, "
                                "perhaps with the bits of a NaN"
                              : "the image's interpreter has not done what compiled code would");
}

// The interpreter warns of a copy that is not aligned, where compiled code says nothing.
static bool confirm(GameVm *game, bool has_come_alike) {
    game->original->seen->used = game->observed;
    return (game_memory_confirm(&game->memory, game->monitor.has_made_nan) && has_come_alike) ||
           note_disagreement(game);
}

static bool goes_to_engine(const GameVm *game, int32_t callee) {
    return !game->engine_call && trap_is_built_in(callee) &&
           original_site(game->original, SITE_SV_GameSystemCalls) &&
           !program_supplies(&game->program, callee);
}

bool vm_supplies(const GameVm *game, int32_t callee) {
    return program_supplies(&game->program, callee) ||
           (callee < 0 && game->supplies_traps && !goes_to_engine(game, callee));
}

// Returns whether the run goes on: with `result`, or in the engine.
static bool answer_trap(GameVm *game, uint32_t *result) {
    Monitor *monitor = &game->monitor;
    int32_t callee = monitor->callee;
    uint32_t frame = monitor->frame - (callee < 0 ? 0 : STUB_FRAME);
    if (!confirm(game, game->pause == AT_TRAP && interpreter_frame(&game->interpreter) == frame))
        return false;
    if (monitor->at == game->engine_call || goes_to_engine(game, callee))
        return game->is_in_engine = game->engine_call || trap_account_for(monitor);
    if (!vm_supplies(game, callee)) {
        game->vm.stop = (VmStop){VM_UNSUPPLIED, monitor->at, callee};
        return false;
    }
    bool returns =
        game->plan.serve(game->plan.context, callee, monitor->frame + FRAME_ARGUMENTS, result);
    if (!returns && game->vm.stop.kind == VM_RETURNED)
        game->vm.stop = (VmStop){VM_ENDED, monitor->at};
    return returns;
}

static void on_trap(Original *original, Mailbox *mailbox) {
    GameVm *game = running;
    bool is_from_engine = game->is_in_engine;
    uint32_t result = is_from_engine ? mailbox->values[0] : 0;
    game->is_in_engine = false;
    bool goes_on = is_from_engine || answer_trap(game, &result);
    if (goes_on && game->is_in_engine) {
        interpreter_answer(mailbox, 0, original_site(original, SITE_SV_GameSystemCalls));
        return;
    }
    if (goes_on)
        monitor_give_result(&game->monitor, result, is_from_engine ? COMPUTED : COPIED);
    if (goes_on && run_ahead(game)) {
        interpreter_answer(mailbox, result, 0);
        return;
    }
    game->pause = AT_STOP;
    if (original->seen->outcome == OUTCOME_RETURNED)
        original->seen->outcome = OUTCOME_INCONCLUSIVE;
    interpreter_answer(mailbox, 0, sf_original_guest_function(original, "machine_stop"));
}

static void describe_stop(const VmStop *stop, Observation *seen) {
    const char *words = stop->reason                ? stop->reason
                        : stop->kind == VM_BUDGET   ? "it did not end"
                        : stop->kind == VM_BAD_READ ? "it reads outside its memory"
                        : stop->kind == VM_UNSET    ? "it uses a value that nothing has set"
                                                    : "it writes outside its memory";
    seen->outcome = stop->kind == VM_FAULT    ? OUTCOME_FAULT
                    : stop->kind == VM_BUDGET ? OUTCOME_BUDGET
                                              : OUTCOME_INCONCLUSIVE;
    g_snprintf(seen->detail, sizeof seen->detail, "%s, at instruction %d", words,
               stop->instruction);
}

// Returns whether the interpreter has returned as the monitor has.
static bool follow(GameVm *game, int32_t function, uint32_t frame) {
    Original *original = game->original;
    Vm *vm = &game->vm;
    running = game;
    original->host_call = on_trap;
    game->is_in_engine = false;
    if (interpreter_call(&game->interpreter, function, frame, vm->memory)) {
        const Operand *result = game->monitor.operands;
        return confirm(
            game, game->pause == AT_RETURN &&
                      (result->unknown || game_words_agree(original_result(original), result->word,
                                                           game->monitor.has_made_nan)));
    }
    if (game->is_in_engine)
        vm->stop = (VmStop){VM_ENDED, game->monitor.at};
    else if (vm->stop.kind == VM_FAULT)
        confirm(game, original->seen->outcome == OUTCOME_FAULT);
    else if (vm->stop.kind == VM_RETURNED)
        note_disagreement(game);
    return false;
}

bool vm_call(Vm *vm, int32_t function, const uint32_t *arguments, unsigned count,
             uint32_t *result) {
    GameVm *game = game_vm(vm);
    Observation *seen = game->original->seen;
    vm->stop = (VmStop){seen->outcome == OUTCOME_RETURNED ? VM_RETURNED : VM_ENDED};
    if (vm->stop.kind)
        return false;
    uint32_t frame = monitor_begin(&game->monitor, function, arguments, count);
    const Operand *returned = game->monitor.operands;
    if (run_ahead(game) && follow(game, function, frame) &&
        (!result || monitor_knows_operand(&game->monitor, returned))) {
        vm->result_origin = vm_origin(returned->origin);
        if (result)
            *result = original_result(game->original);
        return true;
    }
    if (vm->stop.kind != VM_ENDED)
        describe_stop(&vm->stop, seen);
    return false;
}

static void close_stack(GameVm *game) {
    uint32_t lowest = game->monitor.lowest_frame - STUB_FRAME;
    memset(game->memory.marks + lowest, 0, game->vm.objects - lowest);
    game->monitor.lowest_frame = game->vm.objects;
}

void vm_restore(Vm *vm) {
    GameVm *game = game_vm(vm);
    game_memory_restore(&game->memory);
    close_stack(game);
    if (G_UNLIKELY(game->is_disturbed))
        game_memory_reload(&game->memory);
    game->is_disturbed = false;
}

void vm_keep(Vm *vm) {
    GameVm *game = game_vm(vm);
    game_memory_keep(&game->memory);
    close_stack(game);
}

GArray *vm_all_functions(const Qvm *qvm) {
    GArray *functions = g_array_new(false, false, sizeof(int32_t));
    for (int32_t at = 0; at < qvm->instruction_count; at++)
        if (qvm_is_function(qvm, at))
            g_array_append_val(functions, at);
    return functions;
}
