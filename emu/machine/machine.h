// Runs an image's instructions, in Unicorn or on the host CPU, in one address space.
#pragma once

#include "emu/base/float_control.h"
#include "emu/machine/edges.h"
#include "emu/machine/memory.h"
#include "slicefuzz/code.h"
#include "slicefuzz/mailbox.h"

typedef enum {
    STOP_RETURNED,
    STOP_REQUESTED, // guest code called machine_stop(), or reached a stop site
    STOP_FAULT,
    STOP_BUDGET,
    STOP_UNTRUSTED, // an unknown import, or an instruction that Unicorn gets wrong
} StopKind;

typedef struct {
    StopKind kind;
    uint64_t address; // of the faulting access, the untrusted instruction or the stop site
    const char *reason;
} Stop;

// Sees every instruction of the image, and every write and read before it happens. Each is
// optional. Only Unicorn can trace.
typedef struct {
    void (*instruction)(void *context, uint64_t address);
    void (*write)(void *context, uint64_t address, unsigned size);
    void *context;
    void (*read)(void *context, uint64_t address, unsigned size);
} Tracer;

typedef struct Backend Backend;

typedef struct Machine {
    const Image *image, *runtime, *services;
    Memory memory;
    Mailbox *mailbox;
    Edges edges;
    Stop stop;
    Stop host_stop; // from machine_set_stop()
    int64_t budget; // blocks that may still run; the host CPU has a time limit instead
    Rounding rounding;
    bool approximates_as_host; // `rsqrtss` and its kin run, and give this CPU's bits
    Tracer tracer;
    void (*host_call)(void *context, Mailbox *mailbox); // serves machine_call_host()
    void *host_context;
    uint64_t call_entry, resume_entry, reset_entry;
    uint8_t *stack_top;
    const Backend *backend;
    void *backend_state;
    uint8_t *thread;              // the page at MACHINE_THREAD, if the guest can write it
    const char *missing_function; // of the services, if one was asked for and there are none
} Machine;

// `runtime` is guest code linked with emu/machine/enter.S. Each import leads to a trap until its
// slot is patched. The image's data starts read-only. `services` is more guest code, or NULL.
Machine *machine_open(const Image *image, const Image *runtime, const Image *services,
                      GError **error);
void machine_close(Machine *machine);

// A function of the runtime or of the services, or NULL.
const Symbol *machine_guest_symbol(const Machine *machine, const char *name);

// Fixes the memory map, and may move `mailbox` and `stack_top` to another view of the same pages.
// `instructions` are those whose edges are counted, and must last.
bool machine_start(Machine *machine, Cpu cpu, const GArray *instructions, GError **error);

// Changes code in this machine only, before or after it starts.
void machine_patch(Machine *machine, uint64_t address, const void *bytes, size_t size);

// Gives access to whole pages that had none, at any time: in a host call too.
void machine_grant(Machine *machine, uint64_t address, size_t size, int access);

// Takes writing away from whole pages of data that were writable at the start, or gives it back.
void machine_allow_writes(Machine *machine, uint64_t address, size_t size, bool allowed);

// Makes the function at `callee` run `replacement`, a function of the runtime.
void machine_replace(Machine *machine, uint64_t callee, const Symbol *replacement);

// Makes execution stop at `site`, with the registers in the mailbox. x86-64 only.
void machine_stop_at(Machine *machine, uint64_t site);

// Calls by the platform's C convention, with the mailbox's arguments. The result is left there.
StopKind machine_call(Machine *machine, uint64_t function);

// Starts inside a function, with the mailbox's registers. x86-64 only.
StopKind machine_resume(Machine *machine, uint64_t address);

// For a host call. Gives the stop that the run ends with if guest code now calls machine_stop().
void machine_set_stop(Machine *machine, Stop stop);

// For a host call. The host CPU's time limit leaves by a jump, from wherever it finds the thread.
void machine_hold_time_limit(Machine *machine, bool held);

static inline bool machine_is_win64(const Image *image) {
    return image->format == IMAGE_PE && image->pointer_size == 8;
}

static inline unsigned machine_long_size(const Machine *machine) {
    return machine->image->format == IMAGE_PE ? 4 : machine->image->pointer_size;
}

// Puts the registers and the stack back to their start state.
void machine_reset(Machine *machine);

// For all that runs from now on.
void machine_set_rounding(Machine *machine, Rounding mode);

// A general register, numbered as x86 encodes them. For tracers.
uint64_t machine_register(const Machine *machine, unsigned number);
uint64_t machine_vector(const Machine *machine, unsigned number); // an XMM register's low half

// Likewise: where a memory operand of the instruction that is about to run lies; 0 in fs or gs.
uint64_t machine_operand_address(const Machine *machine, const Instruction *instruction,
                                 const ZydisDecodedOperand *operand);

// "2.1.2"
const char *machine_unicorn_version(void);
bool machine_unicorn_is_fast(void);
