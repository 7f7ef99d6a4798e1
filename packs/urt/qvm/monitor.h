// Runs ahead of the engine's interpreter, from one trap to the next, as the compiled code would.
// It checks each access, counts branches, and notes where each value comes from. It gives no
// answer: its writes are taken back, and the interpreter must then make the same.
#pragma once

#include "packs/urt/qvm/interpreter.h"

enum { MONITOR_MAX_OPERANDS = 240, MONITOR_MAX_DEPTH = 1 << 14 };

typedef struct {
    uint32_t word;
    uint32_t unknown; // bits that depend on what nothing has set
    Origin origin;    // if there are any, the instruction that has brought them in
} Operand;

typedef struct {
    int32_t call;        // QVM_NONE for the first
    uint32_t frame_size; // of the callee
} Activation;

typedef enum { AT_TRAP, AT_RETURN, AT_STOP } Pause;

typedef struct {
    Vm *vm;
    const Program *program;
    const Interpreter *interpreter;
    GameMemory *memory;
    // Optional. Sees each call of a function or a trap. If it returns false, the budget is spent.
    bool (*on_call)(void *context, int32_t call, int32_t callee, uint32_t frame, unsigned depth);
    void *context;

    int32_t at;     // the instruction in hand
    int32_t callee; // at a trap
    uint32_t frame, lowest_frame;
    int64_t steps; // since the last pause, with each word of a copy
    bool has_made_nan;
    unsigned depth, operand_count;
    Operand operands[MONITOR_MAX_OPERANDS + 1];
    Activation activations[MONITOR_MAX_DEPTH];
    uint32_t *unwritten_reads; // by instruction: where it has last read what was unwritten
} Monitor;

// Lays the call out below the top of the stack. Returns its frame.
uint32_t monitor_begin(Monitor *monitor, int32_t function, const uint32_t *arguments,
                       unsigned count);

// At a stop, that is the vm's. At a return, the result is the only operand.
Pause monitor_run(Monitor *monitor);

// After a trap.
void monitor_give_result(Monitor *monitor, uint32_t result, Derivation derivation);

// Each is about the instruction in hand. It sets the stop if it returns false.
bool monitor_may_access(Monitor *monitor, uint32_t address, uint32_t size, bool writes);
bool monitor_knows(Monitor *monitor, uint32_t address, uint32_t size, uint8_t bad_marks);
bool monitor_knows_operand(Monitor *monitor, const Operand *operand);
bool monitor_refuse(Monitor *monitor, const char *reason);

// Before the instruction in hand copies those bytes.
void monitor_note_copy(Monitor *monitor, uint32_t to, uint32_t from, uint32_t size);
