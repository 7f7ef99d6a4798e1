// A program in the engine's own interpreter. Each trap comes to the original's host_call.
#pragma once

#include "packs/urt/qvm/compiler.h"
#include "packs/urt/qvm/memory.h"
#include "packs/urt/qvm/program.h"
#include "packs/urt/sides.h"

// A supplied function is a stub with a frame of this size, which makes this trap.
enum { STUB_FRAME = 8, STUB_TRAP = 1 << 30 };

// To test the operands of a comparison for NaN, the interpreter stores them in the first words of
// the frame. A constant needs no test.
static inline int interpreter_stored_operands(const QvmInstruction *instruction) {
    if (!qvm_opcode_compares_floats(instruction->opcode))
        return 0;
    return instruction[-1].opcode == QVM_CONST && !game_word_is_nan(instruction[-1].operand) ? 1
                                                                                             : 2;
}

typedef struct {
    Original *original;
    const Layout *layout;
    const Program *program;
    Compiler compiler;
    Record current, vm, file, code, table, arguments;
    uint32_t *places;    // in the prepared code, by instruction number
    uint32_t stub_place; // where the stub's trap returns to
    uint32_t call_bytes; // that a call takes off the stack, for its arguments
} Interpreter;

// For a target's prepare(). Clear it even if this fails.
bool interpreter_prepare(Interpreter *interpreter, Original *original, const Program *program,
                         Record memory, uint32_t memory_size, GError **error);
// For its start(), and after the program has changed: has the engine prepare the code.
bool interpreter_start(Interpreter *interpreter, uint32_t stack, GError **error);
void interpreter_clear(Interpreter *interpreter);

// As sf_original_call(), with the arguments that lie in `frame`. It enters the function itself,
// even if that is supplied.
bool interpreter_call(Interpreter *interpreter, int32_t entry, uint32_t frame,
                      const uint8_t *memory);

// During a trap: the frame of the function that made it.
uint32_t interpreter_frame(const Interpreter *interpreter);

// Ends a trap with a result. Or passes it on to an engine function, whose result then comes to the
// host_call too, as the mailbox's first value.
static inline void interpreter_answer(Mailbox *mailbox, uint32_t result, uint64_t handler) {
    mailbox->values[0] = result;
    mailbox->values[1] = handler;
}
