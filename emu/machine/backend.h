// What a CPU gives the machine. Local to emu/.
#pragma once

#include "emu/machine/machine.h"
#include "slicefuzz/code.h"

struct Backend {
    bool (*start)(Machine *machine, GError **error);
    // Runs from an entry of enter.S. Sets machine->stop unless the guest left through its gate.
    void (*run)(Machine *machine, uint64_t entry);
    void (*forget_code)(Machine *machine, uint64_t address, size_t size);
    void (*protect)(Machine *machine, uint64_t address, size_t size, int access);
    void (*close)(Machine *machine);
    MemoryVisitor *map;                 // takes the backend_state
    void (*hold_time_limit)(bool held); // optional
};

extern const Backend unicorn_backend, native_backend;

// Takes addresses of the host for guest memory, until munmap().
bool native_reserve(uint64_t address, size_t size);

uint64_t machine_runtime_address(const Machine *machine, const char *name);

// Runs from an entry of the runtime, and says how that ended.
StopKind machine_run(Machine *machine, uint64_t entry);

// Decodes code as this machine has it, with its patches.
bool machine_decode(const Machine *machine, uint64_t address, Instruction *instruction);

// Records a fault, which is the emulator's own failing if an unknown import led to it.
void machine_fault(Machine *machine, const char *reason, uint64_t address);
