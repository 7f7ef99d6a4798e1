// A game's bytecode in the engine's own interpreter. Each trap comes to the original's host_call.
#pragma once

#include "packs/urt/sides.h"

enum { INTERPRETER_MAX_MEMORY = 64 << 20, INTERPRETER_MAX_INSTRUCTIONS = 1 << 20 };
enum { INTERPRETER_ARGUMENTS = 10 };

typedef struct {
    Original *original;
    const Layout *layout;
    const Qvm *qvm;
    Record current, vm, file, code, places, first_places, arguments;
    Record memory;
    uint32_t memory_size;       // a power of two
    uint32_t instruction_count; // with the added ones
} Interpreter;

// For a target's prepare(). `added` (QvmInstruction, or NULL) follow the game's own instructions.
bool interpreter_prepare(Interpreter *interpreter, Original *original, const Qvm *qvm,
                         const GArray *added, GError **error);
// For its start(): has the engine prepare the code.
bool interpreter_start(Interpreter *interpreter, GError **error);

// Puts the game's memory back as the file has it.
void interpreter_reset(Interpreter *interpreter);

// Makes each call of the function at `entry` go to the instruction `target`.
void interpreter_redirect(Interpreter *interpreter, int32_t entry, int32_t target);

// As sf_original_call(). It enters the function itself, even if calls of it are redirected.
bool interpreter_call(Interpreter *interpreter, int32_t entry,
                      const int32_t arguments[INTERPRETER_ARGUMENTS]);

// A word of the game's memory. Addresses wrap, as they do for the game.
uint32_t interpreter_word(const Interpreter *interpreter, uint32_t address);

// During a trap: the frame of the function that made it. A frame that is making a call holds the
// place to return to, then a trap's number, then the arguments.
enum { FRAME_TRAP = 4, FRAME_ARGUMENTS = 8 };
uint32_t interpreter_frame(const Interpreter *interpreter);

// The CALL instruction that a frame is waiting on, or QVM_NONE.
int32_t interpreter_call_site(const Interpreter *interpreter, uint32_t frame);

// Ends a trap: with a result, or by passing it on to an engine function if `handler` is not 0.
void interpreter_answer(Mailbox *mailbox, int32_t result, uint64_t handler);
