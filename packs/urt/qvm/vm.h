// A game's functions in the image's virtual machine. The engine's interpreter gives the answer,
// behind a monitor that checks it. Packs, `qvm --call` and qvm-registry all run bytecode so.
#pragma once

#include "packs/urt/qvm/monitor.h"

enum { VM_MAX_MEMORY = 64 << 20, VM_MAX_OBJECT_BYTES = 16 << 20 };

typedef struct {
    Vm vm;
    Original *original;
    VmPlan plan;
    Program program;
    Record record; // of the memory
    GameMemory memory;
    Interpreter interpreter;
    Monitor monitor;
    Pause pause;       // where the interpreter is to come next
    uint32_t observed; // words of the observation, as it set out
    bool is_in_engine; // a trap has been passed on
    bool is_disturbed; // the interpreter has left the monitor's way

    // Its user may set these.
    bool supplies_traps; // all that the engine does not get
    int32_t engine_call; // if not 0, the one CALL whose trap the engine gets, unchecked
} GameVm;

extern const VmType game_vm_type;

static inline GameVm *game_vm(const Vm *vm) {
    return (GameVm *)vm;
}

// The VmType's.
Vm *vm_open(Original *original, const VmPlan *plan, GError **error);
bool vm_start(Vm *vm, GError **error);
void vm_close(Vm *vm);
bool vm_call(Vm *vm, int32_t function, const uint32_t *arguments, unsigned count, uint32_t *result);
void vm_restore(Vm *vm);
void vm_keep(Vm *vm);

bool vm_supplies(const GameVm *game, int32_t callee);

// The entry (int32_t) of each function, for a plan that supplies them all.
GArray *vm_all_functions(const Qvm *qvm);
